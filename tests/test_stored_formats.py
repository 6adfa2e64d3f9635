"""What users stored with a released fftcheck must open whole. Never regenerate these samples: add new ones."""

import json
import shutil

import pytest

from harness.cases.selection import Selected
from harness.diagnose.known.parsing import read_known_file
from harness.journal.recording import read_recording
from harness.journal.stored import read_history
from harness.report.fold import report_of
from harness.report.json_file import read_report, write_report
from support import SAMPLES, forward, short, tokens

BACKEND = ("--backend", "plugins.faulty:Faulty", "--backend-option", "fault=flip_on_request")
RUN = (
    "run",
    *BACKEND,
    *tokens(forward(4, "half"), forward(8, "half", batch=20)),
    "--repro-db",
    "bits.db",
    "--repro-require",
)


def test_database_and_report_of_format_1(cli):
    shutil.copy(SAMPLES / "format-1/bits.db", cli.folder)
    assert "2 matched" in cli(*RUN).text
    assert "changed in batch entry 19" in cli(*RUN, env={"FLIP": "1"}).text
    assert cli("db", "accept", "bits.db", SAMPLES / "format-1/report.json").code == 0
    assert "2 matched" in cli(*RUN, env={"FLIP": "1"}).text


def test_journal_of_format_1(cli):
    (process,) = read_recording(SAMPLES / "format-1/journal").processes
    assert [(test.status, test.closed_at) for test in process.tests] == [("passed", 3), ("passed", 5), ("failed", 6)]
    assert cli("order", "replay", SAMPLES / "format-1/journal", "--backend", "plugins.caching:SharedTable").code == 1


def test_foreign_journal_of_format_1(cli):
    (cli.folder / "test_a.py").write_text("seen = []\ndef test_1(): seen.append(1)\ndef test_2(): assert not seen\n")
    assert "failed 1 of 1 times" in cli("order", "replay", SAMPLES / "format-1/foreign-journal").text


def test_known_failures_of_format_1():
    entries = read_known_file(str(SAMPLES / "format-1/known-failures.txt")).entries
    assert [(bool(entry.pattern), entry.may_pass, sorted(entry.limits)) for entry in entries] == [
        (False, False, ["backend", "checks", "status"]),
        (False, True, ["backend", "device", "version"]),
        (True, False, ["signal", "status"]),
    ]
    assert entries[1].reason == "odd distance"


def test_a_journals_results_of_format_1(tmp_path):
    for name in ("journal/run.json", "results.jsonl"):
        shutil.copy(SAMPLES / "format-1" / name, tmp_path)
    cases = [Selected("manual", token) for token in (forward(4, "half"), forward(8, "half", batch=2))]
    wrong, right = read_history(tmp_path, cases).results.values()
    assert (wrong.status, wrong.error_map.cells, right.status) == ("failed", "9999", "passed")
    assert 0 < right.pooled_l2 < 1e-3


def test_reports_of_format_1_render_and_compare(cli):
    old, new = SAMPLES / "format-1/report.json", SAMPLES / "format-1/report-with-maps.json"
    assert cli("report", new, "--against", old, "--html", "page.html").code == 0
    assert "FAILED: 1 passed, 1 failed" in (cli.folder / "page.html").read_text()


MOODY = ("--backend", "moody:Moody")
REPORTS = sorted(SAMPLES.glob("release-*/*.json"))


def halves(*lengths):
    return tokens(*(forward(length, "half") for length in lengths))


@pytest.fixture
def old(cli):
    """The folder as a user of release 1.0.0 left it."""
    shutil.copytree(SAMPLES / "release-1.0.0", cli.folder, dirs_exist_ok=True)
    return cli


def is_within(part, whole):
    if isinstance(part, dict):
        return all(key in whole and is_within(value, whole[key]) for key, value in part.items())
    if isinstance(part, list):
        return len(part) == len(whole) and all(map(is_within, part, whole))
    return part == whole


@pytest.mark.parametrize("path", REPORTS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_report_opens_whole(cli, path):
    stored = json.loads(path.read_text())
    write_report(cli.folder / "again.json", report := read_report(path))
    assert is_within(stored, json.loads((cli.folder / "again.json").read_text()))
    assert report.outcome == stored.get("exit_code", 1)
    assert cli("report", path, "--html", "page.html").code == 0


def test_released_shards_merge(old):
    merged = old.reporting("report", "shard-1.json", "shard-2.json")
    assert (merged.code, merged.report["counts"]) == (1, {"passed": 3, "failed": 1})
    assert "do not say what was selected" in merged.text


def test_a_released_database_matches_and_takes_a_released_reports_bits(old):
    run = ("run", *MOODY, *halves(4, 3, 8), "--repro-db", "bits.db", "--repro-require")
    assert "3 matched" in old(*run).text
    assert old("db", "accept", "bits.db", "red.json").text == "1 row accepted, 0 refused\n"
    (old.folder / "flip").touch()
    assert "3 matched" in old(*run).text


def test_a_released_known_failure_file_excuses_what_it_did(old):
    outcome = old.reporting("run", *MOODY, *halves(5, 6, 9), "--known-failures", "known.txt")
    assert (outcome.code, outcome.report["counts"], outcome.report["warnings"]) == (0, {"xfailed": 3}, [])


def test_released_journals_replay(old):
    outcome = old.reporting("order", "replay", "red", *MOODY)
    assert outcome.statuses == {
        c["token"]: c["status"] for c in json.loads((old.folder / "replay.json").read_text())["cases"]
    }
    assert outcome.report["replay"]["as_recorded"] == 1
    assert (
        f"polluter: {short(forward(3, 'half'))}"
        in old("order", "minimize", "red", *MOODY, "--victim", forward(7, "half")).text
    )
    (old.folder / "test_a.py").write_text("seen = []\ndef test_1(): seen.append(1)\ndef test_2(): assert not seen\n")
    assert "failed 1 of 1 times" in old("order", "replay", "foreign").text


def test_a_released_journal_resumes_with_its_crash(old):
    run = ("run", *MOODY, *halves(4, 6, 8, 10, 12), "--repro-db", "bits.db", "--journal", "stopped", "--resume")
    outcome = old.reporting(*run, "--triage-time", 0)
    assert (outcome.code, outcome.report["counts"]) == (1, {"passed": 4, "crashed": 1})
    assert "3 done, 2 to go" in outcome.text
    assert old.reporting(*run, "--known-failures", "known.txt").report["counts"] == {"passed": 4, "xfailed": 1}
    assert old.reporting("report", "stopped").code == 0


def test_a_released_journal_that_forgot_its_shutdown_does_not_resume_green(old):
    (old.folder / "abort").touch()
    assert old("run", *MOODY, *halves(11, 12), "--journal", "aborted", "--resume").code == 1


@pytest.mark.parametrize(
    ("journal", "counts"),
    [
        ("red", {"passed": 2, "failed": 4}),
        ("stopped", {"passed": 2, "crashed": 1, "not_run": 1}),
        ("shard-1", {"passed": 2}),
        ("foreign", {"passed": 1, "failed": 1}),
    ],
)
def test_a_released_journal_has_a_report_which_cannot_be_green(old, journal, counts):
    outcome = old.reporting("report", journal)
    assert (outcome.code, outcome.report["counts"]) == (1, counts)


def test_the_journal_of_release_1_1_folds_into_its_report():
    folder = SAMPLES / "release-1.1.0"
    folded, stored = report_of(read_history(folder / "journal")), read_report(folder / "report.json")
    assert (folded.counts, folded.troubles, folded.repro) == (stored.counts, stored.troubles, stored.repro)
