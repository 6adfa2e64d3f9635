import pytest

from harness.cases.leak_lengths import lengths_of_plans
from harness.cases.tokens import read_case
from harness.runner.child.growth import _with_length
from support import full, running

HOARDING = "plugins.hoarding:Hoarding"
NEW_LENGTHS = "complex_forward_len_16381_single_op_batch_1_leak_96"


def test_the_suite_finds_a_cache_that_keeps_a_table_for_every_length(cli):
    outcome = cli.reporting("run", "--backend", HOARDING, "--suite", "leaks", "-k", "complex")
    assert [token for token, status in outcome.statuses.items() if status != "passed"] == [full(NEW_LENGTHS)]
    assert "when each plan has a new length" in outcome.text


@pytest.mark.parametrize("options", [{"most_tables": "256"}, {"most_tables": "16", "declined": "16369"}])
def test_a_bounded_cache_is_no_leak_and_a_declined_length_is_not_planned(options):
    with running(HOARDING, options) as run:
        assert run(NEW_LENGTHS).status == "passed"


@pytest.mark.parametrize("kind", ["real_forward", "real_inverse", "complex_inverse"])
def test_each_plan_has_a_packed_problem_with_a_length_of_its_own(kind):
    case = read_case(f"{kind}_len_16382_single_ip_batch_1_leak_96")
    lengths = lengths_of_plans(case)
    assert (lengths[:3], len(set(lengths))) == ([2 * 8191, 2 * 8179, 2 * 8171], 96)
    assert _with_length(case, lengths[-1]) == read_case(f"{kind}_len_{lengths[-1]}_single_ip_batch_1_leak_96")


@pytest.mark.parametrize(
    "rest", ["8191_single_op_batch_1_leak_24", "8191_single_op_batch_95_leak_96", "1021_single_op_batch_1_leak_96"]
)
def test_a_case_with_few_plans_a_batch_or_few_primes_keeps_its_length(rest):
    assert lengths_of_plans(read_case(f"complex_forward_len_{rest}")) == []


def test_a_leak_of_every_plan_is_not_blamed_on_new_lengths():
    with running(HOARDING, {"key": "plan"}) as run:
        result = run(NEW_LENGTHS)
    assert (result.failed_checks, "new length" in result.message) == (("leak",), False)


def test_the_readings_do_not_search_a_module_that_the_library_imported_late():
    with running("plugins.importing:Importing") as run:
        assert run("complex_forward_len_8_single_op_batch_1_leak_24").status == "passed"
