"""The result of a scenario while it runs.

A scenario can end at any moment: memory or time runs out, the user interrupts, the process is killed. So a finding
is entered the moment that it is made, and goes from here straight to the journal. Whatever happens after that may
add to the fault, and can never take it back.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from harness.cases.selection import Selected
from harness.checks.finding import Check, Finding
from harness.checks.shape import ErrorMap
from harness.journal.worker_events import Fault, Recorder
from harness.results.result import Result, Status


class Scoresheet:
    def __init__(self, case: Selected, worker: str, recorder: Recorder | None) -> None:
        self.result = Result(case.suite, case.token, Status.PASSED, worker=worker)
        self._recorder = recorder
        self.turn_to("")

    def turn_to(self, prefix: str, plan: str | None = None) -> None:
        """On to the scenario's next case, whose lines start with `prefix`. `plan` is its token, if it has fellows."""
        self._earlier, self._prefix, self._plan = self.result, prefix, plan
        self.findings: list[Finding] = []

    def add(self, findings: Sequence[Finding]) -> None:
        if not findings:
            return
        self.findings += findings
        self.findings.sort(key=lambda finding: finding.check is Check.ACCURACY)  # the others explain it, so they lead
        both = self._earlier.with_findings(self.findings, self._prefix)
        self.update(status=both.status, message=both.message, failed_checks=both.failed_checks)
        self.update(plan=self.result.plan or self._plan)
        self._record_fault()

    def add_shape(self, words: str, error_map: ErrorMap) -> None:
        """After the findings of its case. A scenario keeps its first."""
        if not self.result.error_shape:
            self.result = self.result.with_line(f"{self._prefix}the error's shape: {words}")
            self.update(error_shape=words, error_map=error_map)
            self._record_fault()

    def add_property(self, finding: Finding) -> None:
        self.update(properties={str(finding.check): finding.message} | self.result.properties)

    def update(self, **fields: Any) -> None:
        self.result = replace(self.result, **fields)

    def cut_short(self, status: Status, message: str) -> None:
        """The scenario cannot go on."""
        if status.blames_library:
            self.update(status=status, message=f"{message}\n{self.result.message}".strip())
            self._record_fault()
        elif self.result.status.blames_library:
            self.result = self.result.with_line(f"It was not checked to the end: {message}")
        else:
            self.update(status=status, message=message)

    def _record_fault(self) -> None:
        if self._recorder:
            self._recorder.write(Fault(self.result))
