"""The work of `fftcheck order hunt`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from harness.backends.registry import ARRAY_LIBRARIES
from harness.cases.catalog import catalog
from harness.cases.selection import Selected, select
from harness.cases.tokens import read_scenario
from harness.errors import TimeIsUp, UsageError
from harness.options.request import Request
from harness.order.coverage import describe_coverage
from harness.order.hunt import Hunt
from harness.report.model import Report
from harness.report.wording import plural
from harness.results.result import Result, Status
from harness.session.agenda import Agenda
from harness.session.explaining import add_explained
from harness.session.session import Session
from harness.session.whole_run import open_session

_DEFAULT_SUITES = ("cache_poisoning", "array_caches", "broad_caches")  # the few classic pairs come first
_TURNS = {name: turn for turn, name in enumerate(_DEFAULT_SUITES)}
DEFAULT_SECONDS = 300  # for those. Another selection has no limit, unless it is given one


def hunt(request: Request, children: int, max_findings: int) -> Report:
    if request.settings.backend.in_process:
        raise UsageError("a hunt needs fresh children, so it does not go with --in-process")
    if not request.criteria.is_narrowed:
        known = set(catalog().at(request.criteria.revision))
        if request.settings.backend.name not in ARRAY_LIBRARIES:  # its children would start for nothing
            known.discard("array_caches")
        suites = tuple(name for name in _DEFAULT_SUITES if name in known)
        criteria = replace(request.criteria, suites=suites)
        request = replace(request, criteria=criteria, max_time=request.max_time or DEFAULT_SECONDS)
    request = replace(request, settings=replace(request.settings, workers=children))
    selection = select(request.criteria)
    cases = sorted(selection.cases, key=lambda case: _TURNS.get(case.suite, 0))

    agenda = Agenda(f"hunting among {plural(len(selection.cases), 'case')}", lambda _: selection)
    with open_session(request, agenda) as session:
        assert session.identity
        session.backend.close()  # every round has a fresh child
        say = session.console.say
        search = Hunt(cases, session.settings, session.identity.contract)
        budget = f", for up to {request.max_time:g} s" if request.max_time else ""
        say(f"{sum(map(len, search.rounds)):,} executions in {len(search.rounds):,} fresh children{budget}")
        try:
            search.observe()
        finally:
            add_explained(session, filter(None, map(search.result_of, cases)))
        _account_for_the_rest(session, cases)

        say(f"{len(search.suspects):,} cases failed or varied")
        examined = 0
        with suppress(TimeIsUp):
            for finding in search.examine(max_findings):
                session.add_finding(finding)
                examined += 1
        if left := len(search.suspects) - examined:
            option = "--max-time" if session.settings.is_out_of_time else "--max-findings"
            session.warn(f"{left:,} more failed or varied, and were not minimised; see {option}")
    return session.report


def _account_for_the_rest(session: Session, cases: Sequence[Selected]) -> None:
    executed = (read_scenario(result.token) for result in session.results if result.status.was_executed)
    session.console.say_all(describe_coverage(executed))
    done = {result.selected for result in session.results}
    for case in cases:
        if case not in done:
            session.add(Result(*case, Status.DEFERRED, "--max-time ran out before it had been in every order"))
