"""Where fftcheck is installed, and where it keeps files for the user."""

import os
from pathlib import Path

INSTALL_ROOT = Path(__file__).resolve().parent.parent
SUITES_FOLDER = INSTALL_ROOT / "suites"


def cache_folder() -> Path:
    if chosen := os.environ.get("FFTCHECK_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fftcheck"
