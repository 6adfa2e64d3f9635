"""The files of `--tokens-from`: lists of tokens, logs, and the command lines that rocFFT logs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from harness.cases.scenario import Scenario
from harness.cases.surroundings import token_words
from harness.cases.tokens import read_scenario
from harness.errors import UsageError
from harness.logs.failures import failed_tests, token_of_failure
from harness.logs.junit import is_junit
from harness.options.spelled_problem import token_of_bench_line
from harness.text_files import read_text

_COMMENT = re.compile(r"(^|\s)#(\s.*|[^0-9].*)|Note: Google Test filter.*")  # a filter has parts of tokens
_HINTS = {
    "rocfft_plan_create,": "It is a trace of rocFFT's calls. Log with ROCFFT_LAYER=2, and give its rocfft-bench lines",
    "vs_fftw/": "Numbered ids do not name a problem. Give tokens, as a later rocfft-test prints them",
}


class TokenFile(NamedTuple):
    scenarios: list[Scenario]  # each once, in order
    warnings: list[str]


def read_token_file(path: str, only_failed: bool = False) -> TokenFile:
    """`-` is standard input."""
    text = read_text(path)
    warnings: list[str] = []
    if only_failed:
        failed, warnings = failed_tests(text, path)
        lines = [] if is_junit(text) else enumerate(text.splitlines(), 1)
        numbered = [(number, token) for number, line in lines if (token := token_of_failure(line))]
        numbered = sorted([*numbered, *((number, token) for token, number in failed.items())], key=lambda pair: pair[0])
    else:
        numbered = list(enumerate(text.splitlines(), 1))

    scenarios: dict[str, Scenario] = {}
    for number, line in numbered:
        try:
            for scenario in _scenarios_in(line):
                scenarios.setdefault(scenario.token, scenario)
        except UsageError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
    if not scenarios:
        hints = [hint for sign, hint in _HINTS.items() if sign in text and not token_words(text)]
        raise UsageError(". ".join([f"{path} holds no {'failed case' if only_failed else 'token'}", *hints, *warnings]))
    return TokenFile(list(scenarios.values()), warnings)


def _scenarios_in(line: str) -> Iterator[Scenario]:
    line = _COMMENT.sub("", line)
    return map(read_scenario, token_words(line) or filter(None, [token_of_bench_line(line)]))
