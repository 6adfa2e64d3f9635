"""The known bugs of rocFFT, which hipFFT calls, and of hipFFT itself. All were seen on the emulator only."""

from harness.backends.rocfft_log import FUSED_REAL_2D
from harness.diagnose.known.bug import KnownBug, Library
from harness.results.result import PASSES_ALONE


def _rocfft(first: str = "1.0.27", last: str = "1.0.36") -> Library:
    return Library(("rocfft", "hipfft"), first, last)


# Data read from the wrong place, or written to it. Far enough from its buffer, that is a crash.
_MISPLACED = (
    *("accuracy", "output_written", "padding_unread", "scratch_unread"),
    *("gaps_untouched", "guards_untouched", "input_preserved"),
)
_REFUSED = ("plan", "execute")  # hipFFT may not say so until then
_FAULT = ("SIGSEGV",)
_EVEN_REAL = "transform = real and last length is even and istride = 1 and ostride = 1"
_BLUESTEIN = "largest prime factor > 13"
_FUSED = f"transform = complex and idist = 1 and odist = 1 and N > 2,048 and {_BLUESTEIN}"
_PACKED_ENTRIES = "transform = complex and rank > 1 and N > 2,048 and output is not padded between rows"
_PARTIAL_PASS = "transform = complex and rank = 3 and batch > 4 and placement = out of place"
_TUNED_COMPLEX = (8192, 10_000, 10_752, 16_384, 18_816, 21_504, 32_256, 43_008)
# In double and one dimension, where a plan that was tuned for packed data goes wrong.
_TUNED_MISFITS = (
    "N = 486 and kind = real_forward and istride > 1",
    "N = 486 and kind = real_inverse and ostride > 1",
    *(f"N = 486 and {side} is oddly spaced" for side in ("input", "output")),
    *(f"rank = 1 and N = 16,384 and {side} is oddly spaced" for side in ("input", "output")),
    *(f"rank = 1 and N = 16,384 and transform = real and {stride} > 1" for stride in ("istride", "ostride")),
    *(f"rank = 1 and N = {length} and transform = complex and idist = 1 and odist = 1" for length in _TUNED_COMPLEX),
)
# Where Bluestein's algorithm takes several kernels that are not fused, and one of its own may end the plan.
_UNFUSED_BLUESTEIN = (
    "kind = real_inverse and last length is even and last length > 4,096",
    "transform = complex and N > 131,072",
    "transform = complex and rank > 1 and N > 2,048 and input is not contiguous",
)
_LONG_AXIS_AT_DISTANCE_1 = (
    *(f"rank > 1 and {end} length > 4,096 and idist = 1 and odist = 1" for end in ("first", "last")),
    *(
        f"{long_axis} and {complex_side}"
        for long_axis in ("rank = 2 and last length > 8,192", "rank = 3 and N > 4,096")  # the middle has no measure
        for complex_side in ("kind = real_forward and odist = 1", "kind = real_inverse and idist = 1")
    ),
)
_PULL = "https://github.com/ROCm/rocm-libraries/pull"

# In half precision, the kernels for columns of 100 and 168 load through shared memory, and are written as if they did
# not. These are the lengths that rocFFT splits into such columns.
_HALF_COLUMNS = (100, 168)
_HALF_COLUMN_KERNEL = r"_len_?(100|168)_\w+_halfLds_half_\w+_sbcc"
_SPLIT_INTO_THEM = (10_000, 18_816, 21_504, 32_256, 43_008)


def _in_half_precision(*alternatives: str) -> str:
    return " or ".join(f"precision = half and {each}" for each in alternatives)


