"""What `fftcheck run` and `fftcheck case` share: start the backend, take results, write the report."""

from __future__ import annotations

import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from harness.backends.registry import CHOOSERS
from harness.data.reference import LONG_DOUBLE_IS_WIDER
from harness.errors import UsageError
from harness.plugin.reading import read_repro
from harness.report.commands import Commands
from harness.report.json_report import check_writable, report_of, write_report
from harness.report.record import ExitCode, RunRecord
from harness.repro.baselines import Baselines
from harness.runner.result import Result
from harness.runner.runner import Runner
from harness.runner.settings import Settings


class Run:
    def __init__(self, options: Namespace, settings: Settings, seed: int = 0) -> None:
        self._started = time.monotonic()
        given = vars(options)
        self._report = options.report and Path(options.report)
        if self._report:
            check_writable(self._report, "--report")
        if given.get("dump"):
            check_writable(Path(options.dump) / "probe", "--dump")
        repro = read_repro(options) if "repro_db" in given else None
        self.runner = Runner(settings)
        identity = self.runner.identity
        self.settings = settings.with_backend(identity.name) if settings.backend.name in CHOOSERS else settings
        commands = Commands.of(self.settings)
        self.record = RunRecord(identity, commands.with_baselines(repro) if repro else commands, seed)
        if not LONG_DOUBLE_IS_WIDER:
            self.record.warnings.append("long double is only double here, so double precision's limits are doubled")
        if not settings.with_reference:
            self.record.warnings.append("accuracy was not checked: the reference was left out")
        try:
            self._baselines = repro and Baselines(repro, self.settings, identity)
        except BaseException:
            self.runner.close(gracefully=False)
            raise
        self.record.repro = self._baselines.account if self._baselines else None

    def add(self, result: Result) -> Result:
        if self._baselines:
            result = self._baselines.judge(result)
        self.record.results.append(result)
        return result

    def close_baselines(self) -> None:
        if self._baselines:
            self._baselines.close()
            self.record.troubles += self._baselines.account.troubles
            self._baselines = None

    def finish(self, more_fields: dict[str, Any] | None = None) -> ExitCode:
        self.close_baselines()
        self.record.seconds = time.monotonic() - self._started
        try:
            if self._report:
                write_report(self._report, report_of(self.record) | (more_fields or {}))
        except UsageError as error:
            self.record.troubles.append(str(error))
        return self.record.exit_code
