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


def make_input(case: Case) -> np.ndarray:
    """The case's input, of shape (batch, *input shape, components)."""
    layout = case.input
    values = np.empty((case.batch, *layout.shape, layout.array_type.components), case.precision.dtype)
    _fill_with_noise(values.reshape(-1), _amplitude(case))
    if layout.array_type.is_hermitian:
        _make_hermitian(values, case.lengths)
    return values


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
