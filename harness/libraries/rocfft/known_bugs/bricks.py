"""Lists the bugs of rocFFT that need bricks.

rocFFT has two ways to transform bricks. If a complex transform is out of place and its cuts cross, each device works
on its own bricks. Otherwise rocFFT gathers the bricks on one device, transforms there, and scatters the result. It
copies slabs directly, and moves all other bricks through a temporary buffer.

The broad suites of bricks show each of these bugs many times, so most of them add no cases to `regressions`.
Where an entry begins at 1.0.32, the bug was seen in 1.0.36 and not in 1.0.27, and the changelog or the source dates its
code to 1.0.32.
"""

from harness.cases.conditions import all_of, any_of
from harness.libraries.known_bug import RACE, UNWRITTEN, CorrectedCode, FaultyCode, KnownBug, Versions
from harness.libraries.rocfft.known_bugs.terms import (
    BLUESTEIN,
    CHANGELOG,
    DEVELOP,
    FAULT,
    GPU_FAULT,
    MISPLACED,
    PULL,
    rocfft,
)

_GATHERS = any_of("transform = real", "placement = in place", "cuts != crossed")
_WORKS_ON_EACH_DEVICE = "transform = complex and placement = out of place and cuts = crossed"
# rocFFT measures the output's bricks against the input's lengths. So in a real forward transform, most slabs look cut
# along the last axis too, and take the way through the temporary buffer.
_SCATTERS_SLABS = any_of(
    all_of("transform = complex", "placement = in place or cuts != crossed"),
    "kind = real_inverse",
    "kind = real_forward and last length <= 2",
    "kind = real_forward and batch = 1 and N = last length",
)

# These bricks are copied wrongly. A pair gives the condition for the input, and then that for the output.
_MIXED = (
    "input packed slabs > 0 and input packed slabs < input bricks",
    "output slabs > 0 and output slabs < output bricks",
)
_UNSORTED = (
    "input packed slabs = input bricks and input brick order = unsorted",
    "output slabs = output bricks and output brick order = unsorted",
)
_UNPACKED_SLAB = "output packed slabs < output slabs"
_STRIDED = "input strided bricks > 0 or output strided bricks > 0"


def _when_copied(of_input: str, of_output: str) -> str:
    return any_of(all_of(_GATHERS, of_input), all_of(_SCATTERS_SLABS, of_output))


def _direct(first: str = "1.0.27", last: str = "1.0.36", fixed_in: str = "") -> Versions:
    """Return versions of rocFFT alone. hipFFT cuts only packed slabs, in order and with a device each."""
    return Versions(("rocfft",), first, last, fixed_in)


def _field(side: str, *bricks: str) -> str:
    """Spell one side of an example. Each brick is given as its lower and upper corner, strides and device."""
    words = ("brick_lower_{}_upper_{}_stride_{}_dev_{}".format(*brick.split()) for brick in bricks)
    return f"_{side}field_{'_'.join(words)}"


_COMPLEX = "complex_forward_len_{}_single_op_batch_1"
_EARLIER_WITH_HIPFFT = Versions(("rocfft", "hipfft"), "1.0.27", "1.0.27")
_SEEN_IN = "rocFFT 1.0.36: emulator"
# A GPU does not fault on a short overrun of rocFFT's own buffer. It spoils a neighbouring one, in any execution.
_AFTER_OVERRUN = (*UNWRITTEN, "second_execution", "repeatable")

