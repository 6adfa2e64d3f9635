"""From a failing scenario to the smallest that fails the same way, and what matters about it."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.cases.case import Case
from harness.cases.scenario import Scenario
from harness.cases.tokens import read_scenario
from harness.fuzz.neighbours import contrasts, simpler
from harness.order.experiment import Laboratory, kept_alive
from harness.order.search import ddmin
from harness.runner.result import Result, Status
from harness.runner.runner import Runner
from harness.runner.settings import Settings


@dataclass(frozen=True)
class Shrunk:
    result: Result
    passes_if: tuple[str, ...] = ()
    is_complete: bool = True  # False if time ran out first
    fails_alone: bool = True  # False if a fresh process did not show it again


def fails_like(result: Result, model: Result) -> bool:
    shared = set(result.failed_checks) & set(model.failed_checks)
    return result.status is model.status and (bool(shared) or not model.failed_checks)


class Shrinker:
    def __init__(self, settings: Settings, deadline: float = math.inf) -> None:
        self._settings, self._deadline = replace(settings.in_fresh_children(), keep_plans=0), deadline
        self._laboratory = Laboratory(self._settings)
        self._runner = Runner(self._settings)
        self._results: dict[str, Result] = {}

    def close(self) -> None:
        self._runner.close(gracefully=False)

    @property
    def _has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _run(self, case: Case) -> Result:
        if case.token not in self._results:
            self._results[case.token] = self._runner.run(kept_alive([case.token])[0].case)
        return self._results[case.token]

    def _run_fresh(self, cases: Sequence[Case]) -> Result:
        return self._laboratory.run(kept_alive([Scenario(tuple(cases)).token]))[0]

    def shrink(self, failure: Result) -> Shrunk:
        cases = list(read_scenario(failure.token).cases)
        if not fails_like(self._run_fresh(cases), failure):
            return Shrunk(failure, fails_alone=False)
        cases = ddmin(lambda some: self._has_time and fails_like(self._run_fresh(some), failure), cases)
        if len(cases) > 1:
            return self._shrink_sequence(cases, failure)
        (case,) = cases
        while smaller := next((c for c in simpler(case) if self._has_time and fails_like(self._run(c), failure)), None):
            case = smaller
        passes_if = [
            words for words, other in contrasts(case) if self._has_time and self._run(other).status is Status.PASSED
        ]
        smallest = self._run_fresh([case])  # what the long-lived child saw may have come from earlier attempts
        if not fails_like(smallest, failure):
            return Shrunk(failure, is_complete=False)
        return Shrunk(smallest, tuple(passes_if), self._has_time)

    def _shrink_sequence(self, cases: list[Case], failure: Result) -> Shrunk:
        """Lengths stay, since the cases share something through them."""
        for index in range(len(cases)):
            while True:
                plainer = (other for other in simpler(cases[index]) if other.lengths == cases[index].lengths)
                sequences = ([other if each == cases[index] else each for each in cases] for other in plainer)
                found = next((s for s in sequences if self._has_time and fails_like(self._run_fresh(s), failure)), None)
                if found is None:
                    break
                cases = found
        return Shrunk(self._run_fresh(cases), ("any one of its steps is left out",), self._has_time)
