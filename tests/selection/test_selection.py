from dataclasses import replace

import pytest

from harness.cases.features import features
from harness.cases.tokens import read_scenario
from harness.selection.catalog import catalog
from harness.selection.patterns import Filter, gtest_id
from harness.selection.sampling import Odds, roll
from harness.selection.selection import Criteria, Keyword, select
from harness.selection.suite import Grid
from support import forward

PRIMES = Criteria(suites=("prime_1D",))


def chosen(criteria, **changes):
    return select(replace(criteria, **changes)).cases


def test_smoke_is_small_and_reaches_every_suite_and_feature():
    cases = chosen(Criteria())
    scenarios = [read_scenario(case.token) for case in cases]
    included = {name for name, suite in catalog().suites.items() if not suite.is_only_in_full}
    assert 2000 < len(cases) < 6000
    assert [scenario.token for scenario in scenarios] == [case.token for case in cases]
    assert {case.suite for case in cases} == included
    assert max(scenario.elements for scenario in scenarios) <= 2**18
    reached = {pair for scenario in scenarios for pair in features(scenario.cases[-1]).items()}
    layouts = {value for name, value in reached if name == "input layout"}
    assert layouts == {"packed", "strided", "not packed", "reordered", "batch fastest", "in bricks"}
    assert sum(name in ("precision", "kind", "rank") for name, _ in reached) == 4 + 12 + 6


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("a*", True),
        ("a?c/*", True),
        ("b*:a*", True),
        ("*-*/x", False),
        ("-b*", True),
        ("abc", False),
        ("[a]bc/x", False),
    ],
)
def test_filters_follow_gtest(pattern, matches):
    assert Filter(pattern).matches("abc/x") is matches


def test_the_roll_is_the_same_everywhere():
    assert roll(0, "token") == 0.019808990393652137


def test_sampling_keeps_its_share_and_all_that_always_names():
    everything, sample = chosen(PRIMES), chosen(PRIMES, odds=Odds(0.1))
    assert 0.07 < len(sample) / len(everything) < 0.13
    assert sample != chosen(PRIMES, odds=Odds(0.1), seed=1)
    kept = {case for case in everything if "_len_17_" in case.token}
    assert set(chosen(PRIMES, odds=Odds(0.1), always=("*_len_17_*",))) == kept | set(sample)


@pytest.mark.parametrize(("factor", "word"), [("real", "_R_"), ("planar", "P_"), ("interleaved", "I_")])
def test_a_factor_applies_to_its_own_cases(factor, word):
    assert chosen(PRIMES, odds=Odds(**{factor: 0})) == [case for case in chosen(PRIMES) if word not in case.token]


def test_shards_are_disjoint_and_complete():
    shards = [chosen(PRIMES, shard=(index, 3)) for index in (1, 2, 3)]
    assert sorted(case for shard in shards for case in shard) == sorted(chosen(PRIMES))
    assert all(shards)


def test_orders():
    listed, shuffled = chosen(PRIMES), chosen(PRIMES, order="shuffle")
    assert chosen(PRIMES, order="reverse") == listed[::-1]
    assert sorted(shuffled) == sorted(listed)
    assert listed != shuffled == chosen(PRIMES, order="shuffle") != chosen(PRIMES, order="shuffle", seed=1)


def test_max_elements_counts_the_batch():
    assert {read_scenario(case.token).elements for case in chosen(PRIMES, max_elements=34)} == {17, 19, 23, 29, 31, 34}


@pytest.mark.parametrize(
    "criteria",
    [
        Criteria(filter=gtest_id("prime_1D", forward(17))),
        Criteria(filter=f"*/{forward(17)}"),
        Criteria(keyword=Keyword(forward(17), lambda name: forward(17) in name)),
    ],
)
def test_one_case_is_found_without_generating_other_shapes(monkeypatch, criteria):
    shapes, generate = set(), Grid.__call__
    monkeypatch.setattr(Grid, "__call__", lambda grid, shape: shapes.add(shape) or generate(grid, shape))
    monkeypatch.setattr("harness.selection.suite.Suite.random_scenarios", lambda *_: [])
    assert ("prime_1D", forward(17)) in chosen(criteria)
    assert shapes <= {(17,)}


def test_patterns_that_match_nothing_warn():
    warnings = select(Criteria(suites=("prime_1D", "prim_2D"), filter="prime*:nothing*", always=("never",))).warnings
    assert warnings == [
        "--suite 'prim_2D' matches no suite (did you mean 'prime_2D'?)",
        "--filter 'nothing*' matches no case",
        "--always 'never' matches no case",
    ]


def test_random_suites_follow_seed_and_count_and_vary_batch_and_layout():
    random = Criteria(suites=("random_real_2d",), random_cases=40)
    cases = [read_scenario(case.token).cases[0] for case in chosen(random)]
    assert len(set(cases)) == 40
    assert len({case.batch for case in cases}) > 2 < len({features(case)["input layout"] for case in cases})
    assert chosen(random, random_cases=5) == chosen(random)[:5] != chosen(random, random_cases=5, seed=1)


def test_no_ordinary_suite_is_taken_for_one_of_the_profile_plans():
    names = [*catalog().suites, "plan_prop*", "plan_of_my_own", "*"]
    assert {"plan_reuse", "plan_properties"} < set(names)
    assert [name for name in names if Criteria(suites=(name,)).needs_plans] == []
    assert all(Criteria(suites=(name,)).needs_plans for name in ("plan_kernels", "plan_*"))
