import time

import pytest

from harness.diagnose.known.aftermath import Aftermath
from harness.runner.settings import BackendChoice, Settings
from support import forward, full, running, tokens

LIKE_MKL = "plugins.lookalike:LikeMkl"
RUN = ("run", "--backend", LIKE_MKL)
BUILTIN = ("--known-failures", "builtin")
CORRUPTING = full("complex_forward_len_2_512_double_op_batch_1_istride_1024_2_CI")
UNSUSPECTED = full("complex_forward_len_2_2_double_op_batch_1")  # it fits no known bug, but corrupts the plug-in too


@pytest.mark.parametrize("workers", [0, 1])
def test_later_failures_that_pass_alone_are_the_corrupting_bugs(cli, workers):
    outcome = cli.reporting(*RUN, *BUILTIN, *tokens(CORRUPTING, forward(6), forward(5)), "-n", workers)
    assert (outcome.code, outcome.report["counts"]) == (0, {"passed": 1, "xfailed": 2})
    for case in outcome.report["cases"]:
        if case["status"] == "xfailed":
            assert case["message"].startswith("known (builtin, mkl-strided-rows)")
            assert case["message"].endswith(CORRUPTING)


def test_so_is_a_crash_in_a_case_that_would_be_declined(cli):
    outcome = cli.reporting(*RUN, *BUILTIN, *tokens(CORRUPTING, forward(5, "half")))
    assert (outcome.code, outcome.report["counts"]) == (0, {"passed": 1, "xfailed": 1})


def test_so_is_the_last_failure_before_a_deadline():
    with running(LIKE_MKL) as run:
        results = [run(CORRUPTING), run(forward(6))]
    late = Settings(BackendChoice(LIKE_MKL), ends_at=time.monotonic(), shutdown_seconds=300)
    aftermath = Aftermath(late, run.identity)
    _, failure = (aftermath.explained(each, process_lives=True) for each in results)
    assert "corrupted by mkl-strided-rows" in failure.message


def test_without_builtin_they_fail_the_run_under_its_name(cli):
    outcome = cli.reporting(*RUN, *tokens(CORRUPTING, forward(6), forward(5)))
    (cluster,) = outcome.report["clusters"]
    assert (outcome.code, cluster["count"], cluster["known"]["id"]) == (1, 2, "mkl-strided-rows")


@pytest.mark.parametrize(
    "cases",
    [
        pytest.param((CORRUPTING, forward(7)), id="it fails alone too"),
        pytest.param((UNSUSPECTED, forward(6)), id="nothing before it fits the bug"),
        pytest.param((CORRUPTING, forward(5), UNSUSPECTED, forward(6)), id="the corrupted process has been replaced"),
    ],
)
def test_any_other_failure_stays_new(cli, cases):
    outcome = cli.reporting(*RUN, *BUILTIN, *tokens(*cases))
    assert (outcome.code, outcome.statuses[cases[-1]]) == (1, "failed")
