"""Tests that a known memory fault is recognised as AMD's runtime reports it, and that nothing else is taken for it."""

import pytest

from harness.libraries.identity import Identity
from harness.libraries.registry import all_known_bugs
from harness.verdict.known_bugs import known_bug_of
from support import failing, full

OVERRUN = "real_inverse_len_56_2_2_single_op_batch_1"
KERNEL = "fft_rtc_back_len_56_factors_7_8_sp_op_CI_CI_sbcr"
PAGE_FAULT = "Memory access fault by GPU node-2 (Agent handle: 0x1) on address 0x7f00. Reason: Unknown."
NEWER_PAGE_FAULT = ":0:rocdevice.cpp :3905: Memory Fault Error [GPU index: 0, faulting addr: 0x7f00, kernel: k]"
QUEUE_ERROR = ":0:rocdevice.cpp :2992: Callback: Queue 0x1 aborting with error : HSA_STATUS_ERROR_{}: text. code: 0x29"


@pytest.mark.parametrize(
    ("says", "then", "kernel", "status"),
    [
        (PAGE_FAULT, "abort", KERNEL, "xfailed"),
        (QUEUE_ERROR.format("MEMORY_APERTURE_VIOLATION"), "abort", KERNEL, "xfailed"),
        (QUEUE_ERROR.format("MEMORY_FAULT"), "abort", KERNEL, "xfailed"),
        ("", "hipErrorIllegalAddress", KERNEL, "xfailed"),
        (NEWER_PAGE_FAULT, "hipErrorLaunchFailure", KERNEL, "xfailed"),
        (PAGE_FAULT, "abort", "another_kernel", "crashed"),
        ("", "abort", KERNEL, "crashed"),
        (QUEUE_ERROR.format("ILLEGAL_INSTRUCTION"), "abort", KERNEL, "crashed"),
        ("HW Exception by GPU node-2 (Agent handle: 0x1) reason :GPU Hang", "abort", KERNEL, "crashed"),
        ("", "hipErrorLaunchFailure", KERNEL, "failed"),
        pytest.param(NEWER_PAGE_FAULT, "hang", KERNEL, "xfailed", marks=pytest.mark.slow),
        pytest.param("", "hang", KERNEL, "timeout", marks=pytest.mark.slow),
    ],
)
def test_only_the_runtimes_words_for_a_bad_address_make_a_fault_known(cli, says, then, kernel, status):
    options = {"kernel": kernel, "then": then, "says": says or "nothing of note"}
    backend = ["--backend", "plugins.lookalike:RocfftWithKernel"]
    backend += [word for name, value in options.items() for word in ("--backend-option", f"{name}={value}")]
    timeout = ("--case-timeout", 2) if then == "hang" else ()
    outcome = cli.reporting("run", *backend, *timeout, "--token", OVERRUN, "--known-failures", "builtin")
    assert (outcome.code, outcome.report["counts"]) == (int(status != "xfailed"), {status: 1})


def test_each_of_rocffts_bugs_that_faults_on_the_emulator_may_fault_on_a_gpu():
    faulting = [bug for bug in all_known_bugs() if bug.id.startswith("rocfft") and "SIGSEGV" in bug.signals]
    # These crash in the planner.
    crashes_on_host = ("rocfft-bricks-real-in-place", "rocfft-bricks-bluestein", "rocfft-unlike-pencils")
    faulting = [bug for bug in faulting if bug.id not in crashes_on_host]
    faults_on_a_gpu = {bug.id for bug in all_known_bugs() if bug.gpu_fault}
    # On the CPU, this bug only gives wrong numbers. It has faulted with the emulator on CUDA.
    assert faults_on_a_gpu == {bug.id for bug in faulting} | {"rocfft-bluestein-callback"}


@pytest.mark.parametrize(
    ("library", "token"),
    [
        ("rocfft 1.0.36", "real_forward_len_8_single_op_batch_2_idist_9"),
        ("fftw 3.3.10", "complex_forward_len_2_single_op_batch_4_istride_4_CI_idist_1_odist_3"),
    ],
)
def test_a_fault_of_the_gpu_is_not_a_bug_that_only_gives_wrong_numbers_or_crashes_the_host(library, token):
    abort = failing(full(token), "crashed", signal="SIGABRT", library_message=PAGE_FAULT)
    assert known_bug_of(abort, Identity(*library.split(), "any")) is None
