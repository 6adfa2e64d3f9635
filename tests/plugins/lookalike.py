"""A plug-in that poses as rocFFT 1.0.36, with one of its known bugs, and if asked another fault right beside it."""

from plugins.sound import Plan, Sound


class LikeRocfft(Sound):
    name = "rocfft"

    def __init__(self, version="1.0.36", neighbour=""):
        super().__init__(version)
        self.has_neighbour = bool(neighbour)

    def plan(self, case):
        has_unit_strides = case.input.strides[-1] == case.output.strides[-1] == 1
        is_odd_distance = case.kind == "real_forward" and case.batch > 1 and case.input.distance % 2 == 1
        is_known = case.lengths[-1] % 2 == 0
        is_neighbour = self.has_neighbour and case.input.distance > case.input.shape[-1]
        return Wrong(case) if has_unit_strides and is_odd_distance and (is_known or is_neighbour) else Plan(case)


class Wrong(Plan):
    def transform(self, values):
        result = super().transform(values)
        result[-1] *= 1.5
        return result
