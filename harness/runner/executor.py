"""One plan as the worker sees it: logical values go in, and an observation comes out."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from harness.cases.case import Case
from harness.data.buffers import Fill, Observation, Stage, Stray
from harness.data.sparse import SparseStage
from harness.kernels.walk import Mode
from harness.memory.arena import Arena, Region
from harness.runner.child import messages
from harness.runner.library_process import LibraryProcess, Meanwhile
from harness.runner.screening import Input, OnDevice, OnHost, can_be_screened


class Executor:
    def __init__(
        self, process: LibraryProcess, arena: Arena, case: Case, keep_flat: bool = False, meanwhile: Meanwhile = None
    ) -> None:
        """`keep_flat` keeps copies of a first execution's output buffers. `meanwhile` runs while the library plans."""
        self.case, self.contract = case, process.contract
        self._process, self._arena, self._keep_flat = process, arena, keep_flat
        self._plan, self._work_bytes = process.plan(case, meanwhile)
        self._executions = itertools.count()
        self._last: list[Stage] = []
        self.scratch: list[Stray] = []  # of all its executions
        screening = OnDevice if process.identity.has_device_kernels else OnHost
        self._screening = screening(process, arena, case, self._plan) if can_be_screened(case) else None

    def execute(
        self, values: np.ndarray, fill: Fill = Fill.POISON, start: int = 0, keep_flat: bool = False
    ) -> Observation:
        self._process.execute(self._plan, self._stage(values, fill, start))
        return Observation.joined([self._observe(stage, keep_flat) for stage in self._last])

    def _observe(self, stage: Stage, keep_flat: bool = False) -> Observation:
        observation = stage.observe(self.contract, keep_flat)
        self.scratch += observation.scratch
        return observation

    def execute_first(self, values: Input) -> Observation:
        if not self._screening:
            return self.execute(values(), keep_flat=self._keep_flat)
        stage = Stage(self._arena, self.case, self._work_bytes, next(self._executions))
        clean = self._screening.first(stage, values)
        if not clean:
            return self._observe(stage, self._keep_flat)
        if not self._keep_flat:
            return clean
        if isinstance(self._screening, OnDevice):
            self._process.request(messages.Download(stage.regions), messages.Done)
        return replace(clean, flat_output=stage.flat_output())

    def execute_again(self, first: Observation, values: Input, negated: bool, mode: Mode) -> Observation | None:
        """None if it is as clean as the first, and by `mode` matches its output, or if `negated`, the negative."""
        if not (self._screening and first.is_clean):
            return self.execute(-values() if negated else values())
        stage = Stage(self._arena, self.case, self._work_bytes, next(self._executions))
        return None if self._screening.repeats(stage, values, negated, mode) else self._observe(stage)

    def _stage(self, values: np.ndarray, fill: Fill, start: int) -> list[Region]:
        kind = SparseStage if self.case.variant("check") else Stage
        execution, share = next(self._executions), len(values) // self.case.copies
        self._last = []
        for first in range(0, len(values), share):
            self._last.append(kind(self._arena, self.case, self._work_bytes, execution, start))
            self._last[-1].fill(values[first : first + share], fill)
            start = self._last[-1].end
        return [region for stage in self._last for region in stage.regions]

    @property
    def last_stage(self) -> Stage:
        return self._last[-1]

    def written_since(self, stage: Stage) -> list[Stray]:
        """What later calls have written into an earlier execution's buffers."""
        self._process.request(messages.Download(stage.regions), messages.Done)
        return stage.strays()

    def retire(self, stage: Stage) -> None:
        """Put a finished execution's buffers, now all poison, back on the device."""
        self._process.request(messages.Upload(stage.regions), messages.Done)

    def measure_growth(self, values: np.ndarray) -> Mapping[str, Sequence[int]]:
        return self._process.measure_growth(self._plan, self._stage(values, Fill.ALL_CLEAN, 0))

    def sibling(self, case: Case) -> Executor | None:
        """Another plan, alive beside this one. None if the backend does not support it."""
        return None if self._process.why_unsupported(case) else Executor(self._process, self._arena, case)

    def close(self) -> None:
        self._process.destroy(self._plan)
