"""Records, replays and minimises any pytest suite, through a plugin that is never installed into its environment."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import __version__
from harness.errors import UsageError
from harness.order.finding import OrderFinding
from harness.order.recording import FOREIGN, UNFINISHED, Entry, Life, Recording, read_lives
from harness.order.replay import Replayed
from harness.order.search import diagnose
from harness.runner.journal import create_journal

RECORDER = Path(__file__).parent / "standalone" / "fftcheck_order_recorder.py"
_WORKER_ID = re.compile(r"[\w.-]+")  # it goes into an execnet spec, whose other parts could name a program
_SHOWN_OUTPUT = 3000


@dataclass
class ForeignSuite:
    python: str
    arguments: Sequence[str]
    record_env: Sequence[str] = ()
    worker_count: int | None = None
    runs: int = 0
    last_start: dict[str, Any] = field(default_factory=dict)  # versions and variables, as last seen

    @classmethod
    def recorded_in(cls, recording: Recording, python: str, arguments: Sequence[str]) -> ForeignSuite:
        globs, count = recording.manifest.get("record_env"), recording.lives[0].start.get("worker_count")
        globs = list(map(str, globs)) if isinstance(globs, list) else []
        return cls(python, arguments, globs, count if isinstance(count, int) else None)

    def record(self, folder: Path) -> int:
        """Run the suite as it is, showing its output. Returns pytest's exit code."""
        create_journal(folder, {"kind": FOREIGN, "version": __version__, "record_env": list(self.record_env)})
        return self._pytest(folder, None, quiet=False).returncode

    def run(self, lanes: Mapping[str, Sequence[str]], quiet: bool = True) -> dict[str, list[Entry]]:
        """Run these tests on these workers, in this order. A crash cuts its lane short."""
        for worker in lanes:
            if not _WORKER_ID.fullmatch(worker):
                raise UsageError(f"the journal's worker id '{worker}' is not one that xdist gives")
        with tempfile.TemporaryDirectory() as scratch:
            done = self._pytest(Path(scratch), lanes, quiet)
            lives = {life.worker: life for life in read_lives(Path(scratch), tokens=False)}
        output = (done.stdout or "")[-_SHOWN_OUTPUT:]
        for worker in lanes:
            life = lives.get(worker, Life(worker, {}))
            if missing := life.start.get("missing"):
                raise UsageError(
                    f"pytest did not collect {len(missing):,} of the journal's tests, such as {missing[0]}. Run this "
                    f"in the suite's folder, with the suite's arguments after `--`\n{output}"
                )
            if not life.entries:
                raise UsageError(f"pytest exited with {done.returncode} before {worker} ran a test\n{output}")
            self.last_start = life.start
        return {worker: lives[worker].entries for worker in lanes}

    def _pytest(
        self, journal: Path, lanes: Mapping[str, Sequence[str]] | None, quiet: bool
    ) -> subprocess.CompletedProcess[str]:
        self.runs += 1
        job = {"journal": str(journal.absolute()), "record_env": list(self.record_env), "lanes": lanes}
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copy(RECORDER, scratch)
            job_file = Path(scratch) / "job.json"
            job_file.write_text(json.dumps(job | {"worker_count": self.worker_count}))
            path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), scratch]))
            try:
                return subprocess.run(
                    [self.python, "-m", "pytest", "-p", RECORDER.stem, *self.arguments],
                    env=os.environ | {"PYTHONPATH": path, "FFTCHECK_ORDER_JOB": str(job_file)},
                    stdout=subprocess.PIPE if quiet else None,
                    stderr=subprocess.STDOUT if quiet else None,
                    text=True,
                    errors="replace",
                )
            except OSError as error:
                raise UsageError(f"cannot start {self.python}: {error.strerror}") from None

    def replay(self, lives: Sequence[Life], quiet: bool) -> list[Replayed]:
        ran = self.run({life.worker: [entry.name for entry in life.entries] for life in lives}, quiet)
        replayed = []
        for life in lives:
            now = ran[life.worker]
            statuses = [entry.status for entry in now] + ["not_run"] * (len(life.entries) - len(now))
            replayed += [
                Replayed(
                    life.worker,
                    entry,
                    "crashed" if status == UNFINISHED else status,
                    status in ("failed", UNFINISHED),
                )
                for entry, status in zip(life.entries, statuses, strict=False)
            ]
        return replayed

    def minimize(self, life: Life, victim: Entry, confirmations: int | None) -> OrderFinding:
        runs = self.runs
        prefix = [entry.name for entry in life.entries[: victim.index]]
        found = diagnose(_TestExperiment(self, life.worker, victim.name), prefix, (), confirmations)
        return OrderFinding(
            victim.name,
            found.verdict,
            tuple(found.polluters),
            reverse_is_safe=found.reverse_is_safe,
            intermittent=found.intermittent,
            symptom="its process dies" if victim.status in (UNFINISHED, "crashed") else "",
            worker=life.worker,
            runs=self.runs - runs,
        )


@dataclass(frozen=True)
class _TestExperiment:
    suite: ForeignSuite
    worker: str
    victim: str

    def fails_after(self, before: Sequence[str]) -> bool:
        ran = self.suite.run({self.worker: [*before, self.victim]})[self.worker]
        return len(ran) > len(before) and ran[-1].failed

    def reverse(self, polluters: Sequence[str]) -> tuple[bool, bool]:
        first, *others = self.suite.run({self.worker: [self.victim, *polluters]})[self.worker]
        return first.failed, any(entry.failed for entry in others)
