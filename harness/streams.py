"""Standard output and error that cannot cost a run its reports, whatever is at their other end."""

from __future__ import annotations

import errno
import io
import os
import select
import sys
from typing import Any, TextIO

from harness.errors import UsageError

_STDOUT, _STDERR = 1, 2
_failures: dict[int, OSError] = {}  # by descriptor, the first of each


class _Forgiving(io.FileIO):
    """After a failure it takes all that it is given, and drops it."""

    def write(self, data: Any) -> int:
        try:
            while self.fileno() not in _failures:
                if (written := super().write(data)) is not None:
                    return written
                select.select([], [self], [])  # a pipe that its other user has made non-blocking is full
        except OSError as error:
            _failures[self.fileno()] = error
        return len(data)


def guard_streams() -> None:
    """A stream that somebody has already replaced, such as a test's capture, is left as it is."""
    for fd in (0, _STDOUT, _STDERR):
        try:
            os.fstat(fd)
        except OSError:  # the next file to be opened would take its number, and get what is printed
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
            _failures[fd] = OSError(errno.EBADF, "it is closed")
    if sys.stdout is sys.__stdout__:
        sys.stdout = _guarded(_STDOUT, sys.stdout)
    if sys.stderr is sys.__stderr__:
        sys.stderr = _guarded(_STDERR, sys.stderr)


def _guarded(fd: int, stream: TextIO | None) -> TextIO:
    file = _Forgiving(fd, "w", closefd=False)
    return io.TextIOWrapper(
        io.BufferedWriter(file),
        encoding=stream.encoding if stream else "utf-8",
        errors="backslashreplace",  # in an ASCII locale, for one
        line_buffering=fd == _STDERR or file.isatty(),
    )


def require_output() -> None:
    """For a command whose output is its result. Raises BrokenPipeError if the reader has left, as `head` does."""
    sys.stdout.flush()
    if isinstance(failure := _failures.get(_STDOUT), BrokenPipeError):
        raise failure
    if failure:
        raise UsageError(f"cannot write to standard output: {failure.strerror}")
