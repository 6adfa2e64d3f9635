"""Lists the problems from which the search starts, and holds what it has learnt about the library's lengths.

No list here says which lengths rocFFT treats specially. A first survey goes through lengths in one dimension. The
kernels in those plans show which lengths matter, and the later surveys combine those in two and three dimensions.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from harness.cases.words import USUAL_KINDS, Kind, Precision
from harness.libraries.rocfft.kernel_names import read_kernel
from harness.libraries.rocfft.tuned_sizes import tuned_sizes
from harness.records.plans import RecordedPlan
from harness.runner.planner.build import Build
from harness.search.plans.problems import INNER_BATCH, OFFSET, PACKED, Problem

_EVERY_LENGTH_UP_TO = 4200
_SMALL_PRIMES = (2, 3, 5, 7, 11, 13, 17)  # An FFT library has butterflies for some of these, and for no larger prime.
_EVERY_SMOOTH_LENGTH_UP_TO = 1 << 16
_LARGEST_PLANE = 1 << 14  # No GPU has the shared memory to transform a larger plane in one kernel.
_LONGEST_SIDE_OF_PLANE = 256
_LARGE_BATCH = 50  # Some plans are used only from a certain batch on.
_FULL_PRECISIONS = Precision.SINGLE, Precision.DOUBLE


class Lengths:
    """Holds the lengths for which the library has been seen to have kernels."""

    def __init__(self) -> None:
        self.of_rows: list[int] = []  # A kernel transforms rows of these lengths.
        self.special: list[int] = []  # There is a further kind of kernel for these, such as one for columns.
        self.typical: list[int] = []  # For each shape of plan in one dimension, this has the shortest length.
        self._shape_numbers: dict[tuple[str, ...], int] = {}
        self._shape_of: dict[int, int] = {}

    def learn(self, problem: Problem, plan: RecordedPlan) -> None:
        """Take note of the lengths of a plan's kernels, and of its shape if it is a plain row."""
        for kernel in (read_kernel(launch.kernel) for launch in plan.launches):
            if kernel.radices and len(kernel.lengths) == 1:
                known = self.of_rows if kernel.transforms_rows else self.special
                known += [length for length in kernel.lengths if length not in known]
        length = problem.lengths[0]
        if plan.launches and problem == Problem(Kind.COMPLEX_FORWARD, (length,)):
            number = self._shape_of[length] = self._shape_numbers.setdefault(plan.shape, len(self.typical))
            self.typical[number : number + 1] = [min([length, *self.typical[number : number + 1]])]

    def shortest_like(self, length: int) -> int:
        """Return the shortest length whose plan has the same shape, or this length if its plan is not known."""
        return self.typical[self._shape_of[length]] if length in self._shape_of else length

    def with_same_tree(self, length: int) -> list[int]:
        """Return the shortest length for each shape that has the same tree as this length's, if that is known."""
        shapes = list(self._shape_numbers)
        tree = shapes[self._shape_of[length]][0] if length in self._shape_of else None
        return [other for other, shape in zip(self.typical, shapes, strict=True) if shape[0] == tree]


@cache
def smooth_lengths(most: int) -> list[int]:
    """Return the numbers up to `most` that have only small prime factors, in ascending order."""
    numbers = [1]
    for prime in _SMALL_PRIMES:
        for number in numbers:
            if number * prime <= most:
                numbers.append(number * prime)
    return sorted(numbers)


def _complex(shapes: Iterable[tuple[int, ...]], batch: int = 1) -> Iterator[Problem]:
    return (Problem(Kind.COMPLEX_FORWARD, shape, batch=batch) for shape in shapes)


def surveys(build: Build, lengths: Lengths) -> Iterator[list[Problem]]:
    """Yield one survey after another. Each is made from what `lengths` has learnt by the time that it is asked for."""
    with_offsets = (Problem(kind, (8,), input=OFFSET, output=OFFSET) for kind in USUAL_KINDS)
    yield [*_rows(), *_many_rows(build.emulator.gpu.multiprocessors), *_tuned(build.files[-1]), *with_offsets]
    yield [*_columns(sorted(lengths.of_rows)), *_mixtures(sorted(lengths.typical))]
    yield [*_of_special_lengths(sorted(lengths.special)), *_of_powers(lengths), *_planes(sorted(lengths.of_rows))]


def _rows() -> Iterator[Problem]:
    smooth = smooth_lengths(_EVERY_SMOOTH_LENGTH_UP_TO)
    powers = [prime**power for prime in _SMALL_PRIMES for power in range(1, 25)]
    halves = map(_padded_to, smooth)
    yield from _complex((length,) for length in sorted({*range(1, _EVERY_LENGTH_UP_TO), *smooth, *halves, *powers}))
    for length, kind, precision in itertools.product(powers, USUAL_KINDS[1:], _FULL_PRECISIONS):
        yield Problem(kind, (length,), precision)


