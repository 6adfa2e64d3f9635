"""Reads the files that users give, up to a size."""

from __future__ import annotations

import codecs
import os
import re
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from harness.errors import UsageError

MAX_FILE_BYTES = 2 << 30  # a report of every case is a quarter of this
MAX_LIST_BYTES = 1 << 30
_BLOCK = 1 << 24
_ENCODINGS = {
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
    b"": "utf-8",
}
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def read_bytes(path: str | Path, most: int = MAX_FILE_BYTES) -> bytes:
    """`-` is standard input."""
    try:
        if path == "-":
            if sys.stdin is None:
                raise UsageError("cannot read standard input: it is closed")
            return _read(sys.stdin.buffer, "standard input", most)
        with Path(path).open("rb") as file:
            return _read(file, str(path), most)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def _read(file: BinaryIO, name: str, most: int) -> bytes:
    blocks, size = [], 0
    is_too_big = os.fstat(file.fileno()).st_size > most
    while not is_too_big and (block := file.read(_BLOCK)):
        if len(block) == _BLOCK and not block.strip(b"\0"):
            raise UsageError(f"{name} is not text: it holds a long run of zero bytes")
        blocks.append(block)
        size += len(block)
        is_too_big = size > most
    if is_too_big:
        raise UsageError(f"{name} is over the limit of {most >> 30} GiB")
    return b"".join(blocks)


def read_text(path: str | Path, most: int = MAX_LIST_BYTES) -> str:
    """A text file as editors, shells and CI systems save it, without colour codes."""
    data = read_bytes(path, most)
    mark = _byte_order_mark(data)
    text = data[len(mark) :].decode(_ENCODINGS[mark], errors="replace")
    if "\0" in text[:4]:
        raise UsageError(f"{path} is not text in UTF-8, or in UTF-16 with a byte order mark")
    return _COLOUR.sub("", text)


def _byte_order_mark(data: bytes) -> bytes:
    return next(mark for mark in _ENCODINGS if data.startswith(mark))


@dataclass(frozen=True)
class SavedText:
    """A text file to be edited, which gives every byte back as it was."""

    mark: bytes = b""
    lines: Sequence[str] = ()  # with their line ends

    @classmethod
    def read(cls, path: Path) -> SavedText:
        data = read_bytes(path, MAX_LIST_BYTES)
        mark = _byte_order_mark(data)
        try:
            return cls(mark, data[len(mark) :].decode(_ENCODINGS[mark], "surrogateescape").splitlines(keepends=True))
        except UnicodeDecodeError as error:
            raise UsageError(f"{path} is damaged: {error}") from None

    def edited(self, dropped: Collection[int], added: Sequence[str]) -> bytes:
        """Without the lines of these numbers, from 1, and with more at the end."""
        found = re.search(r"\r\n?|\n", "".join(self.lines[:1]))
        line_end = found[0] if found else "\n"
        text = "".join(line for number, line in enumerate(self.lines, 1) if number not in dropped)
        if added and text and not text.endswith(("\r", "\n")):
            text += line_end
        text += "".join(line + line_end for line in added)
        return self.mark + text.encode(_ENCODINGS[self.mark], "surrogateescape")
