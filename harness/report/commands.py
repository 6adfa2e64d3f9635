"""The commands that a failure prints, so that its reader can see it again."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from harness.cases.scenario import JOINER
from harness.order.finding import Demonstration, OrderFinding
from harness.repro.baselines import ReproOptions
from harness.runner.settings import Settings


def _command(*words: object) -> str:
    return shlex.join(["fftcheck", *map(str, words)])


@dataclass(frozen=True)
class Commands:
    arguments: tuple[str, ...]  # those that choose the backend and the limits, or a foreign suite
    baseline_arguments: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: Settings) -> Commands:
        choice = settings.backend
        words = ["--backend", choice.name, *(["--emulator"] if choice.emulator else [])]
        words += [word for key, value in choice.options.items() for word in ("--backend-option", f"{key}={value}")]
        optional = {
            "--library": choice.library,
            "--launcher": shlex.join(choice.launcher),
            "--case-timeout": settings.case_timeout,
            "--repro-processes": settings.repro_processes > 1 and settings.repro_processes,
            **{f"--{precision}_epsilon": value for precision, value in settings.epsilons.items()},
        }
        return cls((*words, *(word for flag, value in optional.items() if value for word in (flag, str(value)))))

    def with_baselines(self, repro: ReproOptions) -> Commands:
        optional = {"--repro-label": repro.label, "--repro-against": repro.against}
        words = [f"{flag}={value}" for flag, value in optional.items() if value]
        return replace(self, baseline_arguments=(f"--repro-db={repro.database}", "--repro-require", *words))

    def case(self, token: str, against_baseline: bool = False) -> str:
        return _command("case", token, *self.arguments, *(self.baseline_arguments if against_baseline else ()))

    def order(self, verb: str, journal: Path, *more: str) -> str:
        return _command("order", verb, journal, *more, *self.arguments)

    def show(self, finding: OrderFinding, journal: Path | None) -> str | None:
        names = (*finding.polluters, finding.victim)
        repeat = ("--repeat", "10") if finding.intermittent else ()
        if finding.bits_only:
            return _command("order", "hunt", "--token", JOINER.join(names), *self.arguments)
        if finding.demonstration is Demonstration.SCENARIO:
            return self.case(JOINER.join(names))
        if finding.demonstration is Demonstration.DESTROYED:
            tokens = (word for name in names for word in ("--token", name))
            return _command("run", "--keep-plans", 0, *tokens, *self.arguments)
        only = (word for name in names for word in ("--only", name))
        return self.order("replay", journal, "--worker", finding.worker, *only, *repeat) if journal else None
