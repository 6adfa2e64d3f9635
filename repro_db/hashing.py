"""rocFFT's position-aware buffer hash, bit for bit.

hash = sum over elements of mix(bits(x) XOR mix(position)), modulo 2^64, for real and imaginary parts apart.
Being a sum, it can be split over blocks, threads or devices in any way.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

HASH_VERSION = 1
MASK = 2**64 - 1
_BLOCK = 1 << 14  # elements; keeps the mixer's temporaries in the cache
_STEPS = ((np.uint64(30), np.uint64(0xBF58476D1CE4E5B9)), (np.uint64(27), np.uint64(0x94D049BB133111EB)))
_LAST_SHIFT = np.uint64(31)

Hash = tuple[int, int]


def mix(words: np.ndarray) -> np.ndarray:
    """The splitmix64 finaliser, applied in place to an array of uint64."""
    for shift, multiplier in _STEPS:
        words ^= words >> shift
        words *= multiplier
    words ^= words >> _LAST_SHIFT
    return words


def buffer_hash(array: np.ndarray) -> Hash:
    """The (real, imaginary) hashes of an array, in logical order whatever its strides or byte order.

    Its components must be 16-, 32- or 64-bit floats; other types raise TypeError.
    """
    array = np.asanyarray(array)
    dtype = array.dtype
    if dtype.kind not in "fc" or dtype.itemsize // (2 if dtype.kind == "c" else 1) not in (2, 4, 8):
        raise TypeError(f"cannot hash {dtype}: components must be 16-, 32- or 64-bit floats")
    flat = np.ascontiguousarray(array, dtype.newbyteorder("=")).reshape(-1, 1)
    return component_hash(flat.view(flat.real.dtype))


def component_hash(elements: np.ndarray, first_position: int = 0) -> Hash:
    """The hashes of an array of shape (elements, 1 or 2 components) that starts at `first_position`."""
    sums = np.zeros(2, np.uint64)
    for _, terms in hash_terms(elements, first_position):
        sums[: len(terms)] += terms.sum(axis=1)
    return int(sums[0]), int(sums[1])


def hash_terms(elements: np.ndarray, first_position: int = 0) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the index of each block's first element, and its terms in the shape (components, elements)."""
    bits = elements.view(f"u{elements.itemsize}")
    for start in range(0, len(bits), _BLOCK):
        terms = bits[start : start + _BLOCK].T.astype(np.uint64, order="C")
        terms ^= _mixed_positions(first_position + start)[: terms.shape[1]]
        yield start, mix(terms)


@lru_cache(maxsize=64)
def _mixed_positions(start: int) -> np.ndarray:
    return mix(np.arange(start, start + _BLOCK, dtype=np.uint64))
