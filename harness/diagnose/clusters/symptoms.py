"""How a case failed, without the details that differ between two cases of one bug."""

from __future__ import annotations

import re
from typing import NamedTuple

from harness.checks.finding import Check
from harness.checks.shape import kind_of_shape
from harness.results.result import Result, Status

_REFUSALS = (Check.PLAN, Check.EXECUTE, Check.CLOSE)
_FAULTING_KERNEL = re.compile(r"\bkernel ([a-z]+)\w* faulted")  # the emulator says so. Its first word names its family
_PARTICULARS = re.compile(r"\w*_len_[\w+]*|0x[0-9a-f]+|[0-9][0-9.,e+-]*|\(.*\)")  # tokens, numbers and asides
_MESSAGE_CHARACTERS = 200


class Symptom(NamedTuple):
    family: tuple[str, ...]  # failures of different families are never one cluster
    checks: frozenset[str] = frozenset()
    detail: str = ""  # a difference here only speaks against it


def symptom_of(result: Result) -> Symptom:
    if result.status is not Status.FAILED:
        kernel = _FAULTING_KERNEL.search(result.message)
        return Symptom((result.status, result.signal or ""), detail=kernel[1] if kernel else result.activity or "")
    checks = frozenset(result.failed_checks)
    if not checks.isdisjoint(_REFUSALS):
        return Symptom(("refused",), checks, _without_particulars(result.message.partition("\n")[0]))
    return Symptom(("wrong",), checks, kind_of_shape(result.error_shape or ""))


def _without_particulars(text: str) -> str:
    return _PARTICULARS.sub("#", text[:_MESSAGE_CHARACTERS])
