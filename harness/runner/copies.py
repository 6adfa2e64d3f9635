"""The plans of one case in the child: usually one, or one for each thread or stream."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from harness.backends.protocol import Backend
from harness.cases.case import Case
from harness.memory.device import DeviceSpace

R = TypeVar("R")


class Copies:
    def __init__(self, backend: Backend, space: DeviceSpace | None, case: Case) -> None:
        self.case, self._space = case, space
        self._plans: list[Any] = self._for_each(lambda _: backend.plan(case))
        self._streams = [space.create_stream() for _ in self._plans] if space and case.variant("streams") else []
        self.work_bytes = max(int(getattr(plan, "work_bytes", 0)) for plan in self._plans)

    def _for_each(self, action: Callable[[int], R]) -> list[R]:
        """On threads that start together; or in turn, with no waiting between one stream and the next."""
        count = self.case.copies
        if not self.case.variant("threads"):
            return list(map(action, range(count)))
        barrier = threading.Barrier(count)

        def together(number: int) -> R:
            barrier.wait()
            return action(number)

        with ThreadPoolExecutor(count, initializer=self._space.enter_thread if self._space else None) as threads:
            return list(threads.map(together, range(count)))

    def execute(self, buffers: Sequence[Any]) -> None:
        share = len(buffers) // len(self._plans)
        self._for_each(lambda number: self._execute_one(number, list(buffers[number * share :][:share])))

    def _execute_one(self, number: int, buffers: list[Any]) -> None:
        case = self.case
        first_output = 0 if case.in_place else case.input.buffer_count
        end = first_output + case.output.buffer_count
        extras = {"work": buffers[end]} if buffers[end:] else {}
        if self._streams:
            extras["stream"] = self._streams[number]
        self._plans[number].execute(buffers[: case.input.buffer_count], buffers[first_output:end], **extras)

    def close(self) -> None:
        for plan in self._plans:
            plan.close()
        while self._space and self._streams:
            self._space.destroy_stream(self._streams.pop())
