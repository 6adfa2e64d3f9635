"""Executes one plan several times and applies every check to what it does.

The first execution is on the case's input x, and is held against the reference. The second is on -x, at other
addresses, so that a stale result or a kept pointer shows. Rounding is symmetric, so its output must be the first
one negated, and needs no reference of its own. That proves the bits too, with two exceptions, each of which takes
two more executions on x:

- The values differ, but within the limits. The library may just round one way.
- The output has exact zeros. On -x a zero may rightly keep its sign, so the second execution says nothing of it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from harness.cases.case import Case
from harness.cases.contract import Clause
from harness.checks.accuracy import Comparison, check_accuracy, compare
from harness.checks.bits import describe_difference
from harness.checks.finding import Check, Finding
from harness.checks.limits import limits_for
from harness.checks.shape import describe_shape, map_of, wrong_elements
from harness.checks.writes import check_input_preserved, check_nothing_else_written, check_output_written
from harness.data.buffers import Fill, Observation
from harness.data.reference import Expected, Problem
from harness.kernels.walk import Mode
from harness.runner.executor import Executor
from harness.runner.scoresheet import Scoresheet

_ADDRESS_SETS = 2  # executions take turns at them


@dataclass(frozen=True)
class Evidence:
    """A plan's first execution."""

    case: Case
    get_problem: Callable[[], Problem]
    observation: Observation
    comparison: Comparison | None
    output_among_zeros: np.ndarray | None = None  # where the poison had spread: with zeros in its place

    @property
    def problem(self) -> Problem:
        return self.get_problem()


@dataclass(frozen=True)
class PlanChecks:
    case: Case
    get_problem: Callable[[], Problem]  # a device that makes its own input may never need it
    with_reference: bool
    epsilon: float | None
    executor: Executor
    sheet: Scoresheet

    def _input(self) -> np.ndarray:
        return self.get_problem().input

    def run(self) -> Evidence:
        sheet = self.sheet
        with np.errstate(all="ignore"):  # NaNs are evidence here
            first = self.executor.execute_first(self._input)
            if not first.is_clean:
                sheet.add(check_nothing_else_written(first))
                sheet.add(check_input_preserved(first, self._input()))

            is_finite = first.is_clean or bool(np.isfinite(first.output).all())
            comparison = self._check_accuracy(first, is_finite)
            output_among_zeros = None
            if unwritten := [] if is_finite else check_output_written(first):
                sheet.add(unwritten)
            elif not is_finite:
                output_among_zeros = self._find_source_of_nans()

            if not sheet.findings:
                self._check_later_executions(first)
            elif comparison and sheet.findings[-1].check is Check.ACCURACY:
                wrong = wrong_elements(comparison)
                sheet.add_shape(describe_shape(comparison, wrong, first.output_poisons), map_of(wrong))
        return Evidence(self.executor.case, self.get_problem, first, comparison, output_among_zeros)

    def _check_accuracy(self, first: Observation, is_finite: bool) -> Comparison | None:
        findings = [] if is_finite else [Finding(Check.ACCURACY, "the output is not finite")]
        try:
            if not (self.with_reference and (expected := self.get_problem().expected)):
                return None
            comparison = compare(self.case, first.output, expected)
            findings = check_accuracy(comparison, limits_for(self.case), self.epsilon) or findings
            return comparison
        finally:  # NaNs are a fault, even if there is no memory left to say more
            self.sheet.add(findings)

    def _find_source_of_nans(self) -> np.ndarray | None:
        """Returns the first output that is finite."""
        for fill, check, place in (
            (Fill.CLEAN_PADDING, Check.PADDING_UNREAD, "the input's gaps and guard bands"),
            (Fill.ALL_CLEAN, Check.SCRATCH_UNREAD, "the output buffer and the work area beforehand"),
        ):
            if np.isfinite(output := self.executor.execute(self._input(), fill).output).all():
                self.sheet.add([Finding(check, f"the output has NaNs only when there are NaNs in {place}")])
                return output
        return None

    def _check_later_executions(self, first: Observation) -> None:
        negated = not self.case.callbacks  # the store callback is not linear
        output = self._execute_again(first, negated, Mode.MATCH_VALUES)
        if self.sheet.findings or Clause.BITS_MAY_VARY in self.executor.contract:
            return
        if (output is None or np.array_equal(output, first.output)) and not first.has_zeros:
            return

        for _ in range(_ADDRESS_SETS):
            output = self._execute_again(first, False, Mode.MATCH_BITS)
            if not self.sheet.findings and output is not None and (unlike := describe_difference(first.output, output)):
                self.sheet.add([Finding(Check.REPEATABLE, f"one plan gave two results for one input: {unlike}")])
            if self.sheet.findings:
                return

    def _execute_again(self, first: Observation, negated: bool, mode: Mode) -> np.ndarray | None:
        """Its output, with the negation undone. None if a screen has found it like the first."""
        later = self.executor.execute_again(first, self._input, negated, mode)
        if later is None:
            return None
        sign = np.negative if negated else np.positive
        self._add_later(check_nothing_else_written(later))
        self._add_later(check_input_preserved(later, sign(self._input())))
        output: np.ndarray = sign(later.output)
        if not np.array_equal(output, first.output):
            self._add_later(check_output_written(later) or self._check_close_to(output, first.output))
        return output

    def _add_later(self, findings: list[Finding]) -> None:
        self.sheet.add([Finding(Check.SECOND_EXECUTION, f"{found.check}: {found.message}") for found in findings])

    def _check_close_to(self, output: np.ndarray, first_output: np.ndarray) -> list[Finding]:
        limits = limits_for(self.case)
        if expected := self.get_problem().expected:
            return check_accuracy(compare(self.case, output, expected), limits, self.epsilon)
        return check_accuracy(compare(self.case, output, Expected.of(first_output)), limits.times(2))  # both may err
