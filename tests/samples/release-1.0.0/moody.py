"""The library behind these samples. Its hash is in the journals, so an edit here makes them impossible to resume."""

import os
import time
from pathlib import Path

import numpy as np


class Moody:
    """Length 5 is wrong, 6 crashes, 7 is wrong while a plan of 3 is alive, and 9 is refused.

    Files in the working folder switch on more: `hang` for 10, `abort` for destroying 11, and `flip` for the bits of 4.
    """

    name, version, device = "moody", "1.0", "cpu"

    def __init__(self):
        self.alive = []

    def why_unsupported(self, case):
        if case.kind != "complex_forward" or case.precision != "half" or case.is_planar or len(case.lengths) > 1:
            return "only plain forward transforms in half precision"

    def plan(self, case):
        if case.lengths == (9,):
            raise RuntimeError("no kernel, status=5 device=0")
        self.alive.append(case.lengths[0])
        return Plan(case, self.alive)


class Plan:
    def __init__(self, case, alive):
        self.case, self.alive, self.length = case, alive, case.lengths[0]

    def execute(self, inputs, outputs):
        if self.length == 6:
            os.abort()
        if self.length == 10 and Path("hang").exists():
            time.sleep(3600)
        real, imaginary = self.case.input.views(inputs)
        result = np.fft.fft(real.astype(float) + 1j * imaginary.astype(float))
        if self.length == 5 or (self.length == 7 and 3 in self.alive):
            result *= 2
        real, imaginary = self.case.output.views(outputs)
        real[...], imaginary[...] = result.real, result.imag
        if self.length == 4 and Path("flip").exists():
            real.view(np.uint16)[0, 0] ^= 1

    def close(self):
        self.alive.remove(self.length)
        if self.length == 11 and Path("abort").exists():
            os.abort()
