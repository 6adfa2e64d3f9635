import signal

import pytest

from harness.cases.selection import Criteria, select
from harness.cases.tokens import read_case, read_scenario
from harness.order.rounds import families, plan_rounds
from plugins.caching import FIELDS
from support import SCRIPTED, forward, tokens

PAIRS = [read_scenario(case.token) for case in select(Criteria(suites=("cache_poisoning",))).cases]
OMITTED = [name for name in FIELDS if name not in ("lengths", "rest", "domain")]


def differing(first, second):
    return [name for name, value in FIELDS.items() if value(first) != value(second)]


@pytest.mark.parametrize("field", OMITTED)
def test_a_key_that_leaves_out_one_field_is_found(cli, field):
    """To be quick, only on those of the suite's pairs that can tell."""
    telling = [pair.token for pair in PAIRS if differing(*pair.cases) == [field]][:4]
    backend = ("--backend", "plugins.caching:PlanCache", "--backend-option", f"omit={field}")
    outcome = cli.reporting("order", "hunt", *backend, *tokens(*telling), "--max-findings", 1)
    (found,) = outcome.report["order_findings"]
    assert differing(read_case(found["victim"]), read_case(*found["polluters"])) == [field]
    assert (outcome.code, found["needs_live_plan"]) == (1, False)


def test_a_sound_cache_raises_nothing(cli):
    outcome = cli.reporting("order", "hunt", "--backend", "plugins.caching:PlanCache", "-n", 2)
    assert (outcome.code, outcome.report["order_findings"]) == (0, [])
    assert outcome.report["counts"]["passed"] > 400


def test_no_round_holds_two_pairs_of_one_family():
    for steps in plan_rounds(PAIRS):
        keys = [
            families(read_scenario(f"{a.case.token}+{b.case.token}"))
            for a, b in zip(steps[::2], steps[1::2], strict=True)
        ]
        assert sum(map(len, keys)) == len(set().union(*keys))


def test_last_bits_among_unrelated_cases_are_found_in_linear_time(cli):
    backend = ("--backend", "plugins.caching:SharedTable", *("--backend-option", "symptom=bits"))
    backend += ("--backend-option", "polluters=150", "--backend-option", "victim=31")
    outcome = cli.reporting("order", "hunt", *backend, *tokens(*map(forward, range(2, 202))))
    (found,) = outcome.report["order_findings"]
    assert (found["victim"], found["polluters"], found["bits_only"]) == (forward(31), [forward(150)], True)
    assert "400 executions in 2 fresh children" in outcome.text
    assert cli.shell(found["command"]).code == 1


def test_varying_bits_fail_a_scenario_in_whichever_of_its_cases(cli):
    backend = ("--backend", "plugins.caching:SharedTable", "--backend-option", "symptom=bits")
    outcome = cli.reporting("order", "hunt", *backend, "--token", f"{forward(7)}+{forward(5)}")
    assert (outcome.code, outcome.report["counts"]) == (1, {"failed": 1})


def test_an_interrupted_hunt_reports_what_it_has_seen(cli):
    cli.script({"execute 4": "wrong", "execute 6": "hang"})
    outcome = cli.stopped(signal.SIGTERM, "order", "hunt", *SCRIPTED, *tokens(*map(forward, (4, 5, 6))))
    assert (outcome.code, list(outcome.statuses.values())) == (2, ["failed", "passed", "not_run"])


def test_fftws_measure_changes_the_bits_of_a_later_estimate(cli):
    selection = ("--suite", "cache_poisoning", "-k", "effort_measure", "--max-elements", 1024)
    outcome = cli.reporting("order", "hunt", "--backend", "fftw", *selection, "--max-findings", 4)
    assert outcome.report["order_findings"]
    for found in outcome.report["order_findings"]:
        assert found["polluters"] == [f"{found['victim']}_effort_measure"]
        assert found["bits_only"]
