"""Lists the bugs of rocFFT 1.0.36 that need no special layout."""

from harness.cases.conditions import all_of, any_of, is_one_of
from harness.libraries.known_bug import RACE, CorrectedCode, FaultyCode, KnownBug
from harness.libraries.rocfft.known_bugs.terms import BLUESTEIN, CHANGELOG, EVEN_REAL, FAULT, GPU_FAULT, PULL, rocfft

# These kernels do a whole real 2-D transform. They are the ones that may be given another plan's twiddle table.
_FUSED_REAL_2D = r"_len_?[0-9]+x[0-9]+_\w+_(R2C|C2R)"

# In half precision, the kernels for columns of 100 and 168 load their data through shared memory, but are written as if
# they did not. `_SPLIT_INTO_THEM` has the lengths that rocFFT splits into such columns.
_HALF_COLUMNS = (100, 168)
_HALF_COLUMN_KERNEL = r"_len_?(100|168)_\w+_halfLds_half_\w+_sbcc"
_SPLIT_INTO_THEM = (10_000, 18_816, 21_504, 32_256, 43_008)

# In the transposing kernels for these lengths, one pass of the threads does not cover a whole number of rows. The loop
# over a last, partial tile then lacks its bound.
_UNEVEN_ROWS = (17, 169, 192, 243, 289, 343)
# A kernel's name has `unaligned` only if its last tile is partial.
# The usual kernel for rows of 81 is right, but the one in gfx908's tuned plan for 19,683 has the fault too. The bug's
# condition covers that length, because it is a multiple of 243.
_UNEVEN_KERNEL = rf"_len_?({'|'.join(map(str, _UNEVEN_ROWS))}|81_\w+_wgs_135)_\w+_sbrc\w*_unaligned"
_AXES = ("first", "middle", "last")

# The kernel for columns of 56 takes 16 of them at a time, and stores all 16 of the last tile.
_KERNEL_FOR_56 = r"_len_?56_\w+_sbcr"
_PARTIAL_TILE_OF_56 = all_of(
    "kind = real_inverse and placement = out of place",
    "first length = 56 and middle length % 16 != 0 or middle length = 56 and first length % 16 != 0",
)

