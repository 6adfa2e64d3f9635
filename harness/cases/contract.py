"""Defines a backend's contract, which lists how its library differs from what fftcheck expects of every library.

The usual contract is this. Out of place, the input survives, except in a real inverse. Nothing outside the output's
elements is written, except that an in-place transform may use its input's elements. The same problem gives the same
bits. A backend declares everything beyond that as capabilities, and docs/backends.md gives the meaning of each.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from harness.cases.bricks import all_bricks
from harness.cases.case import Case
from harness.cases.validity import has_two_to_one_layout, real_and_complex_sides
from harness.cases.variants import VARIANTS
from harness.cases.words import USUAL_MAX_RANK, Kind, Precision, Word
from harness.errors import UsageError, did_you_mean


class Capability(Word):
    """Names one thing that a backend can declare in its contract."""

    # These are exceptions: the library is allowed to do what would otherwise fail, or lacks something usual.
    OVERWRITES_INPUT = "overwrites_input"
    REAL_INVERSE_WRITES_ROW_PADDING = "real_inverse_writes_row_padding"
    WRITES_GAPS = "writes_gaps"
    HALF_NEEDS_UNIT_REAL_STRIDE = "half_needs_unit_real_stride"
    BITS_MAY_VARY = "bits_may_vary"
    PAIRS_REAL_ENTRIES = "pairs_real_entries"
    # These are abilities: the backend is given cases that would otherwise be unsupported.
    WORK_AREA = "work_area"
    CALLBACKS = "callbacks"
    ANY_IN_PLACE_REAL_LAYOUT = "any_in_place_real_layout"
    EFFORT = "effort"
    STREAMS = "streams"
    BRICKS = "bricks"
    MULTI_GPU = "multi_gpu"
    CALL_FORMS = "call_forms"
    ALL_CALL_FORMS = "all_call_forms"
    FURTHER_CALL_FORMS = "further_call_forms"
    DERIVATIVES = "derivatives"
    SHARED_PLANS = "shared_plans"
    DESCRIPTIONS = "descriptions"
    REAL_TO_REAL = "real_to_real"
    HIGH_RANK = "high_rank"
    BFLOAT16 = "bfloat16"
    GRAPHS = "graphs"
    PLANS_IN_CAPTURE = "plans_in_capture"
    SIMPLE_PLANNERS = "simple_planners"
    PLAN_PROPERTIES = "plan_properties"
    SHIFTED_WORK_AREA = "shifted_work_area"
    CALLBACK_DATA = "callback_data"
    # These are guarantees: the library is held to more than the usual contract.
    REFUSES_INVALID = "refuses_invalid"
    READY_AT_ONCE = "ready_at_once"
    INDEPENDENT_ENTRIES = "independent_entries"
    BATCH_INVARIANT_BITS = "batch_invariant_bits"
    IGNORES_IMAGINARY_EDGES = "ignores_imaginary_edges"
    REAL_INVERSE_KEEPS_INPUT = "real_inverse_keeps_input"


# A case is unsupported for this reason if it needs the capability, and the backend does not declare it.
_LACKS = {
    Capability.EFFORT: "the case needs a choice of planning effort, as FFTW has",
    Capability.STREAMS: "the case needs a backend that runs on GPU streams",
    Capability.CALL_FORMS: "the case needs an array library, such as CuPy",
    Capability.ALL_CALL_FORMS: "the case needs the full interface of an array library, such as NumPy's",
    Capability.FURTHER_CALL_FORMS: "the case needs a way of calling an array library that the backend does not declare",
    Capability.DERIVATIVES: "the case needs automatic differentiation, as PyTorch and JAX have",
    Capability.DESCRIPTIONS: "the case needs plan descriptions, as rocFFT has",
    Capability.REFUSES_INVALID: "the library does not document that it refuses invalid plans",
    Capability.READY_AT_ONCE: "the backend does not promise that a new plan can run on any stream at once",
    Capability.GRAPHS: "the case needs a backend whose work can be captured in a GPU graph",
    Capability.PLANS_IN_CAPTURE: "the backend does not make plans during a capture",
    Capability.SIMPLE_PLANNERS: "the case needs the planning functions of cuFFT or hipFFT",
    Capability.PLAN_PROPERTIES: "the case needs plan properties, as cuFFT has",
    Capability.SHIFTED_WORK_AREA: "the backend does not take a work area that is aligned only to one complex number",
    Capability.CALLBACK_DATA: "the backend does not pass data to callbacks",
    Capability.SHARED_PLANS: "the backend does not let threads share a plan",
    Capability.REAL_TO_REAL: "the backend has no cosine and sine transforms",
    Capability.HIGH_RANK: "the backend supports at most three axes",
    Capability.BFLOAT16: "the backend does not support bfloat16",
}


def capabilities_needed(case: Case) -> Iterator[Capability]:
    """Yield the capabilities that the case needs for its kind, its rank, its precision and the keys of its token."""
    if case.kind.is_real_to_real:
        yield Capability.REAL_TO_REAL
    if len(case.lengths) > USUAL_MAX_RANK:
        yield Capability.HIGH_RANK
    if case.precision is Precision.BFLOAT16:
        yield Capability.BFLOAT16
    for key, value in case.variants:
        variant = VARIANTS[key]
        yield from map(Capability, filter(None, (variant.needs, variant.values_need.get(variant.word_for(value)))))


@dataclass(frozen=True)
class Contract:
    """Holds the capabilities that a backend declares, each with the source that backs it, such as a manual."""

    sources: Mapping[Capability, str] = field(default_factory=dict)
    checks_stride: bool = False  # The user demands that the output's gaps survive, whatever the library declares.
    limit_factor: float = 1  # The user multiplies the error limits by this.

    @classmethod
    def declared(cls, mapping: Mapping[Any, object]) -> Contract:
        """Read a backend's `contract`. An unknown name is an error, and an entry with an empty source is ignored."""
        known = [capability.value for capability in Capability]
        for key in mapping:
            if key not in known:
                raise UsageError(
                    f"the backend's contract has the unknown capability '{key}'{did_you_mean(str(key), known)}; "
                    f"the capabilities are {', '.join(known)}"
                )
        return cls({Capability(key): str(source) for key, source in mapping.items() if source})

    def __contains__(self, capability: Capability) -> bool:
        return capability in self.sources

    def keeps_input(self, case: Case) -> bool:
        """Tell whether the input must be unchanged after the transform."""
        if case.in_place or Capability.OVERWRITES_INPUT in self or case.variant("overwrite"):
            return False
        return case.kind is not Kind.REAL_INVERSE or Capability.REAL_INVERSE_KEEPS_INPUT in self

    @property
    def may_write_output_gaps(self) -> bool:
        return Capability.WRITES_GAPS in self and not self.checks_stride

    def may_write_input_gaps(self, case: Case) -> bool:
        """Tell whether the library may write into the gaps of a separate input, which it may destroy anyway."""
        return Capability.WRITES_GAPS in self and not case.in_place and not self.keeps_input(case)

    def may_write_row_padding(self, case: Case) -> bool:
        """Tell whether a real inverse may write into the padding after each output row.

        This applies only to rows that lie as they would in place, which is 2 * (n // 2 + 1) scalars apart. A library
        may drop an axis of length 1, so the step of the next slower axis then counts too.
        """
        if Capability.REAL_INVERSE_WRITES_ROW_PADDING not in self or case.kind is not Kind.REAL_INVERSE:
            return False
        *outer_steps, stride = case.output.distance, *case.output.strides
        dropped = sum(1 for _ in takewhile(lambda length: length == 1, reversed(case.lengths[:-1])))
        row_steps = (outer_steps[-1], outer_steps[-1 - dropped])
        return stride == 1 and 2 * case.input.shape[-1] in row_steps and not case.output.bricks

    def pairs_entries(self, case: Case) -> bool:
        """Tell whether a batch entry may have its neighbour's rounding errors. A user's own data never may."""
        has_real_side = case.kind.is_real or case.kind.is_real_to_real
        return Capability.PAIRS_REAL_ENTRIES in self and has_real_side and not case.has_own_input

    def why_out_of_reach(self, case: Case) -> str | None:
        """Return why this contract rules the case out, or None if the backend can be given it."""
        if case.callbacks and Capability.CALLBACKS not in self:
            return "the backend does not support callbacks"
        if case.auto_allocation is False and Capability.WORK_AREA not in self:
            return "the backend does not accept a work area from its caller"
        for capability in capabilities_needed(case):
            if capability not in self:
                return _LACKS[capability]
        if Capability.HALF_NEEDS_UNIT_REAL_STRIDE in self and _is_half_with_strided_reals(case):
            return "in half precision, the library supports no stride on the real side"
        if case.gpus > 1 and Capability.MULTI_GPU not in self:
            return "the backend has no multi-GPU plans"
        if bricks := all_bricks(case):
            if any(brick.rank for brick in bricks):
                return "fftcheck does not run MPI ranks"
            return None if Capability.BRICKS in self else "the backend does not support data that is split into bricks"
        if (
            case.in_place
            and case.kind.is_real
            and Capability.ANY_IN_PLACE_REAL_LAYOUT not in self
            and not has_two_to_one_layout(case)
        ):
            return (
                "in place, the backend needs the real side's outer strides and distance to be twice the complex side's"
            )
        return None


def _is_half_with_strided_reals(case: Case) -> bool:
    is_16_bits = case.precision in (Precision.HALF, Precision.BFLOAT16)
    return is_16_bits and case.kind.is_real and real_and_complex_sides(case)[0].strides[-1] != 1
