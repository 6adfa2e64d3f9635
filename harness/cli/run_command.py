"""`fftcheck run`: pytest on the suites, with none of the settings or plugins of the surroundings."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

import pytest

from harness.cli.parsing import Parser, enter_emulator_if_needed
from harness.paths import INSTALL_ROOT, cache_folder
from harness.plugin.options import add_backend_options
from harness.plugin.reading import read_backend


def main(arguments: Sequence[str]) -> int:
    parser = Parser("fftcheck run", add_help=False)
    add_backend_options(parser.add_argument)
    enter_emulator_if_needed(read_backend(parser.parse_known_args(arguments)[0]), ["run", *arguments])
    os.environ.pop("PYTEST_ADDOPTS", None)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    # --lf remembers by working folder, and the installation may be read-only.
    cache = cache_folder() / "pytest" / hashlib.sha256(os.fsencode(Path.cwd())).hexdigest()[:16]
    return pytest.main(
        [
            *("-c", str(Path(__file__).with_name("pytest.ini")), "--rootdir", str(INSTALL_ROOT)),
            *("-o", f"cache_dir={cache}", "-p", "xdist.plugin", "-p", "harness.plugin.hooks"),
            *_with_verbose_levels(arguments),
        ]
    )


def _with_verbose_levels(arguments: Sequence[str]) -> list[str]:
    """`--verbose LEVEL` is ours. Without a level it is pytest's."""
    followers = [*arguments[1:], ""][: len(arguments)]
    return [
        "--fft-verbose"
        if word in ("--verbose", "-v") and re.fullmatch(r"[0-9]+", following)
        else re.sub(r"^--verbose=", "--fft-verbose=", word)
        for word, following in zip(arguments, followers, strict=True)
    ]
