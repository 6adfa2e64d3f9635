"""Constants and ctypes calls against the vendors' headers. The backends run on a recorder, and a compiler judges."""

import ctypes
import gc
import shutil
import subprocess
import weakref

import numpy as np
import pytest

from harness.cases.tokens import read_scenario
from harness.cases.words import Precision
from harness.device import cuda, hip
from harness.device.space import DeviceBuffer
from harness.emulator.installation import Installation
from harness.emulator.runtime import SOURCES
from harness.libraries import advanced_layout, entry_points, multi_gpu
from harness.libraries.callbacks import callback_kinds
from harness.libraries.cufft import backend as cufft
from harness.libraries.cufft import callbacks as cufft_callbacks
from harness.libraries.cufft import plan_log, properties
from harness.libraries.hipfft import backend as hipfft
from harness.libraries.protocol import Declined, LibraryError
from harness.libraries.rocfft import backend as rocfft
from support import cuda_toolkits, missing

# What a parameter is to the calling convention. CUdeviceptr is an unsigned long long, and size_t is not.
PRELUDE = """
#include <cstddef>
#include <type_traits>
template <class T> using Passed = std::conditional_t<
    std::is_pointer_v<T> || std::is_same_v<T, unsigned long long>, void*,
    std::conditional_t<std::is_floating_point_v<T>, T, std::conditional_t<sizeof(T) == 8, long, int>>>;
template <class Result, class... T> auto passed(Result (*)(T...)) -> void (*)(Passed<T>...);
"""
PASSED_AS = {int: "int", ctypes.c_int: "int", ctypes.c_size_t: "long", ctypes.c_longlong: "long"}
PASSED_AS |= {ctypes.c_double: "double"}
ROCM_HEADERS = ("hip/hip_runtime_api.h", "hip/hiprtc.h", "rocfft/rocfft.h", "hipfft/hipfft.h", "hipfft/hipfftXt.h")
PLAIN = "complex_forward_len_8_single_op_batch_1"
BRICK = "_ifield_brick_lower_0_0_upper_1_8_stride_8_1_dev_0_ofield_brick_lower_0_0_upper_1_8_stride_8_1_dev_0"
# These ask for every planning function, with and without a setting, and for every typed execution.
WITH_PLANNERS = [
    f"{problem}_op_batch_1_planner_{planner}{setting}"
    for problem in (
        *("complex_forward_len_8_single", "real_forward_len_4_8_single", "real_inverse_len_2_4_8_single"),
        *("complex_forward_len_8_double", "real_forward_len_8_double", "real_inverse_len_8_double"),
    )
    for planner in ("basic", "many", "packed")
    for setting in ("", "_autoallocation_off")
]
NOT_IN_EVERY_HIP = ["hipGetDevicePropertiesR0600", "stand_in_name_buffer"]
FORMATS = {Precision.HALF: "16F", Precision.SINGLE: "32F", Precision.DOUBLE: "64F", Precision.BFLOAT16: "16BF"}


class Recorder:
    """A library whose calls succeed, and set each int that they are handed to `answer`."""

    def __init__(self, lacks=(), answer=1, **replies):
        self.claims, self._lacks, self._answer, self._replies = {}, lacks, answer, replies

    def __getattr__(self, name):
        if name in self._lacks:
            raise AttributeError(name)

        def call(*arguments):
            types = ", ".join(PASSED_AS.get(type(argument), "void*") for argument in arguments)
            self.claims[f"std::is_same_v<decltype(passed({name})), void (*)({types})>"] = name
            for argument in arguments:
                if isinstance(target := getattr(argument, "_obj", None), ctypes.c_int):
                    target.value = self._answer
            return self._replies.get(name, lambda *_: 0)(*arguments)

        return call


def case(token):
    return read_scenario(token).cases[0]


def disproved(claims, headers, *flags):
    """The compiler's complaints, if any of these constant expressions is false."""
    lines = [*(f"#include <{name}>" for name in headers), PRELUDE, *(f"static_assert({claim});" for claim in claims)]
    compiler = shutil.which("g++") or shutil.which("clang++") or missing("needs a C++ compiler")
    command = [compiler, "-std=c++17", "-fsyntax-only", "-w", *map(str, flags), "-xc++", "-"]
    return subprocess.run(command, input="\n".join(lines), capture_output=True, text=True).stderr


