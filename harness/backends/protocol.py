"""What fftcheck asks of a backend. docs/backends.md lists the optional parts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from harness.cases.case import Case


class Plan(Protocol):
    def execute(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> None: ...
    def close(self) -> None: ...


class Backend(Protocol):
    name: str
    version: str
    device: str

    def plan(self, case: Case) -> Plan: ...


class LibraryError(RuntimeError):
    """A library's function returned a status other than success."""
