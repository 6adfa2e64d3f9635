"""What a case costs, and which cases share a reference. Time is read off a token, without parsing all of it."""

from __future__ import annotations

import heapq
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from harness.cases.case import Case
from harness.cases.features import largest_prime_factor
from harness.cases.words import Precision

_HEAD = re.compile(
    r"(\w+?_len_(@(?:_@){0,15})_(#))_.._batch_(@)".replace("@", "[1-9][0-9]{0,19}").replace("#", "|".join(Precision)),
    re.ASCII,
)
# Rough nanoseconds. Only their ratios matter for balance; --max-time also takes them for an upper bound.
_PER_CASE = 3_000_000
_PER_ELEMENT = {"half": 15, "single": 20, "double": 35, "bfloat16": 60}
_REFERENCE_PER_ELEMENT = {"half": 60, "single": 60, "double": 400, "bfloat16": 60}


class Head(NamedTuple):
    """The start of a token."""

    problem: str  # kind, lengths and precision
    size: int
    precision: str
    batch: int


class Group(NamedTuple):
    nanoseconds: int
    members: list[int]


def is_token(text: str) -> bool:
    """Whether it starts like one. A saved report may hold anything in its place."""
    return bool(_HEAD.match(text, text.rfind("+") + 1))


def head_of(token: str) -> Head:
    """Of a scenario's last case."""
    match = _HEAD.match(token, token.rfind("+") + 1)
    assert match, token
    return Head(match[1], math.prod(map(int, match[2].split("_"))), match[3], int(match[4]))


def execution_nanoseconds(head: Head) -> int:
    return _PER_CASE + head.size * head.batch * _PER_ELEMENT[head.precision]


def nanoseconds(heads: Sequence[Head]) -> int:
    """Of cases that share a problem."""
    reference = max(head.size * head.batch for head in heads) * _REFERENCE_PER_ELEMENT[heads[0].precision]
    return reference + sum(map(execution_nanoseconds, heads))


def plan_bytes(case: Case) -> int:
    """A guess at a plan's tables and work area. Bluestein's algorithm pads to as much as four times."""
    padding = 4 if max(map(largest_prime_factor, case.lengths)) > 17 else 1
    return 2 * padding * case.elements * case.copies * 2 * max(4, case.precision.dtype.itemsize)


def groups(tokens: Sequence[str], parts: int) -> list[Group]:
    """The cases that share a problem, in order of first appearance, cut where one would unbalance so many parts."""
    by_problem: dict[str, list[int]] = defaultdict(list)
    for index, token in enumerate(tokens):
        by_problem[head_of(token).problem].append(index)
    whole = [Group(nanoseconds([head_of(tokens[i]) for i in members]), members) for members in by_problem.values()]
    most = 1 + sum(group.nanoseconds for group in whole) // (4 * parts)
    found = []
    for cost, members in whole:
        pieces = min(len(members), parts, 1 + cost // most)
        cuts = [len(members) * piece // pieces for piece in range(pieces + 1)]
        found += [Group(cost // pieces, members[start:stop]) for start, stop in itertools.pairwise(cuts)]
    return found


def shard(tokens: Sequence[str], index: int, count: int) -> list[int]:
    """Part `index` of `count`, from 1. The dearest group goes to the lightest part, in whole numbers on any machine."""
    loads = [(0, part) for part in range(1, min(count, len(tokens)) + 1)]
    own = []
    for cost, members in sorted(groups(tokens, count), key=lambda group: -group.nanoseconds):
        load, part = loads[0]
        heapq.heapreplace(loads, (load + cost, part))
        own += members if part == index else []
    return sorted(own)
