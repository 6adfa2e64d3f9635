"""Runs random problems and sequences, and shrinks the first failure of each sort.

Hypothesis generates, but does not shrink: a failure may be a crash, and one run should find several bugs.
"""

from __future__ import annotations

import itertools
import time
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import closing
from dataclasses import dataclass, field, replace

import hypothesis
from hypothesis.stateful import run_state_machine_as_test

from harness.cases.case import Case
from harness.cases.features import features
from harness.cases.scenario import Scenario
from harness.cases.selection import Selected
from harness.fuzz.sequences import plan_machine
from harness.fuzz.shrink import Shrinker, Shrunk
from harness.fuzz.strategies import cases
from harness.order.variety import varied_first
from harness.runner.result import Result, Status
from harness.runner.runner import Runner
from harness.runner.settings import Settings

SUITE = "fuzz"
_CASES_A_ROUND, _SEQUENCES_A_ROUND = 90, 10
_OVERSAMPLING = 4  # Hypothesis draws runs of near twins, and an example costs far less to draw than to run


@dataclass(frozen=True)
class Bounds:
    seed: int
    examples: float
    seconds: float
    elements: int


@dataclass
class Fuzzing:
    tried: Counter[Status] = field(default_factory=Counter)
    found: dict[str, Shrunk] = field(default_factory=dict)  # by shrunk token


class Fuzzer:
    def __init__(self, settings: Settings, bounds: Bounds, announce: Callable[[Shrunk], None]) -> None:
        self._settings, self._bounds, self._announce = replace(settings, keep_plans=0), bounds, announce
        self._deadline = time.monotonic() + bounds.seconds
        self._sorts: set[Hashable] = set()
        self.outcome = Fuzzing()

    @property
    def _is_over(self) -> bool:
        return self.outcome.tried.total() >= self._bounds.examples or time.monotonic() > self._deadline

    def run(self) -> None:
        runner = Runner(self._settings)
        with closing(Shrinker(self._settings, self._deadline)) as shrinker:
            try:
                for number in itertools.count():
                    for scenario in generate(f"{self._bounds.seed} {number}", self._bounds.elements):
                        if self._is_over or runner.reason_to_stop:
                            return
                        self._judge(scenario, runner.run(Selected(SUITE, scenario.token)), shrinker)
            finally:
                runner.close(gracefully=False)

    def _judge(self, scenario: Scenario, result: Result, shrinker: Shrinker) -> None:
        self.outcome.tried[result.status] += 1
        if not result.status.fails_run or (sort := _sort_of(scenario, result)) in self._sorts:
            return
        self._sorts.add(sort)
        shrunk = shrinker.shrink(result) if result.status.blames_library else Shrunk(result)
        if shrunk.result.token not in self.outcome.found:
            self.outcome.found[shrunk.result.token] = shrunk
            self._announce(shrunk)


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
