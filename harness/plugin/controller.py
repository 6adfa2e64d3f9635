"""The hooks of the process that the user started: it selects, judges bits, and reports."""

from __future__ import annotations

import signal
import threading
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest
from _pytest.junitxml import xml_key

from harness.cases.catalog import NODE_ID, catalog
from harness.cases.sampling import Odds
from harness.cases.selection import Selected, Selection, select
from harness.errors import UsageError
from harness.order.manifest import manifest_of
from harness.order.minimize import triage
from harness.order.recording import read_recording
from harness.plugin.collection import set_outcome, usage_errors
from harness.plugin.reading import read_criteria, read_settings
from harness.plugin.run import Run
from harness.plugin.targets import Targets
from harness.plugin.worker import Worker
from harness.report import terminal
from harness.report.record import ExitCode
from harness.runner.budget import usable_host_bytes
from harness.runner.journal import create_journal
from harness.runner.result import Result, Status

_LETTERS = {"passed": ".", "unsupported": "u", "skipped": "s"}


class Controller:
    def __init__(self, config: pytest.Config, targets: Targets) -> None:
        self._config, self._options = config, config.option
        if self._options.markexpr or vars(self._options).get("stepwise"):
            raise UsageError("-m and --stepwise do not apply to cases; use -k or --lf")
        self._criteria = read_criteria(self._options, targets.suites, targets.cases)
        self._settings = read_settings(self._options)
        self._run: Run | None = None
        self._worker: Worker | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        """Whatever can be refused is refused here, before any case runs."""
        with usage_errors():
            selection = self._select()
            self._cases = selection.cases
            self._unreported = set(selection.cases)
            is_serial = not self._config.pluginmanager.has_plugin("dsession")
            if self._options.collectonly:
                self._config.pluginmanager.register(Worker(self._config, self._cases, self._settings, None))
                return
            if vars(self._options).get("dist") == "each":
                raise UsageError("--dist each would report each case several times; use --repro-processes")
            if self._settings.backend.in_process and not is_serial:
                raise UsageError("--in-process is for debuggers, and does not go with -n")
            self._start(selection, is_serial)
        if threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
            self._config.add_cleanup(lambda: (signal.signal(signal.SIGTERM, previous), None)[1])

    def _select(self) -> Selection:
        cache, options = getattr(self._config, "cache", None), vars(self._options)
        selection = select(self._criteria)
        node_id = catalog().node_id
        cases = selection.cases
        if deselected := tuple(options.get("deselect") or ()):
            cases = [case for case in cases if not node_id(*case).startswith(deselected)]
        if cache and (options.get("lf") or options.get("failedfirst")):
            last_failed = cache.get("cache/lastfailed", {})
            failed = [case for case in cases if node_id(*case) in last_failed]
            if options["lf"] and not self._criteria.is_narrowed:  # they may be from outside the default profile
                failed = [Selected(*m.group("suite", "token")) for m in map(NODE_ID.fullmatch, last_failed) if m]
            if options["lf"] and (failed or options["last_failed_no_failures"] == "none"):
                return Selection(failed, "failed last time")
            cases = list(dict.fromkeys([*failed, *cases]))
        return replace(selection, cases=cases)

    def _start(self, selection: Selection, is_serial: bool) -> None:
        self._settings = replace(self._settings, host_bytes=self._settings.host_bytes or usable_host_bytes())
        self._run = run = Run(self._options, self._settings, self._criteria.seed)
        record = run.record
        manifest = manifest_of(run.settings, record.identity, record.seed)
        record.journal = create_journal(self._options.journal and Path(self._options.journal), manifest)
        record.warnings += selection.warnings
        if is_serial:
            self._worker = Worker(self._config, self._cases, run.settings, record.journal)
            self._worker.adopt(run.runner)
            self._config.pluginmanager.register(self._worker)
        else:
            run.runner.close(gracefully=False)
        what = f"{selection.origin}: {terminal.plural(len(self._cases), 'case')}, seed {record.seed}"
        self._say(*terminal.header(record.identity, what), *(f"warning: {text}" for text in selection.warnings))
        if self._options.fft_verbose >= 5 and self._criteria.odds:
            everything = select(replace(self._criteria, odds=Odds())).cases
            self._say(*(f"dropped by sampling: {c.suite} {c.token}" for c in everything if c not in self._unreported))
        if junit := self._config.stash.get(xml_key, None):
            junit.add_global_property("backend", terminal.backend_title(record.identity))
            junit.add_global_property("seed", record.seed)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        assert self._run
        node.workerinput["fftcheck"] = {
            "cases": "\n".join(f"{suite}\t{token}" for suite, token in self._cases),
            "backend": self._run.settings.backend.name,
            "host_bytes": self._settings.host_bytes,
            "journal": str(self._run.record.journal),
        }

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        assert self._run
        self._run.record.troubles += getattr(node, "workeroutput", {}).get("fftcheck_troubles", [])

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        """The status is settled before any other plugin sees the report."""
        assert self._run
        payload = vars(report).pop("fftcheck", None)
        if payload:
            result = self._run.add(Result.from_wire(payload["result"]))
        else:  # xdist's word that a worker died
            match = NODE_ID.fullmatch(report.nodeid)
            assert match
            result = self._run.add(Result(match["suite"], match["token"], Status.ERROR, str(report.longrepr)))
        self._unreported.discard(result.selected)
        report.fftcheck_status = str(result.status.value)  # type: ignore[attr-defined]
        set_outcome(report, result, self._run.record.commands)
        yield
        if payload and payload["details"]:
            self._say("", payload["details"])

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        if status := getattr(report, "fftcheck_status", None):
            return report.outcome, _LETTERS.get(status, status[0].upper()), status.upper()
        return None

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # xdist stops for -x, too, with a subclass of it.
        if self._run and (excinfo.type is KeyboardInterrupt or "keyboard-interrupt" in str(excinfo.value)):
            self._run.record.interrupted = True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        yield
        if not self._run:
            return
        record = self._run.record
        record.troubles += self._worker.troubles if self._worker else []
        record.results += [
            Result(*case, Status.NOT_RUN, "the run ended first") for case in self._cases if case in self._unreported
        ]
        record.limit_untested(self._options.max_not_tested)
        self._run.close_baselines()
        self._triage()
        exit_code = self._run.finish()
        self._say(*terminal.summary(record, with_failures=self._options.tbstyle == "no"), terminal.last_line(record))
        is_broken = session.exitstatus == ExitCode.ERROR and not record.interrupted
        session.exitstatus = int(ExitCode.ERROR if is_broken else exit_code)

    def _triage(self) -> None:
        assert self._run
        record = self._run.record
        failed = [result for result in record.results if result.status.blames_library]
        if failed and record.journal and self._options.triage_time and not record.interrupted:
            # Ctrl-C here, or a damaged journal, must not cost the summary.
            with suppress(KeyboardInterrupt, UsageError):
                recording = read_recording(record.journal)
                record.triage = triage(recording, self._run.settings, failed, self._options.triage_time)
                record.findings = record.triage.findings

    def _say(self, *lines: str) -> None:
        if reporter := self._config.pluginmanager.get_plugin("terminalreporter"):
            for line in lines:
                reporter.write_line(line)
