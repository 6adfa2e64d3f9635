"""Plug-ins whose faults lie on one narrow path each."""

import time

import numpy as np

from plugins.sound import Plan, Sound

BUGS = {
    "planar": lambda case: case.input.array_type.endswith("P") and not case.kind.startswith("real"),
    "inner": lambda case: case.output.distance == 1 < min(case.batch, case.lengths[0]) and "complex" in case.kind,
}


class TwoBugs(Sound):
    """Both have one symptom. `log` gets a line for each plan that meets one."""

    def __init__(self, bugs="planar,inner", log=""):
        self.bugs, self.log = [BUGS[name] for name in bugs.split(",") if name], log

    def plan(self, case):
        if not any(bug(case) for bug in self.bugs):
            return Plan(case)
        if self.log:
            with open(self.log, "a") as file:  # noqa: PTH123
                print(case.token, file=file)
        return Doubling(case)


class Doubling(Plan):
    def transform(self, values):
        return 2 * super().transform(values)


class Pairing(Sound):
    """As when two real entries share one complex transform: a NaN in the one before reaches each entry."""

    def plan(self, case):
        return PairingPlan(case)


class PairingPlan(Plan):
    def transform(self, values):
        result = super().transform(values)
        with np.errstate(all="ignore"):
            result[1:] += 0 * result[:-1]
        return result


class Gatekeeper(Sound):
    contract = {"refuses_invalid": "this test"}

    def __init__(self, on_invalid="refuse"):
        self.on_invalid = on_invalid

    def plan(self, case):
        if "invalid" in dict(case.variants):
            if self.on_invalid == "refuse":
                raise ValueError("no")
            time.sleep(3600 if self.on_invalid == "hang" else 0)
        return Plan(case)
