"""Defines the entry in which a library's folder records one known bug.

An entry is the only place where a bug is written down. `verdict/known_bugs.py` turns it into an expected failure, the
suite `regressions` runs its cases, and scripts/findings_table.py writes its row of docs/findings.md. To add a bug, add
an entry to `BUGS` in the library's `known_bugs` module, and run that script.

Keep an entry as narrow as the failures allow, so that it cannot hide another bug beside it. The first entry that fits
a failure gets it, so put narrow entries before wide ones. A condition on the problem holds for the GPUs and versions
that it was fitted to. So if the bug lies in certain kernels, name them: they tell it on any GPU, and in later versions.
"""

from __future__ import annotations

import fnmatch
import re
from enum import Enum, auto
from functools import cached_property

from msgspec import Struct

from harness.cases.conditions import Condition, read_condition
from harness.libraries.identity import Identity

# These checks fail when a part of the output is left out.
UNWRITTEN = ("accuracy", "output_written", "scratch_unread")
# These checks fail when elements are taken from the wrong place, or put in the wrong place.
MISPLACED = (*UNWRITTEN, "gaps_untouched", "guards_untouched", "padding_unread")
# These checks fail when there is a race, since any execution may then be wrong or differ from the others.
RACE = ("accuracy", "second_execution", "repeatable")


class Standing(Enum):
    """Says what is known of a bug in the version under test."""

    SEEN = auto()  # The version lies between the first and the last that were seen to have the bug.
    NOT_YET_FIXED = auto()  # The version is later than those, and the changelog puts the fix later still.
    UNKNOWN = auto()  # The version is later than any that fftcheck has run, and no fix is recorded.
    GONE = auto()  # The version has the fix, or fftcheck has run a later one than `last` and not met the bug.


class Versions(Struct, frozen=True):
    """Names the versions of a library that were seen to have a bug, and the one that fixes it."""

    backends: tuple[str, ...]  # These are globs for the name that a backend reports.
    first: str
    last: str  # This version is included, and so are its patch releases: "12.0" covers 12.0.1.
    fixed_in: str = ""  # Set this only if the makers' changelog or pull request says so. A guess does not belong here.
    device: str = ""  # If this is set, only devices with these words in their name have the bug.

    def has_reached(self, identity: Identity) -> bool:
        """Say whether this is one of these libraries, in the first version that has the bug or in any later one."""
        is_named = any(fnmatch.fnmatchcase(identity.name, glob) for glob in self.backends)
        return is_named and self.device in identity.device and _numbers(self.first) <= _numbers(identity.version)


def _numbers(version: str) -> tuple[int, ...]:
    """Return the first dotted number in a version. For "2.13.0+cpu", that is (2, 13, 0)."""
    found = re.search(r"[0-9]{1,9}(?:\.[0-9]{1,9})*", version)
    return tuple(map(int, found[0].split("."))) if found else ()


class SourceReading(Struct, frozen=True):
    """Names the place in a library's newest source where someone looked for a bug's cause."""

    revision: str  # This is the commit or the release that was read.
    file: str
    function: str


class FaultyCode(SourceReading, frozen=True):
    """Says that the code that causes a bug is still in this place."""


class CorrectedCode(SourceReading, frozen=True):
    """Says that the code in this place no longer makes the bug's mistake."""


class KnownBug(Struct, frozen=True, eq=False, dict=True, kw_only=True):
    """Records one bug: which versions have it, which cases it hits, how they fail, and what the manual says of it."""

    id: str
    title: str  # A run prints this above the bug's failures.
    versions: Versions
    also_in: tuple[Versions, ...] = ()  # These libraries call the same code.
    when: str  # Every case that the bug hits fits this condition. docs/cases.md has the syntax.
    example: str  # This is the token of the smallest such case.
    example_needs: str = ""  # The example fails only with this --emulator-arch, if the default GPU does not show it.

    # These fields list the ways in which a case may fail. Any other failure is a different bug.
    checks: tuple[str, ...] = ()  # Any of these checks may fail.
    signals: tuple[str, ...] = ()  # The library may die of one of these signals.
    gpu_fault: str = ""  # A kernel may fault on a GPU, whose runtime then says something that matches this expression.
    may_hang: bool = False
    refusal: str = ""  # The library may refuse the plan, with a reason that matches this regular expression.
    refused_kernels: tuple[str, ...] = ()  # These are like `kernels`, but are asked of a refusal.

    # These fields narrow the failed checks, the crashes and the hangs, but not a refusal. All that are set must hold.
    kernels: tuple[str, ...] = ()  # Each regular expression matches the name of a kernel of the plan.
    library_says: tuple[str, ...] = ()  # Each regular expression matches the library's message, unless a GPU faults.
    crash_says: tuple[str, ...] = ()  # These are like `library_says`, but are asked only of `signals`.
    largest_l2: dict[str, float] = {}  # The relative L2 error is below the value for the case's precision.
    overflows: bool = False  # The output has a NaN or an infinity.
    leaks_only: tuple[str, ...] = ()  # No other kind of memory grows.
    shares_work_area: bool = False  # The case's streams share a plan that has a work area.
    depends_on_order: bool = False  # The case does not fail in this way when it runs alone.

    # These fields change how the bug's cases are run and judged.
    comes_and_goes: bool = False  # A case may fail in one run and pass in the next.
    corrupts_memory: bool = False  # The cases run in a process of their own, where they can harm only each other.
    regression_cases: tuple[str, ...] | None = None  # The suite `regressions` runs these. None stands for the example.

    # These fields fill the bug's row in docs/findings.md. The texts are Markdown.
    details: str  # This says what happens, and why if that is known.
    seen_in: str  # This names the versions and the hardware on which the bug was really seen.
    newest_source: FaultyCode | CorrectedCode | None = None  # This decides the row's group, and excuses nothing.
    in_rocfft_test: str = ""  # This says whether rocfft-test's own cases meet it, by benchmarks/known_bugs.py.
    url: str | None = None  # This is the makers' report or fix, or one that looks like it. A run prints it too.
    upstream: str = "[Reported]({url})"  # This says what the link is. It is used only if there is a `url`.
    is_counted: bool = True  # This is false if another entry has the same cause, or if no promise is broken.
    is_in_newest: bool = True  # The newest version that fftcheck has run still has the bug.

    @cached_property
    def condition(self) -> Condition:
        return read_condition(self.when)

    def versions_of(self, identity: Identity) -> Versions | None:
        """Return the range that concerns the library under test, or None if no version up to it has this bug."""
        return next((each for each in (self.versions, *self.also_in) if each.has_reached(identity)), None)

    def standing_in(self, identity: Identity) -> Standing | None:
        """Return what is known of this bug in the library under test, or None if no version up to it has it."""
        if not (versions := self.versions_of(identity)):
            return None
        own, last = _numbers(identity.version), _numbers(versions.last)
        if own[: len(last)] <= last:
            return Standing.SEEN
        if versions.fixed_in:
            return Standing.NOT_YET_FIXED if own < _numbers(versions.fixed_in) else Standing.GONE
        return Standing.UNKNOWN if self.is_in_newest else Standing.GONE

    def is_in(self, identity: Identity) -> bool:
        """Say whether the library under test is known to have this bug, from a run or from its changelog."""
        return self.standing_in(identity) in (Standing.SEEN, Standing.NOT_YET_FIXED)
