"""Inputs. A scalar depends on its logical position alone, so one input serves every layout and batch count.

Changing any bit here changes what repro databases hold: raise GENERATOR_VERSION with it.
"""

from __future__ import annotations

import numpy as np

from harness.cases.case import Case, Precision, Shape
from repro_db.hashing import mix

GENERATOR_VERSION = 1
_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_BLOCK = 1 << 15
TAU = 8 * np.arctan(np.longdouble(1))


def make_input(case: Case) -> np.ndarray:
    """The case's input, of shape (batch, *input shape, components)."""
    layout = case.input
    values = np.empty((case.batch, *layout.shape, layout.array_type.components), case.precision.dtype)
    _SIGNALS[case.variant("signal") or "noise"](values, case)
    if layout.array_type.is_hermitian:
        _make_hermitian(values, case.lengths)
    return values


def _noise(values: np.ndarray, case: Case) -> None:
    _fill_with_noise(values.reshape(-1), _amplitude(case))


def _large(values: np.ndarray, case: Case) -> None:
    """As large as leaves room for growth by N^2, as inside Bluestein's algorithm; by N in half precision."""
    _noise(values, case)
    values *= 2.0 ** {2: max(0, 11 - case.size.bit_length()), 4: 64, 8: 400}[values.itemsize]


def _tiny(values: np.ndarray, case: Case) -> None:
    _noise(values, case)
    values *= 2.0 ** -{2: 6, 4: 80, 8: 400}[values.itemsize]


def _wide(values: np.ndarray, case: Case) -> None:
    """Magnitudes that spread over more bits than the mantissa has."""
    _noise(values, case)
    shifts = np.arange(values.size) * 7919 % {2: 13, 4: 41, 8: 83}[values.itemsize]
    values[...] = np.ldexp(values, -shifts.reshape(values.shape))


def _zeros(values: np.ndarray, case: Case) -> None:
    values.fill(0)


def _impulse(values: np.ndarray, case: Case) -> None:
    """Its transform is one row of twiddle factors, so that a single bad one stands out."""
    values.fill(0)
    for number, entry in enumerate(values.reshape(len(values), -1, values.shape[-1])):
        entry[(1 + 7919 * number) % len(entry)] = (0.75, -0.5)[: values.shape[-1]]


def _coherent_amplitude(case: Case) -> float:
    """All N points add up in one bin, which half precision must still hold."""
    return 2.0 ** -(case.size.bit_length() // 2) if case.precision is Precision.HALF else 0.5


def _constant(values: np.ndarray, case: Case) -> None:
    for number, entry in enumerate(values):
        entry[...] = np.array((1, -0.6)[: values.shape[-1]]) * _coherent_amplitude(case) / (number % 5 + 1.1)


def _tone(values: np.ndarray, case: Case) -> None:
    """exp(2 pi i k.n / N), with another k in each entry. In long double, so that it rounds alike everywhere."""
    for number, entry in enumerate(values):
        axes = zip(np.ix_(*map(np.arange, case.input.shape)), case.lengths, strict=True)
        turns = sum(index * (number + 1 + n // 3) % n / np.longdouble(n) for index, n in axes)
        for component, wave in zip(range(values.shape[-1]), (np.cos, np.sin), strict=False):
            entry[..., component] = _coherent_amplitude(case) * wave(turns * TAU)


_SIGNALS = {
    function.__name__[1:]: function for function in (_noise, _large, _tiny, _wide, _zeros, _impulse, _constant, _tone)
}


def _amplitude(case: Case) -> float:
    """1, or a power of two that keeps sqrt(N) times the noise well inside half precision's range."""
    if case.precision is not Precision.HALF:
        return 1.0
    return 2.0 ** -max(0, (case.size.bit_length() - 20) // 2)


def _fill_with_noise(scalars: np.ndarray, amplitude: float) -> None:
    """Scalar i is output i of splitmix64 from seed 0, read as a signed fraction in [-0.5, 0.5].

    Double rounds all 64 bits. Single rounds the upper 32, and half rounds that again.
    """
    for start in range(0, len(scalars), _BLOCK):
        block = scalars[start : start + _BLOCK]
        words = np.arange(start + 1, start + 1 + len(block), dtype=np.uint64)
        words *= _GOLDEN_GAMMA
        signed = mix(words).view(np.int64)
        if block.itemsize == 8:
            block[:] = signed * (amplitude * 2.0**-64)
        else:
            block[:] = (signed >> 32).astype(np.int32).astype(np.float32) * np.float32(amplitude * 2.0**-32)


def _make_hermitian(values: np.ndarray, lengths: Shape) -> None:
    """In the planes that are their own mirror image, make each later point the conjugate of the earlier."""
    outer = lengths[:-1]
    points = np.arange(np.prod(outer, dtype=int))
    mirror = points.reshape(outer)[np.ix_(*(-np.arange(n) % n for n in outer))].reshape(-1)
    later = mirror < points
    rows = values.reshape(len(values), len(points), -1, 2)
    for last in {0, lengths[-1] // 2 if lengths[-1] % 2 == 0 else 0}:
        plane = rows[:, :, last]
        plane[:, later] = plane[:, mirror[later]] * np.array([1, -1], values.dtype)
        plane[:, mirror == points, 1] = 0
