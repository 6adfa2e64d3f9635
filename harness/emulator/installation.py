"""Where the emulator lies, and how a process is started on it."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.errors import UsageError
from harness.paths import cache_folder

SOURCES = Path(__file__).parent / "stand_in"
RUNTIME_FILE = "libamdhip64.so.5"
RECORD_FILE = "installed.json"  # written last, so its presence means that its folder is whole
BACKENDS = ("hipfft", "rocfft")
DEVICES = 4  # for multi-GPU cases


def home() -> Path:
    return cache_folder() / "emulator"


def rocm_folder() -> Path:
    return home() / "rocm"


def stand_in_folder() -> Path:
    """Named after the sources, so that two versions of fftcheck share neither a runtime nor kernels."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(SOURCES.iterdir())))
    return home() / f"stand-in-{digest.hexdigest()[:12]}"


@dataclass(frozen=True)
class Installation:
    rocm: Path
    stand_in: Path
    compiler: str
    packages: dict[str, str]  # name -> version

    @classmethod
    def find(cls) -> Installation:
        rocm, stand_in = rocm_folder(), stand_in_folder()
        try:
            packages = json.loads((rocm / RECORD_FILE).read_text())
            compiler = json.loads((stand_in / RECORD_FILE).read_text())["compiler"]
        except (OSError, ValueError, KeyError):
            state = "is out of date" if (rocm / RECORD_FILE).exists() else "is not installed"
            raise UsageError(f"the emulator {state}; run: fftcheck emulator install") from None
        if not os.access(compiler, os.X_OK):
            raise UsageError(f"the emulator's compiler, {compiler}, is gone; run: fftcheck emulator install")
        return cls(rocm, stand_in, compiler, packages)

    def python(self, first_folders: Sequence[Path] = ()) -> list[str]:
        """This interpreter, under Debian 13's loader and C library, which rocFFT needs.

        The search path is the loader's argument and not LD_LIBRARY_PATH, so the compiler does not inherit it.
        """
        folders = [*first_folders, self.stand_in, self.rocm / "lib"]
        return [
            str(self.rocm / "lib" / "ld-linux-x86-64.so.2"),
            *(
                "--library-path",
                os.pathsep.join([*map(str, folders), os.environ.get("LD_LIBRARY_PATH", "/lib")]),
            ),
            *("--argv0", sys.executable),
            os.path.realpath(sys.executable),
        ]

    @property
    def environment(self) -> dict[str, str]:
        return {
            "ROCM_PATH": str(self.rocm),
            "ROCFFT_RTC_PROCESS": "0",  # its helper program would load the real runtime
            "ROCFFT_RTC_CACHE_PATH": ":memory:",  # keep host code out of a GPU's kernel cache
            "FFTCHECK_STAND_IN": str(self.stand_in),
            "FFTCHECK_KERNEL_COMPILER": self.compiler,
            "FFTCHECK_EMULATED_DEVICES": str(DEVICES),
        }

    @property
    def hosts_this_process(self) -> bool:
        return os.environ.get("FFTCHECK_STAND_IN") == str(self.stand_in)
