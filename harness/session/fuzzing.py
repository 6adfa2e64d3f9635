"""The work of `fftcheck fuzz`."""

from __future__ import annotations

from dataclasses import replace

from harness.errors import UsageError
from harness.fuzz.search import Bounds, Fuzzer
from harness.journal.run_events import Account
from harness.options.request import Request
from harness.report.failures import describe_shrunk
from harness.report.model import Report
from harness.results.result import Result
from harness.results.searches import Fuzzing
from harness.session.agenda import Agenda
from harness.session.whole_run import open_session


def fuzz(request: Request, max_examples: float, max_elements: int) -> Report:
    if request.settings.backend.in_process:
        raise UsageError("fuzzing must survive crashes, so it does not go with --in-process")
    seed = request.criteria.seed
    request = replace(request, settings=replace(request.settings, keep_plans=0))  # a find must stand on its own

    with open_session(request, Agenda(f"fuzzing with seed {seed}")) as session:

        def announce(find: Result) -> None:
            session.console.say_all(describe_shrunk(find, session.commands))

        fuzzer = Fuzzer(session.settings, Bounds(seed, max_examples, max_elements), announce)
        try:
            fuzzer.search(session.run_here, lambda: session.must_stop)
        finally:
            for find in fuzzer.finds:
                session.add(session.judge.inspector.explained(find))
            examples = {str(status): count for status, count in fuzzer.tried.items()}
            session.journal.write(
                Account(fuzz=Fuzzing(examples, {find.token: find.passes_if for find in fuzzer.finds}))
            )
    return session.report
