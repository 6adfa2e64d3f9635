"""What the mutants do wrong. Each takes the plan, and perhaps the array that it may change."""

import dataclasses
import os
import time

import numpy as np

from plugins.faulty import beyond


def with_layout(plan, side, **changes):
    plan.case = dataclasses.replace(plan.case, **{side: dataclasses.replace(getattr(plan.case, side), **changes)})


def bad_twiddle(plan, values):
    values[..., 1] = values[..., 1].conj() if values.dtype.kind == "c" else -values[..., 1]


def keep_bits(bits):
    def rounded(plan, result):
        fraction, exponent = np.frexp(np.ascontiguousarray(result).view(np.float64))
        return np.ldexp(np.round(fraction * 2**bits) / 2**bits, exponent).view(result.dtype)

    return rounded


def add_to_last(share):
    def add(plan, result):
        result[-1].flat[-1] += share * np.abs(result).max()

    return add


def set_to(index, value):
    def assign(plan, array):
        array[index] = value

    return assign


def write_outside(index_of):
    def write(plan):
        beyond(plan.outputs[0], index_of(plan))[0] = 0

    return write


def after_last_row_but_one(plan):
    layout = plan.case.output
    last_row = layout.offsets[0] + layout.span - 1 - (layout.shape[-1] - 1) * layout.strides[-1]
    return last_row * layout.array_type.scalars_per_element - 1


def scribble_on_input(plan):
    plan.case.input.views(plan.inputs)[0][-1].flat[-1] = 0


def skip_last_entry(plan):
    plan.kept = [view[-1].copy() for view in plan.case.output.views(plan.outputs)]


def restore_last_entry(plan):
    for view, kept in zip(plan.case.output.views(plan.outputs), plan.kept, strict=True):
        view[-1] = kept


def add_stale_scratch(plan, result):
    previous, plan.scratch = getattr(plan, "scratch", 0), result.copy()
    return result + 1e-9 * previous


def cached_under(key_of):
    def take_first(plan):
        plan.case = plan.state.setdefault(key_of(plan.case), plan.case)

    return {"plan": take_first}


def shared_table(key_of, flavour_of):
    """A counted table that serves whoever asks with its key, in the flavour of the plan that made it."""

    def acquire(plan):
        plan.table = plan.state.setdefault(key_of(plan.case), {"flavour": flavour_of(plan.case), "users": 0})
        plan.table["users"] += 1

    def release(plan):
        plan.table["users"] -= 1
        if not plan.table["users"]:
            del plan.state[key_of(plan.case)]

    def use(plan, values):
        if plan.table["flavour"] != flavour_of(plan.case):
            bad_twiddle(plan, values)

    return {"plan": acquire, "close": release, "values": use}


def table_freed_by_first_close():
    def acquire(plan):
        plan.table = plan.state.setdefault(plan.case.token, {"freed": False})

    def release(plan):
        plan.table["freed"] = True
        plan.state.pop(plan.case.token, None)

    return {"plan": acquire, "close": release, "result": lambda plan, result: result * (not plan.table["freed"])}


def copy_into_first_input(holder_of):
    def copy(plan):
        first = holder_of(plan).setdefault(("first input", plan.case.token), plan.inputs[0])
        if first.ctypes.data + first.nbytes < plan.inputs[0].ctypes.data:
            first[:] = plan.inputs[0]

    return {"after": copy}


def broken_after_error(holder_of):
    def notice(plan):
        if not plan.inputs:
            holder_of(plan)["broken"] = True
        elif holder_of(plan).get("broken"):
            raise RuntimeError("an earlier call failed")

    return {"before": notice}


def racing_scratch(holder_of):
    def through_scratch(plan, values):
        holder_of(plan)["scratch"] = values
        time.sleep(0.001)
        return holder_of(plan)["scratch"]

    return {"values": through_scratch}


def on_default_stream(plan, device, stream, inputs, outputs):
    device.queue(None, lambda: plan.run(inputs, outputs))


def with_one_work_area(plan, device, stream, inputs, outputs):
    def load():
        plan.state["work"] = plan.load(inputs)

    device.queue(stream, load, lambda: plan.store(plan.transform(plan.state["work"]), outputs))


def last_bits(seed_of):
    def nudge(plan, result):
        unit = np.finfo(plan.outputs[0].dtype).eps
        return result * (1 + float(unit) * np.random.default_rng(seed_of(plan)).random(result.shape))

    return nudge


def nudge_last_entry(plan, result):
    result[-1] *= 1 + float(np.finfo(plan.outputs[0].dtype).eps)


def pair_rows(plan, result):
    """As when two real rows share one complex transform: each gets the other's rounding errors."""
    unit = float(np.finfo(plan.outputs[0].dtype).eps)
    result[1] += result[0] * unit / 4


def leak_dc(plan, result):
    return result + plan.load(plan.inputs)[:, :1].imag


def leak_nyquist(plan, result):
    return result + plan.load(plan.inputs)[:, -1:].imag


def wrap_input_index(width):
    def wrapped(plan, values):
        layout, elements = plan.case.input, np.zeros((), int)
        for extent, step in zip((layout.batch, *layout.shape), (layout.distance, *layout.strides), strict=True):
            elements = np.add.outer(elements, np.arange(extent) * step)
        return plan.inputs[0].view(layout.views(plan.inputs)[0].dtype)[(elements + layout.offsets[0]) % width]

    return wrapped


def refuse(plan):
    raise RuntimeError("invalid size")


def hang(plan):
    time.sleep(3600)


def hang_after_double(plan):
    if plan.case.precision == "double":
        plan.state["seen double"] = True
    elif plan.state.get("seen double"):
        hang(plan)


def abort(plan):
    os.abort()


def keep_memory(plan):
    plan.state.setdefault(plan.case.token, np.empty(2 << 20, np.uint8))


def keep_device_bytes(plan):
    plan.state["bytes"] = plan.state.get("bytes", 0) + (64 << 10)


def truncate_to_half(plan, result):
    """A float16 conversion that drops the exponent's lowest bit."""
    bits = np.ascontiguousarray(result).view(np.float64).astype(np.float16).view(np.uint16)
    return (bits & 0xFBFF).view(np.float16).astype(np.float64).view(result.dtype)


def flush_small(plan, values):
    return np.where(np.abs(values) < 1e-20, 0, values)
