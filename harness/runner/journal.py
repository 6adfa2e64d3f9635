"""Writes the journal: a manifest, and one file of events for each child's lifetime. docs/formats.md has the format.

Each event is one write of one line, made before what it announces, so a crash or a kill loses nothing.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.errors import UsageError
from harness.paths import cache_folder

FORMAT = 1
MANIFEST = "run.json"
LIFETIME_FILE = re.compile(r"(?P<worker>.+)\.(?P<number>[0-9]+)\.jsonl")
KEPT_JOURNALS = 20
_KEPT_SECONDS = 24 * 3600  # so that a run in progress never loses its journal


class JournalError(Exception):
    pass


def create_journal(folder: Path | None, manifest: Mapping[str, Any]) -> Path:
    """An earlier journal in `folder` is replaced. Without a folder, one is made in the user's cache."""
    try:
        if folder is None:
            folder = _new_default_folder()
        folder.mkdir(parents=True, exist_ok=True)
        stale = [path for path in folder.iterdir() if LIFETIME_FILE.fullmatch(path.name)]
        if (stale or (folder / MANIFEST).exists()) and not _is_journal(folder):
            raise UsageError(f"--journal {folder} holds files that a journal would overwrite; name another folder")
        for path in stale:
            path.unlink()
        (folder / MANIFEST).write_text(json.dumps({"format": FORMAT, "tool": "fftcheck", **manifest}, indent=1))
    except OSError as error:
        raise UsageError(
            f"cannot write a journal in {folder or cache_folder()}: {error.strerror}. See --journal"
        ) from None
    return folder.absolute()


def _is_journal(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / MANIFEST).read_bytes())["tool"] == "fftcheck")
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _new_default_folder() -> Path:
    home = cache_folder() / "journals"
    home.mkdir(parents=True, exist_ok=True)
    newest_to_remove = time.strftime("%Y%m%d-%H%M%S", time.gmtime(time.time() - _KEPT_SECONDS))
    for old in sorted(home.iterdir())[:-KEPT_JOURNALS]:
        if old.name < newest_to_remove:
            shutil.rmtree(old, ignore_errors=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-", time.gmtime()), dir=home))


class LaneJournal:
    def __init__(self, folder: Path, worker: str) -> None:
        self._folder, self._worker = folder, worker
        self._lifetimes = 0
        self._fd: int | None = None

    def start_lifetime(self, fields: Mapping[str, object]) -> None:
        self.close()
        path = self._folder / f"{self._worker}.{self._lifetimes}.jsonl"
        self._lifetimes += 1
        try:
            self._fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
        except OSError as error:
            raise JournalError(f"cannot write {path}: {error.strerror}") from None
        self.write("start", fields)

    def write(self, event: str, fields: Mapping[str, object]) -> None:
        assert self._fd is not None
        try:
            os.write(self._fd, json.dumps({"event": event, **fields}).encode() + b"\n")
        except OSError as error:
            raise JournalError(f"cannot write the journal in {self._folder}: {error.strerror}") from None

    def close(self) -> None:
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None