OF_ROCFFT = (
    KnownBug(
        "rocfft-offsets",
        "The C API's offsets are ignored",
        Library(("rocfft",), "1.0.27", "1.0.36"),
        "offsets = api and ioffset > 0 or offsets = api and ooffset > 0",
        "complex_forward_len_2_double_op_batch_1_ioffset_1",
        checks=_MISPLACED,
        url=f"{_PULL}/6857",
    ),
    KnownBug(
        "rocfft-odd-step",
        "With an even real length and an odd distance or row pitch, later entries and rows are wrong",
        _rocfft(),
        f"{_EVEN_REAL} and input is oddly spaced or {_EVEN_REAL} and output is oddly spaced",
        "real_forward_len_2_single_op_batch_2_idist_3",
        checks=_MISPLACED,
        url=f"{_PULL}/3396",
    ),
    KnownBug(
        "rocfft-no-buffers",
        "A valid plan that is not packed is refused: the planner finds no assignment of buffers",
        _rocfft(),
        "input is not packed or output is not packed",
        "complex_forward_len_8_23_4_single_op_batch_2_istride_4_32_1_CI",
        checks=_REFUSED,
        says="valid buffer assignment",
        url=f"{_PULL}/2817",
    ),
    KnownBug(
        "rocfft-distance-1",
        "A valid plan of several axes is refused if one is long and a distance is 1",
        _rocfft(),
        " or ".join(_LONG_AXIS_AT_DISTANCE_1),
        "complex_forward_len_2_8192_single_op_batch_2_istride_16384_2_CI_ostride_16384_2_CI_idist_1_odist_1",
        checks=_REFUSED,
        says=r"length\.size\(\) mismatch inStride",
    ),
    KnownBug(
        "rocfft-2d-distance",
        "A kernel for columns runs in place between two distances, so later entries land in the wrong place",
        _rocfft(),
        f"{_PACKED_ENTRIES} and output is padded between entries"
        f" or {_PACKED_ENTRIES} and shortest length = 1 and batch > 1 and output is not gapless"
        " or kind = real_inverse and rank = 1 and N >= 16,384 and input is padded between entries"
        " and output is padded between entries",
        "complex_forward_len_52_64_single_op_batch_2_odist_3329",
        checks=_MISPLACED,
        kernel=r"_ip_C[IP]_sbcc",  # it is given two distances, and in place it takes only the first
        url=f"{_PULL}/2817",
    ),
    KnownBug(
        "rocfft-partial-pass",
        "The partial-pass kernels of some 3-D lengths are wrong if input and output order their axes differently",
        _rocfft(first="1.0.32"),
        f"{_PARTIAL_PASS} and input is permuted or {_PARTIAL_PASS} and output is permuted",
        "complex_forward_len_64_64_64_single_op_batch_5_ostride_64_4096_1_CI",
        checks=_MISPLACED,
        signals=(*_FAULT, "SIGFPE"),
        kernel="partial_pass",
    ),
    KnownBug(
        "rocfft-block-output",
        "Some complex 3-D plans write their output packed, whatever its layout",
        _rocfft(),
        "transform = complex and rank = 3 and output is not contiguous"
        " or transform = complex and rank = 3 and input is permuted",  # rocFFT sorts the axes by the input's strides
        "complex_forward_len_81_81_18_single_op_batch_2_odist_118099",
        checks=_MISPLACED,
        kernel=r"_sbrc_(xy_z|z_xy)_",
    ),
    KnownBug(
        "rocfft-to-bricks",
        "In a real inverse to bricks, a transpose overruns a buffer",
        _rocfft(first="1.0.32"),
        "kind = real_inverse and output is in bricks",
        "real_inverse_len_16_double_op_batch_4_ofield_brick_lower_0_0_upper_4_8_stride_8_1_dev_0"
        "_brick_lower_0_8_upper_4_16_stride_8_1_dev_1",
        checks=("execute",),
        signals=_FAULT,
        says="kernel transpose|hipMemcpy failed",  # CUDA refuses a copy past the end of a buffer
    ),
    KnownBug(
        "rocfft-fused-bluestein",
        "The fused Bluestein kernel faults when both distances are 1",
        _rocfft(last="1.0.40"),
        f"{_FUSED} and rank = 1 or {_FUSED} and shortest length = 1",
        "complex_forward_len_2053_double_ip_batch_3_istride_3_CI_ostride_3_CI_idist_1_odist_1",
        checks=_MISPLACED,
        signals=_FAULT,
        url=f"{_PULL}/8571",
    ),
    KnownBug(
        "rocfft-twiddle-cache",
        "A real 2-D transform takes a twiddle table that another live plan made, and that does not fit",
        _rocfft(last="1.0.39"),
        "transform = real and rank > 1 and last length is even",
        "complex_forward_len_8_8_single_op_batch_1+real_forward_len_8_16_single_op_batch_1",
        checks=("accuracy", "repro"),  # in the run that stored the bits, the other plan may not have been alive
        signals=_FAULT,
        says=rf"own buffers \(twiddles\)|{PASSES_ALONE}",
        kernel=FUSED_REAL_2D,
        url=f"{_PULL}/11595",
    ),
    KnownBug(
        "rocfft-batch-between",
        "A real 3-D transform is wrong with the batch between two axes of its complex side",
        _rocfft(),
        f"{_EVEN_REAL} and rank = 3 and direction = inverse and input is batched inside"
        f" or {_EVEN_REAL} and rank = 3 and direction = forward and output is batched inside",
        "real_inverse_len_8_23_4_single_ip_batch_2_istride_138_3_1_HI_ostride_276_6_1_R_idist_69_odist_138",
        checks=_MISPLACED,
    ),
    KnownBug(
        "rocfft-real-3d",
        "A real 3-D transform with a long or awkward last length gives NaNs if it is permuted or padded",
        _rocfft(),
        " or ".join(
            f"{_EVEN_REAL} and rank = 3 and {length} and {side} is not packed"
            for length in (_BLUESTEIN, "last length >= 4,096")
            for side in ("input", "output")
        ),
        "real_forward_len_2_2_38_single_op_batch_1_istride_38_76_1_R",
        checks=_MISPLACED,
        signals=_FAULT,
        kernel=r"_even_(pre|post)_(Ndiv4_)?dim3_",  # at other lengths, this step is part of another kernel
        url=f"{_PULL}/3053",
    ),
    KnownBug(
        "rocfft-half-overflow",
        "Bluestein's algorithm overflows in half precision",
        _rocfft(),
        f"precision = half and N > 256 and {_BLUESTEIN}",
        "complex_forward_len_863_half_op_batch_1",
        checks=("accuracy",),
        says="error is (nan|inf) ",
    ),
    KnownBug(
        "rocfft-half-10000",
        "In half precision, at 10,000 and four other lengths, a kernel's data overwrites its twiddle table",
        _rocfft(),
        _in_half_precision(
            *(f"{end} length = {length}" for length in _SPLIT_INTO_THEM for end in ("first", "last")),
            *(f"transform = real and last length = {2 * length}" for length in _SPLIT_INTO_THEM),
            f"N > 4,096 and {_BLUESTEIN}",  # which may pad to one of them
        ),
        "complex_forward_len_10000_half_op_batch_1",
        checks=("accuracy",),
        kernel=rf"{_HALF_COLUMN_KERNEL}\w*_twdbase",
    ),
    KnownBug(
        "rocfft-half-barrier",
        "In half precision, the kernel for a slow axis of 100 or 168 lacks a barrier",
        _rocfft(),
        _in_half_precision(
            *(f"rank > 1 and first length = {length}" for length in _HALF_COLUMNS),
            *(f"rank = 3 and N % {length} = 0" for length in _HALF_COLUMNS),  # no measure names the middle axis
        ),
        "complex_forward_len_100_56_half_op_batch_1",
        checks=("accuracy",),
        kernel=rf"{_HALF_COLUMN_KERNEL}(?!\w*_twdbase)",
    ),
    KnownBug(
        "rocfft-scaled-bluestein",
        "In a long transform with a scale factor, Bluestein's last kernel does not compile",
        _rocfft(),
        " or ".join(f"scale = given and {_BLUESTEIN} and {shape}" for shape in _UNFUSED_BLUESTEIN),
        "real_inverse_len_8588_single_op_batch_1_scale",
        checks=_REFUSED,
        says="redefinition of parameter 'scale_factor'|duplicate parameter name",  # clang's words, and NVRTC's
    ),
    KnownBug(
        "rocfft-486",
        "At 486 and some longer lengths in double, the plan that was tuned for packed data is used for any layout",
        _rocfft(),
        " or ".join(f"precision = double and {misfit}" for misfit in _TUNED_MISFITS),
        "real_forward_len_486_double_op_batch_1_istride_2_R",
        checks=_MISPLACED,
        url=f"{_PULL}/3150",
    ),
    KnownBug(
        "rocfft-tuned-refused",
        "A real 3-D plan that is not packed is refused where a tuned plan exists and does not fit",
        _rocfft(),
        "transform = real and rank = 3 and input is not packed"
        " or transform = real and rank = 3 and output is not packed",
        "real_forward_len_60_60_60_single_op_batch_1_ostride_1_60_3600_HI",
        checks=_REFUSED,
        says="Unexpected child scheme from solution map",
        url=f"{_PULL}/3150",
    ),
    KnownBug(
        "hipfft-invalid-plans",
        "An invalid plan hangs, crashes or is made, and is not refused",
        Library(("hipfft",), "1.0.27", "1.0.36"),
        "invalid != none",
        "complex_forward_len_8_single_op_batch_2_invalid_rank",
        checks=("plan",),
        signals=("SIGSEGV", "SIGABRT", "SIGFPE"),
        may_hang=True,
        url="https://github.com/ROCm/hipFFT/issues/185",
    ),
    # ROCm 7.2 has none of the rest.
    KnownBug(
        "rocfft-planner-sigfpe",
        "The planner divides by zero in a real transform with a length of 1",
        _rocfft(last="1.0.32"),
        "transform = real and rank > 1 and shortest length = 1",
        "real_forward_len_1_2_single_op_batch_2_istride_1_1_R_ostride_1_1_HI_idist_2_odist_2",
        signals=("SIGFPE",),
        url=f"{_PULL}/1929",
    ),
    KnownBug(
        "rocfft-permuted-3d",
        "A permuted 3-D layout gives a wrong result",
        _rocfft(last="1.0.27"),
        "rank = 3 and input is permuted or rank = 3 and output is permuted",
        "complex_forward_len_4_4_4_single_op_batch_2_ostride_4_16_1_CI_odist_64",
        checks=_MISPLACED,
        url="https://github.com/ROCm/rocFFT/issues/507",
    ),
    KnownBug(
        "rocfft-packed-refused",
        "A valid, packed real plan is refused in place",
        _rocfft(last="1.0.27"),
        f"transform = real and placement = in place and last length is even and {_BLUESTEIN}",
        "real_inverse_len_46_single_ip_batch_1",
        checks=_REFUSED,
        says="valid buffer assignment",
        url="https://github.com/ROCm/rocFFT/pull/511",
    ),
    KnownBug(
        "rocfft-from-bricks",
        "A real inverse from bricks writes past the end of its output",
        _rocfft(last="1.0.27"),
        "kind = real_inverse and input is in bricks",
        "real_inverse_len_16_double_op_batch_1_ifield_brick_lower_0_0_upper_1_4_stride_4_1_dev_0"
        "_brick_lower_0_4_upper_1_9_stride_5_1_dev_1",
        checks=_MISPLACED,
        signals=_FAULT,
    ),
)
