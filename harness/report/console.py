"""Where a run's lines go."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Callable, Iterable

_ERASE_LINE = "\r\x1b[K"


def _print(text: str) -> None:
    print(text, end="", flush=True)


class Console:
    """On a terminal it can keep a bar below the lines. Any thread may use it."""

    def __init__(self, write: Callable[[str], None] = _print, takes_bar: bool = False) -> None:
        self._write, self.takes_bar = write, takes_bar
        self._lock = threading.Lock()
        self._bar_is_shown = False

    def say(self, *lines: str) -> None:
        self.say_all(lines)

    def say_all(self, lines: Iterable[str]) -> None:
        text = "".join(f"{line}\n" for line in lines)
        with self._lock:
            if text or self._bar_is_shown:
                self._write(_ERASE_LINE + text if self._bar_is_shown else text)
            self._bar_is_shown = False

    def show_bar(self, line: str) -> None:
        with self._lock:
            self._write(_ERASE_LINE + line[: shutil.get_terminal_size().columns - 1])
            self._bar_is_shown = True
