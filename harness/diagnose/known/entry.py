"""One line of a known-failure file."""

from __future__ import annotations

import fnmatch
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from harness.backends.identity import Identity
from harness.cases.patterns import Filter, gtest_id
from harness.cases.selection import Selected
from harness.cases.tokens import read_case
from harness.diagnose.conditions.condition import Condition
from harness.diagnose.conditions.measures import Measures, measures_of_token
from harness.results.result import Result, Status

PLACES = ("backend", "version", "device")
SYMPTOMS = ("status", "checks", "signal")
MARKS = ("flaky", "order-dependent")
# Cases with as little in common as cases can have. A pattern that takes them all takes any.
_UNLIKE_CASES = (
    ("manual", "complex_forward_len_8_single_op_batch_1"),
    ("pow3_2D", "real_inverse_len_3_9_double_ip_batch_2_ioffset_1_1_ooffset_2_2_scale"),
    ("callback", "complex_inverse_len_5_7_11_half_ip_batch_6_istride_4_CP_ostride_4_CP"),
)


@dataclass(eq=False)
class Entry:
    file: str
    line: int
    subject: str  # a token in full, a pattern, or a condition
    reason: str = ""
    limits: dict[str, tuple[str, ...]] = field(default_factory=dict)  # in lower case
    may_pass: bool = False
    pattern: Filter | None = None
    condition: Condition | None = None

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"

    @property
    def is_exact(self) -> bool:
        return not (self.pattern or self.condition)

    def limit(self, key: str, values: Iterable[str]) -> None:
        self.limits[key] = (*self.limits.get(key, ()), *values)

    def applies_to(self, identity: Identity) -> bool:
        names = {
            "backend": [identity.name],
            "version": [identity.version],
            "device": [identity.device, identity.architecture],
        }
        return all(
            any(fnmatch.fnmatchcase(name.lower(), glob) for name in names[key] for glob in self.limits[key])
            for key in PLACES
            if key in self.limits
        )

    def matches(self, case: Selected, measures: Measures) -> bool:
        if self.condition:
            return self.condition.holds(measures)
        assert self.pattern
        return self.pattern.matches((gtest_id(*case) if "/" in self.subject else case.token).lower())

    @property
    def excuses_everything(self) -> bool:
        if not self.limits.keys().isdisjoint(SYMPTOMS):
            return False
        return all(self.matches(case, measures) for case, measures in _unlike_cases())

    def excuses(self, result: Result) -> bool:
        """Only the failure that it describes, and never one that another case's plan caused."""
        if result.is_of_another_plan:
            return False
        symptoms = {
            "status": [result.status],
            # A crash has no failed check, so it stands in for one: an entry for checks does not excuse it.
            "checks": result.failed_checks if result.status is Status.FAILED else [result.status],
            "signal": [(result.signal or "none").lower()],
        }
        return all(set(found) <= set(self.limits.get(key, found)) for key, found in symptoms.items())


@cache
def _unlike_cases() -> list[tuple[Selected, Measures]]:
    return [(Selected(suite, read_case(token).token), measures_of_token(token)) for suite, token in _UNLIKE_CASES]
