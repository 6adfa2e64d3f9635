"""Writes the load and store callbacks of the cases with `_CB`, and compiles source code at run time.

The load callback multiplies each input element by a constant, and the store callback adds a constant to the real part
of each output element. The same source suits HIP and CUDA.

With `_callbackdata_given`, each callback reads its constant through its data pointer. The data also holds the address
of the buffer that the caller has passed. A callback that is given any other buffer takes its constant to be 0.
"""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p

import numpy as np

from harness.cases.case import CALLBACK_LOAD_FACTOR, CALLBACK_STORE_ADDEND, Case
from harness.cases.words import ArrayType, Precision
from harness.device.space import DeviceSpace
from harness.libraries.protocol import LibraryError

LOAD, STORE = "fftcheck_load", "fftcheck_store"
DATA_STRUCT = "struct CallbackData { double constant; void* buffer; };"
_DATA = struct.Struct("dP")


def callback_kinds(case: Case) -> dict[str, int]:
    """Map the name of each callback to its cufftXtCallbackType, which has the same values as hipfftXtCallbackType.

    The load callbacks are 0 to 3, and the store callbacks 4 to 7. Each group has complex before real, and in each pair
    single comes before double.
    """
    return {
        name: first + 2 * (layout.array_type is ArrayType.REAL) + (case.precision is Precision.DOUBLE)
        for name, first, layout in ((LOAD, 0, case.input), (STORE, 4, case.output))
    }


def callback_source(name: str, kind: int, pair_prefix: str = "", uses_data: bool = False) -> str:
    """Return the source of one callback. Its complex types are `<pair_prefix>float2` and `<pair_prefix>double2`."""
    scalar, is_real = ("float", "double")[kind % 2], kind % 4 >= 2
    element = scalar if is_real else f"{pair_prefix}{scalar}2"
    parts = ["value"] if is_real else ["value.x", "value.y"]
    number = repr(CALLBACK_LOAD_FACTOR if name == LOAD else CALLBACK_STORE_ADDEND)
    start, pointers = "", "void*, void*"
    if uses_data:
        start, pointers = f"{DATA_STRUCT}\n", "void* given, void*"
        number = "(data == ((CallbackData*)given)->buffer ? ((CallbackData*)given)->constant : 0)"
    if name == LOAD:
        scaled = "".join(f"{part} *= ({scalar}){number}; " for part in parts)
        return (
            f"{start}__device__ {element} {LOAD}(void* data, unsigned long long at, {pointers}) "
            f"{{ {element} value = (({element}*)data)[at]; {scaled}return value; }}\n"
        )
    return (
        f"{start}__device__ void {STORE}(void* data, unsigned long long at, {element} value, {pointers}) "
        f"{{ {parts[0]} += ({scalar}){number}; (({element}*)data)[at] = value; }}\n"
    )


class CallbackData:
    """Holds the data of one plan's callbacks on the device, if its case asks for any."""

    def __init__(self, space: DeviceSpace, case: Case) -> None:
        self._space = space
        self._start = space.allocate(2 * _DATA.size, 0) if case.variant("callbackdata") else 0
        # The libraries take an array with a pointer for each GPU, and may keep its address. The load callback is first.
        self.pointers = [(c_void_p * 1)(self._start + at) if self._start else None for at in (0, _DATA.size)]

    def name_buffers(self, source: int, target: int) -> None:
        """Store the addresses that the next execution is given."""
        if self._start:
            packed = _DATA.pack(CALLBACK_LOAD_FACTOR, source) + _DATA.pack(CALLBACK_STORE_ADDEND, target)
            self._space.upload(self._start, np.frombuffer(packed, np.uint8))
            self._space.synchronize()

    def free(self) -> None:
        if self._start:
            self._space.free(self._start)


def compile_source(library: ctypes.CDLL, prefix: str, source: str, options: Sequence[str], product: str) -> bytes:
    """Compile source code with NVRTC or hipRTC, and return the result.

    The two differ only in names. `prefix` is "nvrtc" or "hiprtc", and `product` completes the name of the function that
    fetches the result, as "CUBIN" does in nvrtcGetCUBIN.
    """
    program = c_void_p()

    def fetch(what: str) -> bytes:
        size = c_size_t()
        getattr(library, f"{prefix}Get{what}Size")(program, byref(size))
        data = ctypes.create_string_buffer(size.value)
        getattr(library, f"{prefix}Get{what}")(program, data)
        return data.raw

    status = getattr(library, f"{prefix}CreateProgram")(byref(program), source.encode(), b"fftcheck", 0, None, None)
    if status:
        raise LibraryError(f"{prefix}CreateProgram returned {status}")
    try:
        words = (c_char_p * len(options))(*(option.encode() for option in options))
        if getattr(library, f"{prefix}CompileProgram")(program, len(options), words):
            log = fetch("ProgramLog").rstrip(b"\0").decode(errors="replace")
            raise LibraryError(f"{prefix} cannot compile fftcheck's source: {log}")
        return fetch(product)
    finally:
        getattr(library, f"{prefix}DestroyProgram")(byref(program))
