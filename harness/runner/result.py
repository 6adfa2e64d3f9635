"""What became of a case."""

from __future__ import annotations

from dataclasses import astuple, dataclass, replace
from typing import Any

from harness.cases.case import Word
from harness.cases.selection import Selected
from harness.checks.accuracy import Errors
from harness.checks.finding import Finding
from repro_db.digest import Digest, Fingerprint
from repro_db.hashing import Hash


class Status(Word):
    PASSED = "passed"
    FAILED = "failed"
    CRASHED = "crashed"
    TIMEOUT = "timeout"
    UNSUPPORTED = "unsupported"
    SKIPPED = "skipped"
    ERROR = "error"
    NOT_RUN = "not_run"

    def __init__(self, word: str) -> None:
        self.blames_library = word in ("failed", "crashed", "timeout")
        self.is_untested = word in ("unsupported", "skipped")
        self.was_executed = word == "passed" or self.blames_library
        self.fails_run = word != "passed" and not self.is_untested


@dataclass(frozen=True)
class Result:
    suite: str
    token: str
    status: Status
    message: str = ""
    failed_checks: tuple[str, ...] = ()
    properties: tuple[tuple[str, str], ...] = ()  # (check, what was seen), where the library promises nothing
    errors: Errors | None = None
    output_hash: Hash | None = None
    fingerprint: Fingerprint | None = None
    repro: str | None = None  # stored, matched or changed
    seconds: float = 0.0
    worker: str = ""

    @property
    def selected(self) -> Selected:
        return Selected(self.suite, self.token)

    def with_findings(self, findings: list[Finding], prefix: str = "") -> Result:
        if not findings:
            return self
        lines = [f"{prefix}{finding.check}: {finding.message}" for finding in findings]
        return replace(
            self,
            status=self.status if self.status.fails_run else Status.FAILED,
            message="\n".join(filter(None, [self.message, *lines])),
            failed_checks=tuple(dict.fromkeys([*self.failed_checks, *(str(f.check) for f in findings)])),
        )

    def to_wire(self) -> dict[str, Any]:
        """In the plain types that xdist can send."""
        fingerprint = self.fingerprint
        return vars(self) | {
            "status": str(self.status.value),
            "errors": self.errors and astuple(self.errors),
            "fingerprint": fingerprint and (fingerprint.input_hash, tuple(vars(fingerprint.output).values())),
        }

    @classmethod
    def from_wire(cls, wire: dict[str, Any]) -> Result:
        errors, fingerprint = wire["errors"], wire["fingerprint"]
        decoded: dict[str, Any] = {
            "status": Status(wire["status"]),
            "errors": errors and Errors(*errors),
            "fingerprint": fingerprint and Fingerprint(fingerprint[0], Digest(*fingerprint[1])),
        }
        return cls(**wire | decoded)
