"""Colour on the terminal. A line carries its tone, and only the console turns that into escape codes."""

from __future__ import annotations

import os
import sys
from enum import Enum


class Tone(Enum):
    """Each value is the parameter of an ANSI escape code."""

    GOOD = "1;32"
    BAD = "1;31"
    DOUBT = "33"
    COMMAND = "36"
    ASIDE = "2"


class Toned(str):
    """Everywhere but on the console, it is plain text."""

    tone: Tone


def toned(tone: Tone, text: str) -> Toned:
    line = Toned(text)
    line.tone = tone
    return line


def wants_colour(choice: str) -> bool:
    """`choice` is that of --color. The variables count as they do for pytest."""
    if choice != "auto":
        return choice == "yes"
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")
