"""Groups bad cases by the simplest descriptions that separate them from the good ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from harness.cases.case import Case
from harness.cases.features import features, largest_prime_factor
from harness.cases.scenario import Scenario
from harness.cases.tokens import TokenError, read_scenario
from harness.cases.words import ArrayType
from harness.records import Count

MAX_CLUSTERS = 6
_MAX_CONDITIONS = 6
_SIMPLICITY = 0.03  # the passes that a shorter description may let in, for each failure
_PURE_ENOUGH = 0.9
_MAX_GOOD = 20_000  # beyond this, an even sample of the good cases does as well
_MEASURES: dict[str, Callable[[Case], int]] = {
    "largest prime factor": lambda case: max(map(largest_prime_factor, case.lengths)),
    "N": lambda case: case.size,
    "batch": lambda case: case.batch,
}


@dataclass(frozen=True)
class Cluster:
    description: str
    count: Count
    out_of: Count  # the cases that fit the description and no earlier one, bad or good
    example: str  # the smallest


@dataclass(frozen=True)
class _Condition:
    text: str
    holds: np.ndarray


def find_clusters(bad: Sequence[str], good: Sequence[str]) -> list[Cluster]:
    """Sequential covering: grow one description at a time, and set aside the cases that it fits."""
    if not bad:
        return []
    thinning = math.ceil(len(good) / _MAX_GOOD) or 1
    tokens = [*bad, *good[::thinning]]
    scenarios = list(map(_read, tokens))
    conditions = _conditions(scenarios)
    is_bad = np.arange(len(tokens)) < len(bad)
    left = np.ones(len(tokens), bool)
    clusters: list[Cluster] = []
    while (left & is_bad).any():
        chosen = _grow(conditions, left, is_bad) if len(clusters) < MAX_CLUSTERS - 1 else []
        fitting = _all_of(chosen, left)
        members = np.flatnonzero(fitting & is_bad)
        example = min(members, key=lambda index: (s.elements if (s := scenarios[index]) else 0, tokens[index]))
        text = " and ".join(c.text for c in chosen) or ("other features" if clusters else "any features")
        total = len(members) + thinning * int((fitting & ~is_bad).sum())
        clusters.append(Cluster(text, len(members), total, tokens[example]))
        left &= ~fitting
    return clusters


def _read(token: str) -> Scenario | None:
    try:
        return read_scenario(token)
    except TokenError:  # from another tool's database
        return None


def _conditions(scenarios: list[Scenario | None]) -> list[_Condition]:
    described = [_described(s) if s else {} for s in scenarios]
    conditions = []
    for name in dict.fromkeys(name for each in described for name in each):
        column = np.array([each.get(name, "none") for each in described])
        values = np.unique(column)
        for value in values:
            text = f"{name} != {min(set(values) - {value}, default='any')}" if value == "other" else f"{name} = {value}"
            conditions.append(_Condition(text, column == value))
        if len(values) > 2:
            conditions += [_Condition(f"{name} != {value}", column != value) for value in values]
    for name, measure in _MEASURES.items():
        values = np.array([min(measure(s.cases[-1]), 2**62) if s else 0 for s in scenarios])
        for bound in (2**power for power in range(1, int(values.max()).bit_length())):
            conditions += [
                _Condition(f"{name} > {bound:,}", values > bound),
                _Condition(f"{name} <= {bound:,}", values <= bound),
            ]
    return conditions


def _described(scenario: Scenario) -> dict[str, str]:
    """The plainest first. The coarse classes of size and factors give way to the measures."""
    case = scenario.cases[-1]
    sides = {"idist": case.input, "odist": case.output}
    steps = {name: "1" if side.distance == 1 < case.batch else "other" for name, side in sides.items()}
    real = [side for side in sides.values() if side.array_type is ArrayType.REAL]
    return {
        "precision": case.precision,
        "transform": "real" if case.kind.is_real else "real to real" if case.kind.is_real_to_real else "complex",
        **steps,
        "real distance": "odd" if real and real[0].distance % 2 and case.batch > 1 else "other",
        **{name: value for name, value in features(case).items() if name not in ("size", "factors")},
        "cases": str(len(scenario.cases)),
    }


def _all_of(conditions: Sequence[_Condition], among: np.ndarray) -> np.ndarray:
    fitting: np.ndarray = np.logical_and.reduce([among, *(condition.holds for condition in conditions)])
    return fitting


def _grow(conditions: list[_Condition], left: np.ndarray, is_bad: np.ndarray) -> list[_Condition]:
    chosen: list[_Condition] = []
    while len(chosen) < _MAX_CONDITIONS:
        fitting = _all_of(chosen, left)
        bad, share = fitting & is_bad, (fitting & is_bad).sum() / fitting.sum()
        least_kept = bad.sum() if share > _PURE_ENOUGH else 1  # a few passes are no reason to split a cluster
        # FOIL's gain: the bad cases kept, times how much purer they become.
        gains = [
            kept * math.log(kept / np.count_nonzero(fitting & condition.holds) / share)
            if (kept := np.count_nonzero(bad & condition.holds)) >= least_kept
            else 0
            for condition in conditions
        ]
        if max(gains, default=0) < 1e-9:
            break
        chosen.append(conditions[int(np.argmax(gains))])
    fitting = _all_of(chosen, left)
    most_good = (fitting & ~is_bad).sum() + _SIMPLICITY * (fitting & is_bad).sum()
    for condition in chosen[::-1]:  # one that rules out next to nothing is needless, as a later one can make an earlier
        others = [other for other in chosen if other is not condition]
        if (_all_of(others, left) & ~is_bad).sum() <= most_good and others:
            chosen = others
    for index in range(len(chosen)):  # of conditions that would do as well, the plainest is listed first
        fitting, rest = _all_of(chosen, left), _all_of(chosen[:index] + chosen[index + 1 :], left)
        chosen[index] = next(each for each in conditions if np.array_equal(rest & each.holds, fitting))
    return [each for each in conditions if any(each is condition for condition in chosen)]
