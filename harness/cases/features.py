"""A case in a few plain features. Profiles cover their combinations; reports group by them."""

from __future__ import annotations

import math
from functools import lru_cache

from harness.cases.case import Case, Layout
from harness.cases.defaults import PACKED, make_layout
from harness.cases.words import ArrayType

_FACTOR_CLASSES = ((2, "2 only"), (13, "up to 13"), (113, "up to 113"), (math.inf, "over 113"))


@lru_cache(maxsize=4096)
def largest_prime_factor(number: int) -> int:
    largest, divisor = 1, 2
    while divisor * divisor <= number and divisor < 1 << 20:
        while number % divisor == 0:
            largest, number = divisor, number // divisor
        divisor += 1
    return max(largest, number)


def layout_class(case: Case, layout: Layout) -> str:
    if layout.bricks:
        return "bricks"
    axes = [stride for stride, extent in zip(layout.strides, layout.shape, strict=True) if extent > 1]
    if case.batch > 1 and axes and layout.distance < min(axes):
        return "inner-batched"
    if axes != sorted(axes, reverse=True) or (case.batch > 1 and axes and layout.distance < max(axes)):
        return "permuted"
    if layout.strides[-1] > 1:
        return "strided"
    usual = make_layout(PACKED, layout.array_type, case.lengths, case.batch, case.pads_real_rows)
    return "packed" if (layout.strides, layout.distance) == (usual.strides, usual.distance) else "padded"


def features(case: Case) -> dict[str, str]:
    prime = max(largest_prime_factor(length) for length in case.lengths)
    real_sides = [side for side in (case.input, case.output) if side.array_type is ArrayType.REAL]
    odd_step = any(step % 2 for side in real_sides for step in (side.distance, *side.strides[:-1]))
    return {
        "precision": case.precision,
        "kind": case.kind,
        "rank": str(len(case.lengths)),
        "placement": "in place" if case.in_place else "out of place",
        "batch": "1" if case.batch == 1 else "several",
        "factors": next(name for most, name in _FACTOR_CLASSES if prime <= most),
        "size": "small" if case.size < 4096 else "large",
        "last length": "1" if case.lengths[-1] == 1 else "odd" if case.lengths[-1] % 2 else "even",
        "input layout": layout_class(case, case.input),
        "output layout": layout_class(case, case.output),
        "array types": f"{case.input.array_type} to {case.output.array_type}",
        "real pitch": "odd" if odd_step else "even",
        "offsets": "yes" if case.has_offsets else "no",
        "scaled": "yes" if case.scale != 1 else "no",
        "callbacks": "yes" if case.callbacks else "no",
        **dict(case.variants),
    }
