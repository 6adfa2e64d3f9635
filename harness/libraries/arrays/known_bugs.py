"""Lists the known bugs of the array libraries. MKL's are in a module of their own, and come last."""

from harness.cases.conditions import all_of, any_of, is_one_of
from harness.libraries.arrays.known_bugs_of_mkl import OF_MKL
from harness.libraries.known_bug import RACE, UNWRITTEN, CorrectedCode, FaultyCode, KnownBug, Versions

_CUPY = Versions(("cupy",), "14.2", "14.2")
_NUMPY = Versions(("numpy",), "2.4", "2.4")
# The backend `scipy` reaches this module through `module=` or `backend=`, and puts "scipy.fft+" before the latter.
_PYFFTW_AS_SCIPY = Versions(("*pyfftw.interfaces.scipy_fft",), "0.15", "0.15")
_TORCH_ON_CUDA = Versions(("torch",), "2.11", "2.11", device="NVIDIA")
_COMPILED = "wrap = jit or wrap = jitvjp"
_DENSE_AXES = "rank > 1 and input is gapless and input is not permuted"

BUGS = (
    KnownBug(
        id="cupy-streams",
        title="Streams share one cached plan, and get each other's results",
        versions=_CUPY,
        when="streams > 1",
        example="real_inverse_len_6144_single_op_batch_1_streams_8",
        checks=RACE,
        comes_and_goes=True,
        shares_work_area=True,
        details="Streams share one cached plan, and race for its work area if it has one",
        seen_in="CuPy 14.2: H200",
        newest_source=CorrectedCode("14.3.0", "cupy/fft/_fft.py", "_exec_fft"),
        url="https://github.com/cupy/cupy/issues/8079",
    ),
    KnownBug(
        id="cupy-plan-in-capture",
        title="During a graph capture, a first transform at a length with a prime factor above 127 fails",
        versions=_CUPY,
        when="capture = planning and largest prime factor > 127",
        example="complex_forward_len_131_single_op_batch_1_capture_planning_graph_replay",
        checks=("execute",),
        library_says=("CUFFT_INTERNAL_ERROR",),
        details=(
            "During a graph capture, cuFFT cannot make a plan that needs Bluestein's algorithm, and CuPy raises"
            " `CUFFT_INTERNAL_ERROR`. Other lengths work, and so does a length that was transformed before the capture"
        ),
        seen_in="CuPy 14.2 on cuFFT 12.0: H100",
        url="https://github.com/cupy/cupy/issues/7559",
    ),
    KnownBug(
        id="cupy-odd-offset",
        title="rfft of a view at an odd offset raises CUFFT_INVALID_VALUE",
        versions=_CUPY,
        when=all_of(
            # CuPy copies an array that it must resize, that is not contiguous, or whose axes it must reorder.
            "kind = real_forward and ioffset is odd and precision != half",
            "view = none and extent = none and dtype = none and size != crop",
            "size != pad or last length = 1",
            "order != reversed and order != rotated",
            any_of(
                "input is contiguous and batchaxis = first",
                "input is contiguous and batch = 1 and rank > 1",
                "input is contiguous and batchaxis = middle and first length = 1",
                f"{_DENSE_AXES} and batchaxis = middle and istride = 1 and input is batched inside",
                f"{_DENSE_AXES} and batchaxis = last and idist = 1",
                "probe = alone and istride = 1 and input is not permuted",
                "probe = alone and N = 1",
            ),
        ),
        example="real_forward_len_2_double_op_batch_2_ioffset_1",
        checks=("execute",),
        library_says=("CUFFT_INVALID_VALUE",),
        details="`rfft` of a contiguous `as_strided` view at an odd offset raises `CUFFT_INVALID_VALUE`",
        seen_in="CuPy 14.2: H100, H200",
        newest_source=CorrectedCode("14.3.0", "cupy/fft/_fft.py", "_align_real_input"),
        url="https://github.com/cupy/cupy/issues/9229",
    ),
    KnownBug(
        id="cupy-empty-batch",
        title="fftn and its relatives refuse an empty batch",
        versions=_CUPY,
        when="transform = complex and batchdims = empty and rank > 1 and rank <= 3 and batchaxis != middle",
        example="complex_forward_len_5_6_double_op_batch_2_batchdims_empty_call_fftn",
        checks=("execute",),
        details="On two or three neighbouring axes, `fftn` of an empty batch raises, though `fft` and `rfftn` take one",
        seen_in="CuPy 14.2: H200",
        newest_source=FaultyCode("14.3.0", "cupy/fft/_fft.py", "_fftn"),
    ),
    KnownBug(
        id="torch-empty-batch",
        title="PyTorch passes an empty batch on to cuFFT or MKL, which refuses it",
        versions=Versions(("torch",), "2.11", "2.13"),
        when="batchdims = empty",
        example="complex_forward_len_5_6_double_op_batch_2_batchdims_empty_call_fftn",
        checks=("execute",),
        details="Every function passes an empty batch on to cuFFT or MKL, which refuses it",
        seen_in="PyTorch 2.11: H200. 2.13: x86-64",
        url="https://github.com/pytorch/pytorch/issues/174984",
        upstream="[Reported]({url}). 2.16 is right on the CPU",
        is_in_newest=False,
    ),
    KnownBug(
        id="torch-ihfftn-out",
        title="On one axis, ihfftn leaves out= unwritten",
        versions=Versions(("torch",), "2.11", "2.16"),
        when="function = ihfftn and rank = 1 and out = given",
        example="real_forward_len_4_double_op_batch_1_call_ihfftn_out_given",
        checks=UNWRITTEN,
        details="On one axis, `ihfftn` leaves `out=` unwritten",
        seen_in="PyTorch 2.11: H200. 2.13, 2.16: x86-64",
    ),
    KnownBug(
        id="torch-compile-strides",
        title="torch.compile predicts the wrong strides for a transform's result, and raises",
        versions=_TORCH_ON_CUDA,
        when=_COMPILED,
        example="complex_forward_len_2_3_single_op_batch_2_call_fft2_view_transposed_wrap_jit",
        checks=("execute",),
        library_says=(r"expected size \d+==\d+, stride ", r"Error in op: torch\.ops\.aten\._fft_"),
        details=(
            "Compiled code asserts strides that the transform's result does not have. It happens in the call and in"
            " its backward pass, on permuted arrays and on four axes"
        ),
        seen_in="PyTorch 2.11: H100, H200",
        newest_source=CorrectedCode("2.16.0", "torch/_meta_registrations.py", "meta_fft_c2c"),
        url="https://github.com/pytorch/pytorch/issues/106623",
    ),
    KnownBug(
        id="torch-compile-storage",
        title="torch.compile cannot trace a transform whose axes are not in ascending order",
        versions=_TORCH_ON_CUDA,
        when=all_of(_COMPILED, "order = reversed or order = rotated"),
        example="real_forward_len_2_6_single_op_batch_2_batchaxis_middle_order_reversed_wrap_jit",
        checks=("execute",),
        library_says=("with fake tensors", "setStorage"),
        regression_cases=(),
        details="With axes such as `dim=(2, 0)`, the predicted result can outgrow its storage, and tracing raises",
        seen_in="PyTorch 2.11: H100, H200",
        newest_source=CorrectedCode("2.16.0", "torch/_meta_registrations.py", "_exec_fft"),
    ),
    KnownBug(
        id="numpy-out",
        title="ifft2, irfft2 and hfft leave out= unwritten",
        versions=_NUMPY,
        when=(
            "function = ifft2 and out = given or function = irfft2 and out = given or function = hfft and out = given"
            " or function = ifft2 and placement = in place"
        ),
        example="complex_inverse_len_2_2_single_op_batch_1_out_given",
        checks=UNWRITTEN,
        regression_cases=(
            "complex_inverse_len_2_2_single_op_batch_1_out_given",
            "real_inverse_len_2_single_op_batch_1_call_hfft_out_given",
        ),
        details="`ifft2`, `irfft2` and `hfft` leave `out=` unwritten",
        seen_in="NumPy 2.4.6: x86-64",
        url="https://github.com/numpy/numpy/pull/30910",
        upstream="[Fixed]({url}). 2.5.5 is right",
        is_in_newest=False,
    ),
    KnownBug(
        id="scipy-complex-orthogonalize",
        title="Cosine and sine transforms of complex input ignore orthogonalize=",
        versions=Versions(("scipy", "scipy.fft"), "1.17", "1.18"),
        when=all_of(
            "dtype = complex and kind != dct4 and kind != dst1 and kind != dst4",
            "orthogonalize = true and norm != ortho or orthogonalize = false and norm = ortho",
        ),
        example="dct2_len_4_single_op_batch_2_dtype_complex_orthogonalize_true",
        checks=("accuracy",),
        details="`dct`, `dst` and their relatives do not pass `orthogonalize=` on when they split complex input",
        seen_in="SciPy 1.17.1, 1.18.1: x86-64",
    ),
    KnownBug(
        id="pyfftw-hfft-short",
        title="hfft refuses an array of fewer than two elements",
        versions=Versions(("pyfftw",), "0.15", "0.15"),
        also_in=(_PYFFTW_AS_SCIPY,),
        when=all_of(
            "function = hfft",
            any_of(
                "batchdims = empty",
                "N = 1 and batch = 1",
                all_of("N <= 3", is_one_of("extent", ("shorter", "mixed", "firstshorter", "lastshorter"))),
            ),
        ),
        example="real_inverse_len_2_single_op_batch_1_batchdims_empty_call_hfft",
        checks=("execute",),
        library_says=("length >= 2",),
        details="`hfft` refuses an array of fewer than two elements, which NumPy's takes",
        seen_in="pyFFTW 0.15.1: x86-64",
    ),
    KnownBug(
        id="pyfftw-cosine-arguments",
        title="Cosine and sine transforms refuse complex input, and a size other than the input's",
        versions=_PYFFTW_AS_SCIPY,
        when="transform = real to real and dtype = complex or transform = real to real and extent != none",
        example="dct2_len_4_single_op_batch_2_dtype_complex",
        checks=("execute",),
        library_says=("must be real sequence|Padding/truncating not yet implemented",),
        regression_cases=(),
        details=(
            "In `scipy_fft`, `dct` and its relatives refuse complex input, and an `n` or `s` that differs from the"
            " input's size. SciPy's own functions accept both"
        ),
        seen_in="pyFFTW 0.15.1: x86-64",
        url="https://github.com/pyFFTW/pyFFTW/pull/256",
        upstream="The sizes are [an open item]({url})",
    ),
    KnownBug(
        id="pyfftw-cosine-readonly",
        title="Cosine and sine transforms write to their input while they plan",
        versions=_PYFFTW_AS_SCIPY,
        when="transform = real to real and view = readonly",
        example="dct2_len_4_single_op_batch_1_view_readonly",
        checks=("execute",),
        library_says=("read-only",),
        comes_and_goes=True,  # A call that finds its plan in the cache does not plan.
        regression_cases=(),
        details=(
            "In `scipy_fft`, `dct` and its relatives raise an exception on a read-only input. If the input is"
            " aligned, they make their plan on that array and not on a copy, and planning writes to it"
        ),
        seen_in="pyFFTW 0.15.1: x86-64",
    ),
    KnownBug(
        id="pyfftw-sine-ortho",
        title="A sine transform of type 2 or 3 with norm=ortho raises on an array of three or more dimensions",
        versions=_PYFFTW_AS_SCIPY,
        when="kind = dst2 and norm = ortho or kind = dst3 and norm = ortho",
        example="dst3_len_2_2_single_op_batch_1_norm_ortho",
        checks=("execute",),
        library_says=("single ellipsis",),
        regression_cases=(),
        details='In `scipy_fft`, `dst` of type 2 or 3 with `norm="ortho"` raises on three or more dimensions',
        seen_in="pyFFTW 0.15.1: x86-64",
    ),
    *OF_MKL,
)
