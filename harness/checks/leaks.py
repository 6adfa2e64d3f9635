"""Does memory keep growing as plans come and go?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from harness.checks.finding import Check, Finding
from harness.memory.host import format_bytes

LEAK_BYTES_PER_PLAN = 32 << 10
_STEADINESS = 3  # the largest step over the smallest. Other processes on a device do not move it so evenly


def check_no_leak(readings: Mapping[str, Sequence[int]], plans_between: int) -> list[Finding]:
    slopes = {name: np.diff(held) / plans_between for name, held in readings.items()}
    growing = [
        f"{name} by {format_bytes(float(np.median(slope)))}"
        for name, slope in slopes.items()
        if slope.min() >= LEAK_BYTES_PER_PLAN and (name != "device memory" or slope.max() <= _STEADINESS * slope.min())
    ]
    return [Finding(Check.LEAK, f"each destroyed plan grows {', and '.join(growing)}")] if growing else []