@pytest.fixture
def rocm_disproves(each_rocm):
    emulator = Installation.find(each_rocm)
    flags = ("-D__HIP_PLATFORM_AMD__", "-D__HIP_DISABLE_CPP_FUNCTIONS__", "-idirafter", emulator.rocm / "usr/include")
    return lambda claims, *headers: disproved(claims, (*ROCM_HEADERS, *headers), *flags)


def cuda_disproves(claims, *headers):
    folders = [toolkit / "include" for toolkit in cuda_toolkits()] + [SOURCES]
    for header in (*headers, "crt/host_defines.h"):
        if not any((folder / header).exists() for folder in folders):
            missing(f"needs {header}")
    return disproved(claims, headers, *(f"-I{folder}" for folder in folders))


def equal(pairs):
    return [f"{name} == {value}" for name, value in pairs]


def advanced_layout_constants(api, runtime, inverse):
    yield from ((f"{api}_FORWARD", advanced_layout.FORWARD), (f"{api}_{inverse}", advanced_layout.INVERSE))
    yield f"{api}_C2C", advanced_layout.C2C
    yield from ((f"{api}_XT_FORMAT_{each.name}", int(each)) for each in multi_gpu.Format)
    yield from ((f"{api}_COPY_{name}", getattr(multi_gpu, name)) for name in ("HOST_TO_DEVICE", "DEVICE_TO_HOST"))
    yield from ((f"{api}_{name}", number) for name, number in entry_points.TRANSFORM_TYPES.items())
    for letter, table in (("R", advanced_layout._REAL_TYPES), ("C", advanced_layout._COMPLEX_TYPES)):
        yield from ((f"{runtime}_{letter}_{FORMATS[precision]}", number) for precision, number in table.items())
    for kind, load, store in (("real_forward", "REAL", "COMPLEX"), ("real_inverse", "COMPLEX", "REAL")):
        for precision, suffix in (("single", ""), ("double", "_DOUBLE")):
            kinds = callback_kinds(case(f"{kind}_len_8_{precision}_op_batch_1_CB")).values()
            yield from zip((f"{api}_CB_LD_{load}{suffix}", f"{api}_CB_ST_{store}{suffix}"), kinds, strict=True)


def use(backend, *tokens):
    buffer = DeviceBuffer(4096, 64, np.dtype("f4"))
    for token in tokens:
        assert backend.why_unsupported(case(token)) is None
        plan = backend.plan(case(token))
        plan.execute([buffer], [buffer], work=buffer, stream=1)
        plan.provoke_error()
        plan.close()


def use_memory(space):
    space.total_bytes(), space.free_bytes(), space.free(space.allocate(8))
    space.shares_host_memory()
    space.upload(1, np.zeros(1)), space.download(np.zeros(1), 1), space.synchronize(), space.enter_thread()
    space.copy_late(1, 1, 8, space.create_stream()), space.destroy_stream(1)
    space.begin_capture(1), space.launch_graph(space.end_capture(1), 1), space.destroy_graph(1)


@pytest.fixture
def recorded_rocfft(monkeypatch):
    def start(version=b"1.0.27.abc", **replies):
        def write_version(text, size):
            text.value = version

        library = Recorder(NOT_IN_EVERY_HIP, rocfft_get_version_string=write_version, **replies)
        monkeypatch.setenv("ROCFFT_RTC_CACHE_PATH", ":memory:")
        monkeypatch.setattr(rocfft, "load_rocfft", lambda _: library)
        monkeypatch.setattr(rocfft, "file_defining", lambda *_: "")
        return rocfft.Rocfft(), library

    return start


def test_false_claims_are_noticed(rocm_disproves):
    library = Recorder()
    library.hipMalloc(ctypes.byref(ctypes.c_void_p()), 8)  # ctypes would pass the size as an int
    assert rocm_disproves([*library.claims, "HIPFFT_C2C == 0"]).count("error: static") == 2


