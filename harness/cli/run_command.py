"""`fftcheck run`: pytest on the suites, with none of the settings or plugins of the surroundings."""

from __future__ import annotations

import hashlib
import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path

import pytest

from harness.cli.list_command import print_selection
from harness.cli.parsing import Parser, enter_emulator_if_needed
from harness.cli.rocfft_test_flags import add_rocfft_test_flags, translate
from harness.errors import ExitCode
from harness.options.declared import RUN_OFFER, VERBOSE
from harness.options.project import WORKERS_KEY
from harness.options.request import Request, read_backend, read_criteria, read_request
from harness.options.sources import read_choices
from harness.paths import INSTALL_ROOT, cache_folder
from harness.plugin.hooks import FromCommand

_OTHER_OPTIONS = (
    "--verbose LEVEL is short for --fft-verbose LEVEL. All other arguments go to pytest, such as -n, -x, -v, --lf, "
    "--junitxml and node ids. rocfft-test's flags work too."
)


def main(arguments: Sequence[str]) -> int:
    parser = Parser("fftcheck run", description=__doc__, epilog=_OTHER_OPTIONS, fromfile_prefix_chars="@")
    parser.usage = "fftcheck run [OPTIONS]"
    parser.add_offer(RUN_OFFER)
    add_rocfft_test_flags(parser)
    flags, for_pytest = parser.parse_known_args(_with_verbose_levels(arguments))

    translation = translate(flags)
    given = {name: value for name, value in vars(flags).items() if value is not None}
    choices = read_choices(translation.options | given, RUN_OFFER)
    if translation.listing:
        return print_selection(read_criteria(choices), translation.listing)
    enter_emulator_if_needed(read_backend(choices), ["run", *arguments])  # before standard input is read

    request = read_request(choices)
    workers = [f"--numprocesses={choices.project_table[WORKERS_KEY]}"] if WORKERS_KEY in choices.project_table else []
    exit_code: int = ExitCode.NOTHING_EXECUTED
    for _ in itertools.count() if translation.repeat < 0 else range(translation.repeat):
        if exit_code := _run_pytest(request, [*workers, *translation.for_pytest, *for_pytest]):
            break  # so that the reports that are left are the red run's
        request = request.repeated()
    return exit_code


def _run_pytest(request: Request, arguments: Sequence[str]) -> int:
    os.environ.pop("PYTEST_ADDOPTS", None)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    # --lf remembers by working folder, and the installation may be read-only.
    cache = cache_folder() / "pytest" / hashlib.sha256(os.fsencode(Path.cwd())).hexdigest()[:16]
    own = [
        f"--config-file={Path(__file__).with_name('pytest.ini')}",
        f"--rootdir={INSTALL_ROOT}",
        f"--override-ini=cache_dir={cache}",
        "-pxdist.plugin",
        "-pharness.plugin.hooks",
    ]
    return pytest.main([*own, *arguments], plugins=[FromCommand(request)])


def _with_verbose_levels(arguments: Sequence[str]) -> list[str]:
    """`--verbose LEVEL` is ours. Without a level it is pytest's."""
    words = [re.sub(r"^--verbose=", f"{VERBOSE.flags}=", word) for word in arguments]
    for index, (word, following) in enumerate(itertools.pairwise(arguments)):
        if word in ("--verbose", "-v") and re.fullmatch(r"[0-9]+", following):
            words[index] = VERBOSE.flags
    return words
