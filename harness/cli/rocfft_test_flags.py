"""rocfft-test's and gtest's flags that `fftcheck run` translates into its own. docs/rocfft-test.md has the table."""

from __future__ import annotations

import sys
from argparse import SUPPRESS, Namespace
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness.cli.parsing import Parser
from harness.errors import UsageError
from harness.options.values import number, whole_or

_NO_WISDOM = "the reference always plans with FFTW_ESTIMATE"
_ONE_FORM = "the output has one form"
# flag: whether it takes a value, and why it means nothing here
MEANINGLESS = {
    "--skip_runtime_fails": (True, "a runtime error always fails its case, and only a lack of memory skips one"),
    "--wise": (True, _NO_WISDOM),
    "-w": (True, _NO_WISDOM),
    "--wisdomfile": (True, _NO_WISDOM),
    "--precompile": (True, "kernels are compiled as cases need them; rocFFT still reads ROCFFT_RTC_CACHE_PATH"),
    "--unittest_prob": (True, "there are no unit tests of the library; its suites follow --test_prob"),
    "--very_large_prob": (True, "large cases are sampled like the others; see --max-elements"),
    "--input_preservation_prob": (True, "every case checks that its input survives"),
    "--ngpus": (True, "a multi-GPU case names its devices; HIP_VISIBLE_DEVICES hides some"),
    "--mp_ranks": (True, "there are no MPI ranks"),
    "--mp_launch": (True, "there are no MPI ranks"),
    "--gtest_also_run_disabled_tests": (False, "no suite is disabled"),
    "--gtest_brief": (False, f"{_ONE_FORM}; see -q"),
    "--gtest_print_time": (False, f"{_ONE_FORM}; see --durations"),
    "--gtest_color": (False, f"{_ONE_FORM}; see --color"),
    "--gtest_break_on_failure": (False, "to debug, use `fftcheck case TOKEN --in-process`"),
}
_EMULATION_MODES: dict[str, dict[str, float]] = {
    "none": {},
    "quick": {"sample": 0, "emulation_prob": 0.002, "device_gib": 2},
    "smoke": {"sample": 0, "emulation_prob": 0.005, "device_gib": 2},
    "regression": {"sample": 0.01, "emulation_prob": 1, "device_gib": 16},
    "extended": {"sample": 0.02, "emulation_prob": 1},
}


@dataclass(frozen=True)
class Translation:
    options: dict[str, Any]  # fftcheck's own, by name
    for_pytest: list[str]
    repeat: int  # below 0, until a run fails
    listing: str | None  # "gtest" or "tokens"


def translate(flags: Namespace) -> Translation:
    note_meaningless(flags, {flag: why for flag, (_, why) in MEANINGLESS.items()})
    if flags.mp_lib != "none":
        raise UsageError(f"--mp_lib {flags.mp_lib}: fftcheck does not run MPI ranks")

    options: dict[str, Any] = dict(_EMULATION_MODES[flags.emulation])
    if options:
        options |= {"callback_prob": 0, "nrand": 0}
    if flags.smoketest:
        options["profile"] = "smoke"
    if flags.gtest_shuffle:
        options["case_order"] = "shuffle"
    if flags.gtest_random_seed is not None:
        options["seed"] = flags.gtest_random_seed

    for_pytest = ["-x"] if flags.gtest_fail_fast else []
    if flags.gtest_output:
        for_pytest.append(_output_option(flags.gtest_output))
    return Translation(options, for_pytest, flags.gtest_repeat, flags.listing)


def note_meaningless(options: Namespace, reasons: dict[str, str]) -> None:
    for flag, why in reasons.items():
        if flag in options:
            print(f"fftcheck: note: {flag} has no meaning here: {why}", file=sys.stderr)


def add_rocfft_test_flags(parser: Parser) -> None:
    add = partial(parser.add_argument, help=SUPPRESS)
    for flag, (takes_value, _) in MEANINGLESS.items():
        add(flag, dest=flag, default=SUPPRESS, nargs=None if takes_value else "?")
    add("--gtest_repeat", type=number(int, -1), default=1)
    add("--gtest_list_tests", dest="listing", action="store_const", const="gtest")
    add("--printtokens", dest="listing", action="store_const", const="tokens")
    add("--emulation", "--simulation", choices=list(_EMULATION_MODES), default="none")
    add("--mp_lib", default="none")
    add("--gtest_output")
    add("--gtest_random_seed", type=lambda text: whole_or("random")(text) if text else None)
    for flag in ("--smoketest", "--gtest_shuffle", "--gtest_fail_fast"):
        add(flag, action="store_true")


def _output_option(text: str) -> str:
    form, _, path = text.partition(":")
    if form != "xml":
        raise UsageError(f"--gtest_output={text}: only xml is written in gtest's form; for JSON there is --report FILE")
    return f"--junitxml={Path(path) / 'fftcheck.xml' if path.endswith('/') else path or 'test_detail.xml'}"