def test_rocm_constants(rocm_disproves):
    arrays = {"CI": "complex_interleaved", "CP": "complex_planar", "R": "real"}
    arrays |= {"HI": "hermitian_interleaved", "HP": "hermitian_planar"}
    pairs = [
        *((f"rocfft_status_{name}", number) for number, name in rocfft._STATUSES.items()),
        *((f"rocfft_transform_type_{kind}", number) for kind, number in rocfft._KINDS.items()),
        *((f"rocfft_precision_{precision}", number) for precision, number in rocfft._PRECISIONS.items()),
        *((f"rocfft_array_type_{arrays[word]}", number) for word, number in rocfft._ARRAY_TYPES.items()),
        ("rocfft_placement_inplace", rocfft._IN_PLACE),
        ("rocfft_placement_notinplace", rocfft._NOT_IN_PLACE),
        *advanced_layout_constants("HIPFFT", "HIP", "BACKWARD"),
        ("HIPFFT_ALLOC_FAILED", hipfft._ALLOC_FAILED),
        *((f"HIPFFT_{name}", n) for n, name in enumerate(("MAJOR_VERSION", "MINOR_VERSION", "PATCH_LEVEL"))),
        ("hipErrorOutOfMemory", hip._OUT_OF_MEMORY),
        ("hipErrorNoDevice", hip._NO_DEVICE),
        ("hipMemcpyHostToDevice", hip._HOST_TO_DEVICE),
        ("hipMemcpyDeviceToHost", hip._DEVICE_TO_HOST),
        ("hipMemcpyDeviceToDevice", hip._DEVICE_TO_DEVICE),
        ("hipStreamNonBlocking", hip._NON_BLOCKING),
        ("hipStreamCaptureModeGlobal", hip._CAPTURE_GLOBAL),
        ("hipDeviceAttributeIntegrated", hip._INTEGRATED),
    ]
    assert rocm_disproves(equal(pairs)) == ""


def test_the_stand_ins_own_declarations(rocm_disproves):
    numbers = {
        "hipSuccess": "success",
        "hipErrorInvalidValue": "invalid_value",
        "hipErrorOutOfMemory": "out_of_memory",
        "hipErrorInvalidConfiguration": "invalid_configuration",
        "hipErrorInvalidDevice": "invalid_device",
        "hipErrorInvalidImage": "invalid_image",
        "hipErrorNoDevice": "no_device",
        "hipErrorInvalidHandle": "invalid_handle",
        "hipErrorIllegalAddress": "illegal_address",
        "hipErrorLaunchFailure": "launch_failure",
        "hipErrorNotFound": "not_found",
        "hipErrorNotSupported": "not_supported",
        "hipErrorIllegalState": "illegal_state",
        "hipErrorStreamCaptureUnsupported": "capture_unsupported",
        "hipErrorStreamCaptureInvalidated": "capture_invalidated",
        "hipErrorStreamCaptureImplicit": "capture_implicit",
        "hipStreamCaptureModeGlobal": "global_capture",
        "hipStreamCaptureModeThreadLocal": "thread_capture",
        "hipStreamCaptureModeRelaxed": "relaxed_capture",
        "hipStreamCaptureStatusNone": "no_capture",
        "hipStreamCaptureStatusActive": "active_capture",
        "hipStreamCaptureStatusInvalidated": "lost_capture",
        "hipDeviceAttributeIntegrated": "integrated",
        "hipDeviceAttributeMaxThreadsPerBlock": "threads_in_block",
        "hipDeviceAttributeMultiprocessorCount": "multiprocessors",
        "hipDeviceAttributeMaxSharedMemoryPerBlock": "shared_bytes_in_block",
        "hipDeviceAttributeWarpSize": "warp_size",
        "hipDeviceAttributeMemoryPoolsSupported": "has_memory_pools",
        "hipDeviceAttributeMaxSharedMemoryPerMultiprocessor": "shared_bytes_in_multiprocessor",
    }
    fields = {
        "totalGlobalMem": "total_memory",
        "sharedMemPerBlock": "shared_bytes_in_block",
        "warpSize": "warp_size",
        "maxThreadsPerBlock": "threads_in_block",
        "maxThreadsDim": "block_size",
        "maxGridSize": "grid_size",
        "multiProcessorCount": "multiprocessors",
        "gcnArchName": "architecture",
        "maxSharedMemoryPerMultiProcessor": "shared_bytes_in_multiprocessor",
    }
    places = "(HIP_VERSION_MAJOR < 6 ? stand_in::properties_of_hip_5 : stand_in::properties_since_hip_6)"
    pairs = [(f"int({theirs})", f"stand_in::{ours}") for theirs, ours in numbers.items()]
    pairs += [(f"offsetof(hipDeviceProp_t, {theirs})", f"{places}.{ours}") for theirs, ours in fields.items()]
    pairs += [("sizeof(hipDeviceProp_t)", f"{places}.size")]
    since_hip_6 = [
        ("sizeof(hipPointerAttribute_t)", "sizeof(stand_in::PointerAttributes)"),
        ("offsetof(hipPointerAttribute_t, device)", "offsetof(stand_in::PointerAttributes, device)"),
        ("int(hipMemoryTypeDevice)", "stand_in::device_memory"),
    ]
    pairs += [(f"(HIP_VERSION_MAJOR < 6 ? {ours} : {theirs})", ours) for theirs, ours in since_hip_6]
    assert rocm_disproves(equal(pairs), SOURCES / "hip_api.h") == ""


