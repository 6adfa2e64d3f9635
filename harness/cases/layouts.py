"""Rules that lay out one side of a problem. A rule returns None where it does not apply."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from harness.cases.case import Shape
from harness.cases.defaults import PACKED, Side, hermitian_shape
from harness.cases.words import ArrayType


class Problem(NamedTuple):
    """What a rule may know about the side that it lays out."""

    array_type: ArrayType
    lengths: Shape
    batch: int
    in_place: bool  # with a complex side over the real one

    @property
    def unit(self) -> int:
        """2 on the real side in place, where every outer step must be twice the complex side's."""
        return 2 if self.in_place and self.array_type is ArrayType.REAL else 1

    @property
    def room(self) -> Shape:
        """The extents that the side needs."""
        if self.array_type.is_hermitian or self.unit == 2:
            *outer, last = hermitian_shape(self.lengths)
            return (*outer, last * self.unit)
        return self.lengths


LayoutRule = Callable[[Problem], Side | None]


def nest(extents: Sequence[int], order: Sequence[int], step: int = 1) -> Side:
    """Pack the axes of (batch, *shape) into each other, slowest first as `order` lists them."""
    steps = [0] * len(extents)
    for axis in reversed(order):
        steps[axis] = step
        step *= extents[axis]
    return Side(tuple(steps[1:]), steps[0])


def packed(_: Problem) -> Side:
    return PACKED


def fixed(strides: Shape = (), distance: int = 0) -> LayoutRule:
    return lambda problem: Side(strides, distance) if len(strides) <= len(problem.lengths) else None


def strided(step: int) -> LayoutRule:
    """A fastest stride, with everything else packed around it."""
    return fixed((step,))


def inner_batch(problem: Problem) -> Side:
    """The batch is the fastest axis: distance 1, fastest stride = batch. Both sides use the real lengths."""
    rank = len(problem.lengths)
    return nest((problem.batch, *problem.lengths), (*range(1, rank + 1), 0))


def padded_inner_batch(problem: Problem) -> Side:
    """Distance 1, with one unused entry after the batch."""
    rank = len(problem.lengths)
    return nest((problem.batch + 1, *problem.room), (*range(1, rank + 1), 0))


def spaced_inner_batch(problem: Problem) -> Side:
    """The batch is the fastest axis, at distance 2."""
    rank = len(problem.lengths)
    return nest((problem.batch, *problem.room), (*range(1, rank + 1), 0), step=2)


def padded(row: int = 0, plane: int = 0, entry: int = 0, step: int = 1) -> LayoutRule:
    """Unused elements after each row, unused rows after each plane, unused elements after each entry."""

    def rule(problem: Problem) -> Side:
        extents = [problem.batch, *problem.room]
        extents[-1] += row * problem.unit
        if len(extents) > 3:
            extents[-2] += plane
        side = nest(extents, range(len(extents)), step)
        return Side(side.strides, side.distance + entry * problem.unit)

    return rule


def sub_array(*margins: int, step: int = 1) -> LayoutRule:
    """A corner of an array that is larger by these margins along its last axes."""

    def rule(problem: Problem) -> Side:
        *outer, last = margins[-len(problem.lengths) :]
        extents = [room + margin for room, margin in zip(problem.room, (*outer, last * problem.unit), strict=True)]
        return nest((problem.batch, *extents), range(len(extents) + 1), step)

    return rule


def permuted(*order: int) -> LayoutRule:
    """Packed, with the axes of (batch, *shape) in another order in memory, slowest first."""
    return lambda problem: (
        nest((problem.batch, *problem.room), order) if len(order) == len(problem.lengths) + 1 else None
    )


def column_major(problem: Problem) -> Side:
    """The first axis is the fastest. A real transform keeps its last axis fastest."""
    rank = len(problem.lengths)
    if problem.array_type is ArrayType.COMPLEX_INTERLEAVED:
        return nest((problem.batch, *problem.room), (0, *range(rank, 0, -1)))
    return nest((problem.batch, *problem.room), (0, *range(rank - 1, 0, -1), rank))
