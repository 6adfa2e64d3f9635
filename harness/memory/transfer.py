"""Hands the arena's buffers to a backend: as they are, or copied to its device and back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from harness.memory.arena import Arena, Region
from harness.memory.device import DeviceBuffer, DeviceSpace


class Transfer:
    """Guard bands and gaps travel too. Each buffer has an allocation of its own, as a user's would."""

    def __init__(self, arena: Arena, space: DeviceSpace | None) -> None:
        self._arena, self._space = arena, space
        self._pointers: dict[int, int] = {}  # by the region's start, which is the same in each execution of a plan

    @contextmanager
    def buffers(self, regions: Sequence[Region], dtype: np.dtype) -> Iterator[list[Any]]:
        space = self._space
        if space is None:
            yield [self._arena.view(r.start + r.lead, r.data_size).view(dtype) for r in regions]
            return
        for region in regions:
            if region.start not in self._pointers:
                self._pointers[region.start] = space.allocate(region.size, region.device)
        pointers = [self._pointers[region.start] for region in regions]
        for pointer, region in zip(pointers, regions, strict=True):
            space.upload(pointer, self._arena.view(region.start, region.size))
        yield [
            DeviceBuffer(pointer + region.lead, region.data_size // dtype.itemsize, dtype)
            for pointer, region in zip(pointers, regions, strict=True)
        ]
        space.synchronize()
        for pointer, region in zip(pointers, regions, strict=True):
            space.download(self._arena.view(region.start, region.size), pointer)

    def release(self) -> None:
        while self._space and self._pointers:
            self._space.free(self._pointers.popitem()[1])
