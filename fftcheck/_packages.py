"""fftcheck's other packages have plain names, which a project may have given to its own."""

import importlib.util
from pathlib import Path


def require_own_packages() -> None:
    __tracebackhide__ = True
    for name in ("harness", "repro_db"):
        spec = importlib.util.find_spec(name)
        own = Path(__file__).parent.with_name(name) / "__init__.py"
        if spec and not (spec.origin and own.samefile(spec.origin)):
            place = next(iter(spec.submodule_search_locations or ()), spec.origin)
            raise ImportError(
                f"{place} hides fftcheck's own package `{name}`. Rename it, or take its folder off sys.path. "
                "The command `fftcheck` works as it is"
            )
