"""Runs random problems and sequences, and shrinks the first failure of each sort.

Hypothesis generates, but does not shrink: a failure may be a crash, and one run should find several bugs.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import hypothesis
from hypothesis.stateful import run_state_machine_as_test

from harness.cases.case import Case
from harness.cases.features import features
from harness.cases.scenario import Scenario
from harness.cases.selection import Selected
from harness.fuzz.sequences import plan_machine
from harness.fuzz.shrink import shrink
from harness.fuzz.strategies import cases
from harness.order.variety import varied_first
from harness.results.result import Result, Status
from harness.runner.settings import Settings

SUITE = "fuzz"
_CASES_A_ROUND, _SEQUENCES_A_ROUND = 90, 10
_OVERSAMPLING = 4  # Hypothesis draws runs of near twins, and an example costs far less to draw than to run


@dataclass(frozen=True)
class Bounds:
    seed: int
    examples: float
    elements: int


class Fuzzer:
    def __init__(self, settings: Settings, bounds: Bounds, announce: Callable[[Result], None]) -> None:
        self._settings, self._bounds, self._announce = settings, bounds, announce
        self._finds: dict[Hashable, Result] = {}  # by sort
        self.tried: Counter[Status] = Counter()

    @property
    def finds(self) -> list[Result]:
        """Failures of two sorts may shrink to one case."""
        return list({find.token: find for find in self._finds.values()}.values())

    def search(self, run: Callable[[Selected], Result], must_stop: Callable[[], bool]) -> None:
        for number in itertools.count():
            for scenario in generate(f"{self._bounds.seed} {number}", self._bounds.elements):
                if self.tried.total() >= self._bounds.examples or must_stop():
                    return
                self._judge(scenario, run(Selected(SUITE, scenario.token)))

    def _judge(self, scenario: Scenario, result: Result) -> None:
        self.tried[result.status] += 1
        if not result.status.fails_run or (sort := _sort_of(scenario, result)) in self._finds:
            return
        earlier = {find.token for find in self._finds.values()}
        self._finds[sort] = result  # before it is shrunk, which may never end
        if result.status.blames_library:
            self._finds[sort] = result = shrink(result, self._settings)
        if result.token not in earlier:
            self._announce(result)


def _sort_of(scenario: Scenario, result: Result) -> Hashable:
    """Failures of one sort are taken for one bug. Too fine a sort costs time; too coarse a one hides a bug."""
    case = scenario.cases[-1]
    has_offsets = any(case.input.offsets + case.output.offsets)
    described = features(case)
    traits = (case.kind.is_real, described["real pitch"], len(case.lengths) > 1, case.precision == "half")
    if has_offsets or scenario.is_closed:
        return result.status, scenario.is_closed
    return result.status, result.failed_checks[:1], *traits


def _outline(scenario: Scenario) -> Hashable:
    described = features(scenario.cases[0])
    return tuple(described[name] for name in ("kind", "rank", "input layout", "output layout", "real pitch"))


def generate(seed: str, max_elements: int) -> list[Scenario]:
    """One round's examples, which depend on the seed alone."""
    scenarios: list[Scenario] = []
    configuration = hypothesis.settings(
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        max_examples=_OVERSAMPLING * _CASES_A_ROUND,
    )

    def keep(case: Case) -> None:
        scenarios.append(Scenario((case,)))

    hypothesis.seed(seed)(configuration(hypothesis.given(cases(max_elements))(keep)))()
    scenarios[:] = varied_first(dict.fromkeys(scenarios), _outline)[:_CASES_A_ROUND]
    stateful = hypothesis.settings(configuration, max_examples=_SEQUENCES_A_ROUND, stateful_step_count=8)
    run_state_machine_as_test(hypothesis.seed(seed)(plan_machine(scenarios.append)), settings=stateful)
    return list(dict.fromkeys(scenarios))
