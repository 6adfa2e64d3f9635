"""The plug-in that plays any of the zoo's mutants. Outside a mutant's narrow condition it is sound."""

import threading

import numpy as np

from plugins.sound import Plan, Sound
from zoo.fake_device import FakeDevice
from zoo.mutants import MUTANTS


class Zoo(Sound):
    def __init__(self, mutant=""):
        self.mutant = MUTANTS.get(mutant)
        self.state, self.lock = {}, threading.Lock()
        self.contract = dict.fromkeys(("shared_plans", "call_forms", "work_area"), "the zoo")
        if self.mutant and self.mutant.kind == "K20":
            self.memory_space = FakeDevice()
            self.contract["streams"] = "the zoo"

    def bytes_in_use(self):
        return self.state.get("bytes", 0)

    def plan(self, case):
        fires = self.mutant and self.mutant.fires(case)
        plan = ZooPlan(case, self, self.mutant.hooks if fires else {})
        plan.hook("plan")
        return plan


class ZooPlan(Plan):
    """Hooks run at plan, before, values, result, after and close. They may change the plan's attributes."""

    def __init__(self, case, backend, hooks):
        super().__init__(case)
        self.backend, self.hooks, self.state, self.calls = backend, hooks, backend.state, 0

    def hook(self, name, *arguments):
        return self.hooks[name](self, *arguments) if name in self.hooks else None

    def execute(self, inputs, outputs, work=None, stream=None):
        if device := getattr(self.backend, "memory_space", None):
            inputs, outputs = ([device.array(buffer) for buffer in side] for side in (inputs, outputs))
            if "launch" in self.hooks:
                self.hook("launch", device, stream, inputs, outputs)
            else:
                device.queue(stream, lambda: self.run(inputs, outputs))
        else:
            self.run(inputs, outputs)

    def run(self, inputs, outputs):
        self.calls += 1
        self.inputs, self.outputs = inputs, outputs
        with np.errstate(all="ignore"):
            if self.hook("before") == "return":
                return
            values = self.changed("values", self.load(inputs))
            self.store(self.changed("result", self.transform(values)), outputs)
            self.hook("after")

    def changed(self, name, array):
        replacement = self.hook(name, array)
        return array if replacement is None else replacement

    def close(self):
        self.hook("close")
