"""Reads what follows an entry's token or pattern: its limits, its marks and its reason.

A limit that is taken for part of the reason would excuse more than its author meant. So a list goes on after a comma
and a space, and a known key counts even where it stands inside the reason. Only `#` makes all that follows plain text.
"""

from __future__ import annotations

import re

from harness.backends.registry import BUILT_IN
from harness.checks.finding import Check
from harness.diagnose.known.entry import MARKS, PLACES, SYMPTOMS, Entry
from harness.errors import UsageError, did_you_mean
from harness.results.result import Status

QUOTES = "\"'`\u2018\u2019\u201c\u201d"
_KEYS = (*PLACES, *SYMPTOMS)
_ALLOWED = {
    "status": [status.value for status in Status if status.blames_library],
    "checks": [check.value for check in Check],
}
_ANY_KEY = re.compile(r"\s*([\w-]+)\s*=\s*(?=[^\s#])")
_KNOWN_KEY = re.compile(rf"(?<![\w-])({'|'.join(_KEYS)})\s*=\s*(?=[^\s#])", re.IGNORECASE)
_MARK = re.compile(r"\s*(flaky|order[-_]dependent)\b[,;:]?", re.IGNORECASE)
_VALUE = re.compile(rf"[{QUOTES}](?P<quoted>[^{QUOTES}]*)[{QUOTES}]|(?P<bare>[^\s#,;]+)")
_COMMA = re.compile(r"\s*,[\s,]*")
_SEPARATORS = re.compile(r"[\s,;]*")


def read_limits(entry: Entry, text: str) -> list[str]:
    """Fills in the entry, and returns warnings."""
    at = reason_at = 0
    while found := _ANY_KEY.match(text, at) or _MARK.match(text, at):
        if found.re is _MARK:
            entry.may_pass = True
            at = reason_at = found.end()
            continue
        key = found[1].lower()
        if key not in _KEYS:
            raise UsageError(
                f"unknown limit '{key}'{did_you_mean(key, _KEYS)}; there are {', '.join(_KEYS + MARKS)}. "
                "Put a # before the reason"
            )
        values, at, reason_at = _read_list(key, text, found.end())
        for value in values or ("",):
            if not value or value not in _ALLOWED.get(key, [value]):
                raise UsageError(f"{key} cannot be '{value}'{did_you_mean(value, _ALLOWED.get(key, ()))}")
        entry.limit(key, values)

    reason = text[reason_at:] if text[at:].partition("#")[0].strip() else text[at:]
    entry.reason = reason.strip().lstrip("#:-, \t").strip().strip(QUOTES)
    return _read_limits_in_reason(entry, text[at:])


def _read_limits_in_reason(entry: Entry, reason: str) -> list[str]:
    words, _, comment = reason.partition("#")
    warnings = []
    for found in _KNOWN_KEY.finditer(words):
        key = found[1].lower()
        values = [value.rstrip(".:)") for value in _read_list(key, words, found.end())[0]]  # it may end a sentence
        entry.limit(key, values)
        warnings.append(
            f"{entry.place}: {key}={','.join(values)} stands inside the reason, and counts as a limit. "
            "Put it before the reason, or put a # before the reason"
        )
    if not entry.limits and (found_in_comment := _KNOWN_KEY.search(comment)):
        warnings.append(f"{entry.place}: {found_in_comment[1]}= follows a #, so it is text, and limits nothing")
    return warnings


def _read_list(key: str, text: str, at: int) -> tuple[list[str], int, int]:
    """The values, where they end, and where a reason would begin.

    In `backend=rocfft, hangs at times` nothing tells whether `hangs` is a backend. It is both a value, which matches
    nothing, and the first word of the reason.
    """
    values: list[str] = []
    doubtful_at = None
    found = _VALUE.match(text, at)
    while found:
        values += filter(None, map(str.strip, (found["quoted"] or found["bare"] or "").lower().split(",")))
        at = found.end()
        if not (comma := _COMMA.match(text, at)):
            break
        found = _VALUE.match(text, comma.end())
        if found and comma[0] != ",":
            if not _continues_list(key, text, found):
                break
            is_doubtful = key in ("backend", "device") and found["bare"] and found["bare"].lower() not in BUILT_IN
            doubtful_at = (doubtful_at or found.start()) if is_doubtful else None
        elif found and _KNOWN_KEY.match(text, found.start()):
            break

    separators = _SEPARATORS.match(text, at)
    assert separators
    return values, separators.end(), doubtful_at or separators.end()


def _continues_list(key: str, text: str, found: re.Match[str]) -> bool:
    """Whether the word after a comma and a space can be one more value, and is not the next limit or the reason."""
    if _ANY_KEY.match(text, found.start()) or _MARK.match(text, found.start()):
        return False
    word = (found["quoted"] or found["bare"] or "").lower()
    if key in _ALLOWED:
        return word in _ALLOWED[key]
    if key == "signal":
        return word.startswith("sig")
    return key != "version" or bool(re.search(r"[0-9*?]", word))
