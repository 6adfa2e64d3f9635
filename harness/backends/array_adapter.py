"""One adapter for every library with NumPy's FFT interface. Their plan caches stay on.

Whole buffers go to the library's device and come back, so that it sees the case's real strides, and what it
does to its caller's memory shows.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.backends.protocol import LibraryError, library_call
from harness.cases.case import Case, Layout, Shape
from harness.cases.words import ArrayType, Kind, Precision

_FUNCTIONS = {
    Kind.COMPLEX_FORWARD: "fft",
    Kind.COMPLEX_INVERSE: "ifft",
    Kind.REAL_FORWARD: "rfft",
    Kind.REAL_INVERSE: "irfft",
}
_RANK_SUFFIXES = {1: "", 2: "2", 3: "n"}


class ArrayLibrary:
    """The defaults suit a library that works on NumPy's arrays."""

    name: str
    fft: Any
    axis_keywords = ("axis", "axes")
    has_out = False
    has_views = True
    overwrite_keyword: str | None = None
    contract = {
        "call_forms": "NumPy's FFT interface",
        "real_inverse_keeps_input": "these functions return a new array, and promise to leave their argument alone",
    }

    def to_device(self, array: np.ndarray) -> Any:
        return array

    def to_host(self, array: Any) -> np.ndarray:
        return np.asarray(array)

    def strided(self, flat: Any, shape: Shape, strides: Shape) -> Any:
        """A view of a flat array, with strides in elements."""
        return np.lib.stride_tricks.as_strided(flat, shape, [stride * flat.itemsize for stride in strides])

    def why_unsupported(self, case: Case) -> str | None:
        if case.precision is Precision.HALF:
            return "fftcheck calls array libraries in single and double precision only"
        if case.is_planar:
            return "the interface has no planar data"
        if case.scale != 1:
            return "the interface has no scale factor"
        if case.in_place and (case.kind.is_real or not (self.has_out or self.overwrite_keyword)):
            return f"{self.name} has no such in-place transform"
        if case.variant("out") and not self.has_out:
            return f"{self.name} has no out="
        resized = case.variant("size") in ("crop", "pad")
        if resized and (case.in_place or (case.variant("out") and len(case.lengths) > 1)):
            return "out= goes with another size in one dimension only"
        return None

    def plan(self, case: Case) -> ArrayCall:
        return ArrayCall(self, case)


class ArrayCall:
    def __init__(self, library: ArrayLibrary, case: Case) -> None:
        self._library, self._case = library, case
        rank = len(case.lengths)
        batch_axis = {"middle": 1, "last": rank}.get(case.variant("batchaxis") or "first", 0)
        self._order = [*range(1, batch_axis + 1), 0, *range(batch_axis + 1, rank + 1)]  # of (batch, *shape)
        self._function = getattr(library.fft, _FUNCTIONS[case.kind] + _RANK_SUFFIXES[rank])
        shift = rank + 1 if case.variant("axes") else 0
        axes = tuple(axis - shift for axis in range(rank + 1) if axis != batch_axis)
        unscaled = "backward" if case.kind.is_forward else "forward"
        norm = case.variant("norm") or unscaled
        self._factor = 1 if norm == unscaled else math.sqrt(case.size) if norm == "ortho" else case.size
        self._keywords: dict[str, Any] = {"norm": norm, library.axis_keywords[rank > 1]: axes if rank > 1 else axes[0]}
        if case.variant("size") or (case.kind is Kind.REAL_INVERSE and case.lengths[-1] % 2):
            self._keywords |= {"s": case.lengths} if rank > 1 else {"n": case.lengths[0]}
        if case.in_place and library.overwrite_keyword:
            self._keywords[library.overwrite_keyword] = True

    def execute(self, inputs: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> None:
        case, library = self._case, self._library
        source = _Mirror(library, inputs[0], case.input, self._order)
        wants_out = library.has_out and (case.in_place or case.variant("out"))
        target = source
        if wants_out and not case.in_place:
            target = _Mirror(library, outputs[0], case.output, self._order)
        argument, rest = self._arguments(source)
        returned = self._call(argument, out=target.view) if wants_out else self._call(argument)
        result = None if wants_out else self._checked(returned)
        for mirror in {source, target}:
            mirror.copy_back()
        output = case.output.views(outputs)[0].transpose(self._order)
        if result is not None:
            output[...] = result
        if rest is not None:
            output += self._checked(self._call(rest))
        if self._factor != 1:
            output[...] = output * np.float64(self._factor)

    def _call(self, argument: Any, **more: Any) -> Any:
        with library_call():
            return self._function(argument, **self._keywords, **more)

    def _arguments(self, source: _Mirror) -> tuple[Any, Any | None]:
        """The array to transform, and perhaps another whose transform must be added."""
        size, values = self._case.variant("size"), source.host_view
        if size == "crop":  # NaNs that the library must cut off
            larger = np.full([n + 2 * (axis != 0) for n, axis in zip(values.shape, self._order, strict=True)], np.nan)
            larger = larger.astype(values.dtype)
            larger[tuple(map(slice, values.shape))] = values
            return self._library.to_device(larger), None
        last = self._order.index(len(self._case.lengths))
        if size == "pad" and values.shape[last] > 1:  # the head alone, for the library to pad; and then the tail
            head = (slice(None),) * last + (slice((values.shape[last] + 1) // 2),)
            tail = values.copy()
            tail[head] = 0
            return source.view[head], self._library.to_device(tail)
        return source.view, None

    def _checked(self, returned: Any) -> np.ndarray:
        with library_call():  # on a GPU, this is where a fault of the transform shows
            result = self._library.to_host(returned)
        layout = self._case.output
        shape = tuple((layout.batch, *layout.shape)[axis] for axis in self._order)
        scalar = self._case.precision.dtype
        dtype = scalar if layout.array_type is ArrayType.REAL else np.result_type(scalar, np.complex64)
        if (result.shape, result.dtype) != (shape, dtype):
            raise LibraryError(f"expected {dtype} of shape {shape}, but got {result.dtype} of shape {result.shape}")
        return result

    def provoke_error(self) -> None:
        self._library.fft.fft(self._library.to_device(np.zeros(4, np.complex64)), n=-1)

    def close(self) -> None:
        pass


class _Mirror:
    """A buffer as the library holds it."""

    def __init__(self, library: ArrayLibrary, buffer: np.ndarray, layout: Layout, order: list[int]) -> None:
        self._library = library
        self.host_view = layout.views([buffer])[0].transpose(order)
        self._host = buffer.view(self.host_view.dtype) if library.has_views else self.host_view
        with library_call():  # after a fault on a GPU, every later call fails too
            self.view = self._held = library.to_device(self._host)
        if library.has_views:
            steps = (layout.distance, *layout.strides)
            strides = tuple(min(steps[axis], len(self._host)) for axis in order)  # an unused one may be vast
            self.view = library.strided(self._held[layout.offsets[0] :], self.host_view.shape, strides)

    def copy_back(self) -> None:
        if self._held is not self._host:
            with library_call():
                self._host[...] = self._library.to_host(self._held)
