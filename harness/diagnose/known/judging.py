"""Holds a run's results against its known failures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from harness.backends.identity import Identity
from harness.cases.corrections import was_withdrawn
from harness.checks.finding import Check
from harness.diagnose.known.entry import Entry
from harness.results.result import Listing, Result, Status

_WARNED_PATTERNS = 10  # more would push the verdict off the screen


class KnownFailures:
    def __init__(self, entries: Iterable[Entry], identity: Identity) -> None:
        self._exact: dict[str, list[Entry]] = defaultdict(list)
        self._patterns: list[Entry] = []
        for entry in entries:
            if entry.applies_to(identity):
                (self._patterns if entry.pattern else self._exact[entry.subject]).append(entry)
        self._identity = identity
        self._used: set[Entry] = set()

    def listing_for(self, result: Result) -> Listing | None:
        exact = self._exact.get(result.token, [])
        if false_alarms := self.false_alarms_for(result):
            return Listing(false_alarms[0].place, is_false_alarm=True)
        if result.status is Status.PASSED and exact and not any(entry.may_pass for entry in exact):
            return Listing(exact[0].place)
        if not result.status.blames_library:
            return None
        listed = [*exact, *(entry for entry in self._patterns if entry.matches(result.selected))]
        excusing = [entry for entry in listed if entry.excuses(result)]
        self._used.update(excusing)
        if excusing:
            return Listing(excusing[0].place, excusing[0].reason or "no reason given", excuses=True)
        return Listing(listed[0].place) if listed else None

    def tokens_excusing(self, result: Result) -> Iterator[str]:
        """The listed tokens whose entries describe a failure like this one. A flaky one says nothing of others."""
        for token, entries in self._exact.items():
            if any(entry.excuses(result) and not entry.may_pass for entry in entries):
                yield token

    def false_alarms_for(self, result: Result) -> list[Entry]:
        """The entries of its token that list what is no longer taken for a fault."""
        if not (exact := self._exact.get(result.token)):
            return []
        if result.status is Status.UNSUPPORTED:
            return exact if was_withdrawn(result.token, self._identity.name, self._identity.contract) else []
        if result.status is not Status.PASSED or Check.GAPS_UNTOUCHED not in result.properties:
            return []
        as_it_was = replace(result, status=Status.FAILED, failed_checks=(Check.GAPS_UNTOUCHED,))
        return [entry for entry in exact if entry.excuses(as_it_was)]

    def blanket_patterns(self) -> Iterator[str]:
        for entry in self._patterns:
            if entry.excuses_everything:
                yield f"{entry.place}: the known-failure pattern '{entry.subject}' excuses everything"

    def idle_patterns(self) -> Iterator[str]:
        idle = [entry for entry in self._patterns if entry not in self._used and not entry.may_pass]
        for entry in idle[:_WARNED_PATTERNS]:
            yield f"{entry.place}: the known-failure pattern '{entry.subject}' matches no failure of this run"
        if idle[_WARNED_PATTERNS:]:
            yield f"{len(idle) - _WARNED_PATTERNS:,} more known-failure patterns match no failure of this run"
