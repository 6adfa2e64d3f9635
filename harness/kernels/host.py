"""The host's kernels: the compiled ones where they were built, and else their NumPy twins."""

from __future__ import annotations

import os
from typing import Any

import numpy as np

from harness.errors import UsageError
from harness.kernels import twins
from harness.kernels.walk import Mode, Walk
from repro_db import hashing
from repro_db.cgroups import usable_cores
from repro_db.compiled import CHOICE_VARIABLE, compiled_module

CHOICES = ("device", "host", "numpy")
compiled = compiled_module("harness.kernels._host")
loops: Any = compiled or twins


def chosen_kernels() -> str:
    choice = os.environ.get(CHOICE_VARIABLE) or CHOICES[0]
    if choice not in CHOICES:
        raise UsageError(f"{CHOICE_VARIABLE} must be one of {', '.join(CHOICES)}, not '{choice}'")
    return choice


def share_cores(workers: int) -> str:
    """Give this process its share of the cores. Says which kernels are in use."""
    if not (compiled and hashing.compiled):
        why = f"{CHOICE_VARIABLE} asks for them" if chosen_kernels() == "numpy" else "the compiled ones were not built"
        return f"NumPy twins, since {why}"
    threads = max(1, usable_cores() // workers)
    hashing.compiled.configure(threads)
    return f"compiled, {compiled.configure(threads)}, {threads} thread{'s' * (threads > 1)}"


class HostKernels:
    """The interface that a screen takes. DeviceKernels has the same."""

    def __init__(self, implementation: Any = loops) -> None:
        self._loops = implementation
        self.scatter = implementation.scatter
        self._written = self._suspect = 0

    def fill(self, words: np.ndarray, poison: int, left_out: tuple[int, int]) -> None:
        start, size = left_out
        words[:start] = words[start + size :] = poison

    def count_written(self, words: np.ndarray, poison: int, left_out: tuple[int, int]) -> None:
        start, size = left_out
        count = self._loops.count_written
        self._written += count(words[:start], poison) + count(words[start + size :], poison)

    def inspect(
        self, words: np.ndarray, walk: Walk, mode: Mode, values: np.ndarray, poison: int, negated: bool, weight: int
    ) -> None:
        written, suspect = self._loops.inspect(words, walk, mode, values, poison, negated)
        self._written += weight * written
        self._suspect += suspect

    def take_tally(self) -> tuple[int, int]:
        """The written and the suspect scalars since the last tally."""
        tally, self._written, self._suspect = (self._written, self._suspect), 0, 0
        return tally
