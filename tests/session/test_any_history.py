"""Runs, signals, kills, resumptions, shards and merges in any order, on a library whose faults come and go.

Once any part has seen a fault, the whole is not green. And the whole's cases are those of one uninterrupted run on
a library that has just the faults that were seen. FFTCHECK_HISTORIES sets the number of histories.
"""

import json
import os
import shutil
import signal
import tempfile
from pathlib import Path

import hypothesis
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from harness.cli.main import main
from support import SCRIPTED, Cli, forward, tokens

LENGTHS = (4, 5, 6, 7)
CASES = tokens(*map(forward, LENGTHS))
# Hypothesis favours what comes first, so that is what a run could most easily forget.
KINDS = st.sampled_from([("close", "abort"), ("execute", "other_bits"), ("execute", "wrong"), ("execute", "abort")])
FAULTS = st.one_of(st.dictionaries(st.sampled_from(LENGTHS), KINDS, min_size=1, max_size=2), st.just({})).map(
    lambda chosen: {f"{call} {length}": action for length, (call, action) in chosen.items()}
)
MOMENTS = st.sampled_from([f"{call} {length}" for call in ("close", "plan") for length in LENGTHS] + ["exit"])
SIGNALS = st.sampled_from([signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
PARTS = st.integers(0, 1)
WORKERS = st.sampled_from([0, 0, 1])


class Histories(RuleBasedStateMachine):
    baseline: Path

    def __init__(self):
        super().__init__()
        self.cli = Cli(Path(tempfile.mkdtemp(dir=self.baseline.parent)))
        shutil.copy(self.baseline, self.cli.folder)
        self.seen = {}  # by part: the faults that the library has shown it
        self.is_finished = {}

    @initialize(shards=st.sampled_from([1, 2]), keep_plans=st.sampled_from([16, 0]))
    def choose(self, shards, keep_plans):
        self.shards = shards
        self.run = ("run", *SCRIPTED, *CASES, "--repro-db=bits.db", f"--keep-plans={keep_plans}", "--triage-time=0")

    @rule(part=PARTS, faults=FAULTS, workers=WORKERS)
    def run_or_resume(self, part, faults, workers):
        self.sit(part % self.shards, faults, workers)

    @rule(part=PARTS, faults=FAULTS, workers=WORKERS, moment=MOMENTS, sent=SIGNALS)
    def run_or_resume_until_stopped(self, part, faults, workers, moment, sent):
        self.sit(part % self.shards, faults | {moment: "hang"}, workers, sent)

    @rule(part=PARTS, length=st.sampled_from(LENGTHS), workers=WORKERS, sent=SIGNALS)
    def stop_inside_a_case_that_has_failed(self, part, length, workers, sent):
        """Without older plans to keep, the case's own is destroyed before its result is delivered."""
        script = {f"execute {length}": "wrong", f"close {length}": "hang"}
        self.sit(part % self.shards, script, workers, sent, "--keep-plans=0")

    def sit(self, part, script, workers, sent=None, *more):
        cli, journal = self.cli, f"journal-{part}"
        cli.script(script)
        resume = ["--resume"] if part in self.seen else []
        outcome = cli.stopped(
            sent, *self.run, f"--shard={part + 1}/{self.shards}", f"--journal={journal}", *resume, "-n", workers, *more
        )
        acted = dict(line.split(": ") for line in cli.take_log("acted.log"))
        was_stopped = "hang" in acted.values()
        self.seen.setdefault(part, {}).update({moment: action for moment, action in acted.items() if action != "hang"})
        self.is_finished[part] = not was_stopped

        if was_stopped:
            assert outcome.code == (-sent if sent == signal.SIGKILL else 2)
        else:
            assert outcome.code == (1 if self.seen[part] else 0)
        _, folded = self.merged(journal)
        assert folded["counts"].keys() <= {"passed", "not_run", "error"} or self.seen[part]
        if outcome.report:
            assert (outcome.report["exit_code"], outcome.report["cases"]) == (outcome.code, folded["cases"])
            shutil.copy(cli.folder / "report.json", cli.folder / f"report-{part}.json")

    def merged(self, *names):
        path = self.cli.folder / "merged.json"
        code = main(["report", *(str(self.cli.folder / name) for name in names), "--report", str(path)])
        return code, json.loads(path.read_text())

    @precondition(lambda self: self.seen)
    @invariant()
    def merge_what_there_is(self):
        code, _ = self.merged(*(f"journal-{part}" for part in self.seen))
        is_whole = len(self.seen) == self.shards and all(self.is_finished.values())
        assert (code == 0) == (is_whole and not any(self.seen.values()))

    def teardown(self):
        if not self.seen:
            return
        for part in range(self.shards):
            self.sit(part, {}, workers=0)  # by now the library has mended its ways
        code, whole = self.merged(*(f"report-{part}.json" for part in range(self.shards)))

        faults = {moment: action for seen in self.seen.values() for moment, action in seen.items()}
        self.cli.script(faults)
        uninterrupted = self.cli.reporting(*self.run)
        assert code == uninterrupted.code == (1 if faults else 0)
        assert outline(whole) == outline(uninterrupted.report)


def outline(report):
    """A case that was cut off after it had failed has not met the later checks."""
    return sorted((case["token"], case["status"], case["failed_checks"][:1]) for case in report["cases"])


def test_no_history_forgets_a_fault(cli):
    assert cli("run", *SCRIPTED, *CASES, "--repro-db", "bits.db").code == 0
    Histories.baseline = cli.folder / "bits.db"
    histories = int(os.environ.get("FFTCHECK_HISTORIES", 4))
    # A step takes a second or two, so a failure is shown as it was found, and not shrunk.
    settings = hypothesis.settings(max_examples=histories, stateful_step_count=5, phases=[hypothesis.Phase.generate])
    run_state_machine_as_test(Histories, settings=settings)
