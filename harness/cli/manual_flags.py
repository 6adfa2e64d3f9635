"""rocfft-test's flags that spell out one problem, for `fftcheck case`."""

from __future__ import annotations

from argparse import SUPPRESS, ArgumentParser, Namespace

from harness.cases.case import ArrayType, Kind, Precision, join
from harness.cases.scenario import Scenario
from harness.cases.surroundings import read_pasted
from harness.cases.tokens import read_scenario
from harness.cli.rocfft_test_flags import note_meaningless
from harness.errors import UsageError
from harness.options.values import WHOLE

_MEANINGLESS = {
    "--checkstride": "gaps are always checked",
    "--isize": "buffers have their least size, between guard bands",
    "--osize": "buffers have their least size, between guard bands",
    "--inputGen": "there is one generator",
    "--manual_devices": "a multi-GPU token names its devices",
}
_SPELLING = (
    *("length", "batchSize", "transformType", "precision", "notInPlace", "auto_allocation"),
    *(side + part for side in "io" for part in ("type", "stride", "dist", "offset")),
)


def add_problem_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("token", metavar="TOKEN", nargs="?", help="short or in full; a gtest id or a log line will do")
    add = parser.add_argument_group("rocfft-test's manual flags, in place of TOKEN").add_argument
    add("--token", dest="token_option", metavar="TOKEN")
    add("--length", nargs="+", type=WHOLE, metavar="N")
    add("-b", "--batchSize", type=WHOLE, metavar="N")
    add("-t", "--transformType", type=int, choices=range(4), help=_numbered(Kind))
    add("--precision", choices=[precision.value for precision in Precision])
    add("--double", dest="precision", action="store_const", const="double")
    add("-o", "--notInPlace", action="store_true", default=None)
    for side in "io":
        add(f"--{side}type", type=int, choices=range(5), help=_numbered(ArrayType))
        add(f"--{side}stride", nargs="+", type=WHOLE, metavar="N")
        add(f"--{side}dist", type=WHOLE, metavar="N")
        add(f"--{side}offset", nargs="+", type=WHOLE, metavar="N")
    add("--auto_allocation", choices=("on", "off", "default"))
    add("--callback", nargs="?", const="funcptr", choices=("none", "funcptr", "jit"))
    add("--scalefactor", type=float, metavar="X")
    add("--checkstride", dest="--checkstride", action="store_true", default=SUPPRESS, help=SUPPRESS)
    for flags in (("--isize",), ("--osize",), ("--inputGen", "-g"), ("--manual_devices",)):
        add(*flags, dest=flags[0], nargs="+" if "size" in flags[0] else None, default=SUPPRESS, help=SUPPRESS)


def _numbered(members: type[Kind] | type[ArrayType]) -> str:
    return ", ".join(f"{number} {member}" for number, member in enumerate(members))


def read_problem(options: Namespace) -> Scenario:
    note_meaningless(options, _MEANINGLESS)
    tokens = [token for token in (options.token, options.token_option) if token is not None]
    spelled = [name for name in _SPELLING if getattr(options, name) is not None]
    if len(tokens) + bool(spelled) != 1:
        raise UsageError("give one TOKEN, or spell the problem out with --length and its fellows, but not both")
    token = read_pasted(tokens[0]).token if tokens else _spelled_token(options)
    token += {"funcptr": "_CB", "jit": "_JITCB"}.get(options.callback, "")
    if options.scalefactor is not None:
        token += f"_factor_{options.scalefactor!r}".replace("+", "")
    return read_scenario(token)


def _spelled_token(options: Namespace) -> str:
    given = vars(options)
    token = (
        f"{list(Kind)[options.transformType or 0]}_len_{join(options.length or [8])}_{options.precision or 'single'}"
        f"_{'op' if options.notInPlace else 'ip'}_batch_{1 if options.batchSize is None else options.batchSize}"
    )
    for side in "io":
        array_type = "UN" if given[f"{side}type"] is None else list(ArrayType)[given[f"{side}type"]]
        token += f"_{side}stride_{join(given[f'{side}stride'] or [1])}_{array_type}"
        token += f"_{side}dist_{given[f'{side}dist'] or 0}_{side}offset_{join(given[f'{side}offset'] or [0, 0])}"
    return token + (f"_autoallocation_{options.auto_allocation}" if options.auto_allocation in ("on", "off") else "")
