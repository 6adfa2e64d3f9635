import re
import time
from contextlib import closing

import pytest

from harness.cases.attributes import attributes_of_token
from harness.libraries.identity import Identity
from harness.libraries.registry import all_known_bugs, bugs_of
from harness.report.layout import rows
from harness.runner.inspector import Inspector
from harness.runner.settings import BackendChoice, Settings
from harness.selection.catalog import catalog
from harness.verdict.known_bugs import expectation_of, known_bug_of
from support import ON_OLD_ROCM, ON_ROCM, ROCM, TESTS, TRIAGE, failing, full, running, tokens

AS_ROCFFT = ("--backend", "plugins.lookalike:LikeRocfft")
WITH_NEIGHBOUR = (*AS_ROCFFT, "--backend-option", "neighbour=yes")
CHIRP = "fft_rtc_fwd_len_96_factors_8_3_4_wgs_256_tpt_32_dp_op_CI_CI_sbcc_fwd_chirp_mul_twdbase8_2step"
BUILTIN = ("--known-failures", "builtin")
REAL = [
    f"real_forward_len_{length}_single_op_batch_{batch}_idist_{length + spare}"
    for length in (6, 7, 8, 9, 12)
    for batch in (1, 2, 3)
    for spare in (0, 1, 2, 3)
]


def has_symptom(bug, result):
    return any(symptom.fits(result.failures[0], "single") for symptom in expectation_of(bug).symptoms)


def test_each_bug_fits_its_example_and_stands_in_the_manual():
    listed = re.findall(r"^\| `([a-z0-9-]+)`[^|]*\| `(\S+)` \|", (TESTS.parent / "docs/findings.md").read_text(), re.M)
    assert dict(listed) == {bug.id: bug.example for bug in all_known_bugs()}
    assert len(listed) == len(all_known_bugs())
    for bug in all_known_bugs():
        assert bug.condition.holds(attributes_of_token(bug.example)), bug.id
        assert all(bug.condition.holds(attributes_of_token(token)) for token in bug.regression_cases or ()), bug.id


def test_a_backend_lists_every_bug_that_names_it():
    """A run on a built-in backend loads only that library's list, so an entry in another folder would be missed."""
    for bug in all_known_bugs():
        for versions in (bug.versions, *bug.also_in):
            for name in versions.backends:
                assert bug in bugs_of(Identity(name.strip("*"), versions.first, versions.device)), (bug.id, name)


def test_the_suite_regressions_runs_the_cases_of_each_bug():
    listed = {scenario.token for scenario in catalog().suites["regressions"].scenarios()}
    for bug in all_known_bugs():
        cases = [bug.example] if bug.regression_cases is None else bug.regression_cases
        assert set(map(full, cases)) <= listed, bug.id


@pytest.mark.parametrize(
    ("name", "version", "some", "none"),
    [
        ("rocfft", "1.0.27", "rocfft-from-bricks", "rocfft-to-bricks"),
        ("hipfft", "1.0.36", "hipfft-invalid-plans", "rocfft-offsets"),
        ("rocfft", "1.0.40", "rocfft-fused-bluestein", "rocfft-odd-step"),
        ("cufft", "12.0.0.61", "cufft-stride-wraps", "rocfft-odd-step"),
        ("cufft", "12.5.0", "cufft-bfloat16-length-2", "cufft-half-length-1"),
        ("cufft", "12.5.0", "cufft-plan-upload", "cufft-length-0"),
        ("cufft", "12.5.0", "cufft-stride-wraps", "cufft-half-length-1"),
        ("cufft", "12.5.0", "cufft-distance-wraps", "cufft-half-one-point"),
        ("torch", "2.13.0+cpu", "torch-empty-batch", "cupy-empty-batch"),
        ("scipy.fft+mkl_fft.interfaces.scipy_fft", "2.3.2", "mkl-fft-broadcast", "numpy-out"),
    ],
)
def test_a_library_has_the_bugs_of_its_version(name, version, some, none):
    ids = {bug.id for bug in bugs_of(Identity(name, version, "any"))}
    assert (some in ids, none in ids) == (True, False)
    for other in ("99.0", "0.1", "unknown"):
        assert bugs_of(Identity(name, other, "any")) == []


