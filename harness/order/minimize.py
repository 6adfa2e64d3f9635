"""Investigates the failures of one of fftcheck's own journals: fully, or as triage within a budget."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from harness.cases.scenario import JOINER
from harness.cases.tokens import read_scenario
from harness.errors import UsageError
from harness.order.experiment import CaseExperiment, ExperimentError, Laboratory, OutOfTime
from harness.order.finding import OrderFinding
from harness.order.recording import Entry, Life, Recording
from harness.order.search import SAMPLES
from harness.order.variety import varied_first
from harness.runner.result import Result
from harness.runner.settings import Settings

DEFAULT_TRIAGE_SECONDS = 30


def minimize(
    laboratory: Laboratory, life: Life, victim: Entry, confirmations: int = 3, alone_samples: int = SAMPLES
) -> OrderFinding:
    prefix = [entry.step for entry in life.entries[: victim.index] if entry.status not in ("unsupported", "skipped")]
    experiment = CaseExperiment(laboratory, victim.step, life.worker)
    return experiment.investigate(prefix, (), confirmations, alone_samples)


def victims_of(recording: Recording, names: set[str]) -> list[tuple[Life, Entry]]:
    """The failures, or the tests with these names, each once: where it failed, with the least before it."""
    entries = [(life, entry) for life in recording.lives for entry in life.entries]
    victims: dict[str, tuple[Life, Entry]] = {}
    for life, entry in sorted(entries, key=lambda pair: (not pair[1].failed, pair[1].index)):
        if entry.name in names if names else entry.failed:
            victims.setdefault(entry.name, (life, entry))
    return list(victims.values())


@dataclass
class Triage:
    budget: float
    findings: list[OrderFinding] = field(default_factory=list)
    left_out: int = 0
    trouble: str | None = None


def triage(recording: Recording, settings: Settings, failed: list[Result], seconds: float) -> Triage:
    """A case that was the first in its child has already failed alone, and is not rerun."""
    deadline = time.monotonic() + seconds
    laboratory, outcome = Laboratory(settings, deadline), Triage(seconds)
    cost = {result.token: result.seconds for result in failed}
    victims = [
        (life, entry)
        for life, entry in recording.failures()
        if entry.name in cost and (entry.index or JOINER in entry.name)
    ]
    passed_elsewhere = {e.name for life in recording.lives for e in life.entries if e.status == "passed"}
    victims.sort(key=lambda victim: read_scenario(victim[1].name).elements)
    victims = varied_first(victims, lambda victim: (victim[1].suite, victim[1].status, victim[1].failed_checks))
    for life, entry in sorted(victims, key=lambda victim: victim[1].name not in passed_elsewhere):
        try:
            if outcome.trouble or time.monotonic() + cost[entry.name] > deadline:
                raise OutOfTime
            outcome.findings.append(minimize(laboratory, life, entry, confirmations=2, alone_samples=1))
        except OutOfTime:
            outcome.left_out += 1
        except (UsageError, ExperimentError) as error:
            outcome.trouble = str(error)
            outcome.left_out += 1
    return outcome
