"""Drives cuFFT with ctypes.

A plan is made with cufftXtMakePlanMany, which takes all kinds and precisions, unless its case names another planner.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from ctypes import byref, c_int, c_longlong, c_size_t, c_void_p
from functools import cached_property

from harness.cases.case import Case
from harness.cases.features import largest_prime_factor
from harness.cases.validity import real_and_complex_sides
from harness.cases.words import Precision
from harness.device.cuda import CudaSpace
from harness.device.space import DeviceBuffer, DeviceError
from harness.libraries.advanced_layout import C2C, address, direction, why_inexpressible, xt_plan_arguments
from harness.libraries.callbacks import CallbackData
from harness.libraries.cufft import properties
from harness.libraries.cufft.callbacks import CufftCallbacks
from harness.libraries.cufft.multi_gpu import multi_gpu_plan, why_not_on_several_gpus
from harness.libraries.cufft.plan_log import is_logging_kernels, log_captured_kernels
from harness.libraries.cufft.toolkit import cuda_files
from harness.libraries.entry_points import plan_call, transform_type, why_too_large_for_planner
from harness.libraries.library_files import chosen_file, file_defining, load_first
from harness.libraries.protocol import Backend, Declined, LibraryError, Plan

_STATUSES = {
    1: "INVALID_PLAN", 2: "ALLOC_FAILED", 3: "INVALID_TYPE", 4: "INVALID_VALUE", 5: "INTERNAL_ERROR",
    6: "EXEC_FAILED", 7: "SETUP_FAILED", 8: "INVALID_SIZE", 9: "UNALIGNED_DATA", 11: "INVALID_DEVICE",
    13: "NO_WORKSPACE", 14: "NOT_IMPLEMENTED", 16: "NOT_SUPPORTED",
    10: "INCOMPLETE_PARAMETER_LIST", 12: "PARSE_ERROR", 15: "LICENSE_ERROR",  # Only CUDA 12 has these.
    # CUDA 13 added these.
    17: "MISSING_DEPENDENCY", 18: "NVRTC_FAILURE", 19: "NVJITLINK_FAILURE", 20: "NVSHMEM_FAILURE",
}  # fmt: skip
_ALLOC_FAILED, _NOT_SUPPORTED = 2, 16
_LARGEST_RADIX = 127
_PLACEHOLDER_BYTES = 512


class NotSupportedError(LibraryError):
    """A call has returned CUFFT_NOT_SUPPORTED."""


def why_not_in_the_api(case: Case) -> str | None:
    """Return the reason why no cuFFT on any GPU can run a case, or None. This needs neither the library nor a GPU."""
    if case.scale != 1:
        return "cuFFT has no scale factor"
    if case.gpus > 1:
        return why_not_on_several_gpus(case)
    if reason := why_inexpressible(case) or why_too_large_for_planner(case):
        return reason
    if case.precision.dtype.itemsize == 2 and any(n & (n - 1) for n in case.lengths):
        return "cuFFT's half precision and bfloat16 take powers of two only"
    if case.kind.is_real and real_and_complex_sides(case)[0].offsets[0] % 2:
        return "cuFFT needs real data aligned like complex data"
    return None


class Cufft(Backend):
    """Loads cuFFT, and makes the calls for its plans."""

    name = "cufft"
    memory_space: CudaSpace
    uses_default_stream = True  # That holds until cufftSetStream is called.
    contract = {
        "work_area": "cufftSetWorkArea",
        "streams": "cufftSetStream",
        "ready_at_once": "cuFFT's manual, on streams, asks for no wait after planning",
        "bfloat16": "cufftXtMakePlanMany, with CUDA_R_16BF and CUDA_C_16BF",
        "callbacks": "cufftXtSetJITCallback",
        "callback_data": "the argument `caller_info` of the same function",
        "graphs": "cuFFT's manual, on CUDA graphs",
        "simple_planners": "cufftPlan1d, cufftPlan2d, cufftPlan3d and cufftPlanMany",
        "plan_properties": "cufftSetPlanPropertyInt64",
        "shifted_work_area": "the description of cufftSetWorkArea asks for no alignment",
        "multi_gpu": "cufftXtSetGPUs",
        "real_inverse_writes_row_padding": "measured on cuFFT 12.0 and 12.5, which write such rows whole",
        "refuses_invalid": "cuFFT's manual, on CUFFT_INVALID_VALUE and CUFFT_INVALID_SIZE",
        "half_needs_unit_real_stride": "cuFFT's manual, among the limits of half precision",
    }

    def __init__(self, library: str | None = None) -> None:
        self.memory_space = CudaSpace()
        self.device = self.memory_space.device
        self._library = load_first(
            [chosen_file(library, "cufft")] if library else cuda_files("cufft", (12, 11)),
            "cufftXtMakePlanMany",
            "Install the CUDA toolkit or NVIDIA's nvidia-cufft wheel, or give the file with --library",
        )
        self.library_files = [file_defining(self._library, "cufftXtMakePlanMany")]
        parts = [c_int() for _ in range(3)]
        for index, part in enumerate(parts):
            self.call("cufftGetProperty", index, byref(part))
        self.version = ".".join(str(part.value) for part in parts)
        architecture = self.memory_space.architecture
        self.callbacks = CufftCallbacks(self._library, self.library_files[0], parts[0].value, architecture)

    def why_unsupported(self, case: Case) -> str | None:
        if case.precision is Precision.BFLOAT16 and int(self.memory_space.architecture.removeprefix("sm_")) < 80:
            return "cuFFT's bfloat16 needs sm_80 or later"
        for name in properties.properties_of(case):
            if name not in self._known_properties:
                return f"this cuFFT does not have the plan property {name}"
        return why_not_in_the_api(case) or (self.callbacks.why_not(case) if case.callbacks else None)

    @cached_property
    def _known_properties(self) -> list[str]:
        """The names of the properties whose default value this cuFFT can tell."""
        if not (read := getattr(self._library, "cufftGetPlanPropertyInt64", None)):
            return []
        handle = c_int()
        self.call("cufftCreate", byref(handle))
        known = [name for name, number in properties.NUMBERS.items() if not read(handle, number, byref(c_longlong()))]
        self.call("cufftDestroy", handle)
        return known

    def plan(self, case: Case) -> Plan:
        if case.gpus > 1:
            return multi_gpu_plan(self.call, self.memory_space, case)
        try:
            return CufftPlan(self, case)
        except NotSupportedError:
            # NVIDIA's release notes add these sizes in CUDA 13.3. Earlier versions take the shorter of them.
            if case.callbacks and max(map(largest_prime_factor, case.lengths)) > _LARGEST_RADIX:
                raise Declined(
                    f"this cuFFT has no callbacks at this length, which has a prime factor above {_LARGEST_RADIX}"
                ) from None
            # cuFFT 12.5 accepts this property, and then refuses every plan in double precision.
            if case.variant("property") == "bluestein" and case.precision is Precision.DOUBLE:
                raise Declined("this cuFFT has no plans in double precision with the property BLUESTEIN_ONLY") from None
            raise

    def call(self, function: str, *arguments: object) -> None:
        """Call a function of cuFFT. If it fails, raise a `LibraryError`, or a `MemoryError` for lack of memory."""
        if status := getattr(self._library, function)(*arguments):
            message = f"{function} returned CUFFT_{_STATUSES.get(status, 'status')} ({status})"
            raise {_ALLOC_FAILED: MemoryError, _NOT_SUPPORTED: NotSupportedError}.get(status, LibraryError)(message)


class CufftPlan(Plan):
    """Holds a cuFFT handle with one plan."""

    def __init__(self, backend: Cufft, case: Case) -> None:
        self._call, self._case, self._space = backend.call, case, backend.memory_space
        self._handle, work_size, planner = c_int(), c_size_t(), plan_call(case)
        with ExitStack() as cleanup:
            self._data = CallbackData(self._space, case)
            cleanup.callback(self._data.free)
            if planner and planner.creates_handle:
                self._call(f"cufft{planner.function}", byref(self._handle), *planner.for_ctypes())
                cleanup.callback(self._call, "cufftDestroy", self._handle)
            else:
                self._call("cufftCreate", byref(self._handle))
                cleanup.callback(self._call, "cufftDestroy", self._handle)
                self._configure(backend.callbacks)
                if planner:
                    self._call(f"cufft{planner.function}", self._handle, *planner.for_ctypes(), byref(work_size))
                else:
                    self._call("cufftXtMakePlanMany", self._handle, *xt_plan_arguments(case, work_size))
            self.work_bytes = work_size.value if case.auto_allocation is False else 0
            if is_logging_kernels():
                self._log_kernels(cleanup)
            self._cleanup = cleanup.pop_all()

    def _configure(self, callbacks: CufftCallbacks) -> None:
        """Give the new handle the settings that must come before planning."""
        case = self._case
        if case.auto_allocation is not None:
            self._call("cufftSetAutoAllocation", self._handle, int(case.auto_allocation))
        for name in properties.properties_of(case):
            self._call("cufftSetPlanPropertyInt64", self._handle, properties.NUMBERS[name], c_longlong(1))
        # cuFFT keeps the address of each name and not a copy, so the plan keeps them alive.
        self._callbacks = list(callbacks.of(case)) if case.callbacks else []
        for (symbol, code, kind), data in zip(self._callbacks, self._data.pointers, strict=False):
            assert callbacks.setter
            self._call(callbacks.setter, self._handle, symbol, code, c_size_t(len(code)), kind, data)

    def _log_kernels(self, cleanup: ExitStack) -> None:
        """Capture an execution and log its kernels. The graph is never launched, so tiny buffers serve for any case."""
        space, case = self._space, self._case
        stream, start = space.create_stream(), space.allocate(3 * _PLACEHOLDER_BYTES)
        cleanup.callback(space.destroy_stream, stream)
        cleanup.callback(space.free, start)
        source, target, work = (DeviceBuffer(start + k * _PLACEHOLDER_BYTES, 0, case.precision.dtype) for k in range(3))
        if self.work_bytes:
            self._call("cufftSetWorkArea", self._handle, c_void_p(work.pointer + case.work_area_shift))
        self._call("cufftSetStream", self._handle, c_void_p(stream))
        space.begin_capture(stream)
        try:
            self._launch(address(source, case.input), address(source if case.in_place else target, case.output))
            log_captured_kernels(space, stream)
        finally:
            with suppress(DeviceError):
                space.destroy_graph(space.end_capture(stream))

    def execute(
        self,
        inputs: Sequence[DeviceBuffer],
        outputs: Sequence[DeviceBuffer],
        work: DeviceBuffer | None = None,
        stream: int | None = None,
    ) -> None:
        case = self._case
        if work:
            self._call("cufftSetWorkArea", self._handle, c_void_p(work.pointer))
        if stream is not None:
            self._call("cufftSetStream", self._handle, c_void_p(stream))
        source, target = address(inputs[0], case.input), address(outputs[0], case.output)
        self._data.name_buffers(source, target)
        self._launch(source, target)

    def _launch(self, source: int, target: int) -> None:
        case, pointers = self._case, (c_void_p(source), c_void_p(target))
        if case.variant("planner"):
            sign = () if case.kind.is_real else (direction(case),)
            self._call(f"cufftExec{transform_type(case)}", self._handle, *pointers, *sign)
        else:
            self._call("cufftXtExec", self._handle, *pointers, direction(case))

    def provoke_error(self) -> None:
        """Ask for a plan with a negative length. Null buffers would not do, since some plans launch kernels on them."""
        handle = c_int()
        self._call("cufftCreate", byref(handle))
        try:
            self._call("cufftMakePlan1d", handle, -1, C2C, 1, byref(c_size_t()))
        finally:
            self._call("cufftDestroy", handle)

    def close(self) -> None:
        self._cleanup.close()
