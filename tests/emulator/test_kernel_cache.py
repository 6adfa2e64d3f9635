import fcntl
import mmap
import os
import shutil

import pytest

from harness.emulator import kernel_cache
from harness.emulator.kernel_cache import LIMIT_VARIABLE, trim
from support import CURRENT_ROCM, ON_CURRENT_ROCM, forward, running

FILE_BYTES = 1000


def add_kernel(runtime, name, last_use, product="-O0-mf16c.so"):
    (runtime / "kernels").mkdir(parents=True, exist_ok=True)
    for suffix, time in ((".cpp", last_use), (product, 0)):
        path = runtime / "kernels" / f"{name}{suffix}"
        path.write_bytes(bytes(FILE_BYTES))
        os.utime(path, (time, time))


def kernel_files(folder):
    return sorted(path.name for path in folder.glob("*/kernels/*"))


def test_the_kernels_that_were_used_longest_ago_go_first_on_both_runtimes(tmp_path):
    for name, last_use in (("1", 40), ("2", 10)):
        add_kernel(tmp_path / "cpu", name, last_use)
    for name, last_use in (("3", 20), ("4", 30)):
        add_kernel(tmp_path / "cuda", name, last_use, "-7-sm_90-13.0.cubin")
    trim(tmp_path, 5 * FILE_BYTES)
    assert kernel_files(tmp_path) == ["1-O0-mf16c.so", "1.cpp", "4-7-sm_90-13.0.cubin", "4.cpp"]


def test_a_cache_that_has_gained_no_file_is_not_read_again(tmp_path, monkeypatch):
    add_kernel(tmp_path / "cpu", "1", 10)
    os.utime(tmp_path / "cpu/kernels", (0, 0))
    trim(tmp_path, 2 * FILE_BYTES)
    with monkeypatch.context() as patch:
        patch.setattr(kernel_cache, "_find_kernels", lambda _: pytest.fail("the cache was read again"))
        trim(tmp_path, 2 * FILE_BYTES)
    add_kernel(tmp_path / "cpu", "2", 20)
    trim(tmp_path, 2 * FILE_BYTES)
    assert kernel_files(tmp_path) == ["2-O0-mf16c.so", "2.cpp"]


def test_nothing_goes_while_a_process_reserves_a_kernel_or_runs_on_a_runtime_without_lists(tmp_path):
    runtime = tmp_path / "cpu"
    add_kernel(runtime, "1", 10)
    with (runtime / "users.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        trim(tmp_path, 0)
    (runtime / "libamdhip64.so").write_bytes(b"code")
    with (runtime / "libamdhip64.so").open("r+b") as library, mmap.mmap(library.fileno(), 0):
        trim(tmp_path, 0)
    assert len(kernel_files(tmp_path)) == 2
    trim(tmp_path, 0)
    assert kernel_files(tmp_path) == []


@pytest.fixture
def own_cache(tmp_path, current_emulator, monkeypatch):
    """Make a cache that lacks the folder of kernels, so that the user's kernels stay and fftcheck must make it."""
    folder, runtime = tmp_path / "cache/emulator", current_emulator.runtime.folder
    shutil.copytree(runtime, folder / runtime.name, symlinks=True, ignore=shutil.ignore_patterns("kernels", "users"))
    (folder / f"rocm-{CURRENT_ROCM}").symlink_to(current_emulator.rocm)
    monkeypatch.setenv("FFTCHECK_CACHE", str(folder.parent))
    return folder


def test_a_running_process_keeps_its_kernels_and_a_run_ends_within_the_limit(cli, own_cache):
    with running("rocfft", rocm=CURRENT_ROCM) as run:
        assert run(forward(8)).status == "passed"
        needed = kernel_files(own_cache)
        assert cli("case", forward(9), "--backend", "rocfft", *ON_CURRENT_ROCM, env={LIMIT_VARIABLE: "0"}).code == 0
        assert kernel_files(own_cache) == needed != []

    for path in own_cache.glob("*/kernels/*"):
        os.utime(path, (0, 0))
    with running("rocfft", rocm=CURRENT_ROCM) as run:
        assert run(forward(8)).status == "passed"
    assert all(path.stat().st_mtime > 0 for path in own_cache.glob("*/kernels/*.cpp"))
    trim(own_cache, 0)
    assert (kernel_files(own_cache), list(own_cache.glob("*/users/*"))) == ([], [])


def test_a_limit_that_is_no_number_is_refused(cli, current_emulator):
    arguments = ("case", forward(8), "--backend", "rocfft", *ON_CURRENT_ROCM)
    cli.refuses(*arguments, env={LIMIT_VARIABLE: "1G"}, saying="must be a whole number of MiB")
