import os
import pty
import re
import signal
import subprocess
import sys
import xml.etree.ElementTree as xml

import pytest

from harness.report.progress import Work
from harness.run.choosing import spread_over_suites
from harness.selection.selection import Criteria, select
from support import faulty, forward, tokens, wait_for

THREE = tokens(forward(4), forward(5), forward(6))


def test_many_failures_fit_on_a_screen_and_are_announced_early(cli):
    selection = ("--suite", "inner_batch_1D", "--max-elements", 8, "--triage-time", 0, "--progress", 0.2)
    outcome = cli.reporting("run", *faulty("wrong", on="half"), *selection)
    lines = outcome.text.splitlines()
    (cluster,) = outcome.report["clusters"]
    assert (cluster["description"], cluster["count"]) == ("precision = half", outcome.report["counts"]["failed"])
    summary = next(number for number, line in enumerate(lines) if line.endswith("from 1 likely bug:"))
    assert len(lines) - summary < 24
    assert any(re.fullmatch(r"So far, [\d,]+ failures with precision = half", line) for line in lines[:summary])
    assert any(re.fullmatch(r"progress: [\d,]+/[\d,]+, [\d,]+ failed, [\d,]+/s, \d+:\d\d left", x) for x in lines)
    assert "\r" not in outcome.text


@pytest.mark.parametrize(
    ("done", "expected"),
    [
        (Work(cases=100, estimated_seconds=1, measured_seconds=1), 99),  # The large cases are yet to come.
        (Work(cases=100, estimated_seconds=1, measured_seconds=0.5), 99),
        (Work(cases=100, estimated_seconds=1, measured_seconds=100), 4.95),  # Each case compiles for a second.
        (Work(cases=500, estimated_seconds=100, measured_seconds=300), 0),
    ],
)
def test_the_time_left_allows_for_what_each_case_takes_beyond_its_size(done, expected):
    assert done.multiple_left(all_cases=500, all_estimated_seconds=100) == pytest.approx(expected)


def test_a_terminal_gets_a_bar_even_while_a_case_hangs(cli):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "harness", "run", *faulty("hang", on="len_5_"), *THREE]
    process = subprocess.Popen(command, stdout=theirs, cwd=cli.folder)
    os.close(theirs)
    shown = b""
    while not re.search(rb"\r\x1b\[K\[#{6}\.{14}\] 1/3, 0 failed, \d+/s, 0:\d\d left", shown):
        shown += os.read(ours, 4096)
    process.terminate()
    assert process.wait() == 2
    os.close(ours)


def test_any_start_of_the_spread_order_reaches_every_suite():
    cases = select(Criteria(suites=("prime_1D", "inner_batch_2D", "1D_hermitian"), max_elements=300)).cases
    spread = spread_over_suites(cases, 0)
    assert sorted(spread) == sorted(cases)
    assert len({case.suite for case in spread[:3]}) == 3


@pytest.mark.parametrize(("workers", "seconds"), [(0, 8), pytest.param(1, 16, marks=pytest.mark.slow)])
def test_max_time_defers_even_a_hung_case_and_resume_does_the_rest(cli, workers, seconds):
    """The hang must get over half of the time, and on a busy machine a worker takes seconds to start."""
    marker = cli.folder / "slow"
    marker.touch()
    selection = ("--suite", "prime_1D", "--suite", "1D_hermitian", "--max-elements", 17, "-n", workers)
    run = ("run", *faulty("hang_later_while_marked", marker=marker), *selection)
    first = cli.reporting(*run, "--max-time", seconds)
    counts = first.report["counts"]
    assert (first.code, counts.keys()) == (1, {"passed", "deferred"})
    assert "may hang" in first.text
    assert re.search(rf"--max-time covered [\d.]+% of the cases \({counts['passed']} of \d+\), in 2 of 2", first.text)
    marker.unlink()
    second = cli.reporting(*run, "--resume")
    assert second.report["counts"] == {"passed": sum(counts.values())}
    assert f"{counts['passed']} done, {counts['deferred']} to go" in second.text


def test_resume_keeps_failures_and_rows_and_runs_nothing_twice(cli):
    marker = cli.folder / "pid"
    cases = tokens(forward(4), forward(5, "half"), forward(6), forward(7))
    backend = faulty("wrong_in_half_and_hang_once", marker=marker)
    run = ("run", *backend, *cases, "--journal", "j", "--repro-db", "bits.db", "--triage-time", 0)
    process = cli.start(*run)
    wait_for(marker.exists)
    process.send_signal(signal.SIGTERM)
    assert "repeat the command with --resume" in process.communicate()[0]
    with (cli.folder / "j/results.jsonl").open("a") as file:
        file.write('{"token": "cut sh')

    outcome = cli.reporting(*run, "--resume", "--junitxml", "j.xml")
    assert (outcome.code, outcome.report["counts"]) == (1, {"passed": 3, "failed": 1})
    assert "3 stored" in outcome.text
    assert outcome.report["cases"][1]["error_shape"].startswith("wrong by a constant factor")
    assert xml.parse(cli.folder / "j.xml").find("testsuite").get("tests") == "4"
    assert (cli.folder / "j/main.1.jsonl").read_text().count('"begin"') == 2

    cli.refuses(*run, "--token", forward(8), "--resume", saying="belongs to another run")
    cli.refuses("run", "--token", forward(9), "--resume", saying="there is no journal of this run")
    (cli.folder / "j/results.jsonl").write_text('{"token": 5}\n')
    cli.refuses(*run, "--resume", saying="line 1, is damaged")
