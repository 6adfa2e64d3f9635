"""The quick way of executing a plain case: compiled kernels fill and inspect its buffers, on the host or the device.

An execution that is not clean leaves its buffers in the arena as they are, to be read in detail.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from harness.cases.bricks import all_bricks
from harness.cases.case import Case
from harness.cases.validity import PROCEDURES
from harness.cases.words import USUAL_MAX_RANK
from harness.data.buffers import Observation, Stage
from harness.kernels.host import HostKernels
from harness.kernels.screen import Guarded, Screen
from harness.kernels.walk import Mode
from harness.memory.arena import Arena
from harness.runner.child import messages
from harness.runner.library_process import LibraryProcess
from harness.runner.pool import LivePlan
from repro_db.digest import Digest

Input = Callable[[], np.ndarray]  # makes it only if it is asked for
_HASHED_ON_HOST_BYTES = 1 << 21  # up to here that is quicker than one more wait for the GPU


def can_be_screened(case: Case) -> bool:
    fits_the_kernels = case.precision.is_numpys_own and len(case.lengths) <= USUAL_MAX_RANK and not all_bricks(case)
    return fits_the_kernels and not any(key in PROCEDURES for key, _ in case.variants)


class OnHost:
    def __init__(self, process: LibraryProcess, arena: Arena, case: Case, plan: LivePlan) -> None:
        self._process, self._arena, self._case, self._plan = process, arena, case, plan
        self._keeps_input = process.contract.keeps_input(case)

    def first(self, stage: Stage, values: Input) -> Observation | None:
        output = self._output = self._output_after(stage)
        is_clean = self._execute(stage, values(), Mode.GATHER, False)
        return Observation(lambda: output, stage.output_poisons, is_clean=True) if is_clean else None

    def repeats(self, stage: Stage, values: Input, negated: bool, mode: Mode) -> bool:
        return self._execute(stage, values(), mode, negated)

    def _output_after(self, stage: Stage) -> np.ndarray:
        """In the arena, whose pages are already there."""
        side, dtype = self._case.output, self._case.precision.dtype
        room = self._arena.view(stage.end, side.logical_scalars * dtype.itemsize)
        return room.view(dtype).reshape(side.batch, *side.shape, -1)

    def _execute(self, stage: Stage, values: np.ndarray, mode: Mode, negated: bool) -> bool:
        buffers = [Guarded(b.words, b.region.lead // b.words.itemsize, len(b.data), b.poison) for b in stage.buffers]
        screen = Screen(HostKernels(), self._case, buffers)
        screen.fill(values, negated)
        self._process.execute(self._plan, stage.regions)
        return screen.is_clean(values, self._output, mode, negated, self._keeps_input)


class OnDevice(OnHost):
    def first(self, stage: Stage, values: Input) -> Observation | None:
        case, source = self._case, None
        if case.variant("signal") or case.variant("input"):
            source = stage.end
            self._arena.view(source, values().nbytes)[:] = values().reshape(-1).view(np.uint8)
        settings, output = self._process.settings, self._output_after(stage)
        is_fetched = settings.with_reference
        hashed = ["output"] * (not is_fetched or output.nbytes > _HASHED_ON_HOST_BYTES)
        hashed += ["input"] * (settings.fingerprints and not is_fetched)
        first = messages.FirstScreen(source, stage.end if is_fetched else None, hashed)
        screened = self._screen(stage, Mode.GATHER, False, first)
        if not screened.is_clean:
            return None

        def read_output() -> np.ndarray:
            if not is_fetched:
                self._process.request(messages.FetchOutput(stage.end), messages.Done)
            return output

        digests = {
            name: Digest.from_sums(case.batch, math.prod(getattr(case, name).shape), parts)
            for name, parts in screened.sums.items()
        }
        return Observation(
            read_output, stage.output_poisons, is_clean=True, digests=digests, device_saw_zeros=screened.has_zeros
        )

    def repeats(self, stage: Stage, values: Input, negated: bool, mode: Mode) -> bool:
        return self._screen(stage, mode, negated, None).is_clean

    def _screen(self, stage: Stage, mode: Mode, negated: bool, first: messages.FirstScreen | None) -> messages.Screened:
        poisons = [buffer.poison for buffer in stage.buffers]
        request = messages.Screen(self._plan.handle, stage.regions, poisons, mode, negated, self._keeps_input, first)
        return self._process.screen(self._plan, request)
