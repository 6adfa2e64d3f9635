import zlib

import pytest

from benchmarks.clusters import faults_by_cluster, outcome_of
from harness.cases.selection import Criteria, select
from harness.cases.tokens import read_case
from harness.diagnose.clusters.finding import NO_CONDITION, cluster_results
from harness.results.result import Result, Status
from support import TRIAGE, faulty, forward, tokens

TOKENS = [case.token for case in select(Criteria(suites=("inner_batch_1D",), max_elements=600)).cases]


def wrong(shape="unrelated values: everywhere", checks=("accuracy",)):
    return {"status": Status.FAILED, "failed_checks": checks, "error_shape": shape}


def crash(signal="SIGSEGV"):
    return {"status": Status.CRASHED, "signal": signal}


def clusters_of(fault):
    results = [Result("a", token, **(fault(read_case(token)) or {"status": Status.PASSED})) for token in TOKENS]
    return cluster_results(results, None, {})[0]


def described(fault):
    return [set(cluster.description.split(" and ")) for cluster in clusters_of(fault)]


def chance(case, one_in):
    return zlib.crc32(case.token.encode()) % one_in == 0


def test_one_cause_is_one_cluster():
    (cluster,) = clusters_of(lambda case: case.precision == "half" and wrong())
    assert (cluster.description, cluster.count) == ("precision = half", cluster.out_of)
    assert "_len_1_half_" in cluster.example


def test_two_causes_with_one_symptom_are_two_clusters():
    found = described(
        lambda case: (case.precision == "half" or (case.kind == "real_forward" and case.in_place)) and wrong()
    )
    assert found == [{"precision = half"}, {"kind = real_forward", "placement = in place"}]


def test_a_race_with_many_shapes_that_spares_some_cases_is_one_cluster():
    def race(case):
        shapes = ("zeros: everywhere", "NaN: all of batch entry 1", "one region, elements 0 to 9")
        checks = ("accuracy", "repeatable")[: 1 + chance(case, 5)]
        return case.precision == "half" and not chance(case, 4) and wrong(shapes[len(case.token) % 3], checks)

    assert described(race) == [{"precision = half"}]


@pytest.mark.parametrize("other", [crash("SIGFPE"), wrong(None, ("input_preserved",))], ids=["signal", "check"])
def test_a_bug_within_anothers_cases_is_told_by_its_symptom(other):
    usual = crash() if "signal" in other else wrong()
    assert len(clusters_of(lambda case: case.precision == "half" and (other if case.in_place else usual))) == 2


@pytest.mark.parametrize(
    ("holds", "description"),
    [
        (lambda case: case.size % 2 == 1, "is odd"),
        (lambda case: case.size % 3 == 0, "% 3 = 0"),
        (lambda case: case.input.strides[-1] > case.output.strides[-1], "istride > ostride"),
    ],
)
def test_a_description_has_parity_divisibility_and_relations(holds, description):
    (cluster,) = clusters_of(lambda case: holds(case) and wrong())
    assert (cluster.description.endswith(description), " and " in cluster.description) == (True, False)


def test_chance_gets_no_description():
    assert described(lambda case: chance(case, 40) and wrong()) == [{NO_CONDITION}]


def test_three_random_faults_are_three_clusters():
    """Of the seeds for tuning. benchmarks/clusters.py has the score."""
    assert sorted(map(list, faults_by_cluster(list(map(outcome_of, (2, 3, 12)))))) == [[0], [1], [2]]


def test_triage_takes_one_of_each_cluster_first_and_shrinks_it(cli):
    cases = [forward(2), *(forward(length, batch=batch) for batch in (3, 1) for length in (21, 22, 23, 24))]
    (cli.folder / "two.py").write_text(
        "from plugins.faulty import Faulty\n"
        "class Two(Faulty):\n"
        "    def plan(self, case):\n"
        "        self.fault = 'none' if case.size < 5 else 'wrong' if case.batch > 1 else 'refuse'\n"
        "        return super().plan(case)\n"
    )
    run = ("run", *faulty("none"), "--backend", "./two.py:Two", *tokens(*cases))
    outcome = cli.reporting(*run, *TRIAGE, "--journal", "journal")
    clusters = outcome.report["clusters"]
    assert [each["victim"] for each in outcome.report["other_verdicts"][:2]] == [each["example"] for each in clusters]
    assert {each["smallest"]["token"] for each in clusters} == {forward(5, batch=2), forward(5)}
    assert sorted(case.get("cluster", -1) for case in outcome.report["cases"]) == [-1, 0, 0, 0, 0, 1, 1, 1, 1]

    for saved in ("journal", "report.json"):
        assert (
            "$ fftcheck case complex_forward_len_5_single_op_batch_2 "
            in cli("report", saved, "--report", "again.json").text
        )
