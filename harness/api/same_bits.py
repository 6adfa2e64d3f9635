"""One test's arrays, against the rows of a repro database."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import UsageError
from harness.repro.arrays import describe_changed_array, fingerprint_of
from harness.user_data.host_arrays import on_host
from repro_db.rows import Context, Row


@dataclass(frozen=True)
class BitsOptions:
    database: Path | None
    context: Context
    requires_rows: bool
    accepts_changes: bool


class SameBits:
    """It only gathers what is to be stored, since the test may yet fail."""

    def __init__(self, options: BitsOptions, test_id: str, baselines: Mapping[str, Row]) -> None:
        self._options, self._test_id, self._baselines = options, test_id, baselines
        self._calls: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        self.new_rows: list[Row] = []
        self.accepted_rows: list[Row] = []

    def __call__(self, array: Any, name: str = "") -> None:
        __tracebackhide__ = True
        try:
            given = on_host(array)
            row = Row(self._next_key(name), self._options.context, fingerprint_of(given), stored_at=int(time.time()))
        except UsageError as error:
            raise TypeError(str(error)) from None

        options, baseline = self._options, self._baselines.get(row.token)
        if not options.database:
            self.counts["not compared"] += 1
        elif not baseline and options.requires_rows:
            self.counts["missing"] += 1
            raise AssertionError(
                f"{options.database} has no row for {row.token} in {options.context}. "
                "To store one, run without --fftcheck-require"
            )
        elif not baseline:
            self.new_rows.append(row)
        elif baseline.has_bits_of(row.fingerprint):
            self.counts["matched"] += 1
        elif options.accepts_changes:
            self.accepted_rows.append(row)
        else:
            self.counts["changed"] += 1
            raise AssertionError(
                f"{row.token}: {describe_changed_array(baseline.fingerprint, row.fingerprint)}. "
                f"It is now {given.type_name} of shape {given.values.shape}.\n"
                f"If that is meant, run this test again with --fftcheck-accept, which stores it in {options.database}"
            )

    def _next_key(self, name: str) -> str:
        """A name that comes again is numbered, so a loop needs no names."""
        self._calls[name] += 1
        number = f"#{self._calls[name]}" if self._calls[name] > 1 else ""
        return " ".join(filter(None, (self._test_id, str(name), number)))
