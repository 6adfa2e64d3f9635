"""Follows up a goal that has been reached, by trying the goals that lie next to it.

A new kernel is tried in each precision, a new tree with each option, and a new outline with each class of layout.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from harness.cases.words import USUAL_KINDS, USUAL_PRECISIONS, Kind, Precision
from harness.records.plans import Step
from harness.search.plans.goals import Aim, Goal
from harness.search.plans.problems import FAR_LAYOUTS, INNER_BATCH, LAYOUTS, PACKED, Problem
from harness.search.plans.surveys import Lengths

# One case can try a class of layout on each side. But if one of them meets a bug, the other goes untested. So only
# classes that tend to meet the same bugs are put together.
_ALIKE_LAYOUTS = (
    ("even stride", "odd stride"),
    ("odd row pitch", "odd distance"),
    ("even row pitch", "even distance"),
    (INNER_BATCH, "batch between axes"),
    ("last axes swapped", "first axes swapped"),
)
_HUGE_BATCH = 1 << 16  # From here on, a grid may not fit in its second or third dimension.


class FollowUp(NamedTuple):
    """Holds a problem to try, and the goals that it is meant to reach. It is needless if those are reached already."""

    problem: Problem
    hopes: tuple[Goal, ...] = ()
    is_last_resort: bool = False  # It waits for the others, which may well reach its goals.


def follow_ups(goal: Goal, problem: Problem, steps: list[Step], lengths: Lengths) -> Iterator[FollowUp]:
    """Yield what to try next. `problem` is the cheapest that reaches the goal, and `steps` are those of its plan."""
    batched = problem._replace(batch=max(2, problem.batch))
    match goal[0]:
        case Aim.KERNEL | Aim.PLAIN_KERNEL:
            # Callbacks, for example, rule out half precision. So the plain problem of a kernel is followed up too.
            yield from _around_kernel(problem, next(step for step in steps if step.kernel.name == goal[1]))
        case Aim.SHAPE:
            yield from map(FollowUp, _smaller(problem, lengths))
            if len(problem.lengths) == 1:  # In place, a long row may need a further transpose.
                yield FollowUp(problem._replace(in_place=not problem.in_place))
        case Aim.TREE:
            yield from _with_options(problem, goal[1])
            yield from (FollowUp(problem._replace(kind=kind)) for kind in USUAL_KINDS[1:])
            yield from map(FollowUp, _with_other_tiles(problem.plain(), lengths))
        case Aim.OUTLINE:
            yield from _with_layouts(batched.plain()._replace(in_place=False), goal[1])
            yield FollowUp(problem._replace(batch=_HUGE_BATCH))
        case Aim.EDGE:
            for layout in LAYOUTS:
                hope = Aim.LAYOUT, *goal[1:], layout
                yield FollowUp(_with_layout(batched, str(goal[2]), layout), (hope,), is_last_resort=True)
        case Aim.TUNED:
            yield from _tuned_with_layouts(batched.plain(), goal[1])
        case Aim.ADDRESSING:
            yield from (FollowUp(_with_layout(problem, str(goal[2]), far)) for far in FAR_LAYOUTS)


def _around_kernel(problem: Problem, step: Step) -> Iterator[FollowUp]:
    """Yield problems that may have the kernel in other precisions, with other tiles, and fused with a real step."""
    kernel = step.kernel
    yield FollowUp(problem.plain(), ((Aim.PLAIN_KERNEL, kernel.name),))
    tiled = [problem]
    if kernel.threads_for_a_transform:
        tile = step.launch.threads // kernel.threads_for_a_transform
        other_axes = [axis for axis, length in enumerate(problem.lengths) if length not in kernel.lengths]
        tiled = [problem._replace(batch=tile + 1), problem._replace(batch=2 * tile)]
        for count, last_tile in ((tile + 1, "partial"), (2 * tile, "whole"))[tile == 1 :]:
            others = [problem.with_length(axis, count) for axis in other_axes if len(problem.lengths) > 1]
            for other in (problem._replace(batch=count), *others):
                yield FollowUp(other, ((Aim.TILE, kernel.design, last_tile),), is_last_resort=True)
    # Each precision needs a case of its own anyway, so those cases try the tiles too.
    for index, precision in enumerate(USUAL_PRECISIONS):
        hopes = ((Aim.KERNEL, kernel.name_in(precision)),)
        yield FollowUp(tiled[index % len(tiled)]._replace(precision=precision), hopes)
        yield FollowUp(problem._replace(precision=precision), hopes, is_last_resort=True)
    if problem.kind.is_real and problem.precision is Precision.SINGLE:
        yield FollowUp(problem._replace(kind=problem.kind.opposite))
    if kernel.lengths and not problem.kind.is_real and problem.precision is Precision.SINGLE:
        doubled = tiled[0].with_length(len(problem.lengths) - 1, 2 * problem.lengths[-1])
        # The real step is fused into some kernels only if the transform has a further axis.
        with_axis = doubled._replace(lengths=(max(2, doubled.batch), *doubled.lengths[-2:]), batch=1)
        for other, kind in itertools.product((doubled, with_axis), (Kind.REAL_FORWARD, Kind.REAL_INVERSE)):
            yield FollowUp(other._replace(kind=kind), is_last_resort=other is with_axis)


def _with_options(problem: Problem, tree: object) -> Iterator[FollowUp]:
    """Yield the problem with two options at a time, and then with each alone."""
    precision = Precision.SINGLE if problem.precision is Precision.HALF else problem.precision  # Callbacks need this.
    problem = problem._replace(precision=precision, is_planar=False, is_scaled=False, has_callbacks=False)
    pairs = ("has_callbacks", "in_place"), ("is_scaled", "is_planar")
    for options in (*pairs, *zip(sum(pairs, ()))):
        other = problem._replace(in_place=False)._replace(**dict.fromkeys(options, True))  # type: ignore[arg-type]
        yield FollowUp(other, tuple((Aim.OPTION, tree, option) for option in options), len(options) == 1)


def _with_layouts(problem: Problem, outline: object) -> Iterator[FollowUp]:
    """Yield the problem with a class of layout on both sides, and then on each side alone."""
    same = [(layout, layout) for layout in LAYOUTS]
    for source, target in (*_ALIKE_LAYOUTS, *(pair[::-1] for pair in _ALIKE_LAYOUTS), *same):
        hopes = (Aim.LAYOUT, outline, "input", source), (Aim.LAYOUT, outline, "output", target)
        # rocFFT has a shortcut of its own for an inner batch on both sides.
        yield FollowUp(problem._replace(input=source, output=target), hopes, source == target != INNER_BATCH)
    for layout in LAYOUTS:
        for side in ("input", "output"):
            yield FollowUp(_with_layout(problem, side, layout), ((Aim.LAYOUT, outline, side, layout),), True)


def _tuned_with_layouts(problem: Problem, tuned: object) -> Iterator[FollowUp]:
    for source, target in (*_ALIKE_LAYOUTS, *((layout, layout) for layout in LAYOUTS)):
        hopes = tuple((Aim.TUNED_LAYOUT, tuned, layout) for layout in (source, target))
        yield FollowUp(problem._replace(input=source, output=target), hopes, is_last_resort=source == target)


def _with_layout(problem: Problem, side: str, layout: str) -> Problem:
    """Return the problem out of place, with a class of layout on one side and packed data on the other."""
    source, target = (layout, PACKED) if side == "input" else (PACKED, layout)
    return problem._replace(in_place=False, input=source, output=target)


def _smaller(problem: Problem, lengths: Lengths) -> Iterator[Problem]:
    """Yield smaller problems that may have a plan of the same shape."""
    yield from (problem._replace(batch=min(most, problem.batch)) for most in (2, _HUGE_BATCH))
    if problem.elements < 1 << 14:  # It costs no more to run than to start.
        return
    for axis, length in enumerate(problem.lengths):
        factor = _real_factor(problem, axis)
        shortest = factor * lengths.shortest_like(length // factor)
        yield from (problem.with_length(axis, shorter) for shorter in (shortest, length // 2, 2 + length % 2))


def _with_other_tiles(problem: Problem, lengths: Lengths) -> Iterator[Problem]:
    """Yield problems that may have the same tree, with kernels that divide their data in other ways."""
    for axis, length in enumerate(problem.lengths):
        factor = _real_factor(problem, axis)
        yield from (problem.with_length(axis, factor * other) for other in lengths.with_same_tree(length // factor))


def _real_factor(problem: Problem, axis: int) -> int:
    """Return 2 for an axis whose real numbers are transformed in pairs, as a complex axis of half the length."""
    return 2 if problem.kind.is_real and axis == len(problem.lengths) - 1 and problem.lengths[axis] % 2 == 0 else 1
