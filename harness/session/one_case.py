"""The work of `fftcheck case`."""

from __future__ import annotations

from pathlib import Path

from harness.backends.registry import ARRAY_LIBRARIES, CHOOSERS
from harness.cases.catalog import MANUAL
from harness.cases.selection import Selected, Selection
from harness.cases.tokens import read_scenario
from harness.journal.run_events import Account
from harness.options.request import Request
from harness.output_files import check_writable, write_text
from harness.report.console import Console
from harness.report.model import Report
from harness.session.agenda import Agenda
from harness.session.whole_run import open_session


def run_one_case(request: Request, token: str, shrinks: bool, reproducer: Path | None) -> Report:
    case, console, named = Selected(MANUAL, token), Console(), request.settings.backend.name

    def write_reproducer(of_token: str, backend: str) -> None:
        from harness.diagnose.reproducer import reproducer_source
        from harness.diagnose.reproducer.python import python_source

        assert reproducer
        scenario, is_python = read_scenario(of_token), backend in ARRAY_LIBRARIES
        if is_python:
            source = python_source(scenario, backend, request.settings.backend.options)
        else:
            source = reproducer_source(scenario, backend, request.settings.checkstride)
        check_writable(reproducer, "--reproducer")
        write_text(reproducer, source)
        console.say(
            f"wrote {reproducer}; {'run it with Python' if is_python else 'its first comment says how to build it'}"
        )

    if reproducer and named not in CHOOSERS:  # it needs no library, so it comes first
        write_reproducer(token, named)

    with open_session(request, Agenda(token, lambda _: Selection([case], "given by token")), console) as session:
        backend = session.settings.backend.name
        if reproducer and named in CHOOSERS:
            write_reproducer(token, backend)
        result = session.add(session.run_here(case))

        if shrinks and result.status.blames_library:
            from harness.fuzz.shrink import shrink

            session.end_backend(gracefully=True)  # to free its memory
            shrunk = session.judge.inspector.explained(shrink(result, session.settings))
            session.journal.write(Account(shrunk=shrunk))
            if reproducer:
                write_reproducer(shrunk.token, backend)
    return session.report
