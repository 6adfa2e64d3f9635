"""Settles each result of a run. `Settler.settle` is the only place where a result is amended after its worker."""

from __future__ import annotations

import time

from msgspec.structs import replace

from harness.cases.scenario import step_tokens
from harness.errors import UsageError
from harness.records.journal.journal import Journal
from harness.records.journal.run_events import HarnessError, KnownHang, RunWarning
from harness.records.journal.worker_events import RunError
from harness.records.result import Failure, Result, Status
from harness.verdict.examining import Examiner
from harness.verdict.known_failures import KnownFailures
from harness.verdict.repro.baselines import Baselines
from repro_db.rows import StoreError

_SAVE_SECONDS = 2.0  # A kill loses at most this much of the work on a repro database.


class Settler:
    """Takes each result from a worker into the journal, past the repro database and the known failures."""

    def __init__(self, journal: Journal, baselines: Baselines | None, known: KnownFailures, examiner: Examiner) -> None:
        self._journal, self.baselines, self.known, self._examiner = journal, baselines, known, examiner
        self._saved_at = time.monotonic()

    def settle(self, result: Result) -> Result:
        """Take a result from its worker into the journal, and return it as the report will have it.

        Steps 1 to 3 can only add failures and evidence. Step 4 is the only one that can excuse anything.
        """
        # 1. If --resume has run a failed case again to finish it, keep the failures of the first attempt.
        result = self._with_earlier_failures(result)

        if self.baselines:
            try:
                # 2. Compare the bits with the stored rows, or store them.
                had_passed = result.status is Status.PASSED
                result = self.baselines.compared(result, self.known.may_be_inaccurate(result))

                # 3. If only the bits are wrong, ask other processes whether they repeat them.
                if had_passed and result.repro == "changed":
                    self._journal.add(result)  # The reruns may hang, or be interrupted.
                    result = self._examiner.inspector.explained(self.baselines.with_second_opinion(result))
            except StoreError as error:
                result = self._without_database(result, error)

        # 4. Give each failure its excuse, if it has one, and enter the result in the journal.
        settled = self._enter(result)
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self._save_rows()
        return settled

    def _with_earlier_failures(self, result: Result) -> Result:
        earlier = self._journal.history.results.get(result.selected)
        if not (earlier and earlier.is_unfinished and result.status.was_executed):
            return result
        both = result.with_failures_of(earlier, "before --resume")
        return replace(both, cut_short=result.cut_short, steps_left_out=result.steps_left_out)

    def _without_database(self, result: Result, error: StoreError) -> Result:
        """Record that the database has failed, and return the result as an error that keeps any failures."""
        self._journal.write(HarnessError(str(error)))
        result = replace(result, fingerprint=None)
        if result.failures:
            return replace(result, cut_short=Status.ERROR)
        return replace(result, status=Status.ERROR, message=str(error))

    def _enter(self, result: Result) -> Result:
        self._journal.add(result := self.known.judged(result))
        return result.as_listed()

    def _save_rows(self) -> None:
        if not self.baselines:
            return
        rows = len(self.baselines.unsaved)
        try:
            for conflict in self.baselines.flush():
                self._journal.write(RunError(conflict))
        except StoreError as error:
            self._journal.write(HarnessError(str(error)))
            self._journal.write(
                RunWarning(f"{rows:,} rows could not be saved, although the summary counts them as stored")
            )
        self._saved_at = time.monotonic()

    # The next methods take up the results of a run that is resumed.

    def judge_again(self, earlier: Result) -> None:
        """Hold a result from before --resume against the known failures that are given now.

        The run may have ended before a failure was examined, and a known bug may need that evidence.
        """
        if (judged := self.known.judged(self._examiner.examined(earlier))) != earlier:
            self._journal.add(judged)

    def has_row_of(self, earlier: Result) -> bool:
        """Say whether the database has all that it should have of a result from before --resume."""
        try:
            return not self.baselines or self.baselines.has_kept(earlier)
        except StoreError as error:
            raise UsageError(str(error)) from None

    def settle_noted_faults(self) -> None:
        """Enter the failures that a worker saw and never delivered, because it or the session died first."""
        for fault in self._journal.history.unsettled_faults():
            self._enter(fault)

    def settle_the_rest(self) -> None:
        """Settle what is left, once no more results can come."""
        self._journal.collect_notes()
        self.settle_noted_faults()
        self._save_rows()
        for busy in self._journal.history.busy_at_deadline:
            if not (busy.token and busy.step) or busy.step > len(step_tokens(busy.token)):
                continue
            timeout = Failure(busy.step, step_tokens(busy.token)[busy.step - 1], Status.TIMEOUT)
            if self.known.excuses(Result(busy.suite, busy.token, Status.TIMEOUT, failures=(timeout,))):
                self._journal.write(KnownHang(busy.token))
