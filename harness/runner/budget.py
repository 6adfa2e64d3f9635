"""Whether a case fits in memory, judged before anything is allocated."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from harness.backends.identity import Identity
from harness.cases.case import Case, Precision
from harness.cases.features import largest_prime_factor
from harness.data.buffers import buffer_bytes
from harness.memory.host import available_bytes, format_bytes
from harness.runner.settings import Settings

_USABLE_SHARE = 0.85


class Need(NamedTuple):
    host: int
    device: int


def usable_host_bytes() -> int:
    return int(_USABLE_SHARE * available_bytes())


def plan_bytes(case: Case) -> int:
    """A guess at a plan's tables and work area. Bluestein's algorithm pads to as much as four times."""
    padding = 4 if max(map(largest_prime_factor, case.lengths)) > 17 else 1
    return 2 * padding * case.elements * case.copies * 2 * max(4, case.precision.dtype.itemsize)


@dataclass(frozen=True)
class Budget:
    """One lane's share."""

    host: int
    device: int | None  # None where the library's memory is the host's
    copies: int  # of the buffers, in host memory

    @classmethod
    def of(cls, settings: Settings, identity: Identity) -> Budget:
        lanes = settings.workers * settings.repro_processes
        host = settings.host_bytes or usable_host_bytes()
        if identity.device_bytes is None or identity.emulated:
            return cls(host // lanes, None, 2 if identity.emulated else 1)
        device = settings.device_bytes or int(_USABLE_SHARE * identity.device_bytes)
        return cls(host // lanes, device // lanes, 1)

    def need(self, case: Case, live_plan_bytes: int = 0) -> Need:
        buffers, library = sum(buffer_bytes(case)) * case.copies, plan_bytes(case) + live_plan_bytes
        # For each scalar: input and outputs in several copies, the reference, and FFTW's scratch for it.
        scalars = case.as_judged.elements * (1 if case.kind.is_real else 2)
        judging = scalars * (96 if case.precision is Precision.DOUBLE else 48)
        is_sparse = case.variant("check") is not None  # then only a library on the host touches all of it
        host = judging + (0 if is_sparse else buffers // case.precision.dtype.itemsize)
        host += 0 if is_sparse and self.device is not None else buffers * self.copies
        return Need(host + library, 0) if self.device is None else Need(host, buffers + library)

    def why_too_big(self, case: Case, live_plan_bytes: int = 0) -> str | None:
        need = self.need(case, live_plan_bytes)
        for where, wanted, limit, option in (
            ("host", need.host, self.host, "--R"),
            ("device", need.device, self.device or 0, "--V"),
        ):
            if wanted > limit:
                return (
                    f"needs about {format_bytes(wanted)} of {where} memory, "
                    f"and this worker has {format_bytes(limit)} (see {option} and -n)"
                )
        return None
