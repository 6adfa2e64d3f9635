"""Plug-ins with caches: one whose key may leave a field out, and one with a shared table."""

import os
from collections import Counter

import numpy as np

from plugins.sound import Plan, Sound

FIELDS = {
    "direction": lambda case: case.kind.endswith("forward"),
    "domain": lambda case: case.kind.startswith("real"),
    "precision": lambda case: case.precision,
    "placement": lambda case: case.in_place,
    "batch": lambda case: case.batch,
    "input_stride": lambda case: case.input.strides[-1],
    "output_stride": lambda case: case.output.strides[-1],
    "outer_strides": lambda case: (case.input.strides[:-1], case.output.strides[:-1]),
    "input_distance": lambda case: case.input.distance,
    "output_distance": lambda case: case.output.distance,
    "input_offset": lambda case: case.input.offsets,
    "output_offset": lambda case: case.output.offsets,
    "order_of_lengths": lambda case: case.lengths,
    "lengths": lambda case: tuple(sorted(case.lengths)),
    "rest": lambda case: (case.scale, case.input.array_type, case.output.array_type),
}


class PlanCache(Sound):
    """Plans are kept for good, and the first of each key wins."""

    def __init__(self, omit=""):
        self.omit, self.plans = omit, {}

    def plan(self, case):
        key = tuple(value(case) for name, value in FIELDS.items() if name != self.omit)
        return self.plans.setdefault(key, CachedPlan(case))


class CachedPlan(Plan):
    def execute(self, inputs, outputs):
        dtype = {"half": np.float16, "single": np.float32, "double": np.float64}[self.case.precision]
        inputs, outputs = ([buffer.view(dtype) for buffer in side] for side in (inputs, outputs))
        with np.errstate(all="ignore"):
            super().execute(inputs, inputs if self.case.in_place else outputs)


class SharedTable(Sound):
    """Length `victim` goes wrong while all the `polluters` are alive; or with `sticky`, once they have been."""

    def __init__(self, polluters="5", victim="7", cleaner="0", sticky="", symptom="wrong"):
        self.polluters, self.victim, self.cleaner = set(map(int, polluters.split(","))), int(victim), int(cleaner)
        self.sticky, self.symptom, self.alive = sticky, symptom, Counter()

    def plan(self, case):
        length = case.lengths[0]
        if length == self.cleaner:
            self.alive.clear()
        poisoned = length == self.victim and all(self.alive[each] > 0 for each in self.polluters)
        self.alive[length] += 1
        return TablePlan(case, self, poisoned)


class TablePlan(Plan):
    def __init__(self, case, backend, poisoned):
        super().__init__(case)
        self.backend, self.poisoned = backend, poisoned

    def transform(self, values):
        if self.poisoned and self.backend.symptom == "crash":
            os.abort()
        factor = {"wrong": 1.5, "bits": 1 + 2.0**-23}.get(self.backend.symptom) if self.poisoned else 1
        return super().transform(values) * factor

    def close(self):
        if not self.backend.sticky:
            self.backend.alive[self.case.lengths[0]] -= 1
