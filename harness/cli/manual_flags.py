"""rocfft-test's flags that spell out one problem, for `fftcheck case` and `run`."""

from __future__ import annotations

import re
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from harness.cases.case import join
from harness.cases.patterns import Filter
from harness.cases.scenario import Scenario
from harness.cases.surroundings import read_pasted
from harness.cases.tokens import read_scenario
from harness.cases.words import USUAL_KINDS, ArrayType, Precision
from harness.cli.rocfft_test_flags import note_meaningless, note_no_effect
from harness.errors import UsageError
from harness.options.values import WHOLE

_MEANINGLESS = {
    "--isize": "buffers have their least size, between guard bands",
    "--osize": "buffers have their least size, between guard bands",
    "--inputGen": "there is one generator",
    "--manual_devices": "a multi-GPU token names its devices",
}
_SPELLING = (
    *("length", "batchSize", "transformType", "precision", "notInPlace", "auto_allocation"),
    *(side + part for side in "io" for part in ("type", "stride", "dist", "offset")),
)
_EXTRAS = ("callback", "scalefactor")  # these go with a token too
_TYPE_WORDS = (*ArrayType, "UN")


def add_problem_arguments(parser: ArgumentParser) -> None:
    """For `case`."""
    parser.add_argument("token", metavar="TOKEN", nargs="?", help="short or in full; a gtest id or a log line will do")
    add = parser.add_argument_group("rocfft-test's manual flags, in place of TOKEN").add_argument
    add("--token", dest="token_option", metavar="TOKEN")
    add("-o", "--notInPlace", action="store_true", default=None)
    _add_other_flags(add)


def add_manual_flags(parser: ArgumentParser) -> None:
    """For `run`, which has a --token of its own, and shares -o with pytest."""

    def add(*flags: str, **keywords: Any) -> None:
        keywords["help"] = SUPPRESS
        parser.add_argument(*flags, **keywords)

    add("--notInPlace", action="store_true", default=None)
    _add_other_flags(add)


def with_placement_spelled(arguments: Sequence[str]) -> list[str]:
    """`-o NAME=VALUE` is pytest's, and any other -o rocfft-test's."""
    following = [*arguments[1:], ""]
    return [
        "--notInPlace" if word == "-o" and not re.match(r"\w+=", after) else word
        for word, after in zip(arguments, following, strict=False)
    ]


def _add_other_flags(add: Callable[..., object]) -> None:
    add("--length", nargs="+", type=WHOLE, metavar="N")
    add("-b", "--batchSize", type=WHOLE, metavar="N")
    add("-t", "--transformType", type=int, choices=range(4), help=_numbered(USUAL_KINDS))
    add("--precision", choices=[precision.value for precision in Precision])
    add("--double", dest="precision", action="store_const", const="double")
    for side in "io":
        add(f"--{side}type", type=int, choices=range(len(_TYPE_WORDS)), help=_numbered(ArrayType))
        add(f"--{side}stride", nargs="+", type=WHOLE, metavar="N")
        add(f"--{side}dist", type=WHOLE, metavar="N")
        add(f"--{side}offset", nargs="+", type=WHOLE, metavar="N")
    add("--auto_allocation", choices=("on", "off", "default"))
    add("--callback", nargs="?", const="funcptr", choices=("none", "funcptr", "jit"))
    add("--scalefactor", type=float, metavar="X")
    for flags in (("--isize",), ("--osize",), ("--inputGen", "-g"), ("--manual_devices",)):
        add(*flags, dest=flags[0], nargs="+" if "size" in flags[0] else None, default=SUPPRESS, help=SUPPRESS)


def _numbered(members: Iterable[str]) -> str:
    return ", ".join(f"{number} {member}" for number, member in enumerate(members))


def read_problem(options: Namespace) -> Scenario:
    note_meaningless(options, _MEANINGLESS)
    tokens = [token for token in (options.token, options.token_option) if token is not None]
    if len(tokens) + bool(_given(options, _SPELLING)) != 1:
        raise UsageError("give one TOKEN, or spell the problem out with --length and its fellows, but not both")
    return read_scenario(_with_extras(tokens[0] if tokens else _spelled_token(options), options))


def manual_tokens(options: Namespace, pattern: str | None) -> list[str]:
    """For `run`. As in rocfft-test, these flags describe the manual case alone, and never narrow the suites."""
    note_meaningless(options, _MEANINGLESS)
    tokens = list(options.token or [])
    asks_for_it = pattern and Filter(pattern).names_manual_test and not (tokens or options.tokens_from)
    if options.length or asks_for_it:
        tokens.append(_spelled_token(options))
    else:
        for name in _given(options, _SPELLING if tokens else _SPELLING + _EXTRAS):
            note_no_effect(f"--{name}", "it describes the case of --length, and there is none")
    return [_with_extras(token, options) for token in tokens]


def _given(options: Namespace, names: Sequence[str]) -> list[str]:
    return [name for name in names if getattr(options, name) is not None]


def _with_extras(pasted: str, options: Namespace) -> str:
    token = read_pasted(pasted).token + {"funcptr": "_CB", "jit": "_JITCB"}.get(options.callback, "")
    if options.scalefactor is not None:
        token += f"_factor_{options.scalefactor!r}".replace("+", "")
    return token


def _spelled_token(options: Namespace) -> str:
    given = vars(options)
    token = (
        f"{USUAL_KINDS[options.transformType or 0]}_len_{join(options.length or [8])}_{options.precision or 'single'}"
        f"_{'op' if options.notInPlace else 'ip'}_batch_{1 if options.batchSize is None else options.batchSize}"
    )
    for side in "io":
        array_type = "UN" if given[f"{side}type"] is None else _TYPE_WORDS[given[f"{side}type"]]
        token += f"_{side}stride_{join(given[f'{side}stride'] or [1])}_{array_type}"
        token += f"_{side}dist_{given[f'{side}dist'] or 0}_{side}offset_{join(given[f'{side}offset'] or [0, 0])}"
    return token + (f"_autoallocation_{options.auto_allocation}" if options.auto_allocation in ("on", "off") else "")
