"""Lists the known bugs of cuFFT."""

from harness.cases.conditions import all_of, any_of, is_one_of
from harness.libraries.known_bug import MISPLACED, KnownBug, Versions

_ONLY_12_0 = Versions(("cufft",), "12.0", "12.0")
_UP_TO_12_5 = Versions(("cufft",), "12.0", "12.5")
_NOT_IN_12_5 = "cuFFT 12.0: H100, H200. Not in 12.5"  # The profile `standard` has these bugs' cases, and they pass.
_ALSO_IN_12_5 = "cuFFT 12.0: H100, H200. 12.5: H200"
_BATCH_INSIDE_COMPLEX_SIDE = "kind = real_forward and odist < ostride or kind = real_inverse and idist < istride"
_OF_16_BITS = is_one_of("precision", ("half", "bfloat16"))

# cuFFT acts as if it took two real values as one complex value, and chose 32-bit indices by the size of that smaller
# problem. The two values are neighbours in a row or, if the row cannot be halved, come from two batch entries.
_PAIRS_NEIGHBOURS = "last length is even and last length > 2"
_PAIRS_ENTRIES = "last length is odd or last length = 2"


def _passes_the_limit_by_one(side: str, step: str) -> str:
    """Return the condition that a side reaches past 2^32 elements, but by no more than one stride or distance."""
    return f"{side} span > 2^32 and {side} span <= {side[0]}{step} + 2^32"


def _real_side_wraps(side: str) -> str:
    by_a_stride = all_of(_PAIRS_NEIGHBOURS, "rank = 1", _passes_the_limit_by_one(side, "stride"))
    return any_of(
        all_of(by_a_stride, f"batch = 1 or {side} is batched inside"),
        all_of(_PAIRS_ENTRIES, "batch is even", _passes_the_limit_by_one(side, "dist")),
    )


def _complex_side_wraps(side: str) -> str:
    return all_of(_PAIRS_NEIGHBOURS, _passes_the_limit_by_one(side, "stride"))


