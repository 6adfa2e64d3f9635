"""Named selections. They cover combinations of features in each suite, and do not depend on the seed."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from harness.cases.case import Case, Shape
from harness.cases.features import features
from harness.cases.sampling import roll
from harness.cases.scenario import Scenario
from harness.cases.suite import FIRST_REVISION, Suite

# rocFFT ignores offsets that go through its API. A few cases show that, and more would only hide other bugs.
_API_OFFSET_CASES = {"adhoc_offset": 4}


@dataclass(frozen=True)
class Profile:
    """What to take from each suite. A suite with nothing under the cap gives its smallest shape."""

    max_points: int  # a shape's product of lengths
    shapes: int
    candidates: int
    strength: int  # every combination of this many features is reached, as far as the candidates have it
    at_least: int  # cases, where covering takes fewer
    whole_suites: tuple[str, ...] = ()
    samples_revision: int = FIRST_REVISION  # what was added to the suites after that is there to complete `full`
    offsets_in_pointers: bool = False

    def scenarios(self, suite: Suite) -> Iterator[Scenario]:
        chosen = self._chosen(suite.at(self.samples_revision) or suite)
        return _with_offsets_in_pointers(list(chosen), suite) if self.offsets_in_pointers else chosen

    def _chosen(self, suite: Suite) -> Iterator[Scenario]:
        shapes = [shape for shape in suite.shapes if math.prod(shape) <= self.max_points]
        if suite.name in self.whole_suites:
            return (scenario for shape in shapes for scenario in suite.rule(shape))
        shapes = _spread(sorted(shapes, key=math.prod), self.shapes) or sorted(suite.shapes, key=math.prod)[:1]
        listed = [scenario for shape in shapes for scenario in suite.rule(shape)]
        small = [scenario for scenario in listed if _footprint(scenario) <= 16 * self.max_points]
        return self._cover(small or sorted(listed, key=_footprint)[:4])

    def _cover(self, listed: list[Scenario]) -> Iterator[Scenario]:
        # Multiplying by the golden ratio shuffles evenly, and far faster than a hash of each token.
        shuffled = sorted(range(len(listed)), key=lambda index: index * 0.6180339887498949 % 1)
        reached: set[Hashable] = set()
        kept = set()
        for index in shuffled[: self.candidates]:
            cases = listed[index].cases
            combinations = {
                *itertools.combinations(_traits(cases), self.strength),
                *((case.lengths, case.kind.is_real) for case in cases),
            }
            if not combinations <= reached:
                reached |= combinations
                kept.add(index)
        spare = [index for index in shuffled if index not in kept]
        kept.update(spare[: max(0, self.at_least - len(kept))])
        return (listed[index] for index in sorted(kept))


def _with_offsets_in_pointers(scenarios: list[Scenario], suite: Suite) -> Iterator[Scenario]:
    count = _API_OFFSET_CASES.get(suite.name, 0)
    through_api = {len(scenarios) * k // count for k in range(count)}
    for index, scenario in enumerate(scenarios):
        moved = (case.with_variant("offsets", "pointer") if case.has_offsets else case for case in scenario.cases)
        yield scenario if index in through_api else Scenario(tuple(moved))


def _traits(cases: Sequence[Case]) -> list[Hashable]:
    last = features(cases[-1])
    if len(cases) == 1:
        return list(last.items())
    return [*last.items(), tuple(name for name, value in features(cases[0]).items() if last.get(name) != value)]


def _footprint(scenario: Scenario) -> int:
    return max(max(case.input.span, case.output.span) * case.copies for case in scenario.cases)


def _spread(shapes: list[Shape], count: int) -> list[Shape]:
    """One shape from each of `count` equal stretches."""
    if len(shapes) <= count:
        return shapes
    stretches = (shapes[len(shapes) * k // count : len(shapes) * (k + 1) // count] for k in range(count))
    return [min(stretch, key=lambda shape: roll(0, str(shape))) for stretch in stretches]


_SMOKE = Profile(max_points=1 << 13, shapes=6, candidates=120, strength=2, at_least=40)
_STANDARD = Profile(1 << 18, shapes=40, candidates=600, strength=2, at_least=300, whole_suites=("cache_poisoning",))
PROFILE_NAMES = ("smoke", "standard", "full")


def profile_at(name: str, revision: int) -> Profile | None:
    """None for `full`, which takes everything."""
    profile = {"smoke": _SMOKE, "standard": _STANDARD}.get(name)
    return profile and replace(profile, offsets_in_pointers=revision > FIRST_REVISION)