OF_PACKED_DATA = (
    # This comes before the twiddle table's bug, which has the same kernels and would take its failures.
    KnownBug(
        id="rocfft-spare-threads",
        title="On gfx950, spare threads of a real 2-D kernel change a row that is not theirs",
        versions=rocfft(first="1.0.35", fixed_in="1.0.38"),  # The changelog adds these kernels in 1.0.35.
        when=all_of(
            "transform = real and precision != double and rank > 1",
            is_one_of("last length", (108, 216)),
            "N % 11,664 = 0",  # The array is made of planes of 108x108 or 54x216.
        ),
        example="real_inverse_len_108_108_single_op_batch_1",
        example_needs="gfx950",
        checks=RACE,
        comes_and_goes=True,
        # No other kernel of this kind has a size that is not a multiple of its threads for one row.
        kernels=(r"_len_?(54x108|108x54)_\w+_wgs_243_\w+_(R2C|C2R)",),
        details=(
            "On gfx950, packed real inverses of 108x108 and 54x216 are wrong, also as the planes of a 3-D transform."
            " The kernel has [three threads too many](#three-threads-too-many). In the forward transform that is a race"
        ),
        seen_in="rocFFT 1.0.36: emulator as gfx950, on the CPU only",
        in_rocfft_test="Not tried",
        url=f"{PULL}/7321",
        upstream="[The fix]({url})",
    ),
    KnownBug(
        id="rocfft-twiddle-cache",
        title="A real 2-D transform takes a twiddle table that another live plan made, and that does not fit",
        versions=rocfft(fixed_in="1.0.40"),
        when="transform = real and rank > 1 and last length is even",
        example="complex_forward_len_8_8_single_op_batch_1+real_forward_len_8_16_single_op_batch_1",
        checks=("accuracy",),
        signals=FAULT,
        gpu_fault=GPU_FAULT,
        comes_and_goes=True,
        kernels=(_FUSED_REAL_2D,),
        depends_on_order=True,
        crash_says=(r"\btwiddles\b",),  # This is the kernel's name for the table.
        regression_cases=(
            "complex_forward_len_8_8_single_op_batch_1+real_forward_len_8_16_single_op_batch_1",
            "real_forward_len_8_32_single_op_batch_1+real_inverse_len_16_16_single_op_batch_1",
        ),
        details=(
            "A real transform uses a twiddle table that was made for another plan which still exists. Usually that"
            " table is too short, so the transform reads past its end. If the other plan is real too, the table may"
            " hold the wrong numbers instead"
        ),
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        in_rocfft_test="0 of 200",
        url=f"{PULL}/11595",
        upstream="[The fix]({url}). JAX met it on a gfx950 (jax-ml/jax#40389)",
    ),
    KnownBug(
        id="rocfft-sbcr-overrun",
        title="A real 3-D inverse of some lengths writes past its input and its work area",
        versions=rocfft(),
        when=_PARTIAL_TILE_OF_56,
        example="real_inverse_len_56_56_112_single_op_batch_1",
        checks=("guards_untouched",),
        signals=FAULT,
        gpu_fault=GPU_FAULT,
        kernels=(_KERNEL_FOR_56,),
        details=(
            "Packed and out of place, a real inverse such as 56x56x112 or 100x56x112 writes past the end of its input"
            " and its work area. The kernel for columns of 56 stores the whole of its last tile. The planner takes it"
            " on gfx908 and gfx90a"
        ),
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-sbcr-race",
        title="A real 3-D inverse of some lengths overwrites the next batch entry, or the imaginary plane",
        versions=rocfft(),
        when=all_of(_PARTIAL_TILE_OF_56, "batch > 1 or input is planar"),
        example="real_inverse_len_56_56_112_single_op_batch_1_istride_3192_57_1_HP",
        checks=("guards_untouched", *RACE),
        comes_and_goes=True,
        kernels=(_KERNEL_FOR_56,),
        details=(
            "The overrun of `rocfft-sbcr-overrun` can [also make the result wrong](#an-overrun-that-is-a-race), if the"
            " input is planar or the batch is above 1. The cause is the same, so this is not counted separately"
        ),
        seen_in="rocFFT 1.0.27, 1.0.36: emulator, on the CPU",
        in_rocfft_test="No",
        is_counted=False,
    ),
    KnownBug(
        id="rocfft-sbrc-overread",
        title="A 3-D or long transform with rows of some lengths reads past the end of a buffer",
        versions=rocfft(),
        when=any_of(*(f"{axis} length % {rows} = 0" for axis in _AXES for rows in _UNEVEN_ROWS)),
        example="complex_forward_len_343_5_6_single_op_batch_1",
        signals=FAULT,
        gpu_fault=GPU_FAULT,
        crash_says=(r"_sbrc\w*_unaligned",),
        kernels=(_UNEVEN_KERNEL,),
        details=(
            "Packed plans such as 343x5x6, 18x192x12 and 4,913 read past the end of a buffer. On gfx908, so does the"
            " plan for 19,683 in double. The transposing kernels for rows of 17, 169, 192, 243, 289 and 343 load a"
            " whole tile, even if the data ends within it. They do not use the extra values, so the bug shows only if"
            " the memory after the buffer is not mapped"
        ),
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator, on the CPU only",
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-half-overflow",
        title="Bluestein's algorithm overflows in half precision",
        versions=rocfft(),
        when=f"precision = half and N > 256 and {BLUESTEIN}",
        example="complex_forward_len_863_half_op_batch_1",
        checks=("accuracy",),
        overflows=True,
        kernels=("_chirp",),
        details=(
            "Bluestein's algorithm overflows in half precision, although no component of this case's true result"
            " exceeds 29. The values on the way are much larger, because the algorithm divides by its padded length"
            " only at the end"
        ),
        seen_in="rocFFT 1.0.27 to 1.0.36: emulator",
        newest_source=FaultyCode("1a9bf642", "fftgenerator.h", "FFTBluesteinResMul::generate"),
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-half-10000",
        title="In half precision, at 10,000 and four other lengths, a kernel's data overwrites its twiddle table",
        versions=rocfft(),
        when=all_of(
            "precision = half",
            any_of(
                is_one_of("longest length", _SPLIT_INTO_THEM),
                all_of("transform = real", is_one_of("last length", tuple(2 * n for n in _SPLIT_INTO_THEM))),
                f"longest length > 4,096 and {BLUESTEIN}",  # The algorithm may pad it to one of those.
            ),
        ),
        example="complex_forward_len_10000_half_op_batch_1",
        checks=("accuracy",),
        kernels=(rf"{_HALF_COLUMN_KERNEL}\w*_twdbase",),
        regression_cases=("complex_inverse_len_10000_half_op_batch_2_istride_1_CP_ostride_2_CI_idist_10000_odist_1",),
        details=(
            "In half precision, lengths of 10,000, 18,816, 21,504, 32,256 and 43,008 are wrong, as are those that"
            " Bluestein's algorithm pads to them. [A kernel's data overwrites its twiddle"
            " table](#two-bugs-of-one-kernel)"
        ),
        seen_in="rocFFT 1.0.27, 1.0.36: emulator",
        newest_source=FaultyCode("20de2415", "stockham_gen_cc.h", "large_twiddles_load"),
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-half-barrier",
        title="In half precision, the kernel for a slow axis of 100 or 168 lacks a barrier",
        versions=rocfft(),
        when=all_of(
            "precision = half and rank > 1",
            any_of(
                is_one_of("first length", _HALF_COLUMNS),
                is_one_of("middle length", _HALF_COLUMNS),
                all_of("input is permuted", is_one_of("last length", _HALF_COLUMNS)),
            ),
        ),
        example="complex_forward_len_100_56_half_op_batch_1",
        checks=("accuracy",),
        comes_and_goes=True,
        kernels=(rf"{_HALF_COLUMN_KERNEL}(?!\w*_twdbase)",),
        details=(
            "In half precision, the kernel for a slow axis of 100 or 168 [lacks a barrier](#two-bugs-of-one-kernel)."
            " It is a race, and on a real GPU it may show only rarely"
        ),
        seen_in="rocFFT 1.0.27, 1.0.36: emulator, on the CPU only",
        newest_source=FaultyCode("20de2415", "stockham_gen_cc.h", "set_lds_is_real"),
        in_rocfft_test="No",
    ),
    KnownBug(
        id="rocfft-scaled-bluestein",
        title="In a long transform with a scale factor, Bluestein's last kernel does not compile",
        versions=rocfft(fixed_in="1.0.41"),
        when=all_of("scale = given", BLUESTEIN, "N > 2,048"),
        example="real_inverse_len_8588_single_op_batch_1_scale",
        # The first message is clang's, and the second is NVRTC's.
        refusal="redefinition of parameter 'scale_factor'|duplicate parameter name",
        # This kernel ends the plan if the algorithm's steps are not fused. Which lengths those are depends on the GPU.
        refused_kernels=(r"bluestein_res_mul\w*_scale",),
        details=(
            "A scaled plan fails if it ends in Bluestein's algorithm with several unfused kernels: a long real"
            " inverse, a complex length above 131,072, or some strided 3-D plans. On gfx950, so do complex lengths"
            " such as 8,209. The last kernel declares `scale_factor` twice, and does not compile"
        ),
        seen_in="rocFFT 1.0.27, 1.0.36: emulator",
        in_rocfft_test="No",
        url=CHANGELOG,
        upstream="[The changelog]({url}) names the complex transforms",
    ),
    KnownBug(
        id="rocfft-bluestein-callback",
        title="Bluestein's unfused kernels call a real callback as if it were a complex one",
        versions=rocfft(),
        when=all_of("callbacks = CB", EVEN_REAL, BLUESTEIN, "last length > 4,096"),
        example="real_forward_len_8194_single_op_batch_1_CB",
        # A real element is read or written at a complex one's index. In place, that element may be padding. The second
        # half of a real output is never stored, which shows unless an earlier kernel has used it as scratch.
        checks=("accuracy", "padding_unread", "output_written"),
        gpu_fault=GPU_FAULT,  # On CUDA, a store callback in double that uses its data pointer has faulted.
        kernels=(r"bluestein_(pad|res)_mul\w*_CB(r2c|c2r)",),
        regression_cases=(),  # The suite `broad_callbacks_1D` has them.
        details=(
            "A real transform of even length with callbacks is wrong if half of its length needs Bluestein's algorithm"
            " with several kernels. `bluestein_multi_rtc` leaves out the step that adapts a real callback to pairs of"
            " numbers"
        ),
        seen_in="rocFFT 1.0.27, 1.0.36: emulator",
        newest_source=CorrectedCode("2cd41f61", "rtc_bluestein_gen.cpp", "bluestein_multi_rtc"),
    ),
)
