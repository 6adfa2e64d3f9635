"""The header and the summary of a run, as lines of text."""

from __future__ import annotations

import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from harness import __version__
from harness.backends.identity import Identity
from harness.cases.case import Precision
from harness.checks.finding import Check
from harness.checks.limits import LIMITS
from harness.diagnose.clusters import Cluster
from harness.fuzz.shrink import Shrunk
from harness.order.finding import OrderFinding
from harness.order.hunt import Hunt
from harness.order.search import Verdict
from harness.report.commands import Commands
from harness.report.record import ExitCode, RunRecord
from harness.repro.baselines import ReproAccount
from harness.runner.result import Result, Status

SHOWN_FAILURES = 5
_SHOWN_MESSAGE_LINES = 14
_SHOWN_REASONS = 8
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PRECISION_AND_LENGTHS = re.compile(r"_len_([0-9_]+)_(half|single|double)_")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def backend_title(identity: Identity) -> str:
    if identity.for_want_of_gpu:
        return f"{identity.title}: no GPU was found, so NO GPU LIBRARY IS TESTED"
    return f"{identity.title}, EMULATED" if identity.emulated else identity.title


def header(identity: Identity, what: str) -> Iterator[str]:
    yield f"fftcheck {__version__}: {backend_title(identity)}"
    yield from _libraries(identity)
    yield what


def _libraries(identity: Identity) -> Iterator[str]:
    return (f"loaded {path} (build id {build})" for path, build in identity.libraries.items())


def last_line(record: RunRecord) -> str:
    words = {ExitCode.OK: "PASSED", ExitCode.NOTHING_EXECUTED: "NOTHING WAS EXECUTED"}
    verdict = words.get(record.exit_code, record.exit_code.name)
    counts = ", ".join(f"{count} {status}" for status, count in record.counts.items()) or "no case"
    return f"{verdict}: {counts}; {backend_title(record.identity)}"


