"""Builds and finds the emulator's HIP runtime, which takes the place of AMD's libamdhip64.so.

One runtime runs kernels on the CPU, and one runs them through CUDA. A third runs nothing, and only records what a plan
would do. Each serves every ROCm, and can be built without a GPU.
"""

from __future__ import annotations

import ctypes
import hashlib
import json
import os
import platform
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from harness.emulator.folders import RECORD_FILE, home, locked_home, output_of, replacing
from harness.errors import UsageError
from harness.libraries.cufft.toolkit import nvrtc_files

SOURCES = Path(__file__).parent / "stand_in"
FOLDER_VARIABLE = "FFTCHECK_STAND_IN"
ON_CPU, ON_CUDA = RUNTIMES = ("cpu", "cuda")  # These say where kernels run. Each has a folder of sources.
RECORDING = "record"  # This runtime has a folder of sources too. recording.py says how it is used.
_FILE = "libamdhip64.so"
# Libraries ask for the runtime by these names. Future versions are included, so that a newer ROCm fails only if it
# needs a symbol that is missing.
_OTHER_NAMES = tuple(f"lib{stem}.so.{major}" for stem in ("amdhip64", "hiprtc") for major in range(5, 12))
_OLDEST_CLANG = 15  # This is the first version that has _Float16 on x86.
_COMPILERS = (*(f"clang++-{version}" for version in range(_OLDEST_CLANG, 30)), "clang++", "amdclang++")
_LINKERS = ("ld.gold", "ld.lld", "ld")  # The one that starts most quickly comes first.


@dataclass(frozen=True)
class Tools:
    """Holds the paths of the tools that build kernels for the CPU."""

    compiler: str
    linker: str
    libgcc: str

    @classmethod
    def find(cls) -> Tools:
        compiler = _find_compiler()
        linker = next(filter(None, map(shutil.which, _LINKERS)), None)
        if not linker:
            raise UsageError("the emulator needs a linker, and none is on the PATH. Install binutils")
        return cls(compiler, linker, output_of([compiler, "-print-libgcc-file-name"]).strip())


@dataclass(frozen=True)
class HipRuntime:
    """Describes a HIP runtime that has been built. Its folder also holds the kernels that it has compiled."""

    folder: Path
    tools: Tools | None  # Only the runtime for the CPU needs tools of the machine that built it.

    @classmethod
    def ready(cls, runtime: str = ON_CPU) -> HipRuntime:
        """Return a runtime, and build it first if this is the first time that it is needed."""
        if built := cls.if_built(runtime):
            return built
        with locked_home():
            return cls.if_built(runtime) or cls._build(runtime)

    @classmethod
    def if_built(cls, runtime: str) -> HipRuntime | None:
        """Return a runtime if it has been built and the tools that it recorded still exist, and otherwise None."""
        folder = _folder_of(runtime)
        with suppress(OSError, ValueError, TypeError):
            paths = json.loads((folder / RECORD_FILE).read_text())
            tools = Tools(**paths) if runtime == ON_CPU else None
            if all(Path(file).exists() for file in dict(paths).values()):
                # A user may delete this folder to empty the cache, and some ways of copying drop an empty folder.
                (folder / "kernels").mkdir(exist_ok=True)
                return cls(folder, tools)
        return None

    @classmethod
    def _build(cls, runtime: str) -> HipRuntime:
        if platform.machine() != "x86_64":
            raise UsageError(f"the emulator needs an x86-64 processor, and this is {platform.machine()}")
        tools = Tools.find() if runtime == ON_CPU else None
        compiler = tools.compiler if tools else _compiler_of_host_code()
        print(f"Building the emulator's HIP runtime with {compiler}", file=sys.stderr)

        with replacing(_folder_of(runtime)) as folder:
            command = [
                compiler,
                "-std=c++17",
                "-O2" if tools else "-O1",
                "-shared",
                "-fPIC",
                "-pthread",
                f"-I{SOURCES}",
            ]
            for source in _sources_of(runtime):
                command += [str(source)] if source.suffix == ".cpp" else []
                command += ["-Xlinker", f"--version-script={source}"] if source.suffix == ".map" else []
            output_of([*command, f"-Wl,-soname,{_FILE}", "-ldl", "-o", str(folder / _FILE)])
            for name in _OTHER_NAMES:
                (folder / name).symlink_to(_FILE)
            for header in (SOURCES / "kernel_buffers.h", *(SOURCES / runtime).glob("kernel_*.h")):
                shutil.copy(header, folder)
            (folder / "kernels").mkdir()
            (folder / RECORD_FILE).write_text(json.dumps(asdict(tools) if tools else {}))
        return cls(_folder_of(runtime), tools)

    @property
    def file(self) -> Path:
        return self.folder / _FILE

    @property
    def environment(self) -> dict[str, str]:
        """Return the variables that tell the runtime where its folder and its compiler are."""
        own = {FOLDER_VARIABLE: str(self.folder)}
        if not self.tools:
            return own | {"FFTCHECK_NVRTC": "\n".join(map(str, nvrtc_files()))}
        return own | {
            "FFTCHECK_KERNEL_COMPILER": self.tools.compiler,
            "FFTCHECK_KERNEL_LINKER": self.tools.linker,
            "FFTCHECK_KERNEL_LIBGCC": self.tools.libgcc,
        }

    @property
    def compiled_kernels(self) -> int:
        """Count the kernels in this runtime's cache."""
        return sum(1 for _ in self.folder.glob("kernels/*-O0*.so" if self.tools else "kernels/*.cubin"))

    def lacks_for(self, library: Path) -> list[str]:
        """Return all symbols of HIP that a library needs and this runtime lacks. The loader names one at most."""
        _, offered = _symbols(self.file)
        offered |= {symbol.partition("@")[0] for symbol in offered}  # A library may ask for no particular version.
        needed, _ = _symbols(library)
        return sorted(symbol for symbol in needed - offered if re.match(r"_*hip(?!fft)", symbol))


