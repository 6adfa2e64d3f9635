"""What a backend may do, and can do, beyond the usual contract."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.cases.bricks import all_bricks
from harness.cases.case import Case, Kind, Word
from harness.cases.validity import has_two_to_one_layout
from harness.cases.variants import VARIANTS
from harness.errors import UsageError, did_you_mean


class Clause(Word):
    # Exceptions
    OVERWRITES_INPUT = "overwrites_input"
    REAL_INVERSE_WRITES_ROW_PADDING = "real_inverse_writes_row_padding"
    BITS_MAY_VARY = "bits_may_vary"
    # Abilities
    WORK_AREA = "work_area"
    CALLBACKS = "callbacks"
    ANY_IN_PLACE_REAL_LAYOUT = "any_in_place_real_layout"
    EFFORT = "effort"
    STREAMS = "streams"
    BRICKS = "bricks"
    CALL_FORMS = "call_forms"
    SHARED_PLANS = "shared_plans"
    # Promises
    INDEPENDENT_ENTRIES = "independent_entries"
    BATCH_INVARIANT_BITS = "batch_invariant_bits"
    IGNORES_IMAGINARY_EDGES = "ignores_imaginary_edges"
    REAL_INVERSE_KEEPS_INPUT = "real_inverse_keeps_input"


_LACKS = {
    Clause.EFFORT: "the backend has no planning effort to choose",
    Clause.STREAMS: "the backend takes no stream",
    Clause.CALL_FORMS: "the backend is no array library",
    Clause.SHARED_PLANS: "the backend does not let threads share a plan",
}


@dataclass(frozen=True)
class Contract:
    """The clauses that a backend declares, each with its source."""

    sources: Mapping[Clause, str] = field(default_factory=dict)

    @classmethod
    def declared(cls, mapping: Mapping[Any, object]) -> Contract:
        known = [clause.value for clause in Clause]
        for key in mapping:
            if key not in known:
                raise UsageError(
                    f"the backend's contract has the unknown clause '{key}'{did_you_mean(str(key), known)}; "
                    f"the clauses are {', '.join(known)}"
                )
        return cls({Clause(key): str(source) for key, source in mapping.items() if source})

    def __contains__(self, clause: Clause) -> bool:
        return clause in self.sources

    def keeps_input(self, case: Case) -> bool:
        if case.in_place or Clause.OVERWRITES_INPUT in self:
            return False
        return case.kind is not Kind.REAL_INVERSE or Clause.REAL_INVERSE_KEEPS_INPUT in self

    def may_write_row_padding(self, case: Case) -> bool:
        """Whether output rows that are laid out as in place, 2h scalars apart, may be used as in place."""
        return (
            Clause.REAL_INVERSE_WRITES_ROW_PADDING in self
            and case.kind is Kind.REAL_INVERSE
            and (case.output.distance, *case.output.strides)[-2:] == (2 * case.input.shape[-1], 1)
            and not case.output.bricks
        )

    def why_out_of_reach(self, case: Case) -> str | None:
        """Why the case needs an ability that was not declared."""
        if case.callbacks and Clause.CALLBACKS not in self:
            return "the backend takes no callbacks"
        if case.auto_allocation is False and Clause.WORK_AREA not in self:
            return "the backend takes no work area from its caller"
        for key, _ in case.variants:
            if (needed := VARIANTS[key].needs) and Clause(needed) not in self:
                return _LACKS[Clause(needed)]
        if case.gpus > 1:
            return "fftcheck does not drive a library's own split over GPUs"
        if bricks := all_bricks(case):
            if any(brick.rank for brick in bricks):
                return "fftcheck does not run MPI ranks"
            return None if Clause.BRICKS in self else "the backend takes no bricks"
        if (
            case.in_place
            and case.kind.is_real
            and Clause.ANY_IN_PLACE_REAL_LAYOUT not in self
            and not has_two_to_one_layout(case)
        ):
            return "in place, the real side's outer strides and distance are not twice the complex side's"
        return None
