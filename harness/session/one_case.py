"""The work of `fftcheck case`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from harness.backends.registry import ARRAY_LIBRARIES, CHOOSERS
from harness.cases.catalog import MANUAL
from harness.cases.selection import Selected, Selection
from harness.cases.tokens import read_case, read_scenario
from harness.data.signals import fit_input
from harness.errors import UsageError
from harness.journal.run_events import Account
from harness.options.request import Request
from harness.output_files import check_writable, write_text
from harness.report.console import Console
from harness.report.model import Report
from harness.report.tones import wants_colour
from harness.session.agenda import Agenda
from harness.session.shrinking import shrink_within_its_bug
from harness.session.whole_run import open_session
from harness.user_data.case_input import check_input
from harness.user_data.npy_files import read_numbers


def with_own_input(token: str, request: Request, path: Path | None) -> tuple[str, Request]:
    """A token that says `_input_file` already is one that fftcheck has printed, and may be of a shrunk case."""
    case, *others = read_scenario(token).cases
    if not path:
        raise UsageError("this token says `_input_file`, so it needs --input FILE.npy")
    if others:
        raise UsageError("--input takes one case, and not several joined by +")
    if request.repro:
        raise UsageError("--input does not go with --repro-db, whose rows know no files; try --repro-processes 2")

    marked = read_case(case.with_variant("input", "file").token)
    check_input(path, marked, may_be_cut=marked == case)
    settings = replace(request.settings, input=str(path.absolute()))
    return marked.token, replace(request, settings=settings, inputs=(*request.inputs, path))


def run_one_case(request: Request, token: str, shrinks: bool, reproducer: Path | None) -> Report:
    case, console, named = Selected(MANUAL, token), Console(wants_colour(request.color)), request.settings.backend.name

    def write_reproducer(of_token: str, backend: str) -> None:
        from harness.diagnose.reproducer import reproducer_source
        from harness.diagnose.reproducer.python import python_source

        assert reproducer
        scenario, is_python = read_scenario(of_token), backend in ARRAY_LIBRARIES
        if is_python:
            source = python_source(scenario, backend, request.settings.backend.options, request.settings.input)
        else:
            source = reproducer_source(scenario, backend, request.settings.checkstride)
        check_writable(reproducer, "--reproducer")
        if request.settings.input and reproducer.resolve() == Path(request.settings.input).resolve():
            raise UsageError("--reproducer would overwrite the file of --input")
        write_text(reproducer, source)
        if request.settings.input and scenario.cases[0].variant("input") and not is_python:
            data = Path(f"{reproducer}.input")
            fit_input(read_numbers(Path(request.settings.input)), scenario.cases[0]).astype(np.float64).tofile(data)
            console.say(f"wrote {data}, which the program reads from its standard input")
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
            session.end_backend(gracefully=True)  # to free its memory
            shrunk = shrink_within_its_bug(result, session.settings, session.identity)
            session.journal.write(Account(shrunk=shrunk))
            if reproducer:
                write_reproducer(shrunk.token, backend)
    return session.report