@pytest.mark.parametrize("library", [("torch", "2.16.0+cu132"), ("mkl_fft.interfaces.numpy_fft", "2.3.2")])
@pytest.mark.parametrize(
    ("device", "token", "error", "known"),
    [
        ("cpu (Intel(R) Xeon(R) Processor)", "len_34_double", 3e-15, "mkl-prime-factors"),
        ("cpu (Intel(R) Xeon(R) Processor)", "len_26262_single", 7e-06, "mkl-prime-factors"),
        ("cpu (Intel(R) Xeon(R) Processor)", "len_34_double", 3e-07, None),
        ("cpu (Intel(R) Xeon(R) Processor)", "len_26_double", 3e-15, None),
        ("cpu (Intel(R) Xeon(R) Processor)", "len_17_double", 3e-15, None),
        ("cpu (Intel(R) Xeon(R) Processor)", "len_4352_single", 7e-06, None),
        ("cpu (AMD EPYC)", "len_34_double", 3e-15, None),
        ("NVIDIA H200", "len_34_double", 3e-15, None),
    ],
)
def test_mkls_loss_of_precision_is_known_by_its_size_and_its_processor(library, device, token, error, known):
    failure = failing(full(f"complex_forward_{token}_op_batch_1"), checks=["accuracy"], l2=error)
    bug = known_bug_of(failure, Identity(*library, device))
    assert (bug and bug.id) == known


@pytest.mark.parametrize(
    ("message", "fitting"),
    [
        ("hipMemGetInfo returned hipErrorIllegalAddress (700)", {"rocfft-fused-bluestein", "rocfft-to-bricks"}),
        ("rocfft_execute returned rocfft_status_failure (1): hipMemcpy failed", {"rocfft-to-bricks"}),
        ("rocfft_execute returned rocfft_status_failure (1)", set()),
    ],
)
def test_a_fault_is_known_as_an_nvidia_gpu_reports_it(message, fitting):
    failure = failing(BESIDE_A_PLAN, checks=["execute"], library_message=message, kernels=(CHIRP, "transpose_rtc"))
    bugs = [
        bug for bug in all_known_bugs() if bug.id in ("rocfft-fused-bluestein", "rocfft-to-bricks", "rocfft-odd-step")
    ]
    assert {bug.id for bug in bugs if has_symptom(bug, failure)} == fitting


@pytest.mark.parametrize(
    ("token", "known"),
    [
        ("real_forward_len_4_1_half_op_batch_3_ostride_3_3_HI_odist_1", "cufft-half-length-1"),
        ("real_forward_len_4_1_half_op_batch_3_ostride_2_2_HI", None),
        ("real_inverse_len_2_bfloat16_op_batch_3_istride_3_HI_idist_1", "cufft-bfloat16-length-2"),
        ("real_inverse_len_2_half_op_batch_3_istride_3_HI_idist_1", None),
        ("complex_forward_len_1_1_1_half_op_batch_1_ostride_4_4_4_CI_odist_1", "cufft-half-one-point"),
        ("complex_forward_len_1_bfloat16_op_batch_3_istride_3_CI_idist_1", "cufft-half-one-point"),
        ("complex_forward_len_1_half_op_batch_3_istride_2_CI", None),
        ("complex_forward_len_4_1_half_op_batch_3_istride_3_3_CI_idist_1", None),
        ("real_forward_len_33_single_op_batch_1_odist_2147483648", None),
        ("real_inverse_len_64_single_op_batch_1_ostride_68174085_R", "cufft-stride-wraps"),
        ("real_inverse_len_64_single_op_batch_1_ostride_70000000_R", None),
        ("real_forward_len_63_single_op_batch_1_istride_69273667_R", None),
        ("real_forward_len_63_single_op_batch_2_idist_4294967234", "cufft-stride-wraps"),
        ("real_forward_len_63_single_op_batch_2_idist_4294967233", None),
        ("real_forward_len_63_single_op_batch_3_idist_2147483648", None),
        ("real_forward_len_38_single_op_batch_1_ostride_226050911_HI", "cufft-stride-wraps"),
        ("real_inverse_len_520_single_op_batch_1_istride_17179870_HI", None),
        ("real_forward_len_13_single_op_batch_4_odist_1488921995", "cufft-distance-wraps"),
        ("real_forward_len_45_single_op_batch_2_odist_2233382971", None),
        ("real_inverse_len_6_10_single_op_batch_2_invalid_length", None),
    ],
)
def test_cuffts_conditions_hold_where_it_failed_on_an_h200_and_not_where_it_passed(token, known):
    bugs = bugs_of(Identity("cufft", "12.0.0", "NVIDIA H200"))
    assert [bug.id for bug in bugs if bug.condition.holds(attributes_of_token(token))] == [known] * bool(known)