def _sources_of(runtime: str) -> list[Path]:
    sources = sorted(path for folder in (SOURCES, SOURCES / runtime) for path in folder.iterdir() if path.is_file())
    if runtime != RECORDING:
        return sources
    # This runtime keeps no kernels. Its streams are those of the CPU, on which nothing ever waits.
    return [*(path for path in sources if path.name != "kernel_cache.cpp"), SOURCES / ON_CPU / "streams.cpp"]


def _folder_of(runtime: str) -> Path:
    """Return the folder of a runtime.

    Its name has a hash of the sources, so that versions of fftcheck whose runtimes differ share no runtime and no
    kernels.
    """
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in _sources_of(runtime)))
    return home() / f"stand-in-{runtime}-{digest.hexdigest()[:12]}"


def take_limit() -> str:
    """Return what the runtime has been asked since the last call that it cannot do, although an AMD GPU could.

    This is called in the library's process. It returns "" if there was nothing, or if that process is not emulated.
    """
    function = _limit_function()
    return function().decode(errors="replace") if function else ""


@cache
def _limit_function() -> Callable[[], bytes] | None:
    if not os.environ.get(FOLDER_VARIABLE):
        return None
    function = loaded_runtime().stand_in_take_limit
    function.restype = ctypes.c_char_p
    return function


def loaded_runtime(mode: int = ctypes.DEFAULT_MODE) -> ctypes.CDLL:
    """Return the runtime of this process, which must be on the emulator."""
    return ctypes.CDLL(_OTHER_NAMES[0], mode)


def claim_runtime_names() -> None:
    """Load the runtime under all of its names, if this process is on the emulator.

    A library's own run path comes before the search path, and in a real ROCm it leads to the real runtime. But the
    loader does not search again for a name under which something is already loaded.
    """
    for name in _OTHER_NAMES if os.environ.get(FOLDER_VARIABLE) else ():
        ctypes.CDLL(name)


def _symbols(library: Path) -> tuple[set[str], set[str]]:
    """Return the symbols that a library needs and those that it defines, each as NAME or NAME@VERSION."""
    table = output_of(["readelf", "--dyn-syms", "--wide", str(library)])
    rows = re.findall(r" GLOBAL +\S+ +(\S+) (\S+)", table)
    needed = {name for section, name in rows if section == "UND"}
    return needed, {name.replace("@@", "@") for section, name in rows if section != "UND"}


def any_cpp_compiler() -> str | None:
    """Return the path of a C++ compiler for host code, which need not be clang, or None if there is none."""
    return next(filter(None, map(shutil.which, ("c++", "g++", *_COMPILERS))), None)


def _compiler_of_host_code() -> str:
    if found := any_cpp_compiler():
        return found
    raise UsageError(
        "fftcheck needs a C++ compiler to build its replacement for the HIP runtime, and none is on the PATH. "
        "Install g++, or copy the emulator's folder from a machine that has built it"
    )


def _find_compiler() -> str:
    """Return the path of a clang that is new enough to compile kernels, or raise UsageError."""
    for found in filter(None, map(shutil.which, _COMPILERS)):
        if int(output_of([found, "-dumpversion"]).partition(".")[0]) >= _OLDEST_CLANG:
            return found
    raise UsageError(
        f"the emulator compiles kernels with clang {_OLDEST_CLANG} or later, and none is on the PATH. "
        "Install clang; on Debian 12, run: apt-get install clang-15"
    )
