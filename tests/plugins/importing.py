"""A correct plug-in that imports a module when it first plans, as `torch.compile` does."""

import gc
import importlib

from harness.libraries.pocketfft.backend import Pocketfft


class Importing(Pocketfft):
    """Fails a leak case if the garbage collector would search that module at a reading."""

    name = "importing"

    def plan(self, case):
        self._module = importlib.import_module("colorsys")
        return super().plan(case)

    def clear_cache(self):
        assert not any(each is self._module for each in gc.get_objects()), "the module is searched for garbage"
