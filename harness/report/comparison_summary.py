"""A comparison of two reports, as lines of text."""

from __future__ import annotations

from collections.abc import Iterator

from harness.printable import printable
from harness.report.commands import Commands
from harness.report.comparison import Comparison, Kind
from harness.report.failures import and_more, describe_clusters
from harness.report.summary import ending
from harness.report.wording import plural, title

_SHOWN_CHANGES = 5


def comparison_summary(comparison: Comparison) -> Iterator[str]:
    new = comparison.new
    yield printable(f"old: {title(comparison.old)}")
    yield printable(f"new: {title(new)}")
    for kind, changes in comparison.changes.items():
        if not changes:
            continue
        yield f"{kind.upper()}: {plural(len(changes), 'case')}"
        clusters = comparison.clusters.get(kind, [])
        showing_it = comparison.old if kind is Kind.FIXED else new
        yield from describe_clusters(clusters, showing_it.cases, Commands.of(showing_it))
        if not clusters or kind is Kind.LOST_ACCURACY or (kind is Kind.FIXED and len(changes) <= _SHOWN_CHANGES):
            yield from (printable(f"  {change}: {change.token}") for change in changes[:_SHOWN_CHANGES])
            yield from and_more(len(changes) - _SHOWN_CHANGES)
    yield from ending(new)

    tally = ", ".join(
        plural(len(changes), kind) if kind is Kind.NEW_FAILURE else f"{len(changes):,} {kind}"
        for kind, changes in comparison.changes.items()
    )
    yield (
        f"Against the old run: {tally}, {comparison.still_failing:,} still failing; "
        f"both executed {plural(comparison.shared, 'case')}"
    )
