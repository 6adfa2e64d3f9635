"""The command and the environment that start a process for a backend."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from harness.backends.hipfft_loading import link_folder
from harness.backends.library_files import prepend_to_search_path
from harness.backends.registry import CHOOSERS
from harness.emulator.installation import Installation
from harness.paths import INSTALL_ROOT
from harness.runner.settings import BackendChoice

# The working folder may hold a `harness` of its own, so ours is imported with the install root in its place.
_BOOTSTRAP = (
    "import sys; sys.path[0] = sys.argv.pop(1); import harness, repro_db; del sys.path[0]; "
    "from {module} import main; sys.exit(main())"
)


def python_command(choice: BackendChoice, module: str, arguments: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Runs `module.main()` where the chosen library can be loaded."""
    environment = dict(os.environ)
    wants_links = choice.name in ("hipfft", *CHOOSERS) and (choice.library or not choice.emulator)
    links = list(filter(None, [link_folder(choice.library)])) if wants_links else []
    if choice.emulator:
        emulator = Installation.find()
        python = emulator.python(links)
        environment |= emulator.environment
    else:
        python = [sys.executable]
        if links:
            environment["LD_LIBRARY_PATH"] = prepend_to_search_path(links)
    # Unbuffered, so that a crash loses none of the output.
    return [*python, "-u", "-c", _BOOTSTRAP.format(module=module), str(INSTALL_ROOT), *arguments], environment