BUGS = (
    KnownBug(
        id="cufft-half-length-1",
        title="In 16 bits, a real transform with an inner batch and a last length of 1 is wrong or refused",
        versions=Versions(("cufft",), "12.0", "12.0", fixed_in="12.1"),
        when=all_of(_OF_16_BITS, "last length = 1", _BATCH_INSIDE_COMPLEX_SIDE),
        example="real_forward_len_1_half_op_batch_2_ostride_2_HI_odist_1",
        checks=(*MISPLACED, "plan"),
        details=(
            "In half precision and bfloat16, a last length of 1 gives wrong results, writes past the buffer, or fails"
            " to plan, if the complex side's distance is below its stride"
        ),
        seen_in=_NOT_IN_12_5,
        in_rocfft_test="Not tried",
        url="https://docs.nvidia.com/cuda/cuda-toolkit-release-notes/index.html#cufft-release-13-1",
        upstream="[The release notes]({url})",
        is_in_newest=False,
    ),
    KnownBug(
        id="cufft-bfloat16-length-2",
        title="In bfloat16, a real transform with an inner batch and a last length of 2 is wrong or refused",
        versions=_UP_TO_12_5,
        when=all_of("precision = bfloat16 and last length = 2", _BATCH_INSIDE_COMPLEX_SIDE),
        example="real_forward_len_2_bfloat16_op_batch_2_ostride_2_HI_odist_1",
        checks=(*MISPLACED, "plan"),
        regression_cases=("real_forward_len_2_bfloat16_op_batch_3_ostride_3_HI_odist_1",),
        details=(
            "In bfloat16, a real transform with a last length of 2 is wrong or refused if the complex side's distance"
            " is smaller than its stride. This resembles `cufft-half-length-1`, but the fix for that bug covers only a"
            " length of 1"
        ),
        seen_in=_ALSO_IN_12_5,
        in_rocfft_test="Not tried",
    ),
    KnownBug(
        id="cufft-half-one-point",
        title="In 16 bits, a complex plan of one point is refused if a distance is below its stride",
        versions=_ONLY_12_0,
        when=all_of(_OF_16_BITS, "transform = complex and N = 1", "idist < istride or odist < ostride"),
        example="complex_forward_len_1_half_op_batch_2_ostride_2_CI_odist_1",
        checks=("plan",),
        library_says=("CUFFT_INVALID_SIZE",),
        details=(
            "In half precision and bfloat16, a complex plan of one point is refused if either side's distance is"
            " smaller than its stride. This probably has the same cause as `cufft-half-length-1`, so it is not"
            " counted separately"
        ),
        seen_in=_NOT_IN_12_5,
        is_in_newest=False,
        in_rocfft_test="Not tried",
        is_counted=False,
    ),
    KnownBug(
        id="cufft-distance-wraps",
        title="With an odd real length, an index wraps if the batch reaches past 2^32 on the complex side",
        versions=_UP_TO_12_5,
        when=all_of(
            _PAIRS_ENTRIES,
            "kind = real_forward and batch > 1 and output span > 2^32 and output is not batched inside"
            " or kind = real_inverse and batch > 1 and input span > 2^32 and input is not batched inside",
        ),
        example="real_forward_len_33_single_op_batch_3_odist_2147483648_check_ends",
        checks=(*MISPLACED, "execute"),
        details=(
            "If the last real length is odd or 2, the index of a batch entry wraps around when that entry lies past"
            " 2^32 elements on the complex side"
        ),
        seen_in=_ALSO_IN_12_5,
        in_rocfft_test="No",
    ),
    KnownBug(
        id="cufft-stride-wraps",
        title="In a real transform, an index wraps if only the last element or entry lies past 2^32",
        versions=_UP_TO_12_5,
        when=any_of(
            all_of("kind = real_forward", any_of(_real_side_wraps("input"), _complex_side_wraps("output"))),
            all_of("kind = real_inverse", any_of(_real_side_wraps("output"), _complex_side_wraps("input"))),
        ),
        example="real_forward_len_64_single_op_batch_1_istride_68174085_R_idist_4363141440_check_ends",
        checks=(*MISPLACED, "execute"),
        regression_cases=(
            "real_forward_len_64_single_op_batch_1_istride_68174085_R_idist_4363141440_check_ends",
            "real_forward_len_63_single_op_batch_2_idist_4294967234_check_ends",
            "real_forward_len_38_single_op_batch_1_ostride_226050911_HI_check_ends",
        ),
        details=(
            "In a real transform, an index wraps around in two situations. In the first, only the very last element"
            " lies past 2^32, on the complex side or, in 1-D, on either side. In the second, the length is odd, the"
            " batch is even, and only the last batch entry of the real side lies past 2^32. If more of the data lies"
            " past 2^32, the result is correct"
        ),
        seen_in=_ALSO_IN_12_5,
        in_rocfft_test="No",
    ),
    KnownBug(
        id="cufft-length-0",
        title="A 2-D or 3-D plan with a last length of 0 is made without an error",
        versions=_ONLY_12_0,
        when="invalid = length and rank > 1 and kind != real_inverse",
        example="complex_forward_len_6_10_single_op_batch_2_invalid_length",
        checks=("plan",),
        regression_cases=(),  # The suite `invalid_plans` has them.
        details="A complex 2-D plan with a last length of 0 is made without an error",
        seen_in=_NOT_IN_12_5,
        is_in_newest=False,
        in_rocfft_test="No",
    ),
    KnownBug(
        id="cufft-plan-upload",
        title="A new plan's first execution on a non-blocking stream can overtake the plan's own upload",
        versions=_UP_TO_12_5,
        when="planning = busy",
        example="complex_forward_len_49_single_op_batch_1_planning_busy_streams_32",
        checks=("execute",),
        comes_and_goes=True,
        library_says=("CUDA_ERROR_ILLEGAL_ADDRESS",),
        details=(
            "On a non-blocking stream, a new plan's first execution can [overtake the plan's own"
            " upload](#a-plan-that-is-not-ready), and ends in an illegal address. CuPy, PyTorch and JAX are open to it"
        ),
        seen_in=_ALSO_IN_12_5,
        in_rocfft_test="Not tried",
    ),
)
