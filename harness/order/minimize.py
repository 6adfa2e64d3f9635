"""Investigates the failures of one of fftcheck's own journals: fully, or as triage within a budget."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from harness.cases.scenario import JOINER
from harness.cases.tokens import read_scenario
from harness.errors import OwnFault, TimeIsUp, UsageError
from harness.journal.recording import RecordedProcess, RecordedTest, Recording
from harness.order.experiment import CaseExperiment
from harness.order.replay import step_of
from harness.order.rerunner import Rerunner
from harness.order.search import SAMPLES
from harness.order.variety import varied_first
from harness.results.order_finding import OrderFinding
from harness.results.result import Result, Status
from harness.results.searches import Triage
from harness.runner.settings import Settings

Victim = tuple[RecordedProcess, RecordedTest]


def minimize(rerunner: Rerunner, victim: Victim, confirmations: int = 3, alone_samples: int = SAMPLES) -> OrderFinding:
    process, test = victim
    prefix = [step_of(earlier) for earlier in process.tests[: test.index] if not earlier.status.is_untested]
    experiment = CaseExperiment(rerunner, step_of(test), process.worker)
    return experiment.investigate(prefix, (), confirmations, alone_samples)


def victims_of(recording: Recording, names: Collection[str]) -> list[Victim]:
    """The failures, or the tests with these names, each once: where it failed, with the least before it."""
    victims: dict[str, Victim] = {}
    for process, test in sorted(recording.tests(), key=lambda victim: (not victim[1].failed, victim[1].index)):
        if test.name in names if names else test.failed:
            victims.setdefault(test.name, (process, test))
    return list(victims.values())


def triage(
    recording: Recording, settings: Settings, failed: Sequence[Result], seconds: float
) -> Iterator[OrderFinding | Triage]:
    """Reruns failures alone for so many seconds. It gives each finding as it is made, and last the account of all."""
    deadline = time.monotonic() + seconds
    rerunner = Rerunner(replace(settings, ends_at=deadline))
    cost = {result.token: result.seconds for result in failed}
    left_out, trouble = 0, None
    for victim in _most_telling_first(recording, cost):
        try:
            if trouble or time.monotonic() + cost[victim[1].name] > deadline:
                raise TimeIsUp
            yield minimize(rerunner, victim, confirmations=2, alone_samples=1)
        except TimeIsUp:
            left_out += 1
        except (UsageError, OwnFault) as error:
            left_out, trouble = left_out + 1, str(error)
    yield Triage(seconds, left_out, trouble)


def _most_telling_first(recording: Recording, failed: Collection[str]) -> list[Victim]:
    """Those that passed elsewhere, then the smallest of each sort. The first in a child has already failed alone."""
    victims = [
        (process, test)
        for process, test in recording.tests()
        if test.failed and test.name in failed and (test.index or JOINER in test.name)
    ]
    victims.sort(key=lambda victim: read_scenario(victim[1].name).elements)
    victims = varied_first(victims, lambda victim: (victim[1].suite, victim[1].status, victim[1].failed_checks))
    passed_elsewhere = {test.name for _, test in recording.tests() if test.status is Status.PASSED}
    return sorted(victims, key=lambda victim: victim[1].name not in passed_elsewhere)
