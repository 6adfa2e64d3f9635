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
        self._pointers: dict[tuple[int, int], int] = {}  # by the region's start and size

    @contextmanager
    def buffers(self, regions: Sequence[Region], dtype: np.dtype) -> Iterator[list[Any]]:
        space = self._space
        if space is None:
            yield [self._arena.view(r.start + r.lead, r.data_size).view(dtype) for r in regions]
            return
        pointers = self.put(regions)
        yield [
            DeviceBuffer(pointer + region.lead, region.data_size // dtype.itemsize, dtype)
            for pointer, region in zip(pointers, regions, strict=True)
        ]
        space.synchronize()
        self.fetch(regions)

    def put(self, regions: Sequence[Region]) -> list[int]:
        if not self._space:
            return []
        for region in regions:
            if region[:2] not in self._pointers:
                self._pointers[region[:2]] = self._space.allocate(region.size, region.device)
            for start, size in region.parts:
                self._space.upload(self._pointers[region[:2]] + start, self._arena.view(region.start + start, size))
        return [self._pointers[region[:2]] for region in regions]

    def fetch(self, regions: Sequence[Region]) -> None:
        if not self._space:
            return
        for region in regions:
            for start, size in region.parts:
                self._space.download(self._arena.view(region.start + start, size), self._pointers[region[:2]] + start)

    def release(self) -> None:
        while self._space and self._pointers:
            self._space.free(self._pointers.popitem()[1])
