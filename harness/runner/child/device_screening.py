"""In the child: screens an execution on the device, so that no array need cross the bus."""

from __future__ import annotations

import math

import numpy as np

from harness.cases.case import Case, Layout
from harness.kernels.device import DeviceKernels
from harness.kernels.screen import Guarded, Screen
from harness.memory.arena import Arena
from harness.memory.device import DeviceBuffer, DeviceSpace
from harness.memory.transfer import Transfer
from harness.runner.child import messages
from harness.runner.child.copies import Copies
from repro_db.digest import part_bounds
from repro_db.hashing import Sums


class DeviceScreening:
    """Holds a case's logical input and its first output on the device."""

    def __init__(
        self, kernels: DeviceKernels, space: DeviceSpace, transfer: Transfer, arena: Arena, plans: Copies
    ) -> None:
        self._kernels, self._space, self._transfer, self._arena, self._plans = kernels, space, transfer, arena, plans
        case = plans.case
        self._values, self._output = (self._logical(case, side) for side in (case.input, case.output))

    def _logical(self, case: Case, side: Layout) -> DeviceBuffer:
        dtype = case.precision.dtype
        return DeviceBuffer(self._transfer.scratch(side.logical_scalars * dtype.itemsize), side.logical_scalars, dtype)

    def screen(self, request: messages.Screen) -> messages.Screened:
        first, case = request.first, self._plans.case
        if first:
            self._load(first.input_at)
        is_clean = self._execute(request)
        if not (first and is_clean):
            return messages.Screened(is_clean)

        if first.output_at is not None:
            self.fetch_output(first.output_at)
        arrays = {"input": (self._values, case.input), "output": (self._output, case.output)}
        sums = {side: self._sums(*arrays[side]) for side in first.hashed}
        return messages.Screened(True, sums, self._output_has_zeros() if first.output_at is None else None)

    def _load(self, start: int | None) -> None:
        """The input is noise, or lies in the arena."""
        if start is None:
            self._kernels.noise(self._values, self._plans.case)
        else:
            self._space.upload(self._values.pointer, self._arena.view(start, self._values.nbytes))

    def _execute(self, request: messages.Screen) -> bool:
        """Whether all is clean. If not, the buffers are in the arena."""
        regions, negated = request.regions, request.negated
        dtype, pointers = self._values.dtype, self._transfer.pointers(regions)
        guarded = [
            Guarded(DeviceBuffer(pointer, size, dtype), lead, data_size, poison)
            for pointer, region, poison in zip(pointers, regions, request.poisons, strict=True)
            for size, lead, data_size in [(count // dtype.itemsize for count in region[1:4])]
        ]
        screen = Screen(self._kernels, self._plans.case, guarded)
        screen.fill(self._values, negated)
        self._order_work()
        self._plans.execute(self._transfer.data_of(regions, dtype))
        self._order_work()
        is_clean = screen.is_clean(self._values, self._output, request.mode, negated, request.keeps_input)
        if not is_clean:
            self._transfer.fetch(regions)
        return is_clean

    def _order_work(self) -> None:
        """Every wait is a turn of the GPU, for which all workers queue. One stream orders the work without any."""
        if not self._plans.uses_default_stream:
            self._space.synchronize()

    def _output_has_zeros(self) -> bool:
        """The kernel counts the scalars that are not a given word. One that is neither zero is counted twice."""
        minus_zero = 1 << (8 * self._output.dtype.itemsize - 1)
        for zero in (0, minus_zero):
            self._kernels.count_written(self._output, zero, (0, 0))
        counted, _ = self._kernels.take_tally()
        return counted < 2 * self._output.size

    def _sums(self, scalars: DeviceBuffer, side: Layout) -> list[Sums]:
        size = math.prod(side.shape)
        return self._kernels.span_sums(scalars, side.array_type.components, part_bounds(side.batch, size), size)

    def fetch_output(self, start: int) -> None:
        target: np.ndarray = self._arena.view(start, self._output.nbytes)
        self._space.download(target, self._output.pointer)
