"""Says how each array library departs from NumPy's interface, according to its own documentation.

A case that needs something which a library lacks or leaves undefined is unsupported, and not a failure. Nothing here
imports a library, so reproducers can be written without one.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from harness.cases.calls import Call
from harness.cases.case import Case
from harness.cases.layout_traits import LayoutTraits
from harness.cases.tokens import MAX_RANK
from harness.cases.variants import DERIVATIVES, VARIANTS
from harness.cases.words import USUAL_MAX_RANK, Precision
from harness.errors import UsageError

_ALL_VIEWS = VARIANTS["view"].values


@dataclass(frozen=True)
class Dialect:
    """Describes one library's FFT functions: where they are, what their keywords are called, and what they accept."""

    module: str
    scipy_module: str | None = None  # This module has the functions and keywords that SciPy has and NumPy lacks.
    scipy_backend: str | None = None  # If this is set, `scipy.fft` is called with this module as its only backend.
    axis_names: tuple[str, str] = ("axis", "axes")  # These are the keywords for one axis and for several.
    # This gives the library's own names for those of `out`, `overwrite`, `workers` and `orthogonalize` that it has.
    keyword_names: Mapping[str, str] = field(default_factory=dict)
    views: tuple[str, ...] = _ALL_VIEWS  # It takes these kinds of view. If there are none, its arrays have no strides.
    wraps: tuple[str, ...] = ()  # A call can be wrapped in these transformations, such as JAX's `jit`.
    repeats_axes: bool = False  # One call may transform an axis twice.
    takes_s_alone: bool = True  # A function such as `fftn` may be given `s` without `axes`.
    any_spectrum_axes: int = 0  # Up to this rank, it documents that a real inverse drops what is not Hermitian.
    resizes_into_out: bool = False  # On several axes, it can crop or pad the input and also write to `out`.
    integer_precision: Precision = Precision.DOUBLE  # It transforms integers in this precision.
    real_to_real_types: tuple[int, ...] = (1, 2, 3, 4)
    real_to_real_norms: tuple[str, ...] = ("backward", "ortho", "forward")
    has_double: bool = True
    # This maps further keys of a token, each with its value, to the reason why the library cannot obey them.
    lacks: Mapping[tuple[str, str], str] = field(default_factory=dict)
    half: str | None = None  # This is "arrays" if its functions take half precision, and "plan" if only a plan does.

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    def writes_to_out(self, case: Case) -> bool:
        """Say whether the call gets `out=`. That is also how a case is run in place, if the library has the keyword."""
        return "out" in self.keyword_names and (case.in_place or bool(case.variant("out")))

    def module_for(self, call: Call) -> str:
        """Return the name of the module that has the function for a call."""
        case = call.case
        is_hermitian_on_axes = "hfft" in call.function and not call.takes_one_axis
        needs_scipy = case.kind.is_real_to_real or is_hermitian_on_axes or case.in_place or case.variant("overwrite")
        return self.scipy_module if self.scipy_module and needs_scipy else self.module

    def keywords(self, call: Call) -> dict[str, Any]:
        """Return the call's keywords under this library's names. `out` is left out, because it is an array."""
        case, keywords = call.case, call.keywords(self.axis_names)
        if case.variant("overwrite") or (case.in_place and not self.writes_to_out(case)):
            keywords[self.keyword_names["overwrite"]] = True
        if workers := case.variant("workers"):
            keywords[self.keyword_names["workers"]] = int(workers)
        return keywords

    def why_unsupported(self, case: Case) -> str | None:
        """Return the reason why the library's interface cannot express a case, or None if it can."""
        if case.is_planar:
            return "the interface has no planar data"
        if case.scale != 1:
            return "the interface has no scale factor"
        if case.precision is Precision.DOUBLE and not self.has_double:
            return f"{self.package} has no transforms in double precision"
        if case.precision is Precision.HALF and (reason := self._why_not_in_half(case)):
            return reason
        return self._why_no_such_keyword(case) or self._why_no_such_form(Call(case))

    def _why_not_in_half(self, case: Case) -> str | None:
        if not self.half:
            return f"{self.package} has no transforms in half precision here"
        if case.kind.is_real_to_real or len(case.lengths) > USUAL_MAX_RANK or any(n & (n - 1) for n in case.lengths):
            return "half precision is for Fourier transforms of powers of two, on up to three axes"
        if any(VARIANTS[key].needs in ("call_forms", "all_call_forms") for key, _ in case.variants):
            return "fftcheck varies the call in single and double precision only"
        sides = [LayoutTraits(case, side) for side in (case.input, case.output)]
        is_plain = all(side.is_packed and not side.is_in_bricks for side in sides) and not case.in_place
        if self.half == "plan" and not is_plain:
            return f"fftcheck gives {self.package}'s half precision plans packed arrays only, out of place"
        return None

    def _why_no_such_keyword(self, case: Case) -> str | None:
        if case.in_place and (case.kind.is_real or not {"out", "overwrite"} & self.keyword_names.keys()):
            return f"{self.package} has no such in-place transform"
        for key in ("out", "overwrite", "workers", "orthogonalize"):
            if case.variant(key) and key not in self.keyword_names:
                return f"{self.package} has no {key}="
        several_axes_into_out = case.variant("out") and len(case.lengths) > 1
        if case.variant("size") in ("crop", "pad") and (case.in_place or several_axes_into_out):
            return "out= can be combined with cropping or padding only in one dimension"
        if case.variant("extent") and several_axes_into_out and not self.resizes_into_out:
            return "out= can be combined with cropping or padding only in one dimension"
        return None

    def _why_no_such_form(self, call: Call) -> str | None:
        case = call.case
        if reason := next(filter(None, map(self.lacks.get, case.variants)), None):
            return reason
        if (view := case.variant("view")) and view not in self.views:
            return f"{self.package} has no such view"
        if (wrap := case.variant("wrap")) and wrap not in self.wraps:
            return f"{self.package} has no {wrap}"
        if wrap == "vmap" and case.variant("out"):
            return "a call under vmap cannot have out="
        if case.variant("order") == "repeated" and not self.repeats_axes:
            return f"{self.package} does not transform an axis twice"
        if not self.takes_s_alone and call.function.endswith("n") and call.keywords().keys() & {"s", "axes"} == {"s"}:
            return f"{self.package} refuses s without axes"
        if case.variant("spectrum") and len(case.lengths) > self.any_spectrum_axes:
            return f"{self.package} does not define the result for a spectrum that is not Hermitian"
        if case.variant("dtype") == "integer" and case.precision is not self.integer_precision:
            return f"{self.package} transforms integers in {self.integer_precision} precision"
        if case.kind.is_real_to_real and (
            call.keywords()["type"] not in self.real_to_real_types or call.norm not in self.real_to_real_norms
        ):
            return f"{self.package} lacks that type or norm of cosine or sine transform"
        return None


