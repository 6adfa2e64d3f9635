"""What fftcheck asks of a backend. docs/backends.md lists the optional parts."""

from __future__ import annotations

import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from harness.cases.case import Case
from harness.errors import UsageError
from harness.memory.device import DeviceError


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


@contextmanager
def library_call() -> Iterator[None]:
    """An exception in here is the library's failure. One from anywhere else in the child is a fault of fftcheck."""
    try:
        yield
    except (LibraryError, DeviceError, MemoryError, UsageError):
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise LibraryError(f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})") from error
