"""Tests fftcheck on AMD's real HIP runtime and compiler, as far as they work without a GPU.

scripts/fetch_amd_runtime.py unpacks them, with the C library and the loader that they need.
"""

import os
import shlex
import struct
import subprocess
import sys

import pytest

from harness.device.kernels.device import KERNEL_NAME
from harness.emulator.architectures import ARCHITECTURES
from support import beside_python, forward, require

pytestmark = pytest.mark.slow

# The numbers are those in the ELF header of each architecture's code, from LLVM's guide to the AMDGPU backend.
# A real device's name has its features too.
MACHINES = {
    "gfx908:sramecc+:xnack-": 0x30,
    "gfx90a:sramecc+:xnack-": 0x3F,
    "gfx942:sramecc+:xnack-": 0x4C,
    "gfx950:sramecc+:xnack-": 0x4F,
    "gfx1030": 0x36,
    "gfx1100": 0x41,
    "gfx1201": 0x4E,
}
EM_AMDGPU = 224
COMPILING = """
import sys
from pathlib import Path
from harness.device.kernels.device import device_source
from harness.libraries.callbacks import LOAD, STORE, compile_source
from harness.libraries.rocfft.hip_callbacks import hiprtc_options, source_with_address
from harness.libraries.rocfft.rocm import load_rocfft

sources = {f"callback-{kind}": source_with_address(LOAD if kind < 4 else STORE, kind) for kind in range(8)}
sources["callback-data"] = source_with_address(LOAD, 1, uses_data=True)
sources["kernel"] = device_source() + sys.argv[2]
for name in sorted(sources, reverse=True):
    code = compile_source(load_rocfft(None), "hiprtc", sources[name], hiprtc_options(sys.argv[1]), "Code")
    Path(f"{name}.co").write_bytes(code)
"""


@pytest.fixture
def root():
    return beside_python("amd-runtime")


@pytest.fixture
def loader(root):
    """Return the words that start a program on the unpacked libraries."""
    return [str(root / "lib/ld-linux-x86-64.so.2"), "--library-path", str(root / "lib")]


@pytest.fixture
def python(root, loader, tmp_path):
    """Return a function that runs Python code on the unpacked libraries."""

    def run(code, *arguments):
        environment = os.environ | {"ROCM_PATH": str(root), "AMD_COMGR_CACHE": "0"}
        environment.pop("ROCFFT_RTC_CACHE_PATH", None)
        command = [*loader, sys.executable, "-c", code, *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_hiprtc_compiles_the_device_kernel_and_every_callback(python, tmp_path, name):
    (architecture,) = (each for each in MACHINES if each.partition(":")[0] == name)
    done = python(COMPILING, architecture, "")
    assert done.returncode == 0, done.stderr
    objects = {file.stem: file.read_bytes() for file in tmp_path.glob("*.co")}
    assert len(objects) == 10
    for source, code in objects.items():
        assert struct.unpack_from("<4s14xH28xB", code) == (b"\x7fELF", EM_AMDGPU, MACHINES[architecture])
        assert (KERNEL_NAME + b".kd\0" if source == "kernel" else b"\0address\0") in code


def test_hiprtcs_complaint_is_passed_on(python):
    done = python(COMPILING, "gfx942", "__device__ int broken() { return undeclared; }")
    assert "hiprtc cannot compile fftcheck's source" in done.stderr
    assert "undeclared identifier" in done.stderr
    assert "\0" not in done.stderr


def test_the_key_of_rocffts_kernel_cache_covers_the_real_compiler(python):
    done = python("""
from harness.libraries.rocfft import kernel_cache, rocm
kernel_cache.build_id = lambda path: print(path) or ""
kernel_cache.keep_compiled_kernels("", rocm.load_rocfft(None))
""")
    assert all(name in done.stdout for name in ("libhiprtc.so", "libamd_comgr.so", "libLLVM")), done.stderr


@pytest.mark.parametrize("backend", ["rocfft", "hipfft"])
def test_without_a_gpu_a_backend_says_what_to_do(cli, root, loader, backend):
    if backend == "hipfft":
        require("hip")
    # The variable hides the GPU of a machine that has one.
    variables = {"ROCM_PATH": str(root), "HIP_VISIBLE_DEVICES": "-1"}
    outcome = cli("case", forward(8), "--backend", backend, "--launcher", shlex.join(loader), env=variables)
    assert outcome.code == 4
    assert f"{backend}: hipGetDeviceCount returned hipErrorNoDevice" in outcome.text
    assert "HIP obeys HIP_VISIBLE_DEVICES='-1'. Check that you may open /dev/kfd" in outcome.text
    assert ("use --emulator" in outcome.text) is not os.path.exists("/dev/kfd")  # noqa: PTH110
    assert "Traceback" not in outcome.text
