"""What a GPU's memory space offers, and the buffers that a GPU backend is given."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

LATE_MICROSECONDS = 3000


class DeviceError(RuntimeError):
    """The runtime returned an error. The device may be unusable."""


class NoDeviceError(DeviceError):
    pass


@dataclass(frozen=True)
class DeviceBuffer:
    """A flat buffer of `size` real scalars on the device."""

    pointer: int
    size: int
    dtype: np.dtype

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {"shape": (self.size,), "typestr": self.dtype.str, "data": (self.pointer, False), "version": 3}


class DeviceSpace(Protocol):
    device: str  # the model, never an ordinal
    architecture: str
    runtime_version: str

    def total_bytes(self) -> int: ...
    def allocate(self, size: int, device: int) -> int: ...
    def free(self, pointer: int) -> None: ...
    def upload(self, pointer: int, source: np.ndarray) -> None: ...
    def download(self, target: np.ndarray, pointer: int) -> None: ...
    def synchronize(self) -> None: ...
    def enter_thread(self) -> None: ...
    def free_bytes(self) -> int: ...


@runtime_checkable
class Streams(Protocol):
    """What a space needs beyond that, for a backend that takes streams."""

    def copy_late(self, target: int, source: int, size: int, stream: int) -> None:
        """Queue a pause on the stream, and then this copy on the device."""

    def create_stream(self) -> int: ...
    def destroy_stream(self, stream: int) -> None: ...
