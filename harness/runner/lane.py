"""A lane runs scenarios one after another in one long-lived child, and replaces the child when it is lost."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from harness.cases.case import Case
from harness.cases.scenario import Scenario
from harness.cases.selection import Selected
from harness.cases.tokens import read_scenario
from harness.checks.finding import Check, Finding
from harness.data.reference import ReferenceCache
from harness.errors import UsageError
from harness.memory.arena import Arena
from harness.runner.connection import ChildLost, Refusal
from harness.runner.executor import Executor
from harness.runner.journal import LaneJournal
from harness.runner.lifetime import Lifetime
from harness.runner.pool import Step
from harness.runner.procedures import with_procedure
from harness.runner.result import Result, Status
from harness.runner.settings import Settings
from harness.runner.trial import Evidence, Trial
from repro_db.digest import Digest, Fingerprint
from repro_db.hashing import component_hash

RESTART_ATTEMPTS = 3
_TINY_ELEMENTS = 1 << 16  # running out of memory below this is a fault, not a reason to skip

Witness = Callable[[Evidence], None]


class BackendGone(Exception):
    """The backend started once, and no longer does."""


@dataclass(frozen=True)
class Outcome:
    result: Result
    evidence: Evidence | None = None  # of the scenario's last case


class Lane:
    def __init__(self, settings: Settings, worker: str, references: ReferenceCache) -> None:
        """Raises UsageError if the backend cannot start."""
        self._settings, self._worker, self._references = settings, worker, references
        self.journal: LaneJournal | None = None
        self._arena = Arena()
        self._life: Lifetime | None = None
        try:
            self.identity = self._start().identity
        except BaseException:
            self._arena.close()
            raise

    def _start(self) -> Lifetime:
        self._life = Lifetime(self._settings, self._arena, self._worker)
        return self._life

    def _living_child(self) -> Lifetime:
        for _ in range(RESTART_ATTEMPTS):
            try:
                return self._life or self._start()
            except UsageError as error:
                reason = str(error)
        raise BackendGone(f"the backend failed to restart {RESTART_ATTEMPTS} times in a row: {reason}")

    def run(self, what: Selected | Step, witness: Witness | None = None) -> Outcome:
        life, started = self._living_child(), time.perf_counter()
        step = what if isinstance(what, Step) else Step(life.steps, what)
        scenario = read_scenario(step.case.token)
        result = Result(*step.case, Status.PASSED, worker=self._worker)
        life.begin(step, self._settings.timeout_for(scenario.cases), self.journal)
        evidence, spoiled = None, False
        try:
            life.close_due(step.before)
            result, evidence = self._run_scenario(life, scenario, result, witness)
            life.end(closed=scenario.is_closed)
            # A write into a guard band may have gone further, into another plan's tables.
            spoiled = Check.GUARDS_UNTOUCHED in result.failed_checks and life.is_on_device
        except ChildLost as lost:
            status = Status.TIMEOUT if lost.timed_out else Status.CRASHED
            result = replace(result, status=status, message=f"the backend's process {lost} while {life.activity}")
            spoiled = True
        except Refusal as refusal:
            if refusal.kind == "memory" and scenario.elements > _TINY_ELEMENTS:
                result = replace(result, status=Status.SKIPPED, message=f"out of memory: {refusal}")
            else:
                result = result.with_findings([Finding(life.check, f"{refusal} (while {life.activity})")])
            # A scenario cut short would leave its plans behind.
            spoiled = refusal.kind != "library" or life.check is not Check.PLAN or scenario.is_closed
            spoiled |= life.refusals_in_a_row > 1  # a library that stays broken must not fail all that follows
        except MemoryError:
            result = replace(result, status=Status.SKIPPED, message="the host ran out of memory")
            spoiled = True
        if result.status.fails_run and (output := life.connection.output()):
            result = replace(result, message=f"{result.message}\nIts last output:\n{output}")
        result = replace(result, seconds=time.perf_counter() - started)
        life.record(result)
        if spoiled:
            self.discard_child()
        self._arena.trim()
        return Outcome(result, evidence)

    def _run_scenario(
        self, life: Lifetime, scenario: Scenario, result: Result, witness: Witness | None
    ) -> tuple[Result, Evidence | None]:
        for status, why_not in (
            (Status.UNSUPPORTED, life.why_unsupported),
            (Status.SKIPPED, life.why_too_big),
        ):
            for case in scenario.cases:
                if reason := why_not(case):
                    return replace(result, status=status, message=reason), None
        life.make_room(scenario)
        executors: dict[Case, Executor] = {}
        for number, case in enumerate(scenario.cases, 1):
            problem = case.without("then")
            if problem not in executors:
                executors[problem] = Executor(life, self._arena, problem, keep_flat=witness is not None)
            evidence = self._try(executors[problem])
            if case.variant("then"):
                executors.pop(problem).close()
            if witness:
                witness(evidence)
            prefix = f"case {number} of {len(scenario.cases)}: " if scenario.is_closed else ""
            result = result.with_findings(evidence.findings, prefix)
            if evidence.properties:
                seen = tuple((str(each.check.value), each.message) for each in evidence.properties)
                result = replace(result, properties=result.properties + seen)
        return self._with_measurements(result, evidence), evidence

    def _try(self, executor: Executor) -> Evidence:
        case, judged = executor.case, executor.case.as_judged
        problem = self._references.get(judged, self._settings.with_reference)
        trial = Trial(judged, problem, executor.contract, self._settings.epsilons.get(case.precision), executor.execute)
        evidence = trial.run()
        if case.variants and not evidence.findings:
            evidence = with_procedure(evidence, executor)
        return evidence if judged is case else replace(evidence, case=case)

    def _with_measurements(self, result: Result, evidence: Evidence) -> Result:
        output = evidence.observation.output
        with np.errstate(all="ignore"):
            errors = evidence.comparison.errors() if evidence.comparison else None
        if not self._settings.fingerprints:
            return replace(result, errors=errors, output_hash=component_hash(output.reshape(-1, output.shape[-1])))
        fingerprint = Fingerprint(evidence.problem.input_hash, Digest.of(output))
        return replace(result, errors=errors, output_hash=fingerprint.output.hash, fingerprint=fingerprint)

    @property
    def has_child(self) -> bool:
        return self._life is not None

    def discard_child(self) -> None:
        """The next case gets a fresh one."""
        if self._life:
            self._life.connection.kill()
            self._life = None

    def close(self, gracefully: bool = True) -> str | None:
        """Says what went wrong if the child could not destroy its plans and exit."""
        try:
            return self._life.finish() if self._life and gracefully else None
        finally:
            self.discard_child()
            self._arena.close()
            if self.journal:
                self.journal.close()