def test_rocfft_and_hip_calls(recorded_rocfft, rocm_disproves):
    backend, library = recorded_rocfft()
    use(backend, f"{PLAIN}_CB_scale", PLAIN + BRICK)
    use_memory(backend.memory_space)
    assert {"rocfft_brick_create", "hiprtcGetCode", "hipLaunchHostFunc"} < set(library.claims.values())
    assert rocm_disproves(library.claims) == ""


def test_hipfft_calls(monkeypatch, rocm_disproves):
    """Those that do not go through hip-python."""

    class Bindings:
        def __getattr__(self, name):
            return {"HIPFFT_C2C": 0} if name == "hipfftType_t" else lambda *_: (0, 1)

    def new_handle(handle, *_):
        handle._obj.value = 1

    library = Recorder(NOT_IN_EVERY_HIP, **{f"hipfftPlan{form}": new_handle for form in ("1d", "2d", "3d", "Many")})
    monkeypatch.setenv("ROCFFT_RTC_CACHE_PATH", ":memory:")
    monkeypatch.setattr(hipfft, "load_hipfft", lambda _: (Bindings(), library))
    monkeypatch.setattr(hipfft, "file_defining", lambda *_: "")
    use(hipfft.Hipfft(), f"{PLAIN}_CB", "real_forward_len_8_half_op_batch_1", *WITH_PLANNERS)
    assert {"hipfftPlan3d", "hipfftMakePlanMany", "hipfftXtMakePlanMany", "hipfftXtSetCallback"} < set(
        library.claims.values()
    )
    assert rocm_disproves(library.claims) == ""


def test_the_arrays_of_callbacks_live_as_long_as_a_rocfft_plan(recorded_rocfft):
    arrays = []
    backend, _ = recorded_rocfft(rocfft_execution_info_set_load_callback=lambda *a: arrays.append(weakref.ref(a[1])))
    plan = backend.plan(case(f"{PLAIN}_CB"))
    gc.collect()
    assert arrays[0]() is not None
    plan.close()


@pytest.mark.parametrize(
    ("version", "status", "reason"),
    [(b"1.0.36", 7, None), (b"1.0.37", 7, "this rocFFT does not support offsets"), (b"1.0.50", 0, None)],
)
def test_offsets_are_unsupported_once_rocfft_says_so(recorded_rocfft, version, status, reason):
    backend, _ = recorded_rocfft(version, rocfft_plan_create=lambda *_: status)
    assert backend.why_unsupported(case(f"{PLAIN}_ooffset_2")) == reason
    assert backend.why_unsupported(case(PLAIN)) is None
    assert backend.why_unsupported(case(f"{PLAIN}_ooffset_2_offsets_pointer")) is None


@pytest.mark.parametrize("version", [b"1.0.27", b"1.0.38", b"1.0.42"])
def test_every_version_may_write_gaps_as_its_manual_says(recorded_rocfft, version):
    assert "writes_gaps" in recorded_rocfft(version)[0].contract


