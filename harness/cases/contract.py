"""What a backend may do, and can do, beyond the usual contract."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.cases.case import Case, Kind, Word
from harness.cases.validity import has_two_to_one_layout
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
        return not (case.in_place or case.kind is Kind.REAL_INVERSE or Clause.OVERWRITES_INPUT in self)

    def may_write_row_padding(self, case: Case) -> bool:
        """Whether a real output row may be used up to 2h scalars, as an in-place row always may."""
        return case.kind is Kind.REAL_INVERSE and Clause.REAL_INVERSE_WRITES_ROW_PADDING in self

    def why_out_of_reach(self, case: Case) -> str | None:
        """Why the case needs an ability that was not declared."""
        if case.callbacks and Clause.CALLBACKS not in self:
            return "the backend takes no callbacks"
        if case.auto_allocation is False and Clause.WORK_AREA not in self:
            return "the backend takes no work area from its caller"
        if case.variant("effort") and Clause.EFFORT not in self:
            return "the backend has no planning effort to choose"
        if (
            case.in_place
            and case.kind.is_real
            and Clause.ANY_IN_PLACE_REAL_LAYOUT not in self
            and not has_two_to_one_layout(case)
        ):
            return "in place, the real side's outer strides and distance are not twice the complex side's"
        return None
