"""Where a run's lines go."""

from __future__ import annotations

import shutil
import threading
from collections.abc import Callable, Iterable

from harness.cases.short_tokens import with_short_tokens
from harness.report.tones import Toned

_ERASE_LINE = "\r\x1b[K"


def _print(text: str) -> None:
    print(text, end="", flush=True)


class Console:
    """It gives lines their colour and their short tokens, and can keep a bar below them. Any thread may use it."""

    def __init__(self, has_colour: bool, write: Callable[[str], None] = _print, takes_bar: bool = False) -> None:
        self._has_colour, self._write, self.takes_bar = has_colour, write, takes_bar
        self._lock = threading.Lock()
        self._bar_is_shown = False

    def say(self, *lines: str) -> None:
        self.say_all(lines)

    def say_all(self, lines: Iterable[str]) -> None:
        self.say_verbatim("".join(f"{self._for_people(line)}\n" for line in lines))

    def _for_people(self, line: str) -> str:
        text = with_short_tokens(line)
        return f"\x1b[{line.tone.value}m{text}\x1b[0m" if self._has_colour and isinstance(line, Toned) else text

    def say_verbatim(self, text: str) -> None:
        with self._lock:
            if text or self._bar_is_shown:
                self._write(_ERASE_LINE + text if self._bar_is_shown else text)
            self._bar_is_shown = False

    def show_bar(self, line: str) -> None:
        with self._lock:
            self._write(_ERASE_LINE + line[: shutil.get_terminal_size().columns - 1])
            self._bar_is_shown = True