@pytest.mark.parametrize(
    ("problem", "is_refused"),
    [
        ("3_5_single_op_batch_1_ioffset_1_batchaxis_last", True),
        ("6_6_3_single_op_batch_2_istride_36_6_2_R_idist_1_ioffset_1_batchaxis_last", True),
        ("16384_single_op_batch_2_ioffset_1_probe_alone", True),
        ("2750_single_op_batch_3_istride_3_R_idist_1_ioffset_3_probe_alone", False),
        ("8_single_op_batch_4_ioffset_1_batchaxis_middle", False),
        ("250_single_op_batch_2_ioffset_1_extent_longer", False),
        ("49_single_op_batch_49_ioffset_1_size_pad", False),
    ],
)
def test_cupys_odd_offset_fits_only_an_array_that_it_does_not_copy(problem, is_refused):
    attributes = attributes_of_token(f"real_forward_len_{problem}")
    assert attributes
    assert (
        next(bug for bug in all_known_bugs() if bug.id == "cupy-odd-offset").condition.holds(attributes) == is_refused
    )


@pytest.mark.parametrize(
    ("growth", "known"),
    [
        (("resident memory", "the heap"), "vkfft-leak"),
        (("the heap", "device memory"), None),
        (("device memory",), None),
    ],
)
def test_a_leak_on_the_device_is_not_vkffts_leak_on_the_host(growth, known):
    failure = failing(full("complex_forward_len_127_single_op_batch_24_leak_24"), checks=["leak"], leaked=growth)
    bug = known_bug_of(failure, Identity("vkfft", "1.3.4", "any"))
    assert (bug and bug.id) == known


FAULT = {"library_message": "hipDeviceSynchronize returned hipErrorIllegalAddress (700)"}
OVERFLOW = {"is_finite": False}
INNER_BATCH = "complex_forward_len_13028_double_ip_batch_3_istride_4_CI_ostride_4_CI_idist_1_odist_1"
BESIDE_A_PLAN = "real_forward_len_16_32_16_half_op_batch_1"
FUSED_KERNEL = "fft_rtc_fwd_len_8x32_factors_4_2_x_8_4_wgs_64_tpt_2x4_dim_3_half_op_CI_CI_unitstride_R2C_dirReg"
PADDED_ENTRIES = "real_forward_len_2_1722_2_half_op_batch_39_idist_6892"
PADDED_PLANES = "real_forward_len_2_1722_2_half_op_batch_1_istride_3446_2_1_R"
LONG_MIDDLE = "real_forward_len_2_1029_2_single_op_batch_1_istride_2060_2_1_R"
SCALED_PRIME = "complex_forward_len_8209_single_op_batch_1_scale"
NO_COMPILE = {"library_message": "error: duplicate parameter name"}
BATCH_BETWEEN = "real_inverse_len_2_4608_2_single_op_batch_2_istride_18432_4_1_HI_idist_2"
FUSED_TRANSPOSES = "real_forward_len_2_37_2_single_op_batch_2_ostride_148_2_1_HI_odist_74"
TUNED_STRIDE = "real_forward_len_96_96_96_single_op_batch_1_istride_18432_192_2_R"
IN_PAIRS = "fft_rtc_fwd_len_48_factors_4_3_4_wgs_64_tpt_16_sp_op_CI_CI_sbrr_R2C_dirReg"
COLUMNS_IN_PLACE = "fft_rtc_fwd_len_52_factors_13_4_wgs_64_tpt_4_sp_ip_CI_sbcc_dirReg"
PLANAR_INPUT = "real_inverse_len_56_56_112_single_op_batch_1_istride_3192_57_1_HP"
TILES_OF_56 = "fft_rtc_back_len_56_factors_7_8_wgs_128_tpt_8_sp_op_CI_CI_sbcr"
REAL_BRICKS_IN_PLACE = (
    "real_inverse_len_4_16_single_ip_batch_1_ifield_brick_lower_0_0_0_upper_1_4_9_stride_36_9_1_dev_0"
    "_ofield_brick_lower_0_0_0_upper_1_4_16_stride_72_18_1_dev_0"
)
NO_BUFFERS = {"library_message": "Can't find valid buffer assignment with current buffers."}
OVERRUN_AND_WRONG = ("guards_untouched", "accuracy")


