"""What the zoo's mutants do wrong, beyond the effects of the random faults."""

import numpy as np

from benchmarks.faults.effects import hang


def bad_twiddle(plan, values):
    values[..., 1] = values[..., 1].conj() if values.dtype.kind == "c" else -values[..., 1]


def after_last_row_but_one(plan):
    layout = plan.case.output
    last_row = layout.offsets[0] + layout.span - 1 - (layout.shape[-1] - 1) * layout.strides[-1]
    return last_row * layout.array_type.scalars_per_element - 1


def cached_under(key_of):
    def take_first(plan):
        plan.case = plan.state.setdefault(key_of(plan.case), plan.case)

    return {"plan": take_first}


def nudge_last_entry(plan, result):
    result[-1] *= 1 + float(np.finfo(plan.outputs[0].dtype).eps)


def leak_nyquist(plan, result):
    return result + plan.load(plan.inputs)[:, -1:].imag


def wrap_input_index(width):
    def wrapped(plan, values):
        layout, elements = plan.case.input, np.zeros((), int)
        for extent, step in zip((layout.batch, *layout.shape), (layout.distance, *layout.strides), strict=True):
            elements = np.add.outer(elements, np.arange(extent) * step)
        return plan.inputs[0].view(layout.views(plan.inputs)[0].dtype)[(elements + layout.offsets[0]) % width]

    return wrapped


def hang_after_double(plan):
    if plan.case.precision == "double":
        plan.state["seen double"] = True
    elif plan.state.get("seen double"):
        hang(plan)


def keep_memory(plan):
    plan.state.setdefault(plan.case.token, np.empty(2 << 20, np.uint8))
