"""In the child: makes, runs and destroys many distinct plans, and notes how much memory is held on the way."""

from __future__ import annotations

import gc
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from harness.backends.protocol import library_call
from harness.cases.bricks import distinct_buffers
from harness.cases.case import Case
from harness.memory.device import DeviceBuffer
from harness.memory.host import process_bytes
from harness.runner.child.copies import Copies, Library

INTERVALS = 6  # in the second half of the plans; the first half fills pools and bounded caches


def plans_between_readings(case: Case) -> int:
    return int(case.variant("leak") or 0) // (2 * INTERVALS)


def measure_growth(library: Library, case: Case, buffers: Sequence[Any]) -> dict[str, list[int]]:
    """Plans differ in their batch count alone, so that they need no new kernels, and fit the same buffers."""
    readings = defaultdict(list)
    step = plans_between_readings(case)
    for made in range(1, 2 * INTERVALS * step + 1):
        plans = Copies(library, case.without("leak").with_batch(case.batch + 1 - made))
        plans.execute(_cut_to_size(buffers, plans))
        if library.space:
            library.space.synchronize()
        plans.close()
        if made >= INTERVALS * step and made % step == 0:
            del plans
            for name, held in _held(library).items():
                readings[name].append(held)
    return dict(readings)


def _cut_to_size(buffers: Sequence[Any], plans: Copies) -> list[Any]:
    """A plug-in may take a buffer's size for granted."""
    sizes = [scalars for _, scalars, _ in distinct_buffers(plans.case)]
    cut = [
        replace(buffer, size=size) if isinstance(buffer, DeviceBuffer) else buffer[:size]
        for buffer, size in zip(buffers, sizes, strict=False)
    ]
    return [*cut, *(buffers[len(cut) :] if plans.work_bytes else ())]


def _held(library: Library) -> dict[str, int]:
    backend, space = library.backend, library.space
    if hasattr(backend, "clear_cache"):
        with library_call():
            backend.clear_cache()
    gc.collect()
    held = process_bytes()
    if space:
        held["device memory"] = -int(space.free_bytes())
    if hasattr(backend, "bytes_in_use"):
        with library_call():
            held["bytes_in_use()"] = int(backend.bytes_in_use())
    return held
