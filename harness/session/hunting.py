"""The work of `fftcheck order hunt`."""

from __future__ import annotations

from dataclasses import replace

from harness.cases.selection import select
from harness.errors import UsageError
from harness.options.request import Request
from harness.order.hunt import Hunt
from harness.report.model import Report
from harness.report.wording import plural
from harness.session.agenda import Agenda
from harness.session.whole_run import open_session

_DEFAULT_SUITE = "cache_poisoning"


def hunt(request: Request, children: int, max_findings: int) -> Report:
    if request.settings.backend.in_process:
        raise UsageError("a hunt needs fresh children, so it does not go with --in-process")
    criteria = request.criteria if request.criteria.is_narrowed else replace(request.criteria, suites=(_DEFAULT_SUITE,))
    request = replace(request, criteria=criteria, settings=replace(request.settings, workers=children))
    selection = select(criteria)

    agenda = Agenda(f"hunting among {plural(len(selection.cases), 'case')}", lambda _: selection)
    with open_session(request, agenda) as session:
        assert session.identity
        session.backend.close()  # every round has a fresh child
        say = session.console.say
        search = Hunt([case.token for case in selection.cases], session.settings, session.identity.contract)
        say(f"{sum(map(len, search.rounds)):,} executions in {len(search.rounds):,} fresh children")
        try:
            search.observe()
        finally:
            for result in filter(None, map(search.result_of, selection.cases)):
                session.add(session.judge.inspector.explained(result))

        say(f"{len(search.suspects):,} cases failed or varied")
        findings = [session.add_finding(finding) for finding in search.examine(max_findings)]
        if left := len(search.suspects) - len(findings):
            session.warn(f"{left:,} more failed or varied, and were not minimised; see --max-findings")
    return session.report