@pytest.mark.parametrize(
    ("token", "checks", "evidence", "kernel", "known"),
    [
        (INNER_BATCH, ("guards_untouched", "accuracy", "execute"), FAULT, CHIRP, "rocfft-fused-bluestein"),
        (INNER_BATCH, ("execute",), FAULT, "bluestein_pad_mul_dp_CI_CI", None),
        (INNER_BATCH, ("leak", "execute"), FAULT, CHIRP, None),
        (INNER_BATCH, ("accuracy", "execute"), {"library_message": "rocfft_status_failure"}, CHIRP, None),
        (REAL_BRICKS_IN_PLACE, ("plan",), NO_BUFFERS, "", "rocfft-bricks-real-in-place"),
        (REAL_BRICKS_IN_PLACE, ("plan",), {"library_message": "rocfft_status_failure"}, "", None),
        (BESIDE_A_PLAN, ("accuracy", "repro"), {"when_alone": ()}, FUSED_KERNEL, "rocfft-twiddle-cache"),
        (BESIDE_A_PLAN, ("repro",), {"when_alone": ()}, FUSED_KERNEL, None),
        (BESIDE_A_PLAN, ("accuracy",), {}, FUSED_KERNEL, None),
        (PADDED_PLANES, ("accuracy",), OVERFLOW, "r2c_even_post_dim3_half_CI_CI", "rocfft-real-3d"),
        (
            PADDED_PLANES,
            ("accuracy",),
            OVERFLOW,
            "r2c_even_post_transpose_tile16x16 bluestein_chirp",
            "rocfft-half-overflow",
        ),
        (PADDED_ENTRIES, ("accuracy",), OVERFLOW, "r2c_even_post_dim3_half bluestein_chirp", "rocfft-half-overflow"),
        (PADDED_ENTRIES, ("accuracy",), OVERFLOW, "r2c_even_post_dim3_half_CI_CI", None),
        (LONG_MIDDLE, ("accuracy",), OVERFLOW, "r2c_even_post_dim3_sp_CI_CI", "rocfft-real-3d"),
        (LONG_MIDDLE, ("accuracy",), OVERFLOW, "fft_rtc_fwd_len_1_sbrr_R2C", None),
        (SCALED_PRIME, ("execute",), NO_COMPILE, "bluestein_res_mul_sp_CI_CI_scale", "rocfft-scaled-bluestein"),
        (SCALED_PRIME, ("execute",), NO_COMPILE, f"{CHIRP}_scale", None),
        (
            BATCH_BETWEEN,
            ("plan",),
            {"library_message": "padding: failed to decompose prev length"},
            "",
            "rocfft-batch-between",
        ),
        (BATCH_BETWEEN, ("plan",), {"library_message": "another reason"}, "", None),
        (BATCH_BETWEEN, ("accuracy",), {}, "transpose_rtc_tile64x16_dim3", "rocfft-batch-between"),
        (BATCH_BETWEEN, ("accuracy",), {}, "fft_rtc_back_len_2_sbrr", None),
        (FUSED_TRANSPOSES, ("accuracy",), {}, "r2c_even_post_transpose_tile16x16_sp_CI_CI", "rocfft-batch-between"),
        (TUNED_STRIDE, ("accuracy",), {}, IN_PAIRS, "rocfft-tuned-stride"),
        (TUNED_STRIDE, ("accuracy",), {}, "r2c_copy_rtc_dim3_sp_R_CI", None),
        ("real_forward_len_96_96_96_single_op_batch_1_ostride_9408_98_2_HI", ("accuracy",), {}, IN_PAIRS, None),
        ("real_forward_len_95_96_96_single_op_batch_1_istride_18432_192_2_R", ("accuracy",), {}, IN_PAIRS, None),
        (
            "complex_forward_len_2_52_57_single_op_batch_2_idist_5929",
            ("accuracy",),
            {},
            COLUMNS_IN_PLACE,
            "rocfft-2d-distance",
        ),
        ("complex_forward_len_2_52_56_single_op_batch_2_idist_5825", ("accuracy",), {}, COLUMNS_IN_PLACE, None),
        (PLANAR_INPUT, ("guards_untouched",), {}, TILES_OF_56, "rocfft-sbcr-overrun"),
        (PLANAR_INPUT, OVERRUN_AND_WRONG, {}, TILES_OF_56, "rocfft-sbcr-race"),
        ("real_inverse_len_56_56_112_single_op_batch_2", OVERRUN_AND_WRONG, {}, TILES_OF_56, "rocfft-sbcr-race"),
        ("real_inverse_len_56_56_112_single_op_batch_1", OVERRUN_AND_WRONG, {}, TILES_OF_56, None),
        (
            "real_forward_len_58266_single_ip_batch_2_CB",
            ("padding_unread", "accuracy"),
            {},
            "bluestein_pad_mul_sp_CI_CI_CBr2c",
            "rocfft-bluestein-callback",
        ),
        (
            "real_inverse_len_2_2_8194_single_op_batch_1_CB",
            ("output_written", "accuracy"),
            {},
            "bluestein_res_mul_sp_CI_CI_CBc2r",
            "rocfft-bluestein-callback",
        ),
        (
            "real_inverse_len_4282_double_op_batch_3_CB_callbackdata_given",
            ("execute",),
            {"library_message": "hipDeviceSynchronize returned hipErrorIllegalAddress (700)"},
            "bluestein_res_mul_dp_CI_CI_CBc2r",
            "rocfft-bluestein-callback",
        ),
    ],
)
def test_a_failure_of_several_checks_or_causes_goes_to_the_right_bug(token, checks, evidence, kernel, known):
    failure = failing(full(token), checks=checks, kernels=tuple(kernel.split()), **evidence)
    bug = known_bug_of(failure, Identity("rocfft", "1.0.36", "any"))
    assert (bug and bug.id) == known


