"""`fftcheck fuzz`: search random problems and sequences, and shrink what fails."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import replace

from harness.cli.parsing import Parser, say
from harness.options.declared import REPORT, SEED, Group, Offer
from harness.options.request import read_request
from harness.options.sources import read_choices
from harness.options.values import AMOUNT, COUNT
from harness.paths import cache_folder
from harness.report.summary import ending
from harness.results.result import Status

_OFFER = Offer((Group.BACKEND,), singles=(REPORT, SEED))
_DEFAULT_EXAMPLES = 1000


def main(arguments: Sequence[str]) -> int:
    os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", str(cache_folder() / "hypothesis"))  # not the user's folder
    from harness.session.fuzzing import fuzz

    parser = Parser("fftcheck fuzz", description=__doc__)
    parser.add_offer(_OFFER)
    add = parser.add_argument
    add("--max-examples", metavar="N", type=COUNT, help=f"default {_DEFAULT_EXAMPLES}, unless --max-time is given")
    add("--max-time", metavar="SECONDS", type=AMOUNT, help="for searching and shrinking together")
    add("--max-elements", metavar="N", type=COUNT, default=1 << 14, help="of one problem")
    flags = parser.parse_args(arguments)

    request = read_request(read_choices(vars(flags), _OFFER))
    request = replace(request, max_time=flags.max_time or None)
    report = fuzz(
        request, flags.max_examples or (math.inf if flags.max_time else _DEFAULT_EXAMPLES), flags.max_elements
    )

    examples = report.fuzz.examples if report.fuzz else {}
    failed = sum(count for word, count in examples.items() if Status(word).fails_run)
    say(
        [
            f"{sum(examples.values()):,} examples, of which {failed:,} failed; {len(report.cases)} distinct",
            *ending(report),
        ]
    )
    return report.outcome
