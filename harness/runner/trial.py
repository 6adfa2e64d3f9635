"""Executes one plan several times and applies every check to what it does."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from harness.cases.case import Case
from harness.cases.contract import Clause, Contract
from harness.checks.accuracy import Comparison, check_accuracy, compare
from harness.checks.bits import describe_difference
from harness.checks.finding import Check, Finding
from harness.checks.limits import limits_for
from harness.checks.writes import check_output_written, check_surroundings
from harness.data.buffers import Fill, Observation
from harness.data.reference import Expected, Problem

Execute = Callable[[np.ndarray, Fill], Observation]


@dataclass(frozen=True)
class Evidence:
    """The first execution, and all that the checks found."""

    case: Case
    problem: Problem
    observation: Observation
    comparison: Comparison | None
    findings: list[Finding]
    properties: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Trial:
    case: Case
    problem: Problem
    contract: Contract
    epsilon: float | None
    execute: Execute

    def run(self) -> Evidence:
        with np.errstate(all="ignore"):  # NaNs are evidence here
            first = self.execute(self.problem.input, Fill.POISON)
            findings = check_surroundings(first, self.problem.input)
            comparison = None
            if self.problem.expected:
                comparison = compare(self.case, first.output, self.problem.expected)
                inaccurate = check_accuracy(comparison, limits_for(self.case), self.epsilon)
                finite = bool(np.isfinite(comparison.squared_errors).all())
            else:
                finite = bool(np.isfinite(first.output).all())
                inaccurate = [] if finite else [Finding(Check.ACCURACY, "the output is not finite")]
            if not finite:
                findings += check_output_written(first) or self._find_source_of_nans()
            findings += inaccurate
            if not findings:
                findings = self._check_second_execution(first.output)
        return Evidence(self.case, self.problem, first, comparison, findings)

    def _find_source_of_nans(self) -> list[Finding]:
        for fill, check, place in (
            (Fill.CLEAN_PADDING, Check.PADDING_UNREAD, "the input's gaps and guard bands"),
            (Fill.ALL_CLEAN, Check.SCRATCH_UNREAD, "the output buffer and the work area beforehand"),
        ):
            if np.isfinite(self.execute(self.problem.input, fill).output).all():
                return [Finding(check, f"the output has NaNs only when there are NaNs in {place}")]
        return []

    def _check_second_execution(self, first_output: np.ndarray) -> list[Finding]:
        """Other data, so that a stale result shows. Rounding is symmetric, so FFT(-x) is just -FFT(x)."""
        sign = np.negative if not self.case.callbacks else np.positive  # the store callback is not linear
        values = sign(self.problem.input)
        second = self.execute(values, Fill.POISON)
        findings = check_surroundings(second, values)
        output = sign(second.output)
        if not np.array_equal(output, first_output):
            findings += check_output_written(second) or self._check_close_to(output, first_output)
            if not findings:
                return self._check_repeatable(first_output)
        return [Finding(Check.SECOND_EXECUTION, f"{found.check}: {found.message}") for found in findings]

    def _check_close_to(self, output: np.ndarray, first_output: np.ndarray) -> list[Finding]:
        limits = limits_for(self.case)
        if self.problem.expected:
            return check_accuracy(compare(self.case, output, self.problem.expected), limits, self.epsilon)
        return check_accuracy(compare(self.case, output, Expected.of(first_output)), limits.times(2))

    def _check_repeatable(self, first_output: np.ndarray) -> list[Finding]:
        """Twice, to meet both sets of addresses."""
        for _ in range(0 if Clause.BITS_MAY_VARY in self.contract else 2):
            again = self.execute(self.problem.input, Fill.POISON)
            if difference := describe_difference(first_output, again.output):
                return [Finding(Check.REPEATABLE, f"one plan gave two results for one input: {difference}")]
        return []
