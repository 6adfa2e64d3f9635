"""Reads known-failure files: entries as people write them, and the failures of pasted logs."""

from __future__ import annotations

import re
from dataclasses import dataclass

from harness.cases.patterns import Filter
from harness.cases.surroundings import token_words
from harness.cases.tokens import read_scenario
from harness.diagnose.conditions.reading import read_condition
from harness.diagnose.known.entry import Entry
from harness.diagnose.known.limits import QUOTES, read_limits
from harness.errors import UsageError
from harness.logs.failures import failed_tests, token_of_failure
from harness.logs.junit import is_junit
from harness.results.result import Status
from harness.text_files import read_text

FORMAT = 1
HEADING = "# fftcheck known failures, format"
MAX_PATTERNS = 10_000
MAX_LINE_CHARACTERS = 1 << 17
_LEAD = re.compile(rf"(?:[-*\u2022]\s+)?[{QUOTES}]?([^\s{QUOTES},;#]+)[{QUOTES}]?[,;]?")
_CONDITION = re.compile(
    rf"(?:[-*\u2022]\s+)?[{QUOTES}]?when\s*\((?P<text>[^()#]*)(?P<end>\)[{QUOTES}]?[,;:]?)?", re.IGNORECASE
)
_LOG = re.compile(r"(?i:\[ +(?:RUN|OK|FAILED|PASSED) +\])|\[[=-]{10}\]|\b(?:PASSED|FAILED)\b|^={3,} ")
_VERDICT_AFTER_ID = re.compile(rf"\s+(?:{'|'.join(Status)}|xfail|xpass)\b", re.IGNORECASE)  # as `pytest -v` prints it
_BARE_ID = re.compile(r"\S+::\S+")
_FROM_A_LOG = "from a log"
_EXPECTED = "expected a token, a pattern with * or ?, or when(CONDITION)"


@dataclass(frozen=True)
class KnownFile:
    entries: list[Entry]
    warnings: list[str]


def read_known_file(path: str) -> KnownFile:
    text = read_text(path)
    if is_junit(text):
        return _with_failed_tests(KnownFile([], []), text, path)

    lines, entries, strange, is_log = text.splitlines(), [], [], False
    warnings: list[str] = []
    for number, raw in enumerate(lines, 1):
        line = raw.strip()
        try:
            if len(line) > MAX_LINE_CHARACTERS:
                raise UsageError(f"it is over the limit of {MAX_LINE_CHARACTERS:,} characters")
            if not line.strip(",;") or line.startswith(("#", "//")):
                _check_format(line)
            elif condition := _CONDITION.match(line):
                try:
                    entries.append(_conditional_entry(condition, path, number, warnings))
                except UsageError as error:  # in a log, it may be a line of somebody's source
                    strange.append(f"line {number}: {error}")
            elif entry := _written_entry(line, path, number, warnings) or _logged_entry(line, path, number):
                entries.append(entry)
                is_log |= entry.reason == _FROM_A_LOG
            else:
                strange.append(f"line {number}: {_EXPECTED}, but found {line[:80]!r}")
                is_log |= bool(_LOG.search(line))
        except UsageError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
    if is_log:  # xdist announces each test with its bare id, before any verdict
        entries = [entry for entry in entries if not _BARE_ID.fullmatch(lines[entry.line - 1].strip())]
    elif strange:
        raise UsageError(f"{path}, {strange[0]}")
    if sum(not entry.is_exact for entry in entries) > MAX_PATTERNS:
        raise UsageError(f"{path} is over the limit of {MAX_PATTERNS:,} patterns")
    known = KnownFile(entries, warnings)
    return _with_failed_tests(known, text, path) if is_log else known


def _check_format(line: str) -> None:
    found = re.match(rf"{HEADING} ([0-9]{{1,9}})", line, re.IGNORECASE)
    if found and int(found[1]) > FORMAT:
        raise UsageError(f"it has format {found[1]}, and this fftcheck reads up to {FORMAT}: upgrade it")


def _conditional_entry(found: re.Match[str], path: str, number: int, warnings: list[str]) -> Entry:
    if not found["end"]:
        raise UsageError("when( needs its closing bracket, and a condition has none inside it")
    condition = read_condition(found["text"])
    entry = Entry(path, number, f"when({condition})", condition=condition)
    warnings += read_limits(entry, found.string[found.end() :])
    return entry


def _written_entry(line: str, path: str, number: int, warnings: list[str]) -> Entry | None:
    """A line that starts with its subject."""
    if not (lead := _LEAD.match(line)):
        return None
    word, rest = lead[1].rstrip(":"), line[lead.end() :]
    if re.search(r"[*?]", word):
        if not re.fullmatch(r"[\w*?/.:+-]+", word) or re.fullmatch(r"[*?]{2,}", word):
            return None
        entry = Entry(path, number, word, pattern=Filter(word.lower()))
    elif (words := token_words(word)) and not ("::" in word and _VERDICT_AFTER_ID.match(rest)):
        entry = Entry(path, number, read_scenario(words[0]).token)
    else:
        return None
    warnings += read_limits(entry, rest)
    return entry


def _logged_entry(line: str, path: str, number: int) -> Entry | None:
    token = token_of_failure(line)
    return Entry(path, number, read_scenario(token).token, _FROM_A_LOG) if token else None


def _with_failed_tests(known: KnownFile, text: str, path: str) -> KnownFile:
    """Adds those that no single line tells of, such as a crash."""
    failed, listed = failed_tests(text, path), {entry.subject for entry in known.entries}
    entries = [Entry(path, number, read_scenario(token).token, _FROM_A_LOG) for token, number in failed.tokens.items()]
    return KnownFile(
        known.entries + [each for each in entries if each.subject not in listed], known.warnings + failed.warnings
    )
