"""Finds tokens in what people paste: gtest ids, pytest ids, logs, lists."""

from __future__ import annotations

import re

from harness.cases.scenario import Scenario
from harness.cases.tokens import TokenError, read_scenario
from harness.cases.words import USUAL_KINDS, Precision

# A dot or a minus belongs to a token only inside a scale factor.
_WORD = re.compile(r"(?:[\w+]+|(?<=[0-9])\.(?=[0-9])|(?<=[_e])-(?=[0-9]))+")
_LANDMARKS = ("_len_", "_batch_", *(f"{kind}_" for kind in USUAL_KINDS))
_PRECISION = re.compile(f"_({'|'.join(Precision)})_")
# A test's name may well hold `dct2_` and `_single_`, so these kinds count only at the start, and before a number.
_REAL_TO_REAL = re.compile(r"d[cs]t[1-4]_[a-z]*_?[0-9]")


def read_pasted(text: str) -> Scenario:
    """The one scenario that `text` names."""
    found = list(dict.fromkeys(token_words(text)))
    if len(found) > 1:
        raise TokenError(f"expected one token, but found {len(found)} in: {text}")
    return read_scenario(found[0] if found else text.strip().strip("'\""))


def token_words(text: str) -> list[str]:
    """Words that are meant as tokens. One typo leaves two landmarks, so it is refused and not passed over."""
    found = []
    for match in _WORD.finditer(text):
        word = match[0].lower()
        landmarks = sum(mark in word for mark in _LANDMARKS)
        landmarks += bool(_PRECISION.search(word)) + bool(_REAL_TO_REAL.match(word))
        shortened = text.startswith("...", match.end())  # by pytest, to fit the terminal
        if landmarks >= 2 and not shortened:
            found.append(match[0].strip("_"))
    return found
