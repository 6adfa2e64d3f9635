"""The suites and the contracts change, and what users set up under release 1.0 stays green and whole."""

import hashlib
import sqlite3
from contextlib import closing

import pytest

from support import SOUND, faulty, forward, full, tokens

# The SHA-256 of what `fftcheck list --profile NAME` printed in release 1.0.0. These never change.
LISTED_BY_1_0 = {
    "smoke": "7460768d568b6e67074789e5c8486d9044fc310423097bdab1a671f9a67a7cc8",
    "standard": "731fa4736fca09fb4ada09676f60124c45eebd5a0548f0aefcd9fd7fdf465eb0",
    "full": "dd4d4ea4434915bed41ccc793aa33f96795ecb6dff4ddbbb548ed9420fad3798",
}
RUN = ("run", "--backend", SOUND, "--profile", "smoke", "--suite", "offset_prime_1D")
DATABASE = ("--repro-db", "bits.db")
NOT_TWO_TO_ONE = full("real_forward_len_4_8_single_ip_batch_1_istride_12_1_R_ostride_5_1_HI")
STRIDED_HALF = full("real_forward_len_8_half_op_batch_1_istride_2_R")


@pytest.mark.parametrize("profile", LISTED_BY_1_0)
def test_revision_1_selects_exactly_what_release_1_0_did(cli, profile):
    process = cli.start("list", "--profile", profile, "--suite-revision", 1)
    assert hashlib.sha256(process.communicate()[0].encode()).hexdigest() == LISTED_BY_1_0[profile]


def test_a_suite_of_the_user_keeps_a_name_that_a_later_revision_took(cli):
    (cli.folder / "mine.py").write_text(f"SUITES = {{'various_1D': [{forward(5)!r}]}}")
    assert cli("list", "--suite-file", "mine.py", "--suite", "various_1D").text == f"various_1D\t{forward(5)}\n"


def columns_of_contexts(path):
    with closing(sqlite3.connect(path)) as database:
        return [row[1] for row in database.execute("PRAGMA table_info(contexts)")]


def test_a_database_that_names_no_revision_is_compared_whole_by_revision_1(cli):
    assert "40 stored" in cli(*RUN, *DATABASE, "--suite-revision", 1).text
    assert "suite_revision" not in columns_of_contexts(cli.folder / "bits.db")  # as release 1.0 leaves it
    outcome = cli(*RUN, *DATABASE, "--repro-require", "-n", 2)
    assert (outcome.code, "40 matched" in outcome.text) == (0, True)
    assert "\nsuite revision 1, which filled bits.db\n" in outcome.text
    assert "17 without a baseline" in cli(*RUN, *DATABASE, "--repro-require", "--suite-revision", 2).text

    assert "warning: suite revision 1 filled bits.db" in cli(*RUN, *DATABASE).text
    assert "17 matched" in cli(*RUN, *DATABASE, "--repro-require", "--suite-revision", 2).text


def test_each_build_in_a_database_has_its_own_revision_which_survives_a_merge(cli):
    newer = ("--backend-option", "version=2.0")
    cli(*RUN, "--repro-db", "part.db", "--suite-revision", 1)
    cli(*RUN, *newer, "--repro-db", "part.db")
    assert cli("db", "merge", "bits.db", "part.db").code == 0
    for build, revision in (((), 1), (newer, 2)):
        outcome = cli.reporting(*RUN, *build, *DATABASE, "--repro-require")
        matched = "40 matched" if revision == 1 else "17 matched"
        assert (outcome.code, outcome.report["suite_revision"], matched in outcome.text) == (0, revision, True)

    with closing(sqlite3.connect(cli.folder / "bits.db")) as database, database:
        database.execute("UPDATE contexts SET suite_revision = 99")
    cli.refuses(*RUN, *DATABASE, "--repro-require", saying="suite revision 99: upgrade fftcheck")


def test_a_run_resumes_at_the_revision_at_which_it_began(cli):
    cli(*RUN, "--journal", "j", "--suite-revision", 1)
    outcome = cli(*RUN, "--journal", "j", "--resume")
    assert "suite revision 1, as the run began\n" in outcome.text
    assert (outcome.code, "40 done, 0 to go" in outcome.text) == (0, True)


@pytest.mark.parametrize(
    ("name", "token", "clause_then", "clause_now"),
    [
        ("rocfft", NOT_TWO_TO_ONE, "any_in_place_real_layout", ""),
        ("cufft", STRIDED_HALF, "", "half_needs_unit_real_stride"),
    ],
)
def test_a_case_that_a_manual_rules_out_breaks_nothing_that_counted_on_it(cli, name, token, clause_then, clause_now):
    def run(clause, *more):
        arguments = (*faulty("none", name=name), *tokens(forward(8), token), *more)
        return cli.reporting("run", *arguments, env={"CLAUSE": clause})

    (cli.folder / "known.txt").write_text(f"{token}\n")
    outcome = run(clause_now, "--max-not-tested", 0, "--known-failures", "known.txt")
    assert (outcome.code, outcome.statuses[token]) == (0, "unsupported")
    assert "lists a false alarm" in outcome.text
    run(clause_now, "--write-known-failures", "known.txt")
    assert token not in (cli.folder / "known.txt").read_text()

    assert "2 stored" in run(clause_then, *DATABASE, "--suite-revision", 1).text
    assert "2 matched" in run(clause_now, *DATABASE, "--repro-require").text
    assert "2 matched" in run(clause_now, *DATABASE, "--repro-require", "-n", 1).text


@pytest.mark.parametrize(
    ("name", "token"),
    [("vkfft", "complex_forward_len_1_6_single_op_batch_1"), ("torch", "complex_forward_len_8_half_op_batch_1")],
)
def test_a_database_of_1_0_need_not_have_a_case_that_1_0_declined(cli, name, token):
    run = ("run", *faulty("none", name=name), *DATABASE)
    assert "1 stored" in cli(*run, *tokens(forward(8)), "--suite-revision", 1).text

    outcome = cli.reporting(*run, *tokens(forward(8), forward(9), token), "--repro-require")
    assert outcome.statuses == {forward(8): "passed", forward(9): "failed", full(token): "passed"}
    assert "2 without a baseline" in outcome.text


def test_other_unsupported_cases_still_count(cli):
    outcome = cli("run", "--backend", SOUND, *tokens(forward(8), NOT_TWO_TO_ONE), "--max-not-tested", 0.4)
    assert (outcome.code, "1 of 2 cases were unsupported" in outcome.text) == (1, True)