@pytest.mark.slow
def test_rocfft_shows_the_bugs_of_its_version_and_no_other_on_one_screen(cli, each_rocm):
    examples = {full(bug.example): bug.id for bug in all_known_bugs() if bug.id.startswith("rocfft")}
    quiet = ("--progress", 0)  # On a busy machine, a progress line would be counted below.
    outcome = cli.reporting("run", "--emulator", "--rocm", each_rocm, *tokens(*examples), "--keep-plans", 0, *quiet)
    clusters, version = outcome.report["clusters"], outcome.report["backend"]["version"]
    if each_rocm == "latest":  # nothing is known of it, but what was fixed should stay so
        failing = {examples[token] for token, status in outcome.statuses.items() if status in ("failed", "crashed")}
        assert failing <= {bug.id for bug in bugs_of(Identity("rocfft", "1.0.36", "any"))}
        return
    expected = {
        full(bug.example): bug.id for bug in bugs_of(Identity("rocfft", version, "any")) if not bug.example_needs
    }
    assert {each["example"]: each["known"] and each["known"]["id"] for each in clusters} == expected
    assert all(re.search(rf"{name}\b(?!-)", outcome.text) for name in expected.values())
    assert rows(outcome.text.splitlines()) <= 50


@pytest.mark.slow
@pytest.mark.usefixtures("emulator")
@pytest.mark.parametrize(
    ("architecture", "token", "known"),
    [
        *((bug.example_needs, bug.example, bug.id) for bug in all_known_bugs() if bug.example_needs),
        ("gfx950", "real_inverse_len_2_54_216_single_op_batch_1", "rocfft-spare-threads"),
        ("gfx950", SCALED_PRIME, "rocfft-scaled-bluestein"),
        ("gfx908", "complex_forward_len_19683_double_op_batch_1", "rocfft-sbrc-overread"),
        ("gfx942", "complex_forward_len_160_17_162_single_op_batch_2", "rocfft-sbrc-overread"),
        ("gfx90a", LONG_MIDDLE, "rocfft-real-3d"),
        ("gfx90a", FUSED_TRANSPOSES, "rocfft-batch-between"),
        ("gfx942", "complex_forward_len_2_52_57_single_op_batch_2_idist_5929", "rocfft-2d-distance"),
    ],
)
def test_a_bug_is_known_by_its_kernels_on_the_gpu_that_has_them(cli, architecture, token, known):
    outcome = cli.reporting("run", *ON_ROCM, "--emulator-arch", architecture, "--token", token)
    assert [cluster["known"]["id"] for cluster in outcome.report["clusters"]] == [known]


