"""rocfft-test's and gtest's flags that `fftcheck run` translates into its own. docs/rocfft-test.md has the table."""

from __future__ import annotations

import sys
from argparse import SUPPRESS, Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.cli.parsing import Parser
from harness.errors import UsageError
from harness.plugin.options import number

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
_EMULATION_MODES = {
    "none": "",
    "quick": "--sample=0 --emulation_prob=0.002 --V=2",
    "smoke": "--sample=0 --emulation_prob=0.005 --V=2",
    "regression": "--sample=0.01 --emulation_prob=1 --V=16",
    "extended": "--sample=0.02 --emulation_prob=1",
}


@dataclass(frozen=True)
class Translation:
    arguments: list[str]
    repeat: int = 1  # below 0, until a run fails
    listing: str | None = None  # "gtest" or "tokens"


def translate(arguments: Sequence[str]) -> Translation:
    options, rest = _parser().parse_known_args(arguments)
    note_meaningless(options, {flag: why for flag, (_, why) in MEANINGLESS.items()})
    if options.mp_lib != "none":
        raise UsageError(f"--mp_lib {options.mp_lib}: fftcheck does not run MPI ranks")
    ours = _EMULATION_MODES[options.emulation].split()
    ours += ["--callback_prob=0", "--nrand=0"] if ours else []
    ours += ["--profile=smoke"] if options.smoketest else []
    ours += ["--case-order=shuffle"] if options.gtest_shuffle else []
    ours += ["-x"] if options.gtest_fail_fast else []
    ours += [f"--seed={options.gtest_random_seed}"] if options.gtest_random_seed else []
    ours += [_output_option(options.gtest_output)] if options.gtest_output else []
    return Translation([*ours, *rest], options.gtest_repeat, options.listing)


def note_meaningless(options: Namespace, reasons: dict[str, str]) -> None:
    for flag, why in reasons.items():
        if flag in options:
            print(f"fftcheck: note: {flag} has no meaning here: {why}", file=sys.stderr)


def _parser() -> Parser:
    parser = Parser("fftcheck run", add_help=False)
    add = parser.add_argument
    for flag, (takes_value, _) in MEANINGLESS.items():
        add(flag, dest=flag, default=SUPPRESS, nargs=None if takes_value else "?")
    add("--gtest_repeat", type=number(int, -1), default=1)
    add("--gtest_list_tests", dest="listing", action="store_const", const="gtest")
    add("--printtokens", dest="listing", action="store_const", const="tokens")
    add("--emulation", "--simulation", choices=list(_EMULATION_MODES), default="none")
    add("--mp_lib", default="none")
    for flag in ("--gtest_output", "--gtest_random_seed"):
        add(flag)
    for flag in ("--smoketest", "--gtest_shuffle", "--gtest_fail_fast"):
        add(flag, action="store_true")
    return parser


def _output_option(text: str) -> str:
    form, _, path = text.partition(":")
    if form != "xml":
        raise UsageError(f"--gtest_output={text}: only xml is written in gtest's form; for JSON there is --report FILE")
    return f"--junitxml={Path(path) / 'fftcheck.xml' if path.endswith('/') else path or 'test_detail.xml'}"