OF_BRICKS = (
    KnownBug(
        id="rocfft-bricks-length-1",
        title="A plan with bricks is refused if an axis has length 1",
        versions=rocfft(first="1.0.32", fixed_in="1.0.37"),
        when=all_of("rank > 1 and shortest length = 1", "input is in bricks or output is in bricks or multigpu > 1"),
        example=_COMPLEX.format("2_1") + _field("i", "0_0_0 1_2_1 2_1_1 0"),
        refusal=r"field has \d+ elems but bricks have|is not within field",
        regression_cases=(),
        details=(
            "The planner drops the axes of length 1 from the transform, but not from the bricks' coordinates. The two"
            " no longer match, so it refuses the bricks"
        ),
        seen_in=_SEEN_IN,
        in_rocfft_test="No",
        url=CHANGELOG,
        upstream="[Fixed]({url}) in 1.0.37",
    ),
    KnownBug(
        id="rocfft-bricks-real-in-place",
        title="The planner crashes on a real transform of bricks in place, or refuses it",
        versions=_direct("1.0.32", fixed_in="1.0.37"),
        when="transform = real and placement = in place and input is in bricks",
        example="real_forward_len_2_single_ip_batch_1" + _field("i", "0_0 1_2 4_1 0") + _field("o", "0_0 1_2 2_1 0"),
        signals=FAULT,
        refusal="valid buffer assignment",
        regression_cases=(),
        details=(
            "The planner dies of SIGSEGV on a real transform of bricks in place. At some small lengths, such as 4x16,"
            " it refuses the plan before it gets that far"
        ),
        seen_in=_SEEN_IN,
        in_rocfft_test="No",
        url=f"{PULL}/4012",
        upstream="[The fix]({url})",
    ),
    KnownBug(
        id="rocfft-from-short-rows",
        title="With input in bricks and a last length of 1 or 2, a real inverse writes past the end of its output",
        versions=_direct("1.0.32"),
        when="kind = real_inverse and last length <= 2 and input is in bricks and output is not in bricks",
        example="real_inverse_len_2_single_op_batch_1" + _field("i", "0_0 1_2 2_1 0"),
        checks=MISPLACED,
        signals=FAULT,
        gpu_fault=GPU_FAULT,
        regression_cases=(),
        details=(
            "A real inverse from bricks still writes past the end of its output if its last length is 1 or 2. The"
            " input and the output then have the same lengths, so rocFFT gathers the complex input in the buffer of"
            " the real output, which is too small. This is a remaining case of `rocfft-from-bricks`, and is not"
            " counted separately"
        ),
        seen_in=_SEEN_IN,
        newest_source=CorrectedCode(DEVELOP, "plan.cpp", "get_single_dev_exec_plan_metadata"),
        in_rocfft_test="No",
        is_counted=False,
    ),
    KnownBug(
        id="rocfft-from-rows-of-2",
        title="With input in bricks and a last length of 2, a real forward transform overwrites its own input",
        versions=_direct(),
        when="kind = real_forward and last length = 2 and input is in bricks and output is not in bricks",
        example="real_forward_len_2_single_op_batch_65" + _field("i", "0_0 65_2 2_1 0"),
        checks=RACE,
        comes_and_goes=True,
        regression_cases=(),
        details=(
            "In a real forward transform with a last length of 2, rocFFT gathers the input in the output's buffer too."
            " Its kernel then overwrites rows that another block has yet to read, so over 64 rows are needed. The"
            " cause is that of `rocfft-from-short-rows`, so this is not counted separately"
        ),
        seen_in="rocFFT 1.0.27, 1.0.36: emulator",
        url=f"{PULL}/4012",
        upstream="[Likely this fix]({url}), in 1.0.37",
        is_counted=False,
    ),
    KnownBug(
        id="rocfft-bricks-one-device",
        title="Execution fails if input and output are cut along different axes, and each lies on one device",
        versions=_direct("1.0.32"),
        when=all_of(_WORKS_ON_EACH_DEVICE, "input devices = 1 and output devices = 1"),
        example=(
            _COMPLEX.format("2_2")
            + _field("i", "0_0_0 1_1_2 2_2_1 0", "0_1_0 1_2_2 2_2_1 0")
            + _field("o", "0_0_0 1_2_2 4_2_1 0")
        ),
        refusal="CommAllToAll not implemented",
        signals=FAULT,
        gpu_fault=GPU_FAULT,
        crash_says=("transpose_rtc",),
        regression_cases=(),
        details=(
            "If the cuts [cross](cases.md#words) and each side lies on one device, `rocfft_execute` returns an error."
            " The plan has an all-to-all exchange, which only a build with MPI implements. A transpose may overrun the"
            " buffer of that exchange before the error is returned"
        ),
        seen_in=_SEEN_IN,
        newest_source=CorrectedCode(DEVELOP, "plan.cpp", "GlobalTranspose"),
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-brick-gaps",
        title="A kernel overruns a temporary buffer if an input brick has gaps",
        versions=_direct("1.0.32", fixed_in="1.0.41"),
        when=all_of(_WORKS_ON_EACH_DEVICE, "input bricks with gaps > 0"),
        example=(
            _COMPLEX.format("2_8")
            + _field("i", "0_0_0 1_1_8 16_16_2 0", "0_1_0 1_2_8 8_8_1 1")
            + _field("o", "0_0_0 1_2_8 16_8_1 0")
        ),
        checks=_AFTER_OVERRUN,
        signals=FAULT,
        gpu_fault=GPU_FAULT,
        crash_says=("fft_rtc|bluestein",),
        regression_cases=(),
        details=(
            "If the cuts [cross](cases.md#words), each device transforms its own bricks. It writes the result with"
            " the strides of the input brick, into a buffer that is only large enough for packed data. So an input"
            " brick with gaps causes an overrun"
        ),
        seen_in=_SEEN_IN,
        in_rocfft_test="No",
        url=f"{PULL}/12003",
        upstream="[The fix]({url})",
    ),
    KnownBug(
        id="rocfft-bricks-bluestein",
        title="The planner crashes if input and output are cut along different axes, and a long axis needs Bluestein",
        versions=_direct("1.0.32", fixed_in="1.0.42"),
        when=all_of(
            _WORKS_ON_EACH_DEVICE,
            BLUESTEIN,
            # One kernel does the whole algorithm for a shorter axis.
            "longest length > 4,096 or longest length > 2,048 and precision = double",
        ),
        example=(
            _COMPLEX.format("4099_2")
            + _field("i", "0_0_0 1_2049_2 4098_2_1 0", "0_2049_0 1_4099_2 4100_2_1 1")
            + _field("o", "0_0_0 1_4099_1 4099_1_1 0", "0_0_1 1_4099_2 4099_1_1 1")
        ),
        signals=FAULT,
        details=(
            "If the cuts [cross](cases.md#words), the planner dies of SIGSEGV on an axis that needs the fused"
            " Bluestein kernels, such as one of 4,099. `C2CBrickOneDimension` plans each axis by itself, and leaves"
            " the strides of the padded transform unset"
        ),
        seen_in=_SEEN_IN,
        in_rocfft_test="No",
        url=CHANGELOG,
        upstream="[The changelog]({url}) names these lengths, and says that such plans fell back to one device",
    ),
    KnownBug(
        id="rocfft-unlike-pencils",
        title="If input and output are both cut along two axes, the result is wrong unless both are cut 2 by 2",
        versions=_direct("1.0.36"),
        when=all_of(
            _WORKS_ON_EACH_DEVICE,
            "input cut axes = 2 and output cut axes = 2",
            "input cells > 4 or output cells > 4 or input bricks = 3 or output bricks = 3",
        ),
        example=(
            _COMPLEX.format("2_3_2")
            + _field(
                "i",
                "0_0_0_0 1_1_1_2 2_2_2_1 0",
                "0_0_1_0 1_1_3_2 4_4_2_1 0",
                "0_1_0_0 1_2_1_2 2_2_2_1 0",
                "0_1_1_0 1_2_3_2 4_4_2_1 1",
            )
            + _field(
                "o",
                "0_0_0_0 1_2_1_1 2_1_1_1 0",
                "0_0_1_0 1_2_2_1 2_1_1_1 0",
                "0_0_2_0 1_2_3_1 2_1_1_1 0",
                "0_0_0_1 1_2_3_2 6_3_1_1 0",
            )
        ),
        checks=UNWRITTEN,
        signals=FAULT,
        regression_cases=(),
        details=(
            "The code that transforms pencils to pencils is new in 1.0.36. It works if both sides are cut 2 by 2, but"
            " leaves the output unwritten on other grids, such as 2 by 3. On some irregular grids, the planner crashes"
        ),
        seen_in=_SEEN_IN,
        newest_source=FaultyCode(DEVELOP, "plan.cpp", "BuildOptMultiDevicePlan"),
        in_rocfft_test="Perhaps, with 8 GPUs",
    ),
    KnownBug(
        id="rocfft-mixed-bricks",
        title="The result is wrong if only some of the bricks can be copied directly",
        versions=_direct(fixed_in="1.0.37"),
        when=_when_copied(*_MIXED),
        example=_COMPLEX.format("2_2")
        + _field("i", "0_0_0 1_1_2 2_2_1 0", "0_1_0 1_2_1 1_1_1 0", "0_1_1 1_2_2 1_1_1 0"),
        checks=(*UNWRITTEN, "padding_unread"),
        details=(
            "The result is wrong if only some of the bricks are slabs. rocFFT normally copies slabs directly, and"
            " moves other bricks through a temporary buffer. With a mix, it sends all of them through that buffer, but"
            " never copies the slabs between the buffer and the whole array"
        ),
        seen_in=_SEEN_IN,
        in_rocfft_test="No",
        url=f"{PULL}/5125",
        upstream="[The fix]({url})",
    ),
    KnownBug(
        id="rocfft-brick-order",
        title="Slabs that are listed out of order are put in the wrong places",
        versions=_direct(fixed_in="1.0.37"),
        when=_when_copied(*_UNSORTED),
        example=_COMPLEX.format("2") + _field("i", "0_1 1_2 1_1 0", "0_0 1_1 1_1 0"),
        checks=("accuracy",),
        regression_cases=(),
        details="Slabs are copied end to end in the order of their list, whatever their coordinates are",
        seen_in=_SEEN_IN,
        in_rocfft_test="No",
        url=f"{PULL}/4012",
        upstream="[The fix]({url})",
    ),
    KnownBug(
        id="rocfft-slab-strides",
        title="The strides of an output slab are ignored",
        versions=_direct(fixed_in="1.0.37"),
        when=all_of(_SCATTERS_SLABS, _UNPACKED_SLAB),
        example=_COMPLEX.format("4_2") + _field("o", "0_0_0 1_2_2 6_3_1 0", "0_2_0 1_4_2 4_2_1 0"),
        checks=("accuracy", "output_written", "gaps_untouched"),
        regression_cases=(),
        details="A slab of the output is written as if it were packed",
        seen_in=_SEEN_IN,
        in_rocfft_test="No",
        url=f"{PULL}/4012",
        upstream="[The fix]({url})",
    ),
    KnownBug(
        id="rocfft-strided-brick",
        title="A brick's fastest stride is ignored if its other strides are packed",
        versions=_direct(),
        when=all_of(_GATHERS, _STRIDED),
        example=_COMPLEX.format("2") + _field("i", "0_0 1_2 4_2 0"),
        checks=("accuracy", "output_written", "padding_unread", "gaps_untouched"),
        regression_cases=(),
        details=(
            "When rocFFT tests whether a brick is packed, it ignores the stride of the fastest axis. So a row with a"
            " stride is copied as if it were packed"
        ),
        seen_in=_SEEN_IN,
        newest_source=CorrectedCode(DEVELOP, "plan.cpp", "CreateInputGatheringItemsIfNeeded"),
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-bricks-share-device",
        title="A transpose overruns a temporary buffer if an input brick that is not packed shares its device",
        versions=_direct(),
        when=all_of(_GATHERS, "input devices < input bricks and input packed bricks < input bricks"),
        example=_COMPLEX.format("2_8") + _field("i", "0_0_0 1_2_4 8_4_1 0", "0_0_4 1_2_8 10_5_1 0"),
        checks=_AFTER_OVERRUN,
        signals=FAULT,
        gpu_fault=GPU_FAULT,
        crash_says=("transpose_rtc",),
        regression_cases=(),
        details=(
            "A transpose overruns a buffer if an input brick that is not packed shares its device. rocFFT packs each"
            " such brick into a separate buffer, but writes at an offset, as if the device's earlier bricks were in"
            " that buffer too"
        ),
        seen_in=_SEEN_IN,
        newest_source=CorrectedCode(DEVELOP, "plan.cpp", "CreateInputGatheringItemsIfNeeded"),
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-to-bricks",
        title="In a real inverse whose output is in bricks, a transpose overruns a buffer",
        versions=rocfft(first="1.0.32"),
        when="kind = real_inverse and output slabs < output bricks",
        example=(
            "real_inverse_len_16_double_op_batch_4_ofield_brick_lower_0_0_upper_4_8_stride_8_1_dev_0"
            "_brick_lower_0_8_upper_4_16_stride_8_1_dev_1"
        ),
        checks=("execute",),
        signals=FAULT,
        gpu_fault=GPU_FAULT,
        kernels=("transpose_rtc",),
        # CUDA refuses a copy past the end of a buffer.
        library_says=("transpose_rtc|hipMemcpy failed",),
        details=(
            "In a real inverse whose output is in bricks, a transpose overruns a buffer. On an H200, only larger"
            " cases show it"
        ),
        seen_in="rocFFT 1.0.32 to 1.0.36: emulator",
        newest_source=CorrectedCode(DEVELOP, "plan.cpp", "CreateOutputScatteringItemsIfNeeded"),
        in_rocfft_test="**Yes**",
    ),
    KnownBug(
        id="rocfft-to-cut-rows",
        title="A real inverse is wrong, or overruns a buffer, if its output's rows are split between bricks",
        versions=rocfft(first="1.0.32"),
        when=any_of(
            "kind = real_inverse and output bricks with most of a row > 0",
            all_of("kind = real_inverse", _MIXED[1]),
            "kind = real_inverse and multigpu > 1 and rank = 1 and batch = 1 and last length is odd",
        ),
        example="real_inverse_len_15_single_op_batch_1" + _field("o", "0_0 1_7 7_1 0", "0_7 1_15 8_1 1"),
        checks=("accuracy",),
        signals=FAULT,
        gpu_fault=GPU_FAULT,
        regression_cases=(),
        details=(
            "In a real inverse, rocFFT compares the output's bricks with the lengths of the input, whose rows are"
            " about half as long. So it treats a brick that holds over half of each row as if it held whole rows. A"
            " buffer is also too short, and the copy of a slab can overrun it. The cause is that of"
            " `rocfft-to-bricks`, so this is not counted separately"
        ),
        seen_in=_SEEN_IN,
        newest_source=CorrectedCode(DEVELOP, "plan.cpp", "CreateOutputScatteringItemsIfNeeded"),
        in_rocfft_test="No",
        is_counted=False,
    ),
)