@pytest.mark.slow
@pytest.mark.usefixtures("emulator")
def test_a_bug_that_is_known_by_its_kernel_still_shrinks(cli):
    outcome = cli("case", "complex_forward_len_64_64_double_op_batch_3_odist_4112", *ON_ROCM, "--shrink")
    assert re.search(r"smallest case that fails the same way:\nFAILED \w+_batch_2_", outcome.text)


@pytest.mark.usefixtures("emulator")
@pytest.mark.parametrize(("seconds_left", "known"), [(300, "rocfft-2d-distance"), (0, None)])
def test_a_failure_at_the_deadline_is_examined_in_the_time_for_shutting_down(seconds_left, known):
    with running("rocfft", rocm=ROCM) as run:
        failure = run("complex_forward_len_52_64_single_op_batch_2_odist_3329")
    late = Settings(
        BackendChoice("rocfft", emulator=True, rocm=ROCM), ends_at=time.monotonic(), shutdown_seconds=seconds_left
    )
    with closing(Inspector(late, run.identity)) as inspector:
        failure = inspector.explained(inspector.explained(failure))
    bug = known_bug_of(failure, run.identity)
    assert (bug and bug.id, failure.message.count("Time ran out")) == (known, 0 if known else 1)


@pytest.mark.usefixtures("old_emulator")
def test_a_refusal_that_is_known_by_its_reason_still_shrinks(cli):
    shrunk = cli.reporting("case", "real_inverse_len_46_single_ip_batch_3", *ON_OLD_ROCM, "--shrink").report["shrunk"]
    assert (shrunk["shrinking"], "_batch_1_" in shrunk["token"]) == ("complete", True)
    assert shrunk["message"].count("valid buffer assignment") == 1


@pytest.mark.parametrize(
    ("name", "token"),
    [
        ("rocfft-fused-bluestein", "complex_forward_len_4106_single_op_batch_1_ostride_2_CI_idist_1_odist_1"),
        ("rocfft-2d-distance", "complex_inverse_len_512_512_double_ip_batch_2_idist_262147_odist_262147"),
        ("rocfft-2d-distance", "complex_forward_len_64_64_64_single_op_batch_2_odist_262147"),
        ("rocfft-2d-distance", "real_inverse_len_16384_single_op_batch_2_idist_8195_odist_16386"),
        ("rocfft-2d-distance", "real_inverse_len_2_13122_single_op_batch_2_idist_13128_odist_26248"),
        ("rocfft-sbrc-overread", "complex_forward_len_18_243_12_single_op_batch_1"),
        ("rocfft-sbrc-overread", "complex_forward_len_83521_double_op_batch_1"),
        ("rocfft-sbrc-overread", "complex_forward_len_4913_single_op_batch_1"),
        ("rocfft-sbrc-overread", "complex_inverse_len_49152_single_op_batch_2_istride_2_CI_idist_1"),
        ("rocfft-sbcr-overrun", "real_inverse_len_100_56_112_single_op_batch_1"),
        ("rocfft-486", "complex_forward_len_8192_double_op_batch_2_istride_2_CI_ostride_2_CI_idist_1_odist_1"),
        ("rocfft-486", "real_forward_len_16384_double_op_batch_2_istride_3_R"),
        ("rocfft-2d-distance", "complex_forward_len_1_52_61_single_op_batch_2_ostride_3173_61_1_CI"),
        ("rocfft-half-10000", "real_forward_len_3_37632_half_op_batch_1"),
        ("rocfft-half-barrier", "complex_forward_len_2_100_64_half_op_batch_1"),
        ("pyfftw-hfft-short", "real_inverse_len_1_single_op_batch_1_call_hfft"),
        ("rocfft-486", "real_inverse_len_486_double_op_batch_2_istride_2_HI_odist_487"),
        ("rocfft-batch-between", "real_forward_len_132_2_2_single_op_batch_2_ostride_2_528_1_HI_odist_264"),
        ("rocfft-batch-between", "real_inverse_len_2_165_2_single_op_batch_2_istride_4_8_1_HI_idist_2"),
        ("rocfft-real-3d", "real_forward_len_2_2_38_single_op_batch_1_ostride_41_20_1_HI"),
        ("rocfft-real-3d", "real_inverse_len_2_2_4096_single_op_batch_1_istride_2049_4098_1_HI"),
        ("rocfft-scaled-bluestein", "complex_inverse_len_172220_single_op_batch_1_scale"),
        ("rocfft-scaled-bluestein", "complex_forward_len_3140_3_2_double_op_batch_1_istride_1_6280_3140_CI_scale"),
        ("rocfft-distance-1", "real_forward_len_2_8192_2_single_op_batch_1_odist_1"),
        ("rocfft-distance-1", "real_inverse_len_2_8192_2_single_op_batch_1_idist_1"),
        ("mkl-fft-overlap", "real_inverse_len_1_4900_1_single_op_batch_1"),
        ("mkl-strided-rows", "complex_forward_len_2_3125_1_single_op_batch_2_istride_28125_9_1_CI"),
        ("fftw-step-wraps", "real_forward_len_64_single_op_batch_3_odist_1073741824"),
        ("fftw-step-wraps", "complex_forward_len_2_single_op_batch_2_istride_1073741824_CI_idist_1"),
    ],
)
def test_a_bug_fits_its_less_obvious_relatives(name, token):
    assert next(bug for bug in all_known_bugs() if bug.id == name).condition.holds(attributes_of_token(token))


