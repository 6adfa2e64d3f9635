import numpy as np
import pytest

from harness.checks.bits import ulp_distances
from harness.checks.finding import Check
from support import running

GAPPED = "complex_forward_len_64_single_op_batch_3_istride_2_CI_ostride_2_CI"
FAULTS = [
    ("refuse", GAPPED, ["plan"], "ValueError: no such kernel"),
    ("no_memory", GAPPED, ["plan"], "the device is full"),
    ("refuse_execute", GAPPED, ["execute"], "launch failed"),
    ("refuse_close", GAPPED, ["close"], "destroying the plan of"),
    ("wrong", GAPPED, ["accuracy"], "1 of 3 batch entries are wrong (2)"),
    ("mantissa_16", GAPPED, ["accuracy"], "rocfft-test's rule would pass it"),
    ("one_element", "real_forward_len_65536_single_op_batch_2", ["accuracy"], "batch entry 1, index [32768]"),
    ("write_nothing", GAPPED, ["output_written", "accuracy"], "384 of 384 output scalars"),
    ("write_gap", GAPPED, ["gaps_untouched"], "first at scalar 2"),
    ("write_before", GAPPED, ["guards_untouched"], "before the start of the output"),
    ("write_after", GAPPED, ["guards_untouched"], "past the end of the output"),
    ("write_after", f"{GAPPED}_threads_2", ["guards_untouched"], "output of plan 1"),
    ("write_after_work", GAPPED, ["guards_untouched"], "past the end of the work area"),
    ("read_padding", GAPPED, ["padding_unread", "accuracy"], "input's gaps"),
    ("read_work", GAPPED, ["scratch_unread", "accuracy"], "work area"),
    ("overwrite_input", GAPPED, ["input_preserved"], "batch entry 0, index [0], real part"),
    ("only_once", GAPPED, ["second_execution"], "never written"),
    ("stale", GAPPED, ["second_execution"], "3 of 3 batch entries"),
    ("flip_on_even_calls", GAPPED, ["repeatable"], "1 ULP apart"),
    ("leak_imaginary_edges", "real_inverse_len_8_double_op_batch_1_edges_dirty", ["imaginary_edges"], "8 of 8"),
]


@pytest.mark.parametrize(("fault", "token", "checks", "words"), FAULTS, ids=[fault[0] for fault in FAULTS])
def test_a_fault_fails_the_check_that_names_it(fault, token, checks, words):
    with running("plugins.faulty:Faulty", {"fault": fault}, keep_plans=0) as run:
        result = run(token)
    assert (result.status, list(result.failed_checks)) == ("failed", checks)
    assert words in result.message


def test_no_check_is_left_without_a_fault():
    assert {check for *_, checks, _ in FAULTS for check in checks} == set(Check) - {Check.REPRO}


@pytest.mark.parametrize("token", ["real_inverse_len_8_single_op_batch_1", "real_forward_len_8_single_ip_batch_1"])
def test_the_usual_contract_lets_these_destroy_their_input(token):
    with running("plugins.faulty:Faulty", {"fault": "overwrite_input"}) as run:
        assert run(token).status == "passed"


@pytest.mark.parametrize(("fault", "status"), [("mantissa_16", "passed"), ("wrong", "failed")])
def test_an_epsilon_switches_to_rocfft_tests_rule(fault, status):
    with running("plugins.faulty:Faulty", {"fault": fault}, epsilons={"single": 3.75e-5}) as run:
        assert run(GAPPED).status == status
        assert run(GAPPED.replace("single", "double")).status == "failed"


@pytest.mark.parametrize("fault", ["write_nothing", "stale", "write_gap"])
def test_without_a_reference_the_other_checks_still_fire(fault):
    with running("plugins.faulty:Faulty", {"fault": fault}, with_reference=False) as run:
        assert run(GAPPED).status == "failed"


def test_ulps_are_counted_across_zero():
    tiny = np.finfo(np.float16).smallest_subnormal
    first, second = np.array([1, 0.0, -tiny], np.float16), np.array([1 + 2**-9, -0.0, tiny], np.float16)
    assert list(ulp_distances(first, second)) == [2, 1, 3]
