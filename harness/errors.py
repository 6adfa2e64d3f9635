"""The error that reaches a user as a message, without a traceback."""

import difflib
from collections.abc import Iterable


class UsageError(Exception):
    """Bad usage or input, a backend that cannot start included. The exit code is 4."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" (did you mean '{close[0]}'?)" if close else ""
