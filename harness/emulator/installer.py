"""Unpacks Debian 13's rocFFT and hipFFT into the user's cache, and builds the stand-in. It needs no root."""

from __future__ import annotations

import fcntl
import json
import os
import platform
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.emulator import installation
from harness.emulator.installation import RECORD_FILE, RUNTIME_FILE, SOURCES, Installation
from harness.errors import UsageError

_SUITE = "trixie"
_PACKAGES = (
    *("librocfft0", "libhipfft0", "librocfft-dev", "libhipfft-dev", "libamdhip64-dev"),
    *("libc6", "libstdc++6", "libgcc-s1", "libsqlite3-0"),
)
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_CLANG_VERSIONS = range(15, 30)  # 15 is the first with _Float16 on x86


def install(say: Callable[[str], None]) -> Installation:
    _check_system()
    compiler = _find_compiler()
    rocm, stand_in = installation.rocm_folder(), installation.stand_in_folder()
    try:
        installation.home().mkdir(parents=True, exist_ok=True)
        with (installation.home() / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with suppress(UsageError):
                return Installation.find()
            if not (rocm / RECORD_FILE).exists():
                say("Downloading Debian 13's rocFFT and hipFFT")
                with _replacing(rocm) as folder:
                    _unpack_packages(folder)
            say(f"Building the HIP stand-in with {compiler}")
            with _replacing(stand_in) as folder:
                _build_stand_in(folder, compiler, rocm)
    except BrokenPipeError:  # from `say`, whose reader has gone
        raise
    except OSError as error:
        raise UsageError(f"cannot install into {installation.home()}: {error}") from None
    return Installation.find()


def _check_system() -> None:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        release = {}
    known = release.get("ID") == "debian" and release.get("VERSION_ID") in ("12", "13")
    if not known or platform.machine() != "x86_64":
        raise UsageError(
            "the emulator needs Debian 12 or 13 on x86-64, and this is "
            f"{release.get('PRETTY_NAME', platform.system())} on {platform.machine()}. "
            "Run fftcheck in a debian:13 container"
        )


def _find_compiler() -> str:
    for version in _CLANG_VERSIONS:
        if found := shutil.which(f"clang++-{version}"):
            return found
    raise UsageError(
        "the emulator compiles kernels with clang 15 or later, and none is on the PATH. "
        "Run: apt-get install clang-15 (Debian 12) or clang (Debian 13)"
    )


@contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    """A scratch folder that becomes `target` once it is whole."""
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        folder = Path(scratch) / "new"
        folder.mkdir()
        yield folder
        shutil.rmtree(target, ignore_errors=True)
        folder.rename(target)


def _unpack_packages(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        apt = _private_apt(Path(scratch))
        _run([*apt, "update", "--error-on=any"])
        _run([*apt, "download", *_PACKAGES], cwd=scratch)
        versions = {}
        for package in sorted(Path(scratch).glob("*.deb")):
            _run(["dpkg-deb", "--extract", str(package), str(folder)])
            name, version = _run(["dpkg-deb", "--show", str(package)]).split()
            versions[name.partition(":")[0]] = version
    shutil.rmtree(folder / "lib", ignore_errors=True)
    (folder / "lib").symlink_to("usr/lib/x86_64-linux-gnu")
    (folder / RECORD_FILE).write_text(json.dumps(versions))


def _private_apt(folder: Path) -> list[str]:
    """apt-get on this machine's Debian mirror, with lists and a cache of its own."""
    targets = _run(["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE)"])
    sources = [line.split() for line in targets.splitlines()]
    releases = ("bookworm", "trixie", "stable", "oldstable")
    mirrors = [source[0] for source in sources if source[-1] in releases]
    if not mirrors:
        raise UsageError("apt's sources name no Debian mirror, so there is nowhere to download rocFFT from")
    mirror = min(mirrors, key=lambda uri: not uri.rstrip("/").endswith("debian"))
    for name in ("lists/partial", "cache", "parts"):
        (folder / name).mkdir(parents=True)
    (folder / "status").touch()
    (folder / "sources.list").write_text(f"deb [signed-by={_KEYRING}] {mirror} {_SUITE} main\n")
    settings = {
        "Dir::Etc::SourceList": folder / "sources.list",
        "Dir::Etc::SourceParts": folder / "parts",
        "Dir::State::Lists": folder / "lists",
        "Dir::State::status": folder / "status",
        "Dir::Cache": folder / "cache",
        "Acquire::Languages": "none",
        "Acquire::Retries": 3,
    }
    return ["apt-get", "-qq", *(word for key, value in settings.items() for word in ("-o", f"{key}={value}"))]


def _build_stand_in(folder: Path, compiler: str, rocm: Path) -> None:
    _run(
        [
            *(compiler, "-std=c++17", "-O2", "-shared", "-fPIC", "-D__HIP_PLATFORM_AMD__"),
            "-U_FORTIFY_SOURCE",  # its longjmp refuses to change stacks
            *("-idirafter", str(rocm / "usr" / "include")),
            *map(str, sorted(SOURCES.glob("*.cpp"))),
            *("-Xlinker", f"--version-script={SOURCES / 'exports.map'}", f"-Wl,-soname,{RUNTIME_FILE}"),
            *("-o", str(folder / RUNTIME_FILE)),
        ]
    )
    (folder / "libamdhip64.so").symlink_to(RUNTIME_FILE)
    for header in ("kernel_abi.h", "kernel_prelude.h"):
        shutil.copy(SOURCES / header, folder)
    (folder / "kernels").mkdir()
    (folder / RECORD_FILE).write_text(json.dumps({"compiler": compiler}))


def _run(command: list[str], cwd: str | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, errors="replace", env=os.environ | {"LC_ALL": "C"})
    if done.returncode:
        raise UsageError(f"{Path(command[0]).name} failed:\n{done.stderr.strip()}")
    return done.stdout
