"""Two or more faulty libraries for each of thirty kinds of fault. Each fires on a narrow condition, as real bugs do.

They are written from the bugs, not from the suites. When one escapes, widen the suites by rule.
"""

import os
from dataclasses import dataclass

import numpy as np

from benchmarks.faults import effects as do
from benchmarks.faults.effects import of_library, of_plan
from zoo import effects as own


@dataclass(frozen=True)
class Mutant:
    kind: str
    name: str
    named_by: str  # the check, status or property under which it must be reported
    fires: object
    hooks: dict


def prime(case):
    number, factor = case.size, 2
    while factor * factor <= number:
        number, factor = (number // factor, factor) if number % factor == 0 else (number, factor + 1)
    return number


def rank(case):
    return len(case.lengths)


def is_real(case):
    return case.kind.startswith("real")


def interleaved(case):
    return "P" not in case.input.array_type + case.output.array_type


def complex_op(case):
    return not is_real(case) and not case.in_place and interleaved(case)


def gapped(layout):
    return layout.strides[-1] > 1 and layout.distance > layout.strides[-1] and layout.shape[-1] > 1


def form(case, key):
    return dict(case.variants).get(key)


def all_but(*left_out):
    def key(case):
        fields = {"kind": case.kind, "batch": case.batch, "scale": case.scale}
        sides = [(s.array_type, s.shape, s.strides, s.distance, s.offsets) for s in (case.input, case.output)]
        return case.precision, case.in_place, *sides, *(value for name, value in fields.items() if name not in left_out)

    return key


def half_length_key(case):
    return (*case.lengths[:-1], case.lengths[-1] // 2) if is_real(case) else case.lengths


def always(case):
    return True


def result(function):
    return {"result": function}


# fmt: off
_ROWS = [
    ("K01", "twiddle_large_prime_even_in_place", "accuracy",
     lambda c: prime(c) >= 127 and c.size % 2 == 0 and c.in_place, {"values": own.bad_twiddle}),
    ("K01", "twiddle_radix_13_double_inverse", "accuracy",
     lambda c: prime(c) == 13 and c.precision == "double" and c.kind == "complex_inverse", {"values": own.bad_twiddle}),
    ("K02", "istride_for_ostride_when_long", "accuracy",
     lambda c: c.size >= 4096 and rank(c) == 1 and complex_op(c) and c.input.strides < c.output.strides and c.batch > 1,
     {"plan": lambda p: do.with_layout(p, "output", strides=p.case.input.strides)}),
    ("K02", "inner_batch_stride_taken_for_batch", "accuracy",
     lambda c: c.size >= 4096 and rank(c) == 1 and c.input.distance == 1 < c.batch < c.input.strides[0],
     {"plan": lambda p: do.with_layout(p, "input", strides=(p.case.batch,))}),
    ("K03", "fortran_order_read_as_c_order", "accuracy",
     lambda c: rank(c) == 2 and min(c.lengths) > 1 and c.input.strides == (1, c.input.shape[0]) and not c.in_place,
     {"plan": lambda p: do.with_layout(p, "input", strides=(p.case.input.shape[1], 1))}),
    ("K03", "batch_axis_last_ignored_with_negative_axes", "accuracy",
     lambda c: form(c, "batchaxis") == "last" and form(c, "axes"), result(lambda p, r: r[::-1])),
    ("K04", "zeros_for_strided_length_one", "accuracy",
     lambda c: c.lengths[-1] == 1 and c.input.strides[-1] > 1 and c.precision == "half", result(lambda p, r: 0 * r)),
    ("K04", "middle_axis_of_two", "accuracy",
     lambda c: rank(c) == 3 and c.lengths[1] == 2 and is_real(c), result(lambda p, r: r[:, :, ::-1])),
    ("K05", "ortho_by_whole_array", "accuracy",
     lambda c: form(c, "norm") == "ortho" and c.batch > 1, result(lambda p, r: r / np.sqrt(p.case.batch))),
    ("K05", "scale_by_n_minus_one", "accuracy",
     lambda c: c.scale != 1 and c.size > 1000, result(lambda p, r: r * p.case.size / (p.case.size - 1))),
    ("K06", "odd_real_inverse_reversed", "accuracy",
     lambda c: c.kind == "real_inverse" and c.lengths[-1] % 2 and c.lengths[-1] > 64, {"values": lambda p, v: v.conj()}),
    ("K06", "two_batch_rows_swapped", "accuracy",
     lambda c: c.batch >= 4 and rank(c) == 2, result(lambda p, r: r[[0, 1, 3, 2, *range(4, len(r))]])),
    ("K07", "imaginary_nyquist_when_cropping", "accuracy",
     lambda c: form(c, "size") == "crop" and c.kind == "real_forward" and c.lengths[-1] % 2 == 0,
     result(lambda p, r: r + 0.01j * (np.arange(r.shape[-1]) == r.shape[-1] - 1))),
    ("K07", "last_bin_dropped_for_odd_length", "accuracy",
     lambda c: c.kind == "real_inverse" and c.lengths[-1] % 2 and rank(c) == 3, {"values": do.set_to((..., -1), 0)}),
    ("K08", "float_twiddles_in_double_bluestein", "accuracy",
     lambda c: c.precision == "double" and prime(c) > 1000, result(do.keep_bits(24))),
    ("K08", "fourteen_bits_in_single", "accuracy",
     lambda c: c.precision == "single" and rank(c) == 3 and prime(c) == 5, result(do.keep_bits(14))),
    ("K09", "one_element_of_last_row", "accuracy",
     lambda c: c.precision == "single" and c.size >= 4096 and c.batch > 1, result(do.add_to_last(1e-4))),
    ("K09", "one_element_in_double_3d", "accuracy",
     lambda c: c.precision == "double" and rank(c) == 3 and c.in_place, result(do.add_to_last(2e-14))),
    ("K10", "out_ignored", "output_written",
     lambda c: form(c, "out") and rank(c) == 2 and not is_real(c), {"before": lambda p: "return"}),
    ("K10", "last_entry_of_odd_batch_skipped", "output_written",
     lambda c: c.batch % 2 and c.batch > 1 and prime(c) > 13 and not c.in_place,
     do.last_entry_skipped()),
    ("K11", "input_as_scratch_in_3d", "input_preserved",
     lambda c: rank(c) == 3 and c.kind == "real_forward" and not c.in_place, {"after": do.scribble_on_input}),
    ("K11", "planar_input_as_scratch", "input_preserved",
     lambda c: c.input.array_type == "CP" and c.size > 4096 and not c.in_place, {"after": do.scribble_on_input}),
    ("K12", "one_past_the_end_with_inner_batch", "guards_untouched",
     lambda c: c.output.distance == 1 < c.batch and prime(c) > 2048, do.write_outside(lambda p: len(p.outputs[0]))),
    ("K12", "one_before_the_start", "guards_untouched",
     lambda c: c.kind == "real_inverse" and c.precision == "half" and rank(c) == 2, do.write_outside(lambda p: -1)),
    ("K12", "padding_before_the_last_row", "gaps_untouched",
     lambda c: rank(c) == 2 and complex_op(c) and c.lengths[0] > 1 and c.output.strides[0] > c.lengths[1] * c.output.strides[1],
     do.write_outside(own.after_last_row_but_one)),
    ("K13", "zero_times_padding", "padding_unread",
     lambda c: c.kind == "real_forward" and gapped(c.input), result(lambda p, r: r + 0 * p.inputs[0][1])),
    ("K13", "stale_scratch", "second_execution",
     lambda c: c.precision == "double" and prime(c) > 17 and rank(c) == 2, result(do.add_stale_scratch)),
    ("K14", "key_without_direction", "accuracy", lambda c: not is_real(c), own.cached_under(all_but("kind"))),
    ("K14", "key_without_scale", "accuracy", lambda c: rank(c) == 2, own.cached_under(all_but("scale"))),
    ("K15", "table_key_without_real_flag", "accuracy",
     lambda c: rank(c) == 2 and min(c.lengths) > 2, do.shared_table(half_length_key, is_real)),
    ("K15", "table_key_with_sorted_lengths", "accuracy",
     lambda c: rank(c) == 3 and min(c.lengths) > 2, do.shared_table(lambda c: tuple(sorted(c.lengths)), lambda c: c.lengths)),
    ("K15", "table_freed_by_first_close", "accuracy", lambda c: c.size > 16, do.table_freed_by_first_close()),
    ("K16", "nothing_from_second_execution", "second_execution",
     lambda c: prime(c) > 127, {"before": lambda p: "return" if p.calls > 1 else None}),
    ("K16", "nothing_from_third_execution", "second_execution",
     lambda c: is_real(c) and c.size > 100, {"before": lambda p: "return" if p.calls > 2 else None}),
    ("K17", "copy_into_first_callers_input", "earlier_buffers",
     lambda c: is_real(c) and not c.in_place, do.copy_into_first_input(of_plan)),
    ("K17", "cached_plan_keeps_first_input", "earlier_buffers",
     lambda c: c.precision == "double" and rank(c) == 1, do.copy_into_first_input(of_library)),
    ("K18", "plan_stays_broken", "execute", lambda c: c.precision == "single", do.broken_after_error(of_plan)),
    ("K18", "library_stays_broken", "execute", lambda c: c.in_place, do.broken_after_error(of_library)),
    ("K19", "one_scratch_for_a_plan", "accuracy", lambda c: form(c, "threads") and rank(c) == 1, do.racing_scratch(of_plan)),
    ("K19", "one_scratch_for_bluestein", "accuracy",
     lambda c: form(c, "threads") and prime(c) > 17, do.racing_scratch(of_library)),
    ("K20", "stream_ignored", "accuracy", lambda c: form(c, "streams") and is_real(c), {"launch": do.on_default_stream}),
    ("K20", "one_work_area_for_all_streams", "accuracy",
     lambda c: form(c, "streams") and c.size > 500, {"launch": do.with_one_work_area}),
    ("K21", "bits_by_call_count", "repeatable",
     lambda c: rank(c) == 3 and c.precision == "single", result(do.last_bits(lambda p: p.calls))),
    ("K21", "bits_by_process", "repro",
     lambda c: prime(c) > 127 and c.precision == "single", result(do.last_bits(lambda p: os.getpid()))),
    ("K22", "other_factorisation_for_batches", "batch_bits",
     lambda c: c.batch > 1 and prime(c) <= 5, result(do.last_bits(lambda p: 0))),
    ("K22", "other_kernel_for_the_tail_row", "batch_bits", lambda c: c.batch == 3, result(own.nudge_last_entry)),
    ("K23", "real_rows_in_pairs", "batch_independent",
     lambda c: c.kind == "real_forward" and c.batch > 1 and c.size % 2, result(do.pair_rows)),
    ("K23", "nan_reaches_neighbour", "batch_independent",
     lambda c: c.batch > 1 and prime(c) > 100, result(lambda p, r: r + 0 * r[0])),
    ("K24", "imaginary_dc_at_8192", "imaginary_edges",
     lambda c: c.kind == "real_inverse" and c.lengths == (8192,), result(do.leak_dc)),
    ("K24", "imaginary_nyquist_in_single", "imaginary_edges",
     lambda c: c.kind == "real_inverse" and rank(c) == 1 and c.size % 2 == 0 and c.precision == "single", result(own.leak_nyquist)),
    ("K25", "pointer_rounded_down_to_16_bytes", "accuracy",
     lambda c: c.precision == "single" and c.input.array_type == "CI" and c.input.offsets[0] % 2,
     {"plan": lambda p: do.with_layout(p, "input", offsets=(p.case.input.offsets[0] - 1, 0))}),
    ("K25", "odd_real_distance", "accuracy",
     lambda c: c.kind == "real_forward" and c.size % 2 == 0 and c.batch > 1 and c.input.distance % 2 and c.input.distance > 1,
     {"plan": lambda p: do.with_layout(p, "input", distance=p.case.input.distance - 1)}),
    ("K26", "index_wraps_at_2_to_15", "accuracy",
     lambda c: complex_op(c) and c.precision == "single" and c.input.span > 2**15, {"values": own.wrap_input_index(2**15)}),
    ("K26", "strided_index_wraps_at_2_to_16", "accuracy",
     lambda c: c.kind == "real_forward" and c.input.strides[-1] > 1 and c.input.span > 2**16 and c.precision != "half",
     {"values": own.wrap_input_index(2**16)}),
    ("K27", "abort_on_half_3d_real", "crashed",
     lambda c: c.precision == "half" and rank(c) == 3 and is_real(c), {"plan": do.abort}),
    ("K27", "false_refusal_of_padded_in_place", "plan",
     lambda c: c.in_place and rank(c) == 3 and not is_real(c) and c.input.strides[1] > c.lengths[2] * c.input.strides[2],
     {"plan": do.refuse}),
    ("K27", "success_with_no_work", "accuracy",
     lambda c: c.in_place and prime(c) == 11 and c.batch > 1, {"before": lambda p: "return"}),
    ("K28", "hang_on_length_one_rows", "timeout", lambda c: rank(c) == 2 and c.lengths[1] == 1 < c.batch, {"before": do.hang}),
    ("K28", "hang_after_a_double_plan", "timeout", lambda c: prime(c) == 17, {"plan": own.hang_after_double}),
    ("K29", "two_megabytes_a_plan", "leak", lambda c: prime(c) > 17, {"close": own.keep_memory}),
    ("K29", "work_area_never_freed", "leak", lambda c: is_real(c) and rank(c) == 2, {"close": do.keep_device_bytes}),
    ("K30", "float16_conversion", "accuracy", lambda c: c.precision == "half", result(do.truncate_to_half)),
    ("K30", "fast_math_flushes_small_inputs", "accuracy",
     lambda c: c.precision == "single" and form(c, "signal"), {"values": do.flush_small}),
]
# fmt: on
MUTANTS = {row[1]: Mutant(*row) for row in _ROWS}