def describe_failure(result: Result, commands: Commands, most_lines: int | None = None) -> str:
    lines = _CONTROL.sub("?", result.message).splitlines()
    if most_lines and len(lines) > most_lines:
        lines[most_lines // 2 : -most_lines // 2] = ["..."]
    return "\n".join([*lines, f"$ {commands.case(result.token, Check.REPRO in result.failed_checks)}"])


def summary(record: RunRecord, with_failures: bool = True) -> Iterator[str]:
    if with_failures:
        yield from describe_failures(record)
    if sum(cluster.count for cluster in record.clusters) > 1:
        yield "A sound library fails no case. What the failures share:"
        yield from describe_clusters(record.clusters, record)
    yield from _triage(record)
    yield from _not_tested(record.results)
    yield from _worst_errors(record.results)
    yield from _notes(record)
    if record.journal and record.exit_code in (ExitCode.FAILED, ExitCode.INTERRUPTED, ExitCode.ERROR):
        yield f"Replay this order: {record.commands.order('replay', record.journal)}"
    yield from _libraries(record.identity)
    yield f"Random seed: {record.seed}"


def case_summary(record: RunRecord) -> Iterator[str]:
    (result,) = record.results
    yield from _CONTROL.sub("?", result.message).splitlines()
    if result.errors:
        yield f"relative error: L2 {result.errors.l2:.3g}, Linf {result.errors.linf:.3g}"
    yield from _notes(record)


def hunt_summary(record: RunRecord, hunt: Hunt) -> Iterator[str]:
    verdicts = Counter(finding.verdict for finding in hunt.findings)
    alone = [finding.victim for finding in hunt.findings if finding.verdict is Verdict.FAILS_ALONE]
    if alone:
        yield f"{plural(len(alone), 'case')} failed with nothing before, such as:"
        yield f"  $ {record.commands.case(alone[0])}"
    if hunt.unexamined:
        yield f"{len(hunt.unexamined):,} more failed or varied, and were not minimised; see --max-findings"
    yield from _not_tested(record.results)
    yield from _notes(record)
    yield plural(verdicts[Verdict.ORDER_DEPENDENT], "order finding")
    yield last_line(record)


def _notes(record: RunRecord) -> Iterator[str]:
    for each in record.properties:
        yield f"property, which fails nothing ({each.name}, {plural(each.count, 'case')}): {each.message}"
        yield f"  $ {record.commands.case(each.example)}"
    if record.repro or any(result.repro for result in record.results):
        yield from _repro(Counter(result.repro for result in record.results), record.repro)
    yield from (f"warning: {warning}" for warning in record.warnings)
    yield from (f"error: {trouble}" for trouble in record.troubles)


def describe_failures(record: RunRecord) -> Iterator[str]:
    failures = [result for result in record.results if result.status.fails_run and result.status != Status.NOT_RUN]
    examples = {cluster.example for cluster in record.clusters}
    telling = sorted(failures, key=lambda result: (result.status is not Status.ERROR, result.token not in examples))
    for result in telling[:SHOWN_FAILURES]:
        yield f"{result.status.upper()} {result.suite} {result.token}"
        yield textwrap.indent(describe_failure(result, record.commands, _SHOWN_MESSAGE_LINES), "  ")
    if failures[SHOWN_FAILURES:]:
        yield f"... and {len(failures) - SHOWN_FAILURES:,} more; --report FILE or --tb=short gives them all"


def describe_shrunk(shrunk: Shrunk, commands: Commands) -> Iterator[str]:
    yield f"{shrunk.result.status.upper()} {shrunk.result.token}"
    if not shrunk.fails_alone:
        yield "  A fresh process did not show this again: it is flaky, or depends on earlier cases."
    elif not shrunk.is_complete:
        yield "  It could not be shrunk to the end."
    if shrunk.passes_if:
        yield f"  It passes if {', or if '.join(shrunk.passes_if)}."
    yield textwrap.indent(describe_failure(shrunk.result, commands, _SHOWN_MESSAGE_LINES), "  ")


def describe_clusters(clusters: Iterable[Cluster], record: RunRecord | None) -> Iterator[str]:
    by_bits = {result.token for result in record.results if Check.REPRO in result.failed_checks} if record else set()
    for cluster in clusters:
        yield f"  {cluster.count:,} of {cluster.out_of:,} with {cluster.description}"
        yield (
            f"    $ {record.commands.case(cluster.example, cluster.example in by_bits)}"
            if record
            else f"    such as {cluster.example}"
        )


def _triage(record: RunRecord) -> Iterator[str]:
    if not (triage := record.triage):
        return
    alone = [finding for finding in triage.findings if finding.verdict is Verdict.FAILS_ALONE]
    for finding in triage.findings:
        if finding.verdict is not Verdict.FAILS_ALONE:
            yield from describe_finding(finding, record.commands, record.journal)
    if triage.findings or triage.left_out:
        why = triage.trouble or f"--triage-time is {triage.budget:g} s"
        left_out = f"; {triage.left_out:,} were not rerun ({why})" if triage.left_out else ""
        yield f"Triage reran {plural(len(triage.findings), 'failure')} alone, and {len(alone):,} failed again{left_out}"


def describe_finding(finding: OrderFinding, commands: Commands, journal: Path | None) -> Iterator[str]:
    yield f"{finding.verdict.upper()}: {finding.victim} ({plural(finding.runs, 'run')})"
    if finding.verdict is not Verdict.ORDER_DEPENDENT:
        yield {
            Verdict.FAILS_ALONE: "  It fails in a fresh process, with nothing before it.",
            Verdict.FLAKY: "  It is flaky: with nothing before it, it goes wrong only some of the time.",
            Verdict.NOT_REPRODUCED: "  It passes alone, and in the recorded order too.",
        }[finding.verdict]
        return
    yield from (f"  polluter: {polluter}" for polluter in finding.polluters)
    if finding.symptom:
        yield f"  symptom: {_CONTROL.sub('?', finding.symptom)}"
    facts = {
        "It passes alone.": True,
        "It needs all these polluters together.": len(finding.polluters) > 1,
        "Even after them it fails only some of the time.": finding.intermittent,
        "The polluter's plan must be alive.": finding.needs_live_plan,
        "It fails even once the polluter's plan is destroyed.": finding.needs_live_plan is False,
        "The reverse order is safe.": finding.reverse_is_safe,
        "The reverse order fails too.": finding.reverse_is_safe is False,
    }
    yield f"  {' '.join(fact for fact, holds in facts.items() if holds)}"
    if command := commands.show(finding, journal):
        yield f"  $ {command}"


def _not_tested(results: list[Result]) -> Iterator[str]:
    reasons = Counter((result.status, result.message) for result in results if result.status.is_untested)
    for (status, reason), count in reasons.most_common(_SHOWN_REASONS):
        yield f"{count:,} {status}: {_CONTROL.sub('?', reason)}"
    if rest := reasons.most_common()[_SHOWN_REASONS:]:
        yield f"{sum(count for _, count in rest):,} more were not tested, for {plural(len(rest), 'other reason')}"


def _worst_errors(results: list[Result]) -> Iterator[str]:
    """Of the cases that passed, on noise. The two `epsilon` lines are rocfft-test's, by its formulas."""
    worst: dict[str, list[float]] = {}
    for result in results:
        if (errors := result.errors) and result.status is Status.PASSED and "_signal_" not in result.token:
            lengths, precision = _PRECISION_AND_LENGTHS.findall(result.token)[-1]
            size = math.prod(map(int, lengths.split("_")))
            upstream = (
                errors.pooled_linf / (math.log(size) or math.inf),
                errors.pooled_l2 * math.log2(size) ** 0.5,
            )
            values = (errors.l2, errors.linf, errors.c, errors.d, *upstream)
            worst[precision] = list(map(max, values, worst.get(precision, values)))
    for precision in (precision for precision in Precision if precision in worst):
        l2, linf, c, d, linf_epsilon, l2_epsilon = worst[precision]
        limits = LIMITS[precision]
        yield (
            f"{precision} precision worst passing error: L2 {l2:.3g}, Linf {linf:.3g}; "
            f"c = {c:.2f} of {limits.c:g}, d = {d:.1f} of {limits.d:g}"
        )
        yield f"{precision} precision max l-inf epsilon: {linf_epsilon:.6g}"
        yield f"{precision} precision max l2 epsilon: {l2_epsilon:.6g}"


def _repro(counts: Mapping[str | None, int], account: ReproAccount | None) -> Iterator[str]:
    tally = {word: counts[word] for word in ("stored", "matched", "changed")}
    if account:
        tally |= {"without a baseline": account.missing, "NOT SAVED": account.unsaved}
    where = f"repro database {account.database}" if account else "bits across processes"
    against = f", against {account.against}" if account and account.against else ""
    yield f"{where}: {', '.join(f'{count} {word}' for word, count in tally.items() if count) or 'no row'}{against}"
    for context, agreement in account.elsewhere.items() if account else ():
        yield (
            f"  {plural(agreement.total(), 'case')} had a row only for another build, {context}: "
            f"the bits agree in {agreement[True]:,} and differ in {agreement[False]:,}. "
            "--repro-against makes that the test"
        )
