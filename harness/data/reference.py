"""The right answer: FFTW, in higher precision than the case, on the input as rounded."""

from __future__ import annotations

import math
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np

from harness.cases.calls import Call, needs_model
from harness.cases.case import CALLBACK_LOAD_FACTOR, CALLBACK_STORE_ADDEND, Case
from harness.cases.words import Kind, Precision, fftw_direction
from harness.data.call_model import evaluate
from harness.data.late_fftw import import_pyfftw
from harness.data.signals import fit_input, make_input
from repro_db.hashing import Hash, component_hash

LONG_DOUBLE_IS_WIDER = np.finfo(np.longdouble).nmant > np.finfo(np.float64).nmant
CACHE_BYTES = 256 << 20
_OVERHEAD_BYTES = 4096  # so that the cap bounds the number of tiny problems too


@dataclass(frozen=True)
class Expected:
    """An output as float64 of shape (batch, scalars). A long double is `high + low`, which is fast to subtract."""

    high: np.ndarray
    low: np.ndarray | None
    squared_norms: np.ndarray  # by batch entry
    peaks: np.ndarray

    @classmethod
    def of(cls, output: np.ndarray) -> Expected:
        scalars = output.reshape(len(output), -1)
        high, low = scalars.astype(np.float64, copy=False), None
        if scalars.itemsize > 8:
            low = np.subtract(scalars, high, out=np.empty_like(high), casting="same_kind")
        peaks = np.maximum(high.max(axis=1), -high.min(axis=1))
        return cls(high, low, np.einsum("ij,ij->i", high, high), peaks)

    def first(self, batch: int) -> Expected:
        low = None if self.low is None else self.low[:batch]
        return Expected(self.high[:batch], low, self.squared_norms[:batch], self.peaks[:batch])


@dataclass(frozen=True)
class Problem:
    input: np.ndarray
    expected: Expected | None
    _hashes: dict[int, Hash] = field(default_factory=dict)  # by batch count, shared with the smaller batches

    @property
    def input_hash(self) -> Hash:
        if len(self.input) not in self._hashes:
            self._hashes[len(self.input)] = component_hash(self.input.reshape(-1, self.input.shape[-1]))
        return self._hashes[len(self.input)]

    @property
    def nbytes(self) -> int:
        return _OVERHEAD_BYTES + self.input.nbytes + (self.expected.high.nbytes * 2 if self.expected else 0)


class ReferenceCache:
    """Inputs and references by logical problem. A larger batch serves a smaller, with the very same values."""

    def __init__(self, given: np.ndarray | None = None) -> None:
        self.given = given  # the data of --input
        self.capacity = CACHE_BYTES  # the newest problem stays, whatever its size
        self._problems: OrderedDict[Hashable, Problem] = OrderedDict()
        self._bytes = 0

    def clear(self) -> None:
        self._problems.clear()
        self._bytes = 0

    def get(self, case: Case, with_reference: bool = True) -> Problem:
        key = (
            case.kind,
            case.lengths,
            case.precision,
            case.scale,
            bool(case.callbacks),
            case.variant("signal"),
            (case.variants, case.batch) if needs_model(case) or case.variant("input") else None,
            with_reference,
        )
        problem = self._problems.get(key)
        if problem is None or len(problem.input) < case.batch:
            if problem is not None:
                self._bytes -= self._problems.pop(key).nbytes
            problem = None
            while self._problems and self._bytes + 48 * case.elements > self.capacity:
                self._bytes -= self._problems.popitem(last=False)[1].nbytes
            values = (
                fit_input(self.given, case) if self.given is not None and case.variant("input") else make_input(case)
            )
            values.flags.writeable = False
            problem = Problem(values, Expected.of(transform(case, values)) if with_reference else None)
            self._problems[key] = problem
            self._bytes += problem.nbytes
        self._problems.move_to_end(key)
        if len(problem.input) == case.batch:
            return problem
        expected = problem.expected and problem.expected.first(case.batch)
        return replace(problem, input=problem.input[: case.batch], expected=expected)


def transform(case: Case, values: np.ndarray) -> np.ndarray:
    """scale * FFT(load(values)), stored: of shape (batch, *output shape, components)."""
    pyfftw = import_pyfftw()
    real = np.dtype(np.longdouble if case.precision is Precision.DOUBLE else np.float64)
    if needs_model(case):
        return _result_of_call(case, values, real)
    layout = case.output
    # An entry's reference must not depend on the batch count, so the plan is for a number of entries that
    # follows from the lengths alone, on scratch arrays of a fixed alignment.
    group = max(1, 256 // math.prod(case.lengths))
    source = pyfftw.empty_aligned((group, *values.shape[1:]), real, n=64)
    shape = (*layout.shape, layout.array_type.components)
    result = pyfftw.empty_aligned((group, *shape), real, n=64) if case.kind.is_real else source
    target: np.ndarray = result if len(values) == group else np.empty((len(values), *shape), real)
    plan = pyfftw.FFTW(
        _as_numbers(source),
        _as_numbers(result),
        axes=tuple(range(1, len(case.lengths) + 1)),
        direction=fftw_direction(case.kind, len(case.lengths)),
        flags=("FFTW_ESTIMATE", *(("FFTW_DESTROY_INPUT",) if case.kind is Kind.REAL_INVERSE else ())),
    )
    for start in range(0, len(values), group):
        count = min(group, len(values) - start)
        source[:count], source[count:] = values[start : start + count], 0
        if case.callbacks:
            source *= real.type(CALLBACK_LOAD_FACTOR)
        plan.execute()
        if target is not result:
            target[start : start + count] = result[:count]
    if case.scale != 1:
        target *= real.type(case.scale)
    if case.callbacks:
        target[..., 0] += real.type(CALLBACK_STORE_ADDEND)
    return target


def _result_of_call(case: Case, values: np.ndarray, real: np.dtype) -> np.ndarray:
    call, layout = Call(case.without("wrap")), case.output
    target = np.empty((len(values), *layout.shape, layout.array_type.components), real)
    argument = call.argument(_as_numbers(values.astype(real)))
    result = evaluate(call.function, argument, real.type, **call.keywords())
    call.arranged(_as_numbers(target))[...] = result * call.factor
    return target


def _as_numbers(components: np.ndarray) -> np.ndarray:
    if components.shape[-1] == 2:
        components = components.view(np.result_type(components.dtype, np.complex64))
    return components[..., 0]
