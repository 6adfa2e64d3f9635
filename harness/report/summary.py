"""The header of a run and the summary of a report, as lines of text. What matters most comes last."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator

from harness import __version__
from harness.backends.identity import Identity
from harness.errors import ExitCode
from harness.printable import printable, printable_lines
from harness.report import failures
from harness.report.commands import Commands
from harness.report.model import Report
from harness.report.wording import backend_title, last_line, plural
from harness.report.worst_errors import worst_errors
from harness.results.order_finding import Verdict
from harness.results.result import Status

_SHOWN_REASONS = 5
_SHOWN_FINDINGS = 8  # as many as a hunt minimises by default


def header(identity: Identity) -> Iterator[str]:
    yield f"fftcheck {__version__}: {backend_title(identity)}"
    if identity.wrapper_version:
        yield printable(f"hipFFT's own version is {identity.wrapper_version}; {identity.version} is rocFFT's")
    yield from _libraries(identity)


def summary(report: Report, with_failures: bool = True) -> Iterator[str]:
    """Without failures, where pytest has just shown them all."""
    commands = Commands.of(report)
    if report.backend:
        yield from worst_errors(report)
        yield from _libraries(report.backend)
        yield f"Random seed: {report.seed}"
    yield from _left_out(report)
    if with_failures:
        yield from _failures(report, commands)
    if (failed := sum(cluster.count for cluster in report.clusters)) > 1:
        yield f"{failed:,} cases failed, where zero are expected. What they share, each with its smallest case:"
        yield from failures.describe_clusters(report.clusters, report.cases, commands)
    if report.shrunk:
        yield "The smallest case that fails the same way:"
        yield from failures.describe_shrunk(report.shrunk, commands)
    yield from _findings(report)
    yield from _coverage(report)
    yield from ending(report)


def ending(report: Report) -> Iterator[str]:
    """The summary's last part, which also ends the commands that print their finds as they go."""
    yield from notes(report)
    is_red = report.outcome in (ExitCode.FAILED, ExitCode.INTERRUPTED, ExitCode.ERROR)
    if is_red and report.journal and not report.replay:
        yield f"Replay this order: {Commands.of(report).order('replay', report.journal)}"
    yield last_line(report)


def notes(report: Report) -> Iterator[str]:
    for each in report.properties:
        yield printable(f"property, which fails nothing ({each.name}, {plural(each.count, 'case')}): {each.message}")
        yield f"  $ {Commands.of(report).case(each.example)}"
    yield from map(printable, _bits(report))
    yield from (printable(f"warning: {warning}") for warning in report.warnings)
    for trouble in report.troubles:
        first, *rest = printable_lines(trouble).split("\n")
        yield f"error: {first}"
        yield from (f"  {line}" for line in rest)


def _libraries(identity: Identity) -> Iterator[str]:
    return (printable(f"loaded {path} (build id {build})") for path, build in identity.libraries.items())


def _left_out(report: Report) -> Iterator[str]:
    untested = (case for case in report.cases if case.status.is_untested)
    yield from _most_common(
        (f"{case.status}: {case.message or 'no reason given'}" for case in untested), "were not tested"
    )
    excused = (case.listing for case in report.cases if case.listing and case.listing.excuses)
    yield from _most_common((f"xfailed: {listing.reason}" for listing in excused), "are known")


def _most_common(reasons: Iterable[str], others_are: str) -> Iterator[str]:
    ranked = Counter(reasons).most_common()
    yield from (f"{count:,} {printable(reason)}" for reason, count in ranked[:_SHOWN_REASONS])
    if rest := ranked[_SHOWN_REASONS:]:
        yield f"{sum(count for _, count in rest):,} more {others_are}, for {plural(len(rest), 'other reason')}"


def _failures(report: Report, commands: Commands) -> Iterator[str]:
    """Where the library has many, their clusters say more."""
    failed = [case for case in report.cases if case.status.fails_run and case.status is not Status.NOT_RUN]
    if report.clusters and sum(case.status.blames_library for case in failed) > failures.SHOWN_FAILURES:
        failed = [case for case in failed if not case.status.blames_library]
    is_only_case = len(report.cases) == 1
    yield from failures.describe_failures(failed, commands, is_only_case)

    if is_only_case:
        (case,) = report.cases
        if case.status is Status.XFAILED:
            yield from printable_lines(case.message).splitlines()
        if case.l2 is not None and case.linf is not None:
            yield f"relative error: L2 {case.l2:.3g}, Linf {case.linf:.3g}"


def _findings(report: Report) -> Iterator[str]:
    """That a failure fails alone is the usual case, and is only counted."""
    telling = [finding for finding in report.findings if finding.verdict is not Verdict.FAILS_ALONE]
    shown = telling[: failures.SHOWN_FAILURES if report.triage else _SHOWN_FINDINGS]
    for finding in shown:
        yield from failures.describe_finding(finding)
    yield from failures.and_more(len(telling) - len(shown))

    alone, triage = len(report.findings) - len(telling), report.triage
    if triage and (report.findings or triage.left_out):
        why = triage.trouble or f"--triage-time is {triage.seconds:.3g} s"
        left_out = f"; {triage.left_out:,} were not rerun ({why})" if triage.left_out else ""
        reran = plural(len(report.findings), "failure")
        yield printable(f"Triage reran {reran} alone, and {alone:,} failed again{left_out}")
    elif alone:
        yield f"{plural(alone, 'case')} failed with nothing before"


def _coverage(report: Report) -> Iterator[str]:
    total, deferred = len(report.cases), sum(case.status is Status.DEFERRED for case in report.cases)
    if deferred:
        suites = {case.suite for case in report.cases}
        reached = {case.suite for case in report.cases if case.status is not Status.DEFERRED}
        share = math.floor(1000 * (total - deferred) / total) / 10  # rounded down, so that only all is 100%
        yield (
            f"--max-time covered {share:g}% of the cases ({total - deferred:,} of {total:,}), "
            f"in {len(reached)} of {plural(len(suites), 'suite')}"
        )
    if (deferred or report.interrupted) and report.journal and report.selection:
        yield f"To go on, give the same command with --resume{f' and --seed {report.seed}' if report.seed else ''}"


def _bits(report: Report) -> Iterator[str]:
    account, words = report.repro, Counter(case.repro for case in report.cases if case.repro)
    if not (account or words):
        return
    counts = {word: words[word] for word in ("stored", "matched", "changed")}
    counts["without a baseline"] = account.missing if account else 0
    tally = ", ".join(f"{count} {word}" for word, count in counts.items() if count) or "no row"
    if not account:
        yield f"bits across processes: {tally}"
        return

    yield f"repro database {account.database}: {tally}{f', against {account.against}' if account.against else ''}"
    for build, agreement in account.other_builds.items():
        yield (
            f"  {plural(agreement.same + agreement.different, 'case')} had a row only for another build, {build}: "
            f"the bits agree in {agreement.same:,} and differ in {agreement.different:,}. "
            "--repro-against makes that the test"
        )
