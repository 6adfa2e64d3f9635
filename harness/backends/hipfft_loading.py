"""Makes hip-python load the hipFFT that is meant, and proves that it did.

hip-python looks for the unversioned name `libhipfft.so`: version 10 in ROCm's folders, version 7.2 on the
loader's path alone. Packages without development files do not have that name.
"""

from __future__ import annotations

import ctypes
import hashlib
import importlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.backends.library_files import find_in, mapped_files, rocm_installation
from harness.backends.rocfft import INSTALL_ADVICE, load_rocfft
from harness.errors import UsageError
from harness.paths import cache_folder

_SYSTEM_FOLDERS = ("/usr/lib/x86_64-linux-gnu", "/usr/lib64")


def _chosen_hipfft(library: str | None) -> Path | None:
    """`--library` may name hipFFT, the rocFFT to put under the installed hipFFT, or a folder with both."""
    if library and Path(library).is_file() and not find_in(library, "rocfft"):
        return Path(library)
    return find_in(library, "hipfft") if library else None


def link_folder(library: str | None) -> Path | None:
    """A folder for the loader's path, in which the hipFFT that is meant has the unversioned name."""
    installed = (rocm_installation("hipfft"), *(find_in(folder, "hipfft") for folder in _SYSTEM_FOLDERS))
    target = _chosen_hipfft(library) or next(filter(None, installed), None)
    if target is None:
        return None
    folder = cache_folder() / "links" / hashlib.sha256(os.fsencode(target.resolve())).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (folder / "libhipfft.so").symlink_to(target.resolve())
    return folder


def load_hipfft(library: str | None) -> tuple[Any, ctypes.CDLL]:
    """hip-python's `hipfft` module, and a ctypes handle on the file that it uses."""
    try:
        from hip import hipfft
    except ImportError as error:
        raise UsageError(
            f"{error}. Install hip-python (pip install 'hip-python[libraries]'), or use --backend rocfft"
        ) from None
    chosen = _chosen_hipfft(library)
    if library and find_in(library, "rocfft"):
        load_rocfft(library)  # once loaded, it answers for its soname
    elif library and not chosen:
        raise UsageError(f"--library {library} holds neither libhipfft.so nor librocfft.so")
    if chosen:
        _point_version_10_at(chosen)
    before = {path for *_, path in mapped_files()}
    try:
        hipfft.hipfftDestroy(None)  # the first call loads the library; this one needs no device
    except RuntimeError as error:
        raise UsageError(f"{error}. {INSTALL_ADVICE}") from None
    after = list(dict.fromkeys(path for *_, path in mapped_files()))
    wanted = str(chosen.resolve()) if chosen else None
    loaded = [path for path in after if path == wanted or Path(path).name.startswith("libhipfft.so")]
    if len(loaded) != 1 or wanted not in (None, loaded[0]):
        raise UsageError(f"hip-python loaded {', '.join(loaded or set(after) - before)}, not {wanted or 'hipFFT'}")
    return hipfft, ctypes.CDLL(loaded[0])


def _point_version_10_at(path: Path) -> None:
    with suppress(ImportError):
        paths: Any = importlib.import_module("rocm.bindings.util.paths")
        usual = paths.get_library_path
        paths.get_library_path = lambda name, *rest: os.fsencode(path) if name == "hipfft" else usual(name, *rest)