# ROCm 7.2 no longer has these.
OF_BRICKS_EARLIER = (
    KnownBug(
        id="rocfft-unpacked-bricks",
        title="A transpose overruns a temporary buffer if an input brick is not packed",
        versions=_direct(last="1.0.27", fixed_in="1.0.34"),
        when="input bricks > 1 and input packed bricks < input bricks",
        example=_COMPLEX.format("2_8") + _field("i", "0_0_0 1_2_4 8_4_1 0", "0_0_4 1_2_8 10_5_1 1"),
        signals=FAULT,
        gpu_fault=GPU_FAULT,
        crash_says=("transpose_rtc",),
        regression_cases=(),
        details=(
            "A transpose overruns a buffer if an input brick is not packed. This is an earlier form of"
            " `rocfft-bricks-share-device`, and is not counted separately. In this version the wrong offset counts the"
            " earlier bricks of all devices, so the bricks need not share a device"
        ),
        seen_in="rocFFT 1.0.27: emulator",
        url=CHANGELOG,
        upstream="[Fixed]({url}) in 1.0.34",
        is_counted=False,
        is_in_newest=False,
    ),
    KnownBug(
        id="rocfft-crossed-bricks",
        title="Bricks are copied wrongly, even if input and output are cut along different axes",
        versions=_direct(last="1.0.27", fixed_in="1.0.28"),
        when=all_of("cuts = crossed", any_of(*_MIXED, *_UNSORTED, _UNPACKED_SLAB, _STRIDED)),
        example=(
            _COMPLEX.format("2_2")
            + _field("i", "0_1_0 1_2_2 2_2_1 0", "0_0_0 1_1_2 2_2_1 1")
            + _field("o", "0_0_0 1_2_2 4_2_1 0")
        ),
        checks=(*UNWRITTEN, "padding_unread", "gaps_untouched"),
        regression_cases=(),
        details=(
            "This version gathers the bricks on one device even if their cuts [cross](cases.md#words). So such bricks"
            " also meet `rocfft-mixed-bricks`, `rocfft-brick-order`, `rocfft-slab-strides` and `rocfft-strided-brick`."
            " This is not counted separately"
        ),
        seen_in="rocFFT 1.0.27: emulator",
        in_rocfft_test="No",
        url=CHANGELOG,
        upstream="[Changed]({url}) in 1.0.28",
        is_counted=False,
        is_in_newest=False,
    ),
    KnownBug(
        id="rocfft-odd-from-bricks",
        title="A real forward transform of odd length overruns a buffer if its input is in bricks",
        versions=_EARLIER_WITH_HIPFFT,
        when=all_of("kind = real_forward and last length is odd", "input is in bricks or multigpu > 1"),
        example=(
            "real_forward_len_15_single_op_batch_1"
            + _field("i", "0_0 1_15 15_1 0")
            + _field("o", "0_0 1_4 4_1 0", "0_4 1_8 4_1 1")
        ),
        signals=FAULT,
        gpu_fault=GPU_FAULT,
        regression_cases=(),
        details="A real forward transform of odd length overruns a buffer if its input is in bricks",
        seen_in="rocFFT 1.0.27: emulator",
        is_in_newest=False,
    ),
    KnownBug(
        id="rocfft-real-bricks-wrong",
        title="A real transform of bricks in place is wrong, or crashes",
        versions=_EARLIER_WITH_HIPFFT,
        when=all_of("transform = real and placement = in place", "input is in bricks or multigpu > 1"),
        example=(
            "real_forward_len_16_single_ip_batch_2"
            + _field("i", "0_0 1_16 18_1 0", "1_0 2_16 18_1 1")
            + _field("o", "0_0 1_9 9_1 0", "1_0 2_9 9_1 1")
        ),
        checks=(*MISPLACED, "execute"),
        signals=FAULT,
        gpu_fault=GPU_FAULT,
        regression_cases=(),
        details=(
            "A real transform of bricks in place is wrong, or crashes. In later versions the same cases fail with"
            " `rocfft-bricks-real-in-place` or `hipfft-multi-gpu-real`, so this is not counted separately"
        ),
        seen_in="rocFFT 1.0.27: emulator",
        in_rocfft_test="No",
        is_counted=False,
        is_in_newest=False,
    ),
)
