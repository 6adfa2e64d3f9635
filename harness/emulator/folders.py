"""The emulator's place in the user's cache, which several processes may fill at once."""

from __future__ import annotations

import fcntl
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.errors import UsageError
from harness.paths import cache_folder

RECORD_FILE = "installed.json"  # says what a folder holds


def home() -> Path:
    return cache_folder() / "emulator"


@contextmanager
def locked_home() -> Iterator[None]:
    try:
        home().mkdir(parents=True, exist_ok=True)
        with (home() / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    except BrokenPipeError:  # from a line of progress, whose reader has gone
        raise
    except OSError as error:
        raise UsageError(f"cannot install into {home()}: {error}") from None


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A scratch folder that becomes `target` once it is whole."""
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        folder = Path(scratch) / "new"
        folder.mkdir()
        yield folder
        shutil.rmtree(target, ignore_errors=True)
        folder.rename(target)


def output_of(command: list[str], cwd: Path | None = None) -> str:
    name = Path(command[0]).name
    try:
        done = subprocess.run(command, cwd=cwd, capture_output=True, errors="replace", env=os.environ | {"LC_ALL": "C"})
    except OSError as error:
        raise UsageError(f"cannot run {name}: {error.strerror}") from None
    if done.returncode:
        raise UsageError(f"{name} failed:\n{done.stderr.strip()}")
    return done.stdout
