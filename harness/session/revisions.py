"""Keeps a run comparable with what an earlier release has stored, though the suites have changed since."""

from __future__ import annotations

from dataclasses import replace

from harness.cases.selection import Selection
from harness.cases.suite import FIRST_REVISION, REVISION
from harness.errors import UsageError
from harness.options.request import Request
from harness.repro.baselines import Baselines
from harness.session.agenda import Agenda
from harness.session.backend import StartedBackend
from harness.session.journals import has_journal


def follow_stored_revision(
    request: Request, selection: Selection | None, agenda: Agenda, backend: StartedBackend, baselines: Baselines | None
) -> tuple[Request, Selection | None]:
    """Unless the user names a revision, --repro-require takes the database's, and --resume the journal's."""
    if not (selection and agenda.is_resumable and request.criteria.takes_from_suites):
        return request, selection

    def at(revision: int, why: str) -> tuple[Request, Selection]:
        criteria = replace(request.criteria, revision=revision)
        chosen = agenda.select(criteria) if revision != request.criteria.revision else selection
        assert chosen
        return replace(request, criteria=criteria), replace(chosen, revision_note=f"suite revision {revision}, {why}")

    if request.repro and baselines and (stored := baselines.revision):
        database = request.repro.database
        if request.repro.require and not request.revision_was_named:
            if stored > REVISION:
                raise UsageError(f"{database} was filled by suite revision {stored}: upgrade fftcheck")
            return at(stored, f"which filled {database}")
        if stored != request.criteria.revision and not request.repro.require:
            backend.warnings.append(
                f"suite revision {stored} filled {database}, and stays the default under --repro-require. "
                f"To compare what this run stores, add --suite-revision {request.criteria.revision}"
            )

    if request.resume and not request.revision_was_named and not has_journal(request, selection, backend):
        for revision in range(REVISION - 1, FIRST_REVISION - 1, -1):
            if has_journal(*(earlier := at(revision, "as the run began")), backend):
                return earlier
    return request, selection
