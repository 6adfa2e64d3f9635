"""Lays a case out in the arena between guard bands, and reads back what an execution did there."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from harness.cases.case import Case, Layout
from harness.cases.contract import Contract
from harness.memory.arena import Arena, Region

GUARD_BYTES = 4096
ALIGNMENT = 256  # as hipMalloc and cudaMalloc give
# Signalling NaNs: any arithmetic makes them quiet, so even `gap *= scale` leaves a trace.
_POISON = {2: 0x7CA0, 4: 0x7F8B_AD00, 8: 0x7FF0_0000_0BAD_0000}


class Fill(Enum):
    """What surrounds the input. The clean fills serve to find out where a NaN in the output came from."""

    POISON = auto()
    CLEAN_PADDING = auto()
    ALL_CLEAN = auto()


@dataclass(frozen=True)
class Stray:
    """Scalars that were written and should not have been. `first` counts from the buffer's first scalar."""

    buffer: str
    in_guard: bool
    count: int
    first: int
    buffer_size: int


@dataclass(frozen=True)
class Observation:
    output: np.ndarray  # (batch, *shape, components)
    output_poisons: list[int]  # by buffer
    input_after: np.ndarray | None  # where the input has to survive
    strays: list[Stray]
    flat_output: list[np.ndarray]  # copies of the output buffers, gaps included, where asked for


@dataclass(frozen=True)
class _Buffer:
    name: str
    region: Region
    words: np.ndarray  # with the guard bands, as unsigned integers
    data: np.ndarray
    poison: int


def buffer_bytes(case: Case) -> list[int]:
    """The size of each distinct buffer: the inputs', then, out of place, the outputs'."""
    inputs, outputs = case.input.buffer_scalars, case.output.buffer_scalars
    sizes = map(max, inputs, outputs) if case.in_place else inputs + outputs
    return [size * case.precision.dtype.itemsize for size in sizes]


class Stage:
    """The buffers of one execution.

    Odd executions have other poison and other addresses, which shows a plan that kept a pointer.
    """

    def __init__(self, arena: Arena, case: Case, work_bytes: int, execution: int) -> None:
        self._case = case
        itemsize = case.precision.dtype.itemsize
        names = _names("in-place buffer" if case.in_place else "input", case.input)
        names += [] if case.in_place else _names("output", case.output)
        sizes = buffer_bytes(case)
        if work_bytes:
            names.append("work area")
            sizes.append(work_bytes + -work_bytes % itemsize)
        self._buffers: list[_Buffer] = []
        start, lead = 0, GUARD_BYTES + ALIGNMENT * (execution % 2)
        for index, (name, size) in enumerate(zip(names, sizes, strict=True)):
            region = Region(start, size + -size % ALIGNMENT + 2 * GUARD_BYTES + ALIGNMENT, lead, size)
            words = arena.view(start, region.size).view(f"u{itemsize}")
            data = words[lead // itemsize : (lead + size) // itemsize]
            poison = _POISON[itemsize] + 1 + 2 * index + execution % 2
            self._buffers.append(_Buffer(name, region, words, data, poison))
            start += region.size
        count = case.input.array_type.buffer_count
        self._inputs = self._buffers[:count]
        self._outputs = self._inputs if case.in_place else self._buffers[count:][: case.output.array_type.buffer_count]
        self._work = self._buffers[-1] if work_bytes else None
        self._input_views = case.input.scalar_views([buffer.data for buffer in self._inputs])
        self._output_views = case.output.scalar_views([buffer.data for buffer in self._outputs])

    @property
    def regions(self) -> list[Region]:
        """In the order of `buffer_bytes`, then the work area."""
        return [buffer.region for buffer in self._buffers]

    def fill(self, values: np.ndarray, fill: Fill = Fill.POISON) -> None:
        for index, buffer in enumerate(self._buffers):
            clean = fill is Fill.ALL_CLEAN or (fill is Fill.CLEAN_PADDING and index < len(self._inputs))
            buffer.words.fill(0 if clean else buffer.poison)
        for view, part in zip(self._input_views, _parts(values, len(self._inputs)), strict=True):
            _whole(view)[...] = _whole(part)

    def observe(self, contract: Contract, keep_flat: bool = False) -> Observation:
        """Read the buffers back. This poisons all that may be written, to see in one pass what else was."""
        case = self._case
        dtype = case.precision.dtype
        flat = [buffer.data.view(dtype).copy() for buffer in self._outputs] if keep_flat else []
        output = _gather(self._output_views, dtype)
        input_after = _gather(self._input_views, dtype) if contract.keeps_input(case) else None
        allowed = [
            *zip(self._input_views, self._inputs, strict=True),
            *zip(self._output_views, self._outputs, strict=True),
        ]
        for view, buffer in allowed[len(self._inputs) :] if _same_elements(case) else allowed:
            _whole(view)[...] = _whole(np.full((1, view.shape[-1]), buffer.poison, view.dtype))[0]
        if contract.may_write_row_padding(case):
            self._poison_row_padding()
        if self._work:
            self._work.data.fill(self._work.poison)
        strays = [stray for buffer in self._buffers for stray in _strays(buffer)]
        return Observation(output, [buffer.poison for buffer in self._outputs], input_after, strays, flat)

    def _poison_row_padding(self) -> None:
        layout, buffer = self._case.output, self._outputs[0]
        starts = np.array(layout.offsets[0])
        for extent, stride in zip((layout.batch, *layout.shape[:-1]), (layout.distance, *layout.strides), strict=False):
            starts = np.add.outer(starts, np.arange(extent) * (stride if extent > 1 else 0))
        length = layout.shape[-1]
        padding = np.add.outer(starts, np.arange(length, 2 * (length // 2 + 1)) * layout.strides[-1])
        buffer.data[padding[padding < len(buffer.data)]] = buffer.poison


def _names(side: str, layout: Layout) -> list[str]:
    planar = layout.array_type.is_planar
    return [f"{side} (real plane)", f"{side} (imaginary plane)"] if planar else [side]


def _same_elements(case: Case) -> bool:
    return case.in_place and not case.kind.is_real


def _parts(values: np.ndarray, count: int) -> list[np.ndarray]:
    words = values.view(f"u{values.itemsize}")
    return [words] if count == 1 else [words[..., :1], words[..., 1:]]


def _whole(view: np.ndarray) -> np.ndarray:
    """The last axis as one item, which NumPy copies several times faster than a loop of two."""
    size = view.shape[-1] * view.itemsize
    return view[..., 0] if view.shape[-1] == 1 else view.view("c16" if size == 16 else f"u{size}")[..., 0]


def _gather(views: list[np.ndarray], dtype: np.dtype) -> np.ndarray:
    values = np.empty((*views[0].shape[:-1], len(views) * views[0].shape[-1]), dtype)
    for view, part in zip(views, _parts(values, len(views)), strict=True):
        _whole(part)[...] = _whole(view)
    return values


def _strays(buffer: _Buffer) -> list[Stray]:
    written = buffer.words != buffer.poison
    if not written.any():
        return []
    places = np.flatnonzero(written) - buffer.region.lead // buffer.words.itemsize
    size = len(buffer.data)
    inside = (places >= 0) & (places < size)
    groups = ((True, places[places < 0][::-1]), (False, places[inside]), (True, places[places >= size]))
    return [Stray(buffer.name, guard, len(found), int(found[0]), size) for guard, found in groups if len(found)]
