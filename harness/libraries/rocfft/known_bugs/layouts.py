"""Lists the bugs of rocFFT 1.0.36 that need strides, distances or offsets."""

import math

from harness.cases.conditions import all_of, any_of, is_one_of
from harness.libraries.known_bug import RACE, CorrectedCode, FaultyCode, KnownBug, Versions
from harness.libraries.rocfft.known_bugs.terms import (
    BLUESTEIN,
    DEVELOP,
    EVEN_REAL,
    FAULT,
    GPU_FAULT,
    MISPLACED,
    PULL,
    rocfft,
)

_COMPLEX_3D = "transform = complex and rank = 3"
_BOTH_DISTANCES_1 = "idist = 1 and odist = 1"

# These shapes get a plan that transforms the rows and then the columns, which needs a kernel for columns of that
# length. rocFFT drops the axes of length 1 before it chooses.
_ROWS_THEN_COLUMNS = any_of(
    "rank = 2 and shortest length >= 50 and shortest length <= 512",
    "rank = 3 and middle length >= 50 and middle length <= 512 and last length >= 56",
    "rank = 3 and input is permuted and axis orders = same",
)
# As a part of a 3-D plan, those rows keep the input's distance. rocFFT then usually lays its work area out anew, which
# hides the mistake, but it does not if a row takes several kernels.
_ROWS_KEEP_THE_DISTANCE = all_of(
    f"{_COMPLEX_3D} and input is padded between entries and output is gapless and axis orders = same",
    f"{BLUESTEIN} or longest length > 1,024",
    "middle length >= 50 and middle length <= 512 and last length >= 56 or input is permuted",
)
# These cases can get the plan CS_3D_BLOCK_RC, in which two axes have kernels that transpose as they write. Such kernels
# exist for lengths from 49 on. There is also one for 17, but it needs a longer axis beside it.
_BLOCK_PLAN = all_of(
    _COMPLEX_3D,
    "idist != 1 and odist != 1 or batch = 1",
    "first length >= 49 and middle length >= 49 or last length >= 49 and first length >= 49"
    " or middle length >= 49 and last length >= 49",
)
# Another plan has transposing kernels too. The pattern leaves out those that only the other plan uses: the Z_XY kernels
# of length 50 or 100, and the unaligned Z_XY kernels.
_BLOCK_KERNEL = r"_sbrc_xy_z_|_len_?(?!50_|100_)[0-9]+_\w+_sbrc_z_xy_(?!unaligned)"

_TUNED_COMPLEX = (8192, 10_000, 10_752, 16_384, 18_816, 21_504, 32_256, 43_008)
# A 1-D plan in double precision that was tuned for packed data goes wrong on these layouts.
_TUNED_MISFITS = any_of(
    "N = 486 and kind = real_forward and istride > 1",
    "N = 486 and kind = real_inverse and ostride > 1",
    all_of("N = 486 or rank = 1 and N = 16,384", "input is oddly spaced or output is oddly spaced"),
    all_of("rank = 1 and N = 16,384 and transform = real", "istride > 1 or ostride > 1"),
    all_of("rank = 1 and transform = complex", _BOTH_DISTANCES_1, is_one_of("N", _TUNED_COMPLEX)),
)
# These real shapes have a tuned plan that takes the real numbers in pairs, in some direction and precision. The other
# 3-D shapes that have one are refused if they are strided, which is `rocfft-tuned-refused`.
_TUNED_REAL_3D = (
    *((80, 84, 144), (96, 96, 96), (100, 100, 100), (108, 108, 80), (128, 128, 256), (160, 160, 168), (160, 168, 168)),
    *((160, 168, 192), (168, 168, 192), (168, 192, 192), (192, 96, 96), (192, 192, 192), (192, 192, 200)),
    *((192, 200, 200), (200, 96, 96), (200, 100, 96), (200, 200, 200), (208, 100, 100), (208, 104, 104)),
    *((216, 104, 100), (216, 216, 216), (224, 108, 104), (224, 108, 108), (240, 108, 108), (240, 112, 108)),
    *((240, 112, 112), (240, 224, 224), (280, 128, 128)),
)
# rocFFT may swap the two slow axes before it looks for a tuned plan, so a shape is told by its size.
_HAS_TUNED_REAL_PLAN = any_of(
    "first length = 26 and last length = 52 and rank = 2 and precision = double and direction = forward",
    is_one_of("N", sorted({math.prod(shape) for shape in _TUNED_REAL_3D})),
)

