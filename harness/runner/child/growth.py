"""In the child: makes, runs and destroys many plans, and notes how much memory is held on the way."""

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
    readings = defaultdict(list)
    step = plans_between_readings(case)
    for made in range(1, 2 * INTERVALS * step + 1):
        _make_run_and_destroy(library, _problem_of_plan(case, made), buffers)
        if made >= INTERVALS * step and made % step == 0:
            for name, held in _held(library).items():
                readings[name].append(held)
    return dict(readings)


def _make_run_and_destroy(library: Library, case: Case, buffers: Sequence[Any]) -> None:
    plans = Copies(library, case)
    plans.execute(_cut_to_size(buffers, plans))
    if library.space:
        library.space.synchronize()
    plans.close()


def _problem_of_plan(case: Case, number: int) -> Case:
    """Distinct plans also show a cache without a bound. Those with fewer batch entries need no new kernels or buffers.

    With too few entries for that, all plans are alike: a few distinct ones would look like a leak as they fill a cache.
    """
    has_enough_entries = case.batch >= int(case.variant("leak") or 0)
    return case.without("leak").with_batch(case.batch + 1 - number if has_enough_entries else case.batch)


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
