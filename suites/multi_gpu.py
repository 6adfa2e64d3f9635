"""Data that is split into bricks, one on each device."""

from collections.abc import Iterator
from dataclasses import replace

from harness.cases.bricks import split
from harness.cases.case import Shape
from harness.cases.scenario import Scenario
from harness.cases.suite import Grid, ScenarioRule, Suite
from harness.cases.validity import why_invalid

SHAPES = [(length,) * rank for length in (16, 256) for rank in (1, 2, 3)]
BLUESTEIN = [(16, 10007), (10007, 16), (10007, 16, 16), (16, 10007, 16), (16, 16, 10007)]
SLOWEST, SECOND, FASTEST = 0, 1, -1


def halved(input_axes: Shape, output_axes: Shape) -> ScenarioRule:
    """Each named axis is cut in two. A side with none stays whole, on device 0."""

    def rule(shape: Shape) -> Iterator[Scenario]:
        for scenario in Grid(batches=(4, 1), planar=False)(shape):
            (case,) = scenario.cases
            source, target = (
                split(side, [1, *(1 + (axis in {a % len(shape) for a in axes}) for axis in range(len(shape)))])
                if axes
                else side
                for side, axes in ((case.input, input_axes), (case.output, output_axes))
            )
            case = replace(case, input=source, output=target)
            if not (case.in_place and case.kind.is_real) and not why_invalid(case):
                yield Scenario((case,))

    return rule


SUITES = [
    Suite("multi_gpu_slowest_dim", "Slabs in and out", SHAPES + BLUESTEIN, halved((SLOWEST,), (SLOWEST,))),
    Suite("multi_gpu_slowest_input_dim", "Slabs gathered on one device", SHAPES, halved((SLOWEST,), ())),
    Suite("multi_gpu_slowest_output_dim", "One device's data scattered as slabs", SHAPES, halved((), (SLOWEST,))),
    Suite(
        "multi_gpu_slowin_fastout",
        "Slabs that are cut along another axis on each side",
        [shape for shape in SHAPES if len(shape) > 1],
        halved((SLOWEST,), (FASTEST,)),
    ),
    Suite(
        "multi_gpu_3d_pencils",
        "Pencils on four devices",
        [shape for shape in SHAPES if len(shape) == 3],
        halved((SLOWEST, SECOND), (SECOND, FASTEST)),
    ),
]