OF_LAYOUTS = (
    KnownBug(
        id="rocfft-offsets",
        title="The C API's offsets are ignored",
        versions=Versions(("rocfft",), "1.0.27", "1.0.36", fixed_in="1.0.37"),
        when=all_of("offsets = api", "ioffset > 0 or ooffset > 0"),
        example="complex_forward_len_2_double_op_batch_1_ioffset_1",
        checks=MISPLACED,
        details="The C API's offsets are ignored",
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        in_rocfft_test="No",
        url=f"{PULL}/6857",
        upstream="[The fix refuses them]({url})",
    ),
    KnownBug(
        id="rocfft-odd-step",
        title="With an even real length and an odd distance or row pitch, later entries and rows are wrong",
        versions=rocfft(fixed_in="1.0.37"),
        when=all_of(EVEN_REAL, "input is oddly spaced or output is oddly spaced"),
        example="real_forward_len_2_single_op_batch_2_idist_3",
        checks=MISPLACED,
        details="With an even real length and an odd distance or row pitch, later entries and rows are wrong",
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        in_rocfft_test="No",
        url=f"{PULL}/3396",
        upstream="[The fix]({url})",
    ),
    KnownBug(
        id="rocfft-no-buffers",
        title="A valid plan that is not packed is refused: the planner finds no assignment of buffers",
        versions=rocfft(fixed_in="1.0.37"),
        when="input is not packed or output is not packed",
        example="complex_forward_len_8_23_4_single_op_batch_2_istride_4_32_1_CI",
        refusal="valid buffer assignment",
        regression_cases=(
            "complex_forward_len_8_23_4_single_op_batch_2_istride_4_32_1_CI",
            "complex_forward_len_5_4_8_double_ip_batch_1_istride_40_10_1_CI_ostride_40_10_1_CI_idist_206_odist_206",
        ),
        details="A valid plan, padded or permuted, is refused: the planner finds no assignment of buffers",
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        in_rocfft_test="0 of 200",
        url=f"{PULL}/2817",
        upstream="[The fix]({url})",
    ),
    KnownBug(
        id="rocfft-2d-distance",
        title="Padding between batch entries is ignored or carried over, so later entries land in the wrong place",
        versions=rocfft(),
        when=any_of(
            all_of(
                "transform = complex and N > 2,048 and output is not padded between rows",
                any_of(
                    all_of(_ROWS_THEN_COLUMNS, "output is padded between entries"),
                    "rank = 3 and shortest length = 1 and batch > 1 and output is not gapless",
                ),
            ),
            _ROWS_KEEP_THE_DISTANCE,
            f"{EVEN_REAL} and direction = inverse and last length > 8,192"
            " and input is padded between entries and output is padded between entries",
        ),
        example="complex_forward_len_52_64_single_op_batch_2_odist_3329",
        checks=MISPLACED,
        # This kernel is given two distances, and in place it uses only the first.
        kernels=(r"_ip_C[IP]_sbcc",),
        details=(
            "If the output has packed rows but padding between its batch entries, the later entries are written as if"
            " there were no padding. This affects complex plans that transform rows and then columns, such as 64x64,"
            " 512x512 and 64x64x64, and some long real inverses. Padding between the input's entries also spoils the"
            " later ones, if the output has none and the rows of a 3-D plan take several kernels, as in 2x52x57. One"
            " kernel is given two different distances, but it runs in place and uses only the first"
        ),
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        newest_source=CorrectedCode("0327b964", "tree_node_2D.cpp", "RC2DNode::AssignParams_internal"),
        in_rocfft_test="No",
        url=f"{PULL}/2817",
        upstream="[Likely this fix]({url}), in 1.0.37: its tests have such a case",
    ),
    KnownBug(
        id="rocfft-partial-pass",
        title="The partial-pass kernels of some 3-D lengths are wrong if input and output order their axes differently",
        versions=rocfft(first="1.0.32"),
        when=f"{_COMPLEX_3D} and batch > 4 and axis orders = different",
        example="complex_forward_len_64_64_64_single_op_batch_5_ostride_64_4096_1_CI",
        checks=MISPLACED,
        signals=(*FAULT, "SIGFPE"),
        gpu_fault=GPU_FAULT,
        kernels=("partial_pass",),
        details=(
            "From a batch of 5 on, 64x64x64 (and in double 60x60x60) is wrong or faults if input and output order"
            " their axes differently. The planner checks only the distances before it takes its partial-pass kernels"
        ),
        seen_in="rocFFT 1.0.32 to 1.0.36: emulator",
        newest_source=FaultyCode("09f0a720", "node_factory.cpp", "check_pp_restrictions"),
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-block-output",
        title="Some complex 3-D plans write their output packed, whatever its layout",
        versions=rocfft(),
        when=all_of(
            _BLOCK_PLAN,
            # rocFFT first sorts the axes by the input's strides.
            "output is not gapless or output is batched inside or axis orders = different",
        ),
        example="complex_forward_len_81_81_18_single_op_batch_2_odist_118099",
        checks=MISPLACED,
        kernels=(_BLOCK_KERNEL,),
        details=(
            "Complex 3-D plans that end in a fused transpose, such as 81x81x18 and 16x100x100, write their output"
            " packed, whatever its strides and distance"
        ),
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        newest_source=FaultyCode(DEVELOP, "tree_node_3D.cpp", "BLOCKRC3DNode::AssignParams_internal"),
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-block-input",
        title="Some complex 3-D plans are wrong if the input's batch lies between two axes in memory",
        versions=rocfft(),
        when=all_of(_BLOCK_PLAN, "input is batched inside"),
        example="complex_forward_len_50_50_20_single_op_batch_2_istride_2000_20_1_CI_idist_1000",
        checks=MISPLACED,
        # The plan must begin with rows and a transpose of its own.
        kernels=(_BLOCK_KERNEL, r"_op_\w+_sbrr"),
        details=(
            "Some of the plans of `rocfft-block-output` are also wrong if the input's batch lies between two of its"
            " axes in memory. A transpose packs each batch entry, but keeps the input's distance"
        ),
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        newest_source=FaultyCode(DEVELOP, "tree_node_3D.cpp", "BLOCKRC3DNode::AssignParams_internal"),
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-fused-bluestein",
        title="The fused Bluestein kernel faults when both distances are 1",
        versions=rocfft(fixed_in="1.0.41"),
        when=all_of(
            "transform = complex and N > 2,048", BLUESTEIN, _BOTH_DISTANCES_1, "rank = 1 or shortest length = 1"
        ),
        example="complex_forward_len_2053_double_ip_batch_3_istride_3_CI_ostride_3_CI_idist_1_odist_1",
        checks=MISPLACED,
        signals=FAULT,
        gpu_fault=GPU_FAULT,
        kernels=("_fwd_chirp_mul",),
        details=(
            "The fused Bluestein kernel faults when both distances are 1, at lengths from 2,049 to 131,071 that need"
            " that algorithm"
        ),
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        in_rocfft_test="No",
        url=f"{PULL}/8571",
        upstream="[The fix]({url})",
    ),
    KnownBug(
        id="rocfft-distance-1",
        title="A valid plan of several axes is refused, or wrong, if one is long and a distance is 1",
        versions=rocfft(),
        when=any_of(
            f"rank > 1 and longest length > 4,096 and {_BOTH_DISTANCES_1}",
            all_of(
                "rank = 2 and last length > 8,192 or rank = 3 and longest length > 4,096",
                "kind = real_forward and odist = 1 or kind = real_inverse and idist = 1",
            ),
        ),
        example="complex_forward_len_2_8192_single_op_batch_2_istride_16384_2_CI_ostride_16384_2_CI_idist_1_odist_1",
        checks=("accuracy",),
        kernels=("_batchcount", "transpose_rtc_"),  # The first marks the shortcut for an inner batch.
        refusal=r"length\.size\(\) mismatch inStride",
        regression_cases=(
            "complex_forward_len_2_8192_single_op_batch_2_istride_16384_2_CI_ostride_16384_2_CI_idist_1_odist_1",
            "real_inverse_len_2_6144_2_single_op_batch_1_istride_12289_2_1_HI_idist_1",
        ),
        details=(
            "If both distances are 1, a plan of several axes is refused if one axis is long, such as 6,561 or 8,192."
            " A real plan is refused even if only its complex side has a distance of 1. If such a plan has padded"
            " planes, it may give a wrong result instead. The cause is the planner's shortcut for an inner batch,"
            " which makes strides for only one axis"
        ),
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        newest_source=FaultyCode(DEVELOP, "tree_node_1D.cpp", "CC1DNode::AssignParams_internal"),
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-real-3d",
        title="At some lengths, a real 3-D transform gives NaNs if its planes are permuted or padded",
        versions=rocfft(fixed_in="1.0.37"),
        when=all_of(
            f"{EVEN_REAL} and rank = 3",
            f"{BLUESTEIN} or longest length > 1,024",  # Every shorter axis has a kernel that transforms it whole.
            "input is padded between planes or output is padded between planes or axis orders = different",
        ),
        example="real_forward_len_2_2_38_single_op_batch_1_istride_38_76_1_R",
        checks=MISPLACED,
        signals=FAULT,
        gpu_fault=GPU_FAULT,
        # At other lengths, the step between real and complex data is part of another kernel.
        kernels=(r"_even_(pre|post)_(Ndiv4_)?dim3_",),
        details=(
            "A real 3-D transform gives NaNs, and may write past the output, if its planes are padded or its input"
            " and output order their axes differently. This needs an even last length, and an axis that no single"
            " kernel can transform, such as 38 or 1,029. A separate kernel then converts between real and complex"
            " data, and that kernel ignores the stride between planes"
        ),
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        in_rocfft_test="No",
        url=f"{PULL}/3053",
        upstream="[The fix]({url})",
    ),
    KnownBug(
        id="rocfft-padded-rows",
        title="A real transform with padded rows is wrong if the two sides have different gaps between batch entries",
        versions=rocfft(),
        when=all_of(
            f"{EVEN_REAL} and rank > 1 and placement = out of place",
            "kind = real_forward and input is padded between rows"
            " or kind = real_inverse and output is padded between rows",
            "input is padded between entries or output is padded between entries",
        ),
        example="real_forward_len_2_38_single_op_batch_2_istride_40_1_R_odist_41",
        checks=RACE,
        comes_and_goes=True,
        kernels=(r"_even_(pre|post)_(Ndiv4_)?dim",),
        details=(
            "Out of place, a real 2-D or 3-D transform is wrong if its rows lie as they would in place, but its batch"
            " entries do not. This needs a last length such as 38 or 6,144, at which a separate kernel converts"
            " between real and complex data. The planner [lets that kernel work in"
            " place](#a-kernel-that-overwrites-its-own-input), although it moves the data"
        ),
        seen_in="rocFFT 1.0.27, 1.0.36: emulator",
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-batch-between",
        title="A real 3-D transform is wrong or refused if the batch of its complex side lies between two axes",
        versions=rocfft(),
        when=all_of(
            f"{EVEN_REAL} and rank = 3",
            "direction = inverse and input is batched inside or direction = forward and output is batched inside",
        ),
        example="real_inverse_len_8_23_4_single_ip_batch_2_istride_138_3_1_HI_ostride_276_6_1_R_idist_69_odist_138",
        checks=MISPLACED,
        # A forward plan may have fused all three of its transposes with other steps.
        kernels=("transpose_rtc_|r2c_even_post_transpose",),
        refusal="failed to decompose prev length",
        details=(
            "A real 3-D plan that transposes is wrong if the batch of its complex side lies between two axes in"
            " memory. The plan's temporary buffers keep the caller's distance, so the batch entries overlap in them."
            " If an axis is long, the plan may be refused instead"
        ),
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        newest_source=FaultyCode(DEVELOP, "tree_node_real.cpp", "Real3DEvenNode::AssignParams_internal_TR_pairs"),
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-sbcr-distance",
        title="A real 3-D inverse of some lengths is wrong with padding between the input's entries",
        versions=rocfft(),
        when="kind = real_inverse and rank = 3 and input is padded between entries",
        example="real_inverse_len_100_100_112_single_op_batch_2_idist_570001",
        checks=MISPLACED,
        kernels=("_sbcr",),
        details=(
            "In the same kind of plan as `rocfft-sbcr-overrun`, padding between the input's entries makes the later"
            " ones wrong. Its first kernel writes at the input's distance, and the second reads at the packed one"
        ),
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        newest_source=FaultyCode(DEVELOP, "tree_node_real.cpp", "Real3DEvenNode::AssignParams_internal_SBCR"),
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-486",
        title=(
            "At 486 and some longer lengths in double, the plan that was tuned for packed data is used for any layout"
        ),
        versions=rocfft(fixed_in="1.0.37"),
        when=all_of("precision = double", _TUNED_MISFITS),
        example="real_forward_len_486_double_op_batch_1_istride_2_R",
        checks=MISPLACED,
        regression_cases=("real_forward_len_486_double_op_batch_2_istride_2_R_ostride_1_HI_idist_1_odist_244",),
        details=(
            "For some lengths in double precision, rocFFT has a plan that was tuned for packed data, and it uses that"
            " plan for any layout. At the real lengths 486 and 16,384, a stride is therefore ignored. At eight complex"
            " lengths from 8,192 to 43,008, an inner batch gives a wrong result"
        ),
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        in_rocfft_test="0 of 1",
        url=f"{PULL}/3150",
        upstream="[The fix]({url})",
    ),
    KnownBug(
        id="rocfft-tuned-stride",
        title="At real 2-D and 3-D lengths that have a tuned plan, a stride on the real side gives a wrong result",
        versions=rocfft(fixed_in="1.0.37"),
        when=all_of(_HAS_TUNED_REAL_PLAN, "kind = real_forward and istride > 1 or kind = real_inverse and ostride > 1"),
        example="real_forward_len_26_52_double_op_batch_1_istride_104_2_R",
        checks=MISPLACED,
        # This kernel takes the real numbers in pairs. With a stride, only a tuned plan has it.
        kernels=("_sbrr_(R2C|C2R)",),
        details=(
            "The tuned plans for 26x52 in double, and for 28 real 3-D shapes such as 96x96x96, take two neighbouring"
            " real numbers as one complex number. They do so even if the last axis has a stride, as it has with an"
            " inner batch or swapped axes. gfx90a has all of these plans, and gfx908 and gfx942 have the one for"
            " 200x200x200. The cause is that of `rocfft-486`, so this is not counted separately"
        ),
        seen_in="rocFFT 1.0.27, 1.0.36: emulator, on the CPU",
        in_rocfft_test="No",
        url=f"{PULL}/3150",
        upstream="[The same fix]({url})",
        is_counted=False,
    ),
    KnownBug(
        id="rocfft-tuned-refused",
        title="At real 3-D lengths that have a tuned plan, some layouts that are not packed are refused",
        versions=rocfft(fixed_in="1.0.37"),
        when=all_of("transform = real and rank = 3", "input is not packed or output is not packed"),
        example="real_forward_len_60_60_60_single_op_batch_1_ostride_1_60_3600_HI",
        refusal="Unexpected child scheme from solution map",
        details=(
            "At real 3-D lengths that have a tuned plan, rocFFT refuses a layout that the tuned plan does not fit."
            " The cause is that of `rocfft-486`, so this is not counted separately"
        ),
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        in_rocfft_test="0 of 200",
        url=f"{PULL}/3150",
        upstream=f"[The same fix]({{url}}), and [a later one]({PULL}/6746) for padded rows",
        is_counted=False,
    ),
)
