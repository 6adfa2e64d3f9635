import subprocess

import pytest

from harness.cases.contract import Contract
from harness.cases.tokens import read_case
from harness.device.space import NoDeviceError
from harness.errors import UsageError
from harness.libraries import detection
from harness.libraries.advanced_layout import embedding
from harness.libraries.library_files import build_id
from support import SOUND, faulty, forward

NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}


def test_auto_without_a_gpu_says_so_first_and_last(cli):
    lines = cli("run", "--token", forward(8), "-n", 1, env=NO_GPU).text.splitlines()
    assert all("pocketfft" in line and "no GPU was found" in line for line in (lines[0], lines[-1]))


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        (["--backend", "gpu"], "no GPU is visible"),
        (["--backend", "cufft"], "cufft: "),
        (["--backend", "rocftt"], "did you mean 'rocfft'"),
        (["--backend", "rocfft", "--library", "."], "holds no librocfft.so"),
        (["--backend", "rocfft", "--library", "absent.so"], "does not exist"),
        (["--backend", "absent:Backend"], "cannot import 'absent'"),
        (["--backend", "plugins.sound:Sond"], "did you mean 'Sound'"),
        (["--backend", "fftw", "--backend-option", "efort=measure"], "Its options are: effort, threads"),
        (["--backend", "fftw", "--backend-option", "effort=lots"], "effort must be one of"),
        (["--backend", "fftw", "--emulator"], "--emulator can only run hipfft, hipfftw, rocfft, and not fftw"),
        (["--backend", SOUND, "--launcher", "no-such-tool"], "cannot start no-such-tool"),
        (faulty("exit_at_start"), "exited with status 7 while starting\nno licence found"),
    ],
)
def test_a_backend_that_cannot_start_is_a_usage_error(cli, arguments, saying):
    cli.refuses("case", forward(8), *arguments, saying=saying, env=NO_GPU)


def test_the_environment_can_name_the_backend(cli):
    assert cli.reporting("case", forward(8), env={"FFTCHECK_BACKEND": "fftw"}).report["backend"]["name"] == "fftw"


def test_a_visible_gpu_with_a_broken_driver_is_no_reason_for_the_cpu(tmp_path, monkeypatch):
    def no_driver():
        raise NoDeviceError("no NVIDIA driver")

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(detection, "DEVICES", tmp_path)
    monkeypatch.setattr(detection, "CudaSpace", no_driver)
    assert detection.visible_gpu_backend() is None
    (tmp_path / "nvidia0").touch()
    with pytest.raises(UsageError, match="driver does not start"):
        detection.visible_gpu_backend()


def test_under_wsl_the_runtime_says_whether_the_gpu_is_amds(tmp_path, monkeypatch):
    class OneGpu:
        device_count = 1

    for name in NO_GPU:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(detection, "DEVICES", tmp_path)
    monkeypatch.setattr(detection, "has_nvidia_gpu", lambda: False)
    monkeypatch.setattr(detection, "load_hip_runtime", lambda: None)
    monkeypatch.setattr(detection, "HipSpace", lambda _: OneGpu)
    assert detection.visible_gpu_backend() is None
    (tmp_path / "dxg").touch()
    assert detection.visible_gpu_backend() in ("hipfft", "rocfft")

    def no_rocm():
        raise UsageError("not installed")

    monkeypatch.setattr(detection, "load_hip_runtime", no_rocm)
    assert detection.visible_gpu_backend() is None


def test_a_mistyped_clause_is_refused():
    with pytest.raises(UsageError, match="did you mean 'overwrites_input'"):
        Contract.declared({"overwrite_input": "the manual"})


@pytest.mark.parametrize(
    ("lengths", "layout", "excused"),
    [
        ("2_10", "12_1_R", True),
        ("2_10", "14_1_R", False),
        ("2_10", "24_2_R", False),
        ("5", "1_R_odist_6", True),
        ("1_6", "6_1_R_odist_8", True),
        ("1_1_7", "7_7_1_R_odist_8", True),
        ("1_6", "6_1_R_odist_9", False),
        ("2_2_6", "12_6_1_R_odist_26", False),
    ],
)
def test_the_row_padding_exception_is_narrow(lengths, layout, excused):
    case = read_case(f"real_inverse_len_{lengths}_single_op_batch_2_ostride_{layout}")
    assert Contract.declared({"real_inverse_writes_row_padding": "x"}).may_write_row_padding(case) is excused


@pytest.mark.parametrize(("strides", "expected"), [("60_12_2", (4, 5, 6)), ("4_16_1", None), ("61_12_2", None)])
def test_embedding(strides, expected):
    assert embedding(read_case(f"complex_forward_len_4_4_4_single_op_batch_1_istride_{strides}_CI").input) == expected


def test_the_build_id_is_the_linkers(tmp_path, emulator):
    command = [
        emulator.runtime.tools.compiler,
        "-shared",
        "-Wl,--build-id=0xfeedbeef",
        "-xc++",
        "/dev/null",
        "-o",
        tmp_path / "a.so",
    ]
    subprocess.run(command, check=True)
    assert build_id(str(tmp_path / "a.so")) == "feedbeef"
