"""What the page's script is given. Every string in it is printable."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import to_builtins

from harness.checks.limits import COHERENT_VARIANTS, LIMITS
from harness.printable import printable, printable_lines
from harness.report import wording
from harness.report.commands import Commands, quoted, stored_command
from harness.report.comparison import Comparison
from harness.report.failures import kernel_lines
from harness.report.model import Report
from harness.results.result import Result, Status

_ABSENT = Status("absent")  # of a case that only the old report has


def page_data(report: Report, comparison: Comparison | None) -> dict[str, Any]:
    changes = [(kind, each) for kind, own in comparison.changes.items() for each in own] if comparison else []
    cases = [*report.cases, *(Result("", change.token, _ABSENT) for _, change in changes if not change.new)]
    changed = {change.token: (kind, printable(str(change))) for kind, change in changes}
    head = {
        "verdict": wording.verdict(report.outcome),
        "exitCode": int(report.outcome),
        "subject": wording.subject(report),
        "labels": wording.labels(report),
        "isForeign": report.backend is None,
        "counts": list(report.counts.items()),
        "failing": [status for status in report.counts if Status(status).fails_run],
        "troubles": report.troubles,
        "warnings": report.warnings,
        "facts": list(_facts(report)),
        "command": _command_parts(Commands.of(report)),
        "limits": _limits(report),
        "coherentVariants": COHERENT_VARIANTS,
        "clusters": to_builtins(report.clusters),
        "properties": to_builtins(report.properties),
        "findings": [
            to_builtins(each) | {"facts": wording.finding_facts(each), "command": stored_command(each)}
            for each in report.findings
        ],
        "comparison": comparison and _comparison(comparison),
    }
    return _all_printable(head) | {  # type: ignore[no-any-return]
        "shrunk": _columns([report.shrunk] if report.shrunk else [], report, {}),
        "cases": _columns(cases, report, changed),
    }


def _command_parts(commands: Commands) -> dict[str, str]:
    """A case's command is `start`, its token and `end`; and then `baseline`, if its bits have changed."""
    if commands.is_foreign:
        return {"start": "pytest", "end": "", "baseline": ""}
    return {"start": "fftcheck case", "end": quoted(commands.arguments), "baseline": quoted(commands.baseline)}


def _columns(cases: Sequence[Result], report: Report, changed: dict[str, tuple]) -> dict[str, list]:
    """By column, since like values side by side compress best."""
    passes_if = report.fuzz.passes_if if report.fuzz else {}
    texts = {"token": "token", "status": "status", "suite": "suite", "worker": "worker", "shape": "error_shape"}
    return {
        **{key: [printable(getattr(case, name) or "") for case in cases] for key, name in texts.items()},
        **{name: [_rounded(getattr(case, name)) for case in cases] for name in ("l2", "linf", "c", "seconds")},
        "message": ["\n".join([printable_lines(case.message), *kernel_lines(case)]) for case in cases],
        "checks": [list(map(printable, case.failed_checks)) for case in cases],
        "map": [case.error_map and vars(case.error_map) for case in cases],
        "passesIf": [printable(", or if ".join(case.passes_if or passes_if.get(case.token, ()))) for case in cases],
        "change": [changed.get(case.token) for case in cases],
    }


def _rounded(value: float | None) -> float | None:
    return value and float(f"{min(value, 1e308):.3g}")


def _limits(report: Report) -> list[dict[str, Any]]:
    return [
        {
            "precision": precision,
            "c": report.limits.get(precision, usual).c,
            "u": precision.unit_roundoff,
            "isReplaced": f"--{precision}_epsilon" in (report.arguments or ()),
        }
        for precision, usual in LIMITS.items()
    ]


def _facts(report: Report) -> Iterator[tuple[str, str]]:
    backend, replay = report.backend, report.replay
    facts = {
        "fftcheck": report.version,
        "Seed": str(report.seed),
        "Time": report.seconds and f"{report.seconds:,.1f} s",
        "Architecture": backend and backend.architecture,
        "Runtime": backend and backend.runtime_version,
        "Journal": report.journal,
        "Repro database": report.repro and report.repro.database,
        "Fuzzing": report.fuzz and f"{sum(report.fuzz.examples.values()):,} examples; only shrunk failures are listed",
        "Replays": replay and f"{replay.failed} of {replay.runs} failed, and {replay.as_recorded} went as recorded",
    }
    yield from ((name, value) for name, value in facts.items() if value)
    if backend:
        yield from (("Loaded", f"{path} (build id {build})") for path, build in backend.libraries.items())


def _comparison(comparison: Comparison) -> dict[str, Any]:
    return {
        "old": wording.title(comparison.old),
        "shared": comparison.shared,
        "stillFailing": comparison.still_failing,
        "kinds": [
            {"kind": kind, "count": len(changes), "clusters": to_builtins(comparison.clusters.get(kind, []))}
            for kind, changes in comparison.changes.items()
        ],
    }


def _all_printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _all_printable(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(_all_printable, value))
    return printable(value) if isinstance(value, str) else value
