"""Runs cases in a given order in fresh children, to learn what a victim depends on."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.cases.catalog import MANUAL
from harness.cases.scenario import JOINER
from harness.cases.selection import Selected
from harness.data.reference import ReferenceCache
from harness.order.finding import Demonstration, OrderFinding
from harness.order.search import SAMPLES, Diagnosis, Verdict, ddmin, diagnose
from harness.runner.pool import Step
from harness.runner.result import Result, Status
from harness.runner.runner import Runner
from harness.runner.settings import Settings
from repro_db.hashing import Hash


class OutOfTime(Exception):
    pass


class ExperimentError(Exception):
    """fftcheck, not the library, failed on a step."""


class Laboratory:
    """Not for two threads at once."""

    def __init__(self, settings: Settings, deadline: float = math.inf) -> None:
        self._settings = replace(
            settings.in_fresh_children(), keep_plans=None, repro_processes=settings.repro_processes
        )
        self._deadline = deadline
        self._references = ReferenceCache()
        self.runs = 0

    def results(self, steps: Sequence[Step], worker: str = "main") -> Iterator[tuple[Result, bool]]:
        """Each step's result, and whether the child was replaced after it."""
        self.runs += 1
        runner = Runner(self._settings, worker, references=self._references)
        try:
            for step in steps:
                if time.monotonic() > self._deadline:
                    raise OutOfTime
                result = runner.run(step)
                if result.status is Status.ERROR:
                    raise ExperimentError(f"{result.token}: {result.message}")
                yield result, not runner.has_child
        finally:
            runner.close(gracefully=False)

    def run(self, steps: Sequence[Step], worker: str = "main") -> list[Result]:
        return [result for result, _ in self.results(steps, worker)]


def kept_alive(tokens: Sequence[str]) -> list[Step]:
    return [Step(index, Selected(MANUAL, token)) for index, token in enumerate(tokens)]


def destroyed(tokens: Sequence[str]) -> list[Step]:
    return [replace(step, closed_at=step.after) for step in kept_alive(tokens)]


class CaseExperiment:
    """With `baseline`, other bits than those count as a failure too."""

    def __init__(self, laboratory: Laboratory, victim: Step, worker: str, baseline: Hash | None = None) -> None:
        self._laboratory, self._victim, self._worker, self._baseline = laboratory, victim, worker, baseline
        self._failure: Result | None = None

    def fails_after(self, before: Sequence[Step]) -> bool:
        return self._fails([*before, self._victim])

    def reverse(self, polluters: Sequence[Step]) -> tuple[bool, bool]:
        first, *others = self._laboratory.run(kept_alive(_tokens([self._victim, *polluters])), self._worker)
        return self._deviates(first), any(result.status.blames_library for result in others)

    def _fails(self, steps: Sequence[Step]) -> bool:
        return self._deviates(self._laboratory.run(steps, self._worker)[-1])

    def _deviates(self, result: Result) -> bool:
        other_bits = self._baseline is not None and result.output_hash not in (None, self._baseline)
        if result.status.blames_library or other_bits:
            self._failure = result
            return True
        return False

    def investigate(
        self,
        prefix: Sequence[Step],
        shortlist: Sequence[Step] = (),
        confirmations: int = 2,
        alone_samples: int = SAMPLES,
    ) -> OrderFinding:
        runs = self._laboratory.runs
        shortlist = shortlist or [step for step in prefix if step.closed_at > self._victim.before]
        diagnosis = diagnose(self, prefix, shortlist, confirmations, alone_samples)
        token = self._victim.case.token
        if diagnosis.verdict is Verdict.FAILS_ALONE and JOINER in token:
            finding = self._within_scenario(confirmations, alone_samples) or self._finding(diagnosis)
        elif diagnosis.verdict is Verdict.ORDER_DEPENDENT:
            finding = self._with_lifetimes(diagnosis)
        else:
            finding = self._finding(diagnosis)
        return replace(finding, runs=self._laboratory.runs - runs)

    def _within_scenario(self, confirmations: int, alone_samples: int) -> OrderFinding | None:
        """A scenario that fails alone may hold both polluter and victim."""
        steps = kept_alive(self._victim.case.token.split(JOINER))
        results = self._laboratory.run(steps, self._worker)
        for step, result in zip(steps, results, strict=True):
            if result.status.blames_library:
                inner = CaseExperiment(self._laboratory, step, self._worker)
                finding = inner.investigate(steps[: step.index], (), confirmations, alone_samples)
                return finding if finding.verdict is Verdict.ORDER_DEPENDENT else None
        return None

    def _with_lifetimes(self, diagnosis: Diagnosis[Step]) -> OrderFinding:
        """Whether the polluters' plans must be alive, and the simplest order that shows the bug."""
        victim, tokens = self._victim.case.token, _tokens(diagnosis.polluters)
        tries = SAMPLES if diagnosis.intermittent else 1

        def fails_alive(some: Sequence[str]) -> bool:
            return any(self._fails(kept_alive(JOINER.join([*some, victim]).split(JOINER))) for _ in range(tries))

        demonstration = Demonstration.REPLAY
        if fails_alive(tokens):
            # A plan that merely carried the poison on is not needed once the polluter itself stays alive.
            tokens, demonstration = ddmin(fails_alive, tokens), Demonstration.SCENARIO
        finding = self._finding(diagnosis)
        fails_destroyed = any(self._fails(destroyed([*tokens, victim])) for _ in range(tries))
        if fails_destroyed and demonstration is Demonstration.REPLAY:
            demonstration = Demonstration.DESTROYED
        return replace(
            finding, polluters=tuple(tokens), needs_live_plan=not fails_destroyed, demonstration=demonstration
        )

    def _finding(self, diagnosis: Diagnosis[Step]) -> OrderFinding:
        failure = self._failure
        bits_only = failure is not None and failure.status is Status.PASSED
        symptom = "other bits, within the limits" if bits_only else failure.message if failure else ""
        return OrderFinding(
            self._victim.case.token,
            diagnosis.verdict,
            reverse_is_safe=diagnosis.reverse_is_safe,
            intermittent=diagnosis.intermittent,
            bits_only=bits_only,
            symptom=symptom.partition("\n")[0],
            worker=self._worker,
        )


def _tokens(steps: Sequence[Step]) -> list[str]:
    return [step.case.token for step in steps]
