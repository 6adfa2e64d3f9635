"""Loads a compiled module, where one was built and is wanted."""

import importlib
import os
from typing import Any

from repro_db.cgroups import usable_cores

CHOICE_VARIABLE = "FFTCHECK_KERNELS"


def compiled_module(name: str) -> Any:
    """None stands for the NumPy twins."""
    if os.environ.get(CHOICE_VARIABLE) == "numpy":
        return None
    try:
        module = importlib.import_module(name)
    except ImportError:
        return None
    module.configure(usable_cores())
    return module