def _many_rows(multiprocessors: int) -> Iterator[Problem]:
    """Yield long rows in a batch that fills the GPU. Only then does it pay to transform a whole row in one block."""
    smooth = smooth_lengths(_EVERY_SMOOTH_LENGTH_UP_TO // 2)
    return _complex(((length,) for length in smooth if length > _EVERY_LENGTH_UP_TO), multiprocessors)


def _padded_to(padded_length: int) -> int:
    """Return a length that Bluestein's algorithm may pad to this one, which must be at least about twice as long."""
    return padded_length // 2 - 1


def _tuned(library: Path) -> Iterator[Problem]:
    """Yield the sizes that the library names. A plan may be tuned for a batch of 1 alone, or for any batch."""
    for (kind, shape, precision, in_place), batch in itertools.product(tuned_sizes(library), (2, 1)):
        yield Problem(kind, shape, precision, batch, in_place)


def _columns(lengths: list[int]) -> Iterator[Problem]:
    """Yield problems that try each length on each slow axis, and as a cube."""
    return _complex(shape for n in lengths for shape in ((n, 64), (n, 3, 5), (3, n, 5), (3, 5, n), (n, n, n)))


def _mixtures(typical: list[int]) -> Iterator[Problem]:
    """Yield problems that put each shape of plan on each axis, beside short axes that have a kernel or have none."""
    short = [length for length in typical if length <= _LONGEST_SIDE_OF_PLANE] + [2]
    for length, others in itertools.product(typical, (*zip(short), *itertools.product(short, short))):
        for axis in range(len(others) + 1):
            yield Problem(Kind.COMPLEX_FORWARD, (*others[:axis], length, *others[axis:]))


def _planes(lengths: list[int]) -> Iterator[Problem]:
    """Yield the planes that one kernel might transform whole. A real row is transformed as half as many pairs."""
    short = [length for length in lengths if length <= _LONGEST_SIDE_OF_PLANE]
    for rows, columns in itertools.product(short, short):
        if rows * columns <= _LARGEST_PLANE:
            yield Problem(Kind.COMPLEX_FORWARD, (rows, columns))
            yield Problem(Kind.REAL_FORWARD, (rows, 2 * columns))


def _of_powers(lengths: Lengths) -> Iterator[Problem]:
    """Yield planes and boxes of the sizes that programs use most, for which a library has its fastest paths.

    The boxes also get axes that fill no tile, an axis that needs Bluestein's algorithm, or an inner batch. Each of
    these brings other transposes into the plan.
    """
    long = [prime**power for prime in (2, 3, 5) for power in range(1, 15) if 32 <= prime**power <= _LARGEST_PLANE]
    without_kernel = next(length for length in itertools.count(2) if length not in lengths.of_rows)
    short = [length for length in long if length <= _LONGEST_SIDE_OF_PLANE and length % 2 == 0]
    planes, boxes = itertools.product(long, long), itertools.product((*short, 10, 17, without_kernel), repeat=3)
    for shape, kind, precision in itertools.product((*planes, *boxes), USUAL_KINDS[1:], _FULL_PRECISIONS):
        yield Problem(kind, shape, precision)
    for shape, precision in itertools.product(itertools.product(short, repeat=3), _FULL_PRECISIONS):
        yield Problem(Kind.COMPLEX_FORWARD, shape, precision, _LARGE_BATCH)
    for shape, kind in itertools.product(itertools.product(short, short, (24, *short)), USUAL_KINDS[1:]):
        for source, target in ((INNER_BATCH, PACKED), (PACKED, INNER_BATCH)):
            yield Problem(kind, shape, Precision.DOUBLE, 2, input=source, output=target)


def _of_special_lengths(special: list[int]) -> Iterator[Problem]:
    """Yield long rows that are products of these lengths, and boxes that have one of them on two axes or on all."""
    products = sorted({first * second for first, second in itertools.product(special, special)})
    yield from _complex((length,) for product in products for length in (product, _padded_to(product)))
    for n, precision in itertools.product(special, _FULL_PRECISIONS):
        for other in special:
            yield Problem(Kind.COMPLEX_FORWARD, (n, n, other), precision, _LARGE_BATCH)
        # Beside a longer power of 2, such as 64, the library transposes the axes in another order.
        for other, kind in itertools.product((7, 16, 64, n, 2 * n), USUAL_KINDS[1:]):
            yield from (Problem(kind, shape, precision) for shape in ((n, n, other), (n, other, n), (other, n, n)))
