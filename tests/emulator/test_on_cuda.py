"""The stand-in's runtime on CUDA. Without a GPU, a driver that launches nothing takes it as far as NVRTC's code."""

import re
import shutil
import subprocess

import pytest

from harness.emulator.runtime import HipRuntime
from harness.libraries.detection import visible_gpu_backend
from support import CURRENT_ROCM, ROCM, TESTS, cuda_toolkits, forward, missing, tokens

ON_CUDA = ("--emulator", "--emulator-on", "cuda")
ROCM_ON_CUDA = (*ON_CUDA, "--rocm", ROCM)
HAS_GPU = visible_gpu_backend() == "cufft"
# Each needs something else of the translation, or of a launch.
HARD_CASES = (
    "real_inverse_len_16_12_double_op_batch_2_CB",
    "complex_forward_len_2039_single_op_batch_1",  # over 48 KiB of static shared memory
    "real_forward_len_4_6_half_ip_batch_2_scale",
    "complex_forward_len_65536_single_op_batch_1",  # large twiddles
    "complex_forward_len_17_19_single_op_batch_65537_check_ends",  # a grid beyond CUDA's
)


@pytest.fixture(scope="session")
def idle_gpu(tmp_path_factory, emulator):
    """Its variables."""
    toolkit = next((each for each in cuda_toolkits() if any(each.glob("lib*/libnvrtc.so*"))), None)
    folder = tmp_path_factory.mktemp("driver")
    build = [emulator.runtime.tools.compiler, "-shared", "-fPIC", TESTS / "emulator/idle_cuda.cpp"]
    subprocess.run([*build, "-o", folder / "libcuda.so.1"], check=True)
    return {"LD_LIBRARY_PATH": str(folder), "CUDA_PATH": str(toolkit or missing("NVRTC is not installed"))}


def test_nvrtc_compiles_rocffts_kernels_and_each_is_launched(cli, idle_gpu, each_rocm):
    outcome = cli.reporting("run", *ON_CUDA, "--rocm", each_rocm, *tokens(*HARD_CASES), env=idle_gpu)
    assert outcome.report["counts"] == {"failed": len(HARD_CASES)}
    assert {case["failed_checks"][-1] for case in outcome.report["cases"]} == {"accuracy"}
    assert max(int(size) for line in cli.take_log("launches.log") for size in line.split()[1:]) <= 65535

    assert re.fullmatch(r"emulated gfx90a \(on an idle GPU, NVRTC \d+\.\d+\)", outcome.report["backend"]["device"])
    assert "--emulator-on cuda" in outcome.printed_command("case")


@pytest.mark.parametrize("architecture", ["gfx908", "gfx950"], ids=["buffer instructions", "more shared memory"])
def test_nvrtc_compiles_the_kernels_of_other_architectures(cli, idle_gpu, architecture):
    outcome = cli.reporting("case", forward(8192), *ROCM_ON_CUDA, "--emulator-arch", architecture, env=idle_gpu)
    assert outcome.report["cases"][0]["failed_checks"] == ["output_written", "accuracy"]
    assert outcome.report["backend"]["architecture"] == architecture


def test_too_little_shared_memory_is_unsupported_and_a_replay_stays_on_cuda(cli, idle_gpu):
    small = idle_gpu | {"FFTCHECK_EMULATED_SHARED_BYTES": "1024"}
    outcome = cli.reporting("run", *ROCM_ON_CUDA, *tokens(forward(2039)), "--journal", "j", env=small)
    (case,) = outcome.report["cases"]
    assert (outcome.code, case["status"]) == (5, "unsupported")
    assert re.match(r"the emulator cannot run it: a kernel needs \d+ bytes of shared", case["message"])
    assert "on an idle GPU" in cli("order", "replay", "j", env=small).text


