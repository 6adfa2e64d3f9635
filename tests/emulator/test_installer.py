import pytest

from harness.emulator import installer
from harness.errors import UsageError
from support import forward


def test_another_system_is_told_what_to_do(monkeypatch):
    monkeypatch.setattr("platform.freedesktop_os_release", lambda: {"ID": "fedora", "PRETTY_NAME": "Fedora 41"})
    with pytest.raises(UsageError, match=r"this is Fedora 41.*debian:13 container"):
        installer.install(print)


def test_a_missing_compiler_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr("platform.freedesktop_os_release", lambda: {"ID": "debian", "VERSION_ID": "12"})
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="apt-get install clang-15"):
        installer.install(print)


def test_a_missing_emulator_is_an_error_and_no_fallback(cli):
    arguments = ("run", "--token", forward(8), "--backend", "rocfft", "--emulator")
    cli.refuses(*arguments, saying="fftcheck emulator install", env={"FFTCHECK_CACHE": str(cli.folder)})