@pytest.mark.parametrize(
    ("name", "token"),
    [
        ("rocfft-2d-distance", "complex_forward_len_8192_4_single_op_batch_2_odist_32772"),
        ("rocfft-block-output", "complex_forward_len_81_81_18_single_op_batch_2_ostride_2916_36_2_CI_odist_1"),
        (
            "rocfft-block-output",
            "complex_forward_len_81_81_18_single_op_batch_1_istride_18_1458_1_CI_ostride_18_1458_1_CI",
        ),
        ("rocfft-block-output", "complex_forward_len_12_512_25_single_op_batch_2_odist_153601"),
        ("rocfft-real-3d", "real_forward_len_2_2_38_single_op_batch_2_istride_80_40_1_R"),
        ("rocfft-sbcr-overrun", "real_inverse_len_56_336_112_single_op_batch_1"),
        ("rocfft-sbrc-wraps", "complex_forward_len_8192_single_op_batch_2_ostride_268572_CI_odist_2200141824"),
    ],
)
def test_a_bug_does_not_fit_a_neighbour_that_rocfft_gets_right(name, token):
    attributes = attributes_of_token(token)
    assert attributes
    assert not next(bug for bug in all_known_bugs() if bug.id == name).condition.holds(attributes)


@pytest.mark.parametrize("lengths", ["20000", "37632", "64_100", "200_50"])
def test_no_bug_of_half_precision_fits_a_length_that_rocfft_gets_right(lengths):
    attributes = attributes_of_token(f"complex_forward_len_{lengths}_half_op_batch_1")
    assert [bug.id for bug in all_known_bugs() if "half" in bug.id and bug.condition.holds(attributes)] == []


@pytest.mark.parametrize(
    ("kernel", "fitting"),
    [
        ("len_168_factors_7_6_4_wgs_252_tpt_42_halfLds_half_op_CI_CI_sbcc_twdbase6_3step", ["rocfft-half-10000"]),
        ("len_168_factors_7_6_4_wgs_252_halfLds_half_op_CI_CI_sbcc_fwd_chirp_twdbase5_3step", ["rocfft-half-10000"]),
        ("len_100_factors_5_5_4_wgs_200_tpt_25_halfLds_half_ip_CI_sbcc", ["rocfft-2d-distance", "rocfft-half-barrier"]),
        ("len_54x108_factors_6_3_3_x_6_3_6_wgs_243_sp_op_CI_CI_R2C", ["rocfft-spare-threads", "rocfft-twiddle-cache"]),
        ("len_54x108_factors_6_3_3_x_6_3_6_wgs_243_tpt_6x12_dim_2_sp_op_CI_CI_dirReg", []),
        ("len_100_factors_10_10_wgs_60_tpt_10_halfLds_half_op_CI_CI_unitstride_sbrr_dirReg", []),
    ],
)
def test_a_bug_of_one_kernel_needs_that_kernel_in_the_plan(kernel, fitting):
    failure = failing(BESIDE_A_PLAN, checks=["accuracy"], kernels=(f"fft_rtc_fwd_{kernel}",))
    assert [bug.id for bug in all_known_bugs() if bug.kernels and has_symptom(bug, failure)] == fitting


