"""--resume must not forget a fault, and must not take a result of other code for this code's."""

import json
import os
import signal
import subprocess

import pytest

from support import ON_CURRENT_ROCM, SCRIPTED, forward, tokens

FOUR = tokens(*map(forward, (4, 5, 6, 7)))
RUN = ("run", *SCRIPTED, *FOUR, "--journal", "j", "--triage-time", 0)
DB = ("--repro-db", "bits.db")


@pytest.mark.slow_after_first
@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize("moment", ["close 5", "exit"])
def test_a_fault_in_shutting_down_stays(cli, moment, workers):
    cli.script({moment: "abort"})
    assert cli(*RUN, "-n", workers).code == 1
    cli.script()
    resumed = cli.reporting(*RUN, "--resume")
    assert (resumed.code, resumed.report["counts"]) == (1, {"passed": 4})
    assert "died of SIGABRT" in resumed.report["troubles"][0]


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_a_shutdown_that_was_cut_off_is_done_again(cli, sent):
    cli.script({"close 5": "hang"})
    assert cli.stopped(sent, *RUN).code == (2 if sent == signal.SIGTERM else -sent)
    cli.script({"close 5": "abort"})
    assert cli(*RUN, "--resume").code == 1


def test_a_finished_green_run_resumes_green_and_runs_nothing(cli):
    cli(*RUN)
    cli.take_log("calls.log")
    assert (cli(*RUN, "--resume").code, cli.take_log("calls.log")) == (0, ["start"])


@pytest.mark.slow_after_first
@pytest.mark.parametrize("workers", [0, 1])
def test_a_failed_check_stays_though_its_case_never_ended(cli, workers):
    cli.script({"execute 5": "wrong", "close 5": "hang"})
    cli.stopped(signal.SIGKILL, *RUN, "--keep-plans", 0, "-n", workers)
    cli.script()
    resumed = cli.reporting(*RUN, "--resume")
    assert (resumed.code, resumed.statuses[forward(5)], resumed.report["counts"]["passed"]) == (1, "failed", 3)


def test_changed_bits_stay_and_can_still_be_accepted(cli):
    cli("run", *SCRIPTED, *FOUR, *DB)
    cli.script({"execute 5": "other_bits", "execute 7": "hang"})
    cli.stopped(signal.SIGKILL, *RUN, *DB)
    cli.script()
    resumed = cli.reporting(*RUN, *DB, "--resume")
    assert (resumed.code, "3 matched, 1 changed" in resumed.text) == (1, True)
    assert cli("db", "accept", "bits.db", "report.json").text == "1 row accepted, 0 refused\n"


def test_a_case_whose_row_was_never_saved_is_run_again(cli):
    cli.script({"execute 7": "hang"})
    cli.stopped(signal.SIGKILL, *RUN, *DB)
    cli.script()
    assert "4 stored" in cli(*RUN, *DB, "--resume").text
    assert "4 rows" in cli("db", "show", "bits.db").text


def test_known_failures_are_those_that_are_given_now(cli):
    (cli.folder / "known.txt").write_text(forward(5))
    cli.script({"execute 5": "wrong"})
    codes = [cli(*RUN, *more).code for more in ([], ["--resume", "--known-failures=known.txt"], ["--resume"])]
    assert (codes, cli.reporting("report", "j").code) == ([1, 0, 1], 1)


@pytest.mark.usefixtures("current_emulator")
def test_a_known_bug_is_recognised_though_the_run_ended_before_its_kernels_were_read(cli):
    known_by_kernels = tokens("real_forward_len_2_38_single_op_batch_2_istride_40_1_R_odist_41")
    run = ("run", "--backend", "rocfft", *ON_CURRENT_ROCM, *known_by_kernels, "--journal", "j")
    cli(*run, "--triage-time", 0)
    (cli.folder / "j/results.jsonl").write_text("")  # The worker has noted the failure, and has not delivered it.
    resumed = cli.reporting(*run, "--resume", "--known-failures", "builtin")
    assert (resumed.code, resumed.report["counts"]) == (0, {"xfailed": 1})


def test_a_report_that_could_not_be_written_is_no_lasting_fault(cli):
    assert cli(*RUN, "--report", "/dev/full").code == 1
    assert cli.reporting(*RUN, "--resume").code == 0


LATE = """
import ctypes
from plugins.sound import Plan, Sound

class Late(Sound):
    def plan(self, case):
        return LatePlan(case)

class LatePlan(Plan):
    def transform(self, values):
        if self.case.lengths == (6,):
            {load}
        return super().transform(values)
"""


def build_library(folder, factor):
    (folder / "factor.c").write_text(f"int factor = {factor};")
    subprocess.run(["cc", "-shared", "-o", "libfactor.so", "factor.c"], cwd=folder, check=True)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("workers", [0, 1])
def test_a_module_that_was_imported_late_and_has_changed_is_noticed(cli, workers):
    (cli.folder / "late.py").write_text(LATE.format(load="import factor"))
    (cli.folder / "factor.py").write_text("FACTOR = 1")
    run = ("run", "--backend", "late:Late", *FOUR, "--journal", "j", "-n", workers)
    assert cli(*run).code == 0
    os.utime(cli.folder / "factor.py", (0, 0))  # as a fresh checkout does
    assert cli(*run, "--resume").code == 0

    (cli.folder / "elsewhere").mkdir()
    (cli.folder / "elsewhere/factor.py").write_text("FACTOR = 2")
    path = {"PYTHONPATH": f"{cli.folder / 'elsewhere'}:{os.environ['PYTHONPATH']}"}
    cli.refuses(*run, "--resume", env=path, saying="elsewhere/factor.py has changed")
    (cli.folder / "factor.py").write_text("FACTOR = 2")
    cli.refuses(*run, "--resume", saying="factor.py has changed")


def test_a_shared_object_that_was_opened_late_and_has_changed_is_noticed(cli):
    (cli.folder / "late.py").write_text(LATE.format(load="ctypes.CDLL('./libfactor.so')"))
    build_library(cli.folder, 1)
    run = ("run", "--backend", "late:Late", *FOUR, "--journal", "j")
    assert cli(*run).code == 0
    build_library(cli.folder, 2)
    cli.refuses(*run, "--resume", saying="libfactor.so has changed")


def test_a_journal_cannot_name_a_module_that_is_then_imported(cli):
    cli(*RUN)
    (cli.folder / "trap").mkdir()
    (cli.folder / "trap/__init__.py").write_text("open('sprung', 'w')")
    (cli.folder / "trap/inner.py").touch()
    files = [{"path": "/dev/zero", "build_id": "1"}, {"path": "none", "build_id": "1", "module": "trap.inner"}]
    (cli.folder / "j/main.notes.jsonl").write_text(json.dumps({"event": "loaded", "files": files}) + "\n")
    cli.refuses(*RUN, "--resume", saying="trap/inner.py has changed")
    assert not (cli.folder / "sprung").exists()