@pytest.mark.parametrize(("version", "promises"), [(b"1.0.39", False), (b"1.0.40", True)])
def test_rocfft_promises_to_refuse_zeros_from_1_0_40_on(recorded_rocfft, version, promises):
    assert ("refuses_invalid" in recorded_rocfft(version)[0].contract) is promises


def test_rocfft_is_given_the_zero_that_the_token_names(recorded_rocfft):
    asked = []

    def create(*arguments):
        rank, lengths, batch = arguments[4:7]
        asked.append((rank.value, list(lengths), batch.value))

    backend, _ = recorded_rocfft(b"1.0.40", rocfft_plan_create=create)
    token = "complex_forward_len_6_10_single_op_batch_3"
    for suffix in ("", "_invalid_length", "_invalid_batch", "_invalid_rank"):
        assert backend.why_unsupported(case(token + suffix)) is None
        backend.plan(case(token + suffix))
    assert asked == [(2, [10, 6], 3), (2, [0, 6], 3), (2, [10, 6], 0), (0, [10, 6], 3)]
    assert "null pointer" in backend.why_unsupported(case(f"{token}_invalid_pointer"))


def test_callbacks_are_unsupported_once_rocfft_drops_function_pointers(recorded_rocfft):
    backend, library = recorded_rocfft(b"1.0.50")
    assert backend.why_unsupported(case(f"{PLAIN}_CB")) is None
    library._lacks = ["rocfft_execution_info_set_load_callback"]
    assert "SPIR-V" in backend.why_unsupported(case(f"{PLAIN}_CB"))
    assert backend.why_unsupported(case(PLAIN)) is None


def describing(*architectures):
    def describe(properties, ordinal):
        ctypes.memmove(ctypes.addressof(properties) + 396, architectures[ordinal], len(architectures[ordinal]))

    def count(number):
        number._obj.value = len(architectures)

    return {"hipGetDeviceProperties": describe, "hipGetDeviceCount": count}


def test_bricks_keep_off_a_gpu_of_another_architecture(recorded_rocfft):
    bricks_on, chosen = [], []
    backend, _ = recorded_rocfft(
        **describing(b"gfx1100", b"gfx1036", b"gfx1100"),
        rocfft_brick_create=lambda *arguments: bricks_on.append(arguments[-1]),
        hipSetDevice=chosen.append,
    )
    backend.plan(case(PLAIN + BRICK.replace("dev_0", "dev_1")))
    backend.memory_space.allocate(8, device=1)
    assert (bricks_on, chosen[0]) == ([2, 2], 2)
    assert "and there are 2" in backend.why_unsupported(case(PLAIN + BRICK.replace("dev_0", "dev_2")))


def test_hiprtc_is_told_the_architecture(recorded_rocfft):
    options = []
    backend, _ = recorded_rocfft(
        **describing(b"gfx90a:xnack-"), hiprtcCompileProgram=lambda _, count, words: options.extend(words)
    )
    backend.plan(case(f"{PLAIN}_CB"))
    assert b"--gpu-architecture=gfx90a:xnack-" in options


@pytest.mark.parametrize(
    ("last_error", "free_bytes", "error"), [(2, 1 << 30, MemoryError), (0, 10, MemoryError), (0, 1 << 30, LibraryError)]
)
def test_a_plain_failure_may_be_a_lack_of_memory(recorded_rocfft, last_error, free_bytes, error):
    backend, _ = recorded_rocfft(
        rocfft_plan_create=lambda *_: 1,
        hipGetLastError=lambda: last_error,
        hipMemGetInfo=lambda free, _: setattr(free._obj, "value", free_bytes),
    )
    with pytest.raises(error):
        backend.plan(case(PLAIN))


def test_gfx1250_has_no_callbacks(recorded_rocfft):
    backend, _ = recorded_rocfft()
    backend.memory_space.architecture = "gfx1250:xnack-"
    assert "gfx1250" in backend.why_unsupported(case(f"{PLAIN}_CB"))


@pytest.fixture
def recorded_driver(monkeypatch):
    driver, load = Recorder(), ctypes.CDLL
    monkeypatch.setattr(ctypes, "CDLL", lambda name, *rest: driver if name == "libcuda.so.1" else load(name, *rest))
    return driver


