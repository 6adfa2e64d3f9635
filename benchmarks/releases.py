"""What tiny cases cost, beside another release: `python -m benchmarks.releases ITS_PYTHON [CASES]`."""

from __future__ import annotations

import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import best_of, run_module, show
from benchmarks.speed import CASE, RUN, TINY, tiny_tokens

TOKEN = "complex_forward_len_8_single_op_batch_1"


def _seconds(python: str, command: tuple[object, ...], folder: Path) -> float:
    """Outside the checkout, so that each Python finds its own fftcheck."""
    return run_module(str(command[0]), *command[1:], folder=folder, python=python).seconds


def compare(other_python: str, count: int, folder: Path) -> None:
    many = (*RUN, "--tokens-from", tiny_tokens(folder, count))
    for what, rounds, command in (
        ("`case`, one tiny case", 25, (*CASE, TOKEN)),
        ("`run`, one tiny case", 25, (*RUN, "--token", TOKEN)),
        (f"{count:,} tiny cases, serial", 3, many),
        (f"{count:,} tiny cases, -n 2", 3, (*many, "-n", 2)),
    ):
        pythons = {"ours": sys.executable, "other": other_python}
        best = best_of(rounds, {name: partial(_seconds, python, command, folder) for name, python in pythons.items()})
        show(what, f"{best['ours']:.3f} s, against {best['other']:.3f} s", best["ours"] / best["other"], at_most=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else TINY, Path(scratch))
