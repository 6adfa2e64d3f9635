"""Shows how a long run is going, as a bar on a terminal and as plain lines anywhere else."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import NamedTuple

from harness.libraries.identity import Identity
from harness.records.result import Result, Status
from harness.report.commands import Commands, command_line
from harness.report.console import Console
from harness.selection.cost import nanoseconds
from harness.selection.selection import Selected
from harness.verdict.clusters.finding import cluster_results

PROGRESS = "progress:"  # Each line of progress begins with this.
_TICK_SECONDS = 0.2
_FIRST_LINE_SECONDS = 30
_LONG_SECONDS = 300  # Some CI services end a job that has printed nothing for twice this long.
_LARGE_CLUSTER = 25  # What fewer failures have in common is too often chance.
_SAMPLE = 1000  # Clusters are sought during a run among at most this many failures, and as many passes.
_SEARCH_GROWTH = 3  # Seeking them slows the run, so each search waits for this many times as many failures.
_BAR_WIDTH = 20


class _Display:
    """Shows figures in the bar of a terminal, or else in a line whenever one is due.

    `line_seconds` is the value of --progress. Without one, a log gets its first line early, for the time that is left,
    and then only enough lines to show that the run is alive.
    """

    def __init__(self, console: Console, line_seconds: float | None) -> None:
        self._console, self._line_seconds = console, line_seconds
        self._due = time.monotonic() + (line_seconds or _FIRST_LINE_SECONDS)

    def update(self, figures: Callable[[], str], bar: str = PROGRESS) -> None:
        if self._line_seconds == 0:
            return
        if self._console.takes_bar:
            self._console.show_bar(f"{bar} {figures()}")
        elif time.monotonic() >= self._due:
            self._due = time.monotonic() + (self._line_seconds or _LONG_SECONDS)
            self._console.say(f"{PROGRESS} {figures()}")


def showing_figures(
    console: Console, seconds: float | None, figures: Callable[[], str]
) -> AbstractContextManager[None]:
    """Return a context that shows the progress of a search, whose results come only at its end."""
    return _ticking(console, partial(_Display(console, seconds).update, figures))


@contextmanager
def _ticking(console: Console, act: Callable[[], None]) -> Iterator[None]:
    """Call `act` several times a second from a thread of its own, until the block ends. Then erase the bar."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(_TICK_SECONDS):
            act()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        console.say()


class Work(NamedTuple):
    """Sums up the cases that have ended: their number, the time that their sizes suggest, and the time they took."""

    cases: int
    estimated_seconds: float
    measured_seconds: float

    def multiple_left(self, all_cases: int, all_estimated_seconds: float) -> float:
        """Return how many times as much work is left as has been done.

        Time that the sizes do not explain is taken to be the same for each case. It is mostly the library's planning
        and compiling, which on a GPU takes much longer than a small transform.
        """
        overhead = max(0, self.measured_seconds - self.estimated_seconds) / self.cases
        return (all_estimated_seconds + overhead * all_cases) / (self.estimated_seconds + overhead * self.cases) - 1


def _estimated_seconds(cases: Iterable[Selected | Result]) -> float:
    return sum(nanoseconds(case.token) for case in cases) / 1e9


class Progress:
    """Shows the progress of a run, and announces large clusters of failures as soon as they form.

    It only reads the list of results, from a thread of its own. So it adds nothing to the path of a case, and a case
    that hangs does not freeze it.
    """

    def __init__(
        self,
        console: Console,
        commands: Commands,
        identity: Identity | None,
        cases: Callable[[], Sequence[Selected] | None],
        results: list[Result],
        ends_at: float | None,
    ) -> None:
        """Watch `results`, which the run appends to. Any results that it holds already are from a run that is resumed.

        `cases` returns the cases that are to run, or None until they have been listed.
        """
        self._console, self._commands, self._identity = console, commands, identity
        self._cases, self._results, self._ends_at = cases, results, ends_at
        self._seen = len(results)
        self._failures = sum(result.status.fails_run for result in results)
        self._passes = 0
        self._all_estimated = 0.0
        self._done = Work(0, 0, 0)
        self._next_search, self._announced = _LARGE_CLUSTER, set[str]()
        self._started = time.monotonic()

    def shown(self, line_seconds: float | None) -> AbstractContextManager[None]:
        """Return a context that shows the progress. `line_seconds` is the value of --progress, if that was given.

        Without it, clusters are announced only in a long run, since a short one soon ends in its summary.
        """
        announces_from = time.monotonic() + (_LONG_SECONDS if line_seconds is None else 0)
        return _ticking(self._console, partial(self._tick, _Display(self._console, line_seconds), announces_from))

    def _tick(self, display: _Display, announces_from: float) -> None:
        """Count the results that have come since the last tick, and show whatever is due."""
        new = self._results[self._seen :]
        self._seen += len(new)
        self._failures += sum(result.status.fails_run for result in new)
        self._done = Work(
            self._done.cases + len(new),
            self._done.estimated_seconds + _estimated_seconds(new),
            self._done.measured_seconds + sum(result.seconds for result in new),
        )
        self._passes += sum(result.status is Status.PASSED for result in new)
        # A cluster is described by what sets it apart from the passes. So wait for some, unless nearly all cases fail.
        are_enough = self._failures >= self._next_search * (1 if self._passes >= _LARGE_CLUSTER else 20)
        if are_enough and time.monotonic() >= announces_from:
            self._announce_clusters()
        filled = _BAR_WIDTH * self._done.cases // len(cases) if (cases := self._cases()) else 0
        display.update(self._figures, f"[{'#' * filled:.<{_BAR_WIDTH}}]")

    def _figures(self) -> str:
        now, done = time.monotonic(), self._done.cases
        rate = f"{self._failures:,} failed, {done / (now - self._started):,.0f}/s"
        if (cases := self._cases()) is None:
            return f"{self._seen:,}/?, {rate}"
        self._all_estimated = self._all_estimated or _estimated_seconds(cases)
        left = (now - self._started) * self._done.multiple_left(len(cases), self._all_estimated) if done else None
        if self._ends_at is not None:
            left = min(self._ends_at - now, float("inf") if left is None else left)
        return f"{self._seen:,}/{self._seen + len(cases) - done:,}, {rate}, {_duration(left)} left"

    def _announce_clusters(self) -> None:
        """Cluster a sample of the results so far, and announce each large cluster once, unless its bug is known."""
        results = self._results[: self._seen]
        bad = [result for result in results if result.status.blames_library]
        good = [result for result in results if result.status is Status.PASSED]
        self._next_search = _SEARCH_GROWTH * self._failures
        step = 1 + len(bad) // _SAMPLE
        sample = [*bad[::step], *good[:: 1 + len(good) // _SAMPLE]]
        for cluster in cluster_results(sample, self._identity, {})[0]:
            names = {cluster.description, cluster.example}
            if not cluster.known and cluster.count * step >= _LARGE_CLUSTER and self._announced.isdisjoint(names):
                self._announced |= names
                count = f"{'about ' * (step > 1)}{cluster.count * step:,}"
                command = command_line(self._commands.case(cluster.example), indent=2)
                self._console.say(f"So far, {count} failures with {cluster.description}", command)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "?"
    minutes, rest = divmod(max(0, round(seconds)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