@pytest.mark.parametrize(
    ("error", "status"),
    [("717", "failed"), ("718", "failed"), ("716", "unsupported")],
    ids=["wild address", "wild jump", "misaligned address"],
)
def test_a_kernels_fault_fails_the_case_unless_amds_hardware_would_allow_it(cli, idle_gpu, error, status):
    variables = idle_gpu | {"IDLE_CUDA_ERROR": error, "FFTCHECK_KERNELS": "host"}
    outcome = cli.reporting("run", *ROCM_ON_CUDA, *tokens(forward(8)), env=variables)
    assert outcome.report["counts"] == {status: 1}


def test_a_kernel_that_no_compiler_takes_is_rocffts_fault(cli, idle_gpu):
    outcome = cli.reporting(
        "run", *ROCM_ON_CUDA, *tokens("real_inverse_len_8588_single_op_batch_1_scale"), env=idle_gpu
    )
    assert (outcome.code, outcome.report["counts"]) == (1, {"failed": 1})
    assert outcome.report["clusters"][0]["known"]["id"] == "rocfft-scaled-bluestein"


def test_a_copied_installation_runs_where_there_is_no_compiler(cli, idle_gpu, emulator):
    for folder in (emulator.rocm, HipRuntime.ready("cuda").folder):
        skipped = shutil.ignore_patterns("gconv", "include", "share", "*.cubin*", "*.cpp*")
        shutil.copytree(folder, cli.folder / "moved/emulator" / folder.name, symlinks=True, ignore=skipped)
    (cli.folder / "bin").mkdir()
    (cli.folder / "bin/readelf").symlink_to(shutil.which("readelf"))
    elsewhere = idle_gpu | {"FFTCHECK_CACHE": str(cli.folder / "moved"), "PATH": str(cli.folder / "bin")}

    outcome = cli.reporting("case", forward(8), *ROCM_ON_CUDA, env=elsewhere)
    assert outcome.report["cases"][0]["failed_checks"] == ["output_written", "accuracy"]
    assert all(path.startswith(str(cli.folder / "moved")) for path in outcome.report["backend"]["libraries"])
    assert list(cli.folder.glob("moved/emulator/*/kernels/*.cubin"))


@pytest.mark.slow
@pytest.mark.usefixtures("emulator")
def test_with_no_gpu_it_installs_but_does_not_run(cli):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    installed = cli("emulator", "install", "--rocm", ROCM, "--emulator-on", "cuda", env=hidden)
    assert (installed.code, "not tried" in installed.text) == (0, True)
    cli.refuses("run", *ROCM_ON_CUDA, env=hidden, saying="--emulator-on cuda: no NVIDIA")
    cli.refuses("run", "--emulator-on", "cuda", saying="so add --emulator")


@pytest.mark.skipif(not HAS_GPU, reason="needs an NVIDIA GPU")
@pytest.mark.usefixtures("current_emulator_on_cuda")
@pytest.mark.parametrize("shared_bytes", ["", "65552"], ids=["this GPU", "a small one"])
def test_on_a_gpu_the_hard_cases_pass(cli, shared_bytes):
    run = ("run", *ON_CUDA, "--rocm", CURRENT_ROCM, *tokens(*HARD_CASES))
    outcome = cli.reporting(*run, env={"FFTCHECK_EMULATED_SHARED_BYTES": shared_bytes})
    assert outcome.report["counts"] == {"passed": len(HARD_CASES)}


@pytest.mark.skipif(not HAS_GPU, reason="needs an NVIDIA GPU")
@pytest.mark.usefixtures("current_emulator_on_cuda")
def test_on_a_gpu_a_read_past_the_end_gives_nans(cli):
    pair = "complex_forward_len_8_8_single_op_batch_1+real_forward_len_8_16_single_op_batch_1"
    outcome = cli.reporting("run", *ON_CUDA, "--rocm", CURRENT_ROCM, *tokens(pair))
    assert "L2 error is nan" in outcome.report["cases"][0]["message"]
    assert outcome.report["clusters"][0]["known"]["id"] == "rocfft-twiddle-cache"