@pytest.mark.usefixtures("emulator")
def test_wrong_numbers_are_the_twiddle_bugs_only_if_the_case_passes_alone(cli):
    pair = "real_forward_len_8_32_single_op_batch_1+real_inverse_len_16_16_single_op_batch_1"
    assert cli.reporting("run", *ON_ROCM, *tokens(pair), *BUILTIN).report["counts"] == {"xfailed": 1}

    too_strict = cli.reporting("run", *ON_ROCM, *tokens(pair.split("+")[1]), *BUILTIN, "--single_epsilon", "1e-12")
    (case,) = too_strict.report["cases"]
    assert (case["status"], case["failed_checks"], "C2R" in case["kernels"][0]) == ("failed", ["accuracy"], True)


def test_a_known_bug_is_labelled_and_only_builtin_excuses_it(cli):
    outcome = cli.reporting("run", *AS_ROCFFT, *tokens(*REAL))
    (cluster,) = outcome.report["clusters"]
    assert (outcome.code, cluster["count"], cluster["known"]["id"]) == (1, 12, "rocfft-odd-step")
    assert "KNOWN: With an even real length" in outcome.text
    assert "add --known-failures builtin" in outcome.text

    outcome = cli.reporting("run", *AS_ROCFFT, *tokens(*REAL), *BUILTIN, "--write-known-failures", "more.txt")
    assert (outcome.code, outcome.report["counts"]["xfailed"]) == (0, 12)
    assert "real_" not in (cli.folder / "more.txt").read_text()


@pytest.mark.slow
def test_a_neighbouring_fault_stays_red_comes_first_and_does_not_shrink_into_the_known_one(cli):
    labelled = cli.reporting("run", *WITH_NEIGHBOUR, *tokens(*REAL), *TRIAGE)
    new, known = labelled.report["clusters"]
    assert (new["known"], known["known"]["id"]) == (None, "rocfft-odd-step")
    assert new["smallest"]["token"] == full("real_forward_len_1_single_op_batch_2_idist_3")
    assert labelled.text.index("NEW: ") < labelled.text.index("KNOWN: ")

    excused = cli.reporting("run", *WITH_NEIGHBOUR, *tokens(*REAL), *BUILTIN)
    assert (excused.code, excused.report["counts"]["failed"]) == (1, new["count"])


@pytest.mark.slow
def test_fuzzing_goes_past_the_known_bug_and_finds_its_neighbour(cli):
    """The known bug is rare, and what Hypothesis draws changes with the source's constants. So a corpus holds it."""

    def search(corpus, backend):
        (cli.folder / corpus).mkdir()
        (cli.folder / corpus / "finds.txt").write_text("real_forward_len_8_single_op_batch_2_idist_9")
        bounds = ("--seed", 18, "--max-examples", 300, "--max-elements", 64)
        return cli.reporting("fuzz", *bounds, "--corpus", corpus, *BUILTIN, *backend)

    alone, beside = search("alone", AS_ROCFFT), search("beside", WITH_NEIGHBOUR)
    assert (alone.code, beside.code) == (0, 1)
    assert alone.report["counts"]["xfailed"] == beside.report["counts"]["xfailed"] > 0
    assert "\nNEW: " in beside.text


def test_a_hunt_knows_a_bug_in_either_case_of_a_pair(cli):
    wrong, right = "real_forward_len_8_single_op_batch_2_idist_9", "real_forward_len_8_single_op_batch_2"
    outcome = cli.reporting("order", "hunt", *AS_ROCFFT, *tokens(f"{wrong}+{right}", f"{right}+{wrong}"))
    (cluster,) = outcome.report["clusters"]
    assert (cluster["count"], cluster["known"]["id"]) == (2, "rocfft-odd-step")


def test_in_a_later_version_it_is_new_again_and_a_file_may_be_named_builtin(cli):
    later = ("run", *AS_ROCFFT, "--backend-option", "version=1.0.99", "--token", REAL[5])
    outcome = cli(*later, *BUILTIN)
    assert (outcome.code, "It resembles rocfft-odd-step" in outcome.text) == (1, True)
    (cli.folder / "builtin").write_text("when(last length is even and idist is odd) checks=accuracy")
    assert cli(*later, "--known-failures", "./builtin").code == 0
