"""Tokens without the parts that are their defaults, for people to read. Each reads back to the same case."""

from __future__ import annotations

import re

from harness.cases.case import Case
from harness.cases.scenario import JOINER
from harness.cases.tokens import TokenError, read_valid_case

# Not within a path, a node id or a pattern, where only the full form would be found.
_TOKEN_IN_TEXT = re.compile(r"(?<![^\s'(])[a-z0-9_]+_len_[0-9][\w+.-]*\w(?![^\s',.:;)])", re.ASCII)


def with_short_tokens(text: str) -> str:
    return _TOKEN_IN_TEXT.sub(lambda found: short_token(found[0]), text)


def short_token(token: str) -> str:
    """Anything but a token in full is left as it is."""
    return JOINER.join(map(_short_case, token.split(JOINER)))


def _short_case(token: str) -> str:
    if not (case := _read_if_it_gives(token, token)):
        return token
    parts = [f"_{side}{word}" for side, layout in (("i", case.input), ("o", case.output)) for word in layout.words]
    short = token
    for part in parts:
        if _read_if_it_gives(shorter := short.replace(part, "", 1), token):
            short = shorter
    return short


def _read_if_it_gives(text: str, full_token: str) -> Case | None:
    try:
        case = read_valid_case(text)
    except TokenError:
        return None
    return case if case.token == full_token else None
