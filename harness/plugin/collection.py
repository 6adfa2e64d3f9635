"""pytest's nodes and reports for cases. Items exist only for cases that are already selected."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pytest

from harness.cases.catalog import catalog
from harness.cases.selection import Selected
from harness.errors import UsageError
from harness.paths import SUITES_FOLDER
from harness.report.commands import Commands
from harness.report.terminal import describe_failure
from harness.runner.result import Result
from repro_db.rows import StoreError


@contextmanager
def usage_errors() -> Iterator[None]:
    try:
        yield
    except (UsageError, StoreError) as error:
        raise pytest.UsageError(str(error)) from None


class CaseItem(pytest.Item):
    def __init__(self, *, selected: Selected, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.selected = selected

    def runtest(self) -> None:
        raise AssertionError("the worker's pytest_runtest_protocol runs cases")

    @property
    def place(self) -> tuple[str, None, str]:
        return self.nodeid.partition("::")[0], None, self.name


class Cases(pytest.Collector):
    def __init__(self, *, cases: Sequence[Selected], **keywords: Any) -> None:
        super().__init__(**keywords)
        self._cases = cases

    def collect(self) -> list[CaseItem]:
        node_id = catalog().node_id
        return [
            CaseItem.from_parent(self, name=f"{case.suite}[{case.token}]", nodeid=node_id(*case), selected=case)
            for case in self._cases
        ]


def collect(session: pytest.Session, cases: Sequence[Selected]) -> None:
    hook = session.config.hook
    collector = Cases.from_parent(
        session, name=SUITES_FOLDER.name, nodeid=SUITES_FOLDER.name, path=SUITES_FOLDER, cases=cases
    )
    session.items = list(collector.collect())
    session.testscollected = len(session.items)
    hook.pytest_collectreport(report=pytest.CollectReport(collector.nodeid, "passed", None, list(session.items)))
    hook.pytest_collection_finish(session=session)


def set_outcome(report: pytest.TestReport, result: Result, commands: Commands) -> None:
    if result.status.fails_run:
        report.outcome, report.longrepr = "failed", f"{result.status}: {describe_failure(result, commands)}"
    elif result.status.is_untested:
        report.outcome, report.longrepr = (
            "skipped",
            (report.location[0], 1, f"{result.status}: {result.message}"),
        )