@pytest.mark.slow
def test_cuda_driver(recorded_driver):
    use_memory(cuda.CudaSpace())
    pairs = [
        ("CUDA_ERROR_OUT_OF_MEMORY", cuda._OUT_OF_MEMORY),
        ("CUDA_ERROR_NO_DEVICE", cuda._NO_DEVICE),
        ("CUDA_ERROR_STUB_LIBRARY", cuda._STUB_LIBRARY),
        ("CU_STREAM_NON_BLOCKING", cuda._NON_BLOCKING),
        ("CU_STREAM_CAPTURE_MODE_GLOBAL", cuda._CAPTURE_GLOBAL),
        ("CU_GRAPH_NODE_TYPE_KERNEL", cuda._KERNEL_NODE),
        ("sizeof(CUDA_KERNEL_NODE_PARAMS)", 8 * cuda._KERNEL_NODE_WORDS),
        ("offsetof(CUDA_KERNEL_NODE_PARAMS, func)", 0),
        ("CU_DEVICE_ATTRIBUTE_INTEGRATED", cuda._INTEGRATED),
        ("CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR", cuda._CAPABILITY_MAJOR),
        ("CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR", cuda._CAPABILITY_MINOR),
    ]
    assert "cuMemcpyDtoDAsync_v2" in recorded_driver.claims.values()
    assert cuda_disproves([*equal(pairs), *recorded_driver.claims], "cuda.h") == ""


@pytest.mark.slow
def test_the_stand_ins_declarations_of_cuda():
    numbers = {
        "CUDA_ERROR_INVALID_VALUE": "invalid_value",
        "CUDA_ERROR_OUT_OF_MEMORY": "out_of_memory",
        "CUDA_ERROR_INVALID_HANDLE": "invalid_handle",
        "CUDA_ERROR_NOT_FOUND": "not_found",
        "CUDA_ERROR_ILLEGAL_ADDRESS": "illegal_address",
        "CUDA_ERROR_LAUNCH_FAILED": "launch_failure",
        "CUDA_ERROR_DEINITIALIZED": "cuda::deinitialized",
        "CUDA_ERROR_INVALID_ADDRESS_SPACE": "cuda::invalid_address_space",
        "CUDA_ERROR_INVALID_PC": "cuda::invalid_pc",
        "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR": "cuda::capability_major",
        "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR": "cuda::capability_minor",
        "CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": "cuda::most_shared_bytes",
        "CU_POINTER_ATTRIBUTE_MEMORY_TYPE": "cuda::pointer_memory_type",
        "CU_MEMORYTYPE_DEVICE": "device_memory",
        "CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES": "cuda::static_shared_bytes",
        "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES": "cuda::most_dynamic_shared_bytes",
    }
    pairs = [(f"int({theirs})", f"stand_in::{ours}") for theirs, ours in numbers.items()]
    assert cuda_disproves(equal(pairs), "cuda.h", "cuda/driver.h") == ""


@pytest.fixture
def recorded_cufft(monkeypatch, recorded_driver):
    def start(major_version, lacks=()):
        library = Recorder(lacks, answer=major_version)
        monkeypatch.setattr(cufft, "load_first", lambda *_: library)
        monkeypatch.setattr(cufft, "file_defining", lambda *_: "")
        monkeypatch.setattr(cufft_callbacks, "load_first", lambda *_: Recorder())
        return cufft.Cufft(), library

    return start


