"""Traces a failure to an earlier case, whose known bug corrupts the memory of the process that both ran in.

Such a failure can hit any case in any way, so no condition or symptom can name it. A rerun can.
"""

from __future__ import annotations

from harness.backends.identity import Identity
from harness.cases.tokens import read_scenario
from harness.diagnose.conditions.measures import measures_of
from harness.diagnose.known.shipped import bugs_of, known_bug_of
from harness.errors import OwnFault, TimeIsUp, UsageError
from harness.order.rerunner import Rerunner, kept_alive
from harness.results.result import Result, Status
from harness.runner.settings import Settings


class Aftermath:
    """It must see each result of one worker, in order."""

    def __init__(self, settings: Settings, identity: Identity | None) -> None:
        self._settings, self._identity = settings.for_explaining(), identity
        self._bugs = [bug for bug in bugs_of(identity) if bug.corrupts_memory]
        self._cause: str | None = None  # in words, once the present process may be corrupt

    def explained(self, result: Result, process_lives: bool) -> Result:
        if not self._bugs:
            return result
        cause = self._cause_in(result) or self._cause
        self._cause = cause if process_lives else None
        if cause and self._is_unexplained(result) and self._is_explained_alone(result.token):
            return result.with_line(cause)
        return result

    def _cause_in(self, result: Result) -> str | None:
        for case in read_scenario(result.token).cases if result.status.was_executed else ():
            for bug in self._bugs:
                if bug.condition.holds(measures_of(case)):
                    return f"{bug.aftermath} The last case that fit it was {case.token}"
        return None

    def _is_unexplained(self, result: Result) -> bool:
        return result.status.blames_library and not known_bug_of(result, self._identity)

    def _is_explained_alone(self, token: str) -> bool:
        """In a fresh process it passes, is declined, or shows only a known bug of its own."""
        try:
            (alone,) = Rerunner(self._settings).run(kept_alive([token]))
        except (UsageError, TimeIsUp, OwnFault):
            return False
        return alone.status in (Status.PASSED, Status.UNSUPPORTED) or bool(known_bug_of(alone, self._identity))