DIALECTS = {
    "numpy": Dialect("numpy.fft", keyword_names={"out": "out"}, repeats_axes=True, any_spectrum_axes=MAX_RANK),
    "scipy": Dialect(
        "scipy.fft",
        keyword_names={"overwrite": "overwrite_x", "workers": "workers", "orthogonalize": "orthogonalize"},
        any_spectrum_axes=MAX_RANK,
    ),
    "pyfftw": Dialect(
        "pyfftw.interfaces.numpy_fft",
        keyword_names={"overwrite": "overwrite_input", "workers": "threads"},
        any_spectrum_axes=MAX_RANK,
    ),
    "cupy": Dialect(
        "cupy.fft",
        scipy_module="cupyx.scipy.fft",
        keyword_names={"overwrite": "overwrite_x"},
        views=("broadcast", "broadcastbatch", "reversed", "transposed"),
        real_to_real_types=(2, 3),
        half="plan",
    ),
    "torch": Dialect(
        "torch.fft",
        axis_names=("dim", "dim"),
        keyword_names={"out": "out"},
        views=("broadcast", "broadcastbatch", "transposed"),
        wraps=("jit", "vmap", *DERIVATIVES),
        # Its manual speaks only of the points that must be real, and on several axes the CPU and the GPU differ.
        any_spectrum_axes=1,
        resizes_into_out=True,
        integer_precision=Precision.SINGLE,
        half="arrays",
    ),
    "jax": Dialect(
        "jax.numpy.fft",
        scipy_module="jax.scipy.fft",
        views=(),
        wraps=("jit", "vmap", *DERIVATIVES),
        real_to_real_types=(2,),
        real_to_real_norms=("backward", "ortho"),
    ),
}

# MLX has no backend of its own name. It is tested as a `module=` of NumPy's.
MLX = Dialect(
    "mlx.core.fft",
    views=("broadcast", "broadcastbatch", "reversed", "transposed"),
    integer_precision=Precision.SINGLE,
    has_double=False,
    takes_s_alone=False,
    lacks={("array", "same"): "a view in mlx does not follow later changes of its array"},
)


def check_module_name(name: str) -> None:
    if not all(map(str.isidentifier, name.split("."))):
        raise UsageError(f"'{name}' is not the name of a module")


def dialect_of(backend: str, options: Mapping[str, str | None]) -> Dialect:
    """Return the dialect for a built-in backend with the given values of --backend-option.

    A module that `module=` names is held to the backend's interface, unless it has a dialect of its own.
    """
    dialect = DIALECTS[backend]
    if module := options.get("module"):
        own = {each.module: each for each in (*map(DIALECTS.__getitem__, ("numpy", "scipy", "pyfftw")), MLX)}.get(
            module
        )
        dialect = own or replace(dialect, module=module, repeats_axes=False)  # Few modules allow an axis twice.
    if options.get("device") == "cpu":
        dialect = replace(dialect, half=None)
    return replace(dialect, scipy_backend=options.get("backend"))
