"""The suite builder: a suite is shapes, times a rule that makes the cases of one shape."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from harness.cases.case import Case, Kind, Layout, Precision, Shape
from harness.cases.defaults import DEFAULT_TYPES, PLANAR_FORM, Side, make_layout
from harness.cases.layouts import LayoutRule, Problem, packed
from harness.cases.scenario import Scenario
from harness.cases.validity import why_invalid

COMPLEX = (Kind.COMPLEX_FORWARD, Kind.COMPLEX_INVERSE)
REAL = (Kind.REAL_FORWARD, Kind.REAL_INVERSE)
HALF = (Precision.HALF,)
SINGLE = (Precision.SINGLE,)
DOUBLE_SINGLE = (Precision.DOUBLE, Precision.SINGLE)
ALL_PRECISIONS = DOUBLE_SINGLE + HALF
IN_PLACE = (True,)
OUT_OF_PLACE = (False,)

ScenarioRule = Callable[[Shape], Iterable[Scenario]]


@dataclass(frozen=True)
class Suite:
    """`rule(shape)` gives the scenarios of those lengths. A selection asks only for the shapes it needs."""

    name: str
    purpose: str
    shapes: Sequence[Shape]
    rule: ScenarioRule
    mixes_shapes: bool = False  # a scenario may also hold larger or permuted lengths


def product(*axes: Iterable[int]) -> list[Shape]:
    return list(itertools.product(*(sorted(set(axis)) for axis in axes)))


def powers(base: int, highest: int, lowest: int = 1) -> list[int]:
    return [base**exponent for exponent in range(lowest, highest + 1)]


def either_side(*rules: LayoutRule) -> tuple[tuple[LayoutRule, LayoutRule], ...]:
    """Input and output each range over the rules, independently."""
    return tuple(itertools.product(rules, rules))


def both_sides(*rules: LayoutRule) -> tuple[tuple[LayoutRule, LayoutRule], ...]:
    return tuple((rule, rule) for rule in rules)


@dataclass(frozen=True)
class Grid:
    """The rule that gives every valid combination of its fields.

    The order lets neighbours share a reference: kind and precision outermost, the largest batch first.
    """

    kinds: Sequence[Kind] = COMPLEX + REAL
    precisions: Sequence[Precision] = DOUBLE_SINGLE
    batches: Sequence[int] | Callable[[Shape], Sequence[int]] = (2, 1)
    placements: Sequence[bool] = IN_PLACE + OUT_OF_PLACE
    layouts: Sequence[tuple[LayoutRule, LayoutRule]] = both_sides(packed)
    planar: bool = True
    offsets: Sequence[int] = (0,)
    scales: Sequence[float] = (1.0,)
    callbacks: Sequence[str | None] = (None,)

    def __call__(self, shape: Shape) -> Iterator[Scenario]:
        for kind in self.kinds:
            arrangements = list(self._arrangements(kind, shape))
            for precision in self.precisions:
                for callbacks, scale in itertools.product(self.callbacks, self.scales):
                    for in_place, source, target in arrangements:
                        if callbacks and (source.array_type.is_planar or target.array_type.is_planar):
                            continue
                        case = Case(kind, shape, precision, in_place, source.batch, source, target, scale, callbacks)
                        yield Scenario((case,))

    def _arrangements(self, kind: Kind, shape: Shape) -> Iterator[tuple[bool, Layout, Layout]]:
        batches = self.batches(shape) if callable(self.batches) else self.batches
        for batch, in_place in itertools.product(sorted(batches, reverse=True), self.placements):
            problems = [Problem(usual, shape, batch, in_place) for usual in DEFAULT_TYPES[kind]]
            pairs: dict[tuple[Layout, ...], None] = {}  # two rules can agree, at batch 1 above all
            for rules in self.layouts:
                sides = [self._layouts(rule, problem) for rule, problem in zip(rules, problems, strict=True)]
                pairs.update(dict.fromkeys(itertools.product(*sides)))
            for source, target in pairs:
                if not why_invalid(Case(kind, shape, Precision.SINGLE, in_place, batch, source, target)):
                    yield in_place, source, target

    def _layouts(self, rule: LayoutRule, problem: Problem) -> list[Layout]:
        side: Side | None = rule(problem)
        if side is None:
            return []
        usual = problem.array_type
        layouts = [make_layout(side, usual, problem.lengths, problem.batch, problem.in_place)]
        if self.planar and usual in PLANAR_FORM:
            layouts.append(replace(layouts[0], array_type=PLANAR_FORM[usual]))
        return [
            replace(layout, offsets=(offset * problem.unit,) * 2) if offset else layout
            for layout in layouts
            for offset in self.offsets
        ]
