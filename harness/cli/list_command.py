"""`fftcheck list`: the selected cases, as SUITE<TAB>TOKEN."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from harness.cases.selection import select
from harness.cli.parsing import Parser
from harness.plugin.options import add_selection_options
from harness.plugin.reading import read_criteria
from harness.report.record import ExitCode


def main(arguments: Sequence[str]) -> int:
    parser = Parser("fftcheck list", description=__doc__)
    add_selection_options(parser.add_argument)
    parser.add_argument("-k", dest="keyword", metavar="EXPRESSION", default="", help="as in pytest")
    parser.add_argument("--count", action="store_true", help="print only their number")
    options = parser.parse_args(arguments)
    selection = select(read_criteria(options))
    for warning in selection.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if options.count:
        print(len(selection.cases))
    else:
        sys.stdout.writelines(f"{suite}\t{token}\n" for suite, token in selection.cases)
    return ExitCode.OK if selection.cases else ExitCode.NOTHING_EXECUTED