@pytest.mark.slow
def test_cufft(recorded_cufft):
    backend, library = recorded_cufft(12)
    split = backend.plan(case("complex_forward_len_8_single_op_batch_2_multigpu_2"))
    split.execute(*[[DeviceBuffer(4096, 64, np.dtype("f4"))]] * 2)
    split.close()
    use(backend, f"{PLAIN}_CB_autoallocation_off", f"{PLAIN}_property_jit", *WITH_PLANNERS)
    absent = (10, 12, 15) if cuda_disproves(["CUFFT_VER_MAJOR < 12"], "cufft.h") else range(17, 21)
    pairs = [
        *((f"CUFFT_{name}", number) for number, name in cufft._STATUSES.items() if number not in absent),
        ("CUFFT_ALLOC_FAILED", cufft._ALLOC_FAILED),
        # The other properties are newer than this header.
        (f"{properties.PREFIX}PATIENT_JIT", properties.NUMBERS["PATIENT_JIT"]),
        ("CUFFT_NOT_SUPPORTED", cufft._NOT_SUPPORTED),
        *advanced_layout_constants("CUFFT", "CUDA", "INVERSE"),
        *((name, number) for number, name in enumerate(("MAJOR_VERSION", "MINOR_VERSION", "PATCH_LEVEL"))),
    ]
    called = {"cufftXtSetJITCallback", "cufftSetPlanPropertyInt64", "cufftPlan2d", "cufftMakePlan3d", "cufftExecZ2D"}
    assert called < set(library.claims.values())
    assert cuda_disproves([*equal(pairs), *library.claims], "cufftXt.h") == ""


def test_cufft_11_takes_named_callbacks_through_its_versioned_symbol(recorded_cufft):
    versioned = "__cufftXtSetJITCallback_12_7"
    backend, library = recorded_cufft(11)
    use(backend, f"{PLAIN}_CB")
    assert [name for name in library.claims.values() if "Callback" in name] == [versioned]
    assert "too old" in recorded_cufft(11, lacks=[versioned])[0].why_unsupported(case(f"{PLAIN}_CB"))


def test_a_property_that_cufft_lacks_is_unsupported(recorded_cufft):
    backend, library = recorded_cufft(12)
    library._replies["cufftGetPlanPropertyInt64"] = lambda handle, number, value: 16 if number > 2 else 0
    assert backend.why_unsupported(case(f"{PLAIN}_property_jit")) is None
    assert "DISABLE_FMA" in backend.why_unsupported(case(f"{PLAIN}_property_nofma"))


@pytest.mark.parametrize(
    ("problem", "error"),
    [
        ("7297_single_op_batch_1_CB", Declined),
        ("7297_single_op_batch_1", LibraryError),
        (f"{127 * 64}_single_op_batch_1_CB", LibraryError),
        ("10_double_op_batch_1_property_bluestein", Declined),
        ("10_single_op_batch_1_property_bluestein", LibraryError),
        ("10_double_op_batch_1_property_jit", LibraryError),
    ],
)
def test_cufft_may_answer_not_supported_only_where_it_is_known_to(recorded_cufft, problem, error):
    backend, library = recorded_cufft(12)
    library._replies["cufftXtMakePlanMany"] = lambda *_: cufft._NOT_SUPPORTED
    refused = case(f"complex_forward_len_{problem}")
    assert backend.why_unsupported(refused) is None
    with pytest.raises(error):
        backend.plan(refused)


def test_a_planner_with_32_bit_sizes_is_not_given_larger_ones(recorded_cufft):
    backend, _ = recorded_cufft(12)
    token = "complex_forward_len_8_single_op_batch_2_idist_{}_planner_many"
    assert backend.why_unsupported(case(token.format(2**31 - 9))) is None
    assert "32 bits" in backend.why_unsupported(case(token.format(2**31)))


def test_the_inspectors_cufft_logs_the_kernels_of_a_captured_execution(
    recorded_cufft, recorded_driver, monkeypatch, tmp_path
):
    symbols = iter([b"_Z10vector_fftILj8EfEvPT0_", b"plain_kernel"])
    recorded_driver._answer = cuda._KERNEL_NODE
    recorded_driver._replies["cuGraphGetNodes"] = lambda graph, nodes, count: setattr(count._obj, "value", 2)
    recorded_driver._replies["cuFuncGetName"] = lambda name, function: setattr(name._obj, "value", next(symbols))
    for name, value in plan_log.PLAN_LOG.variables(str(tmp_path / "calls"), "").items():
        monkeypatch.setenv(name, value)
    recorded_cufft(12)[0].plan(case(PLAIN)).close()

    kernels = plan_log.PLAN_LOG.kernels_in((tmp_path / "calls").read_text(), case(PLAIN))
    assert kernels == ("vector_fft<8u, float>", "plain_kernel")
    assert "cuGraphLaunch" not in recorded_driver.claims.values()
