"""The plug-in that plays any of the zoo's mutants. Outside a mutant's narrow condition it is sound."""

from benchmarks.faults.library import HookedLibrary
from zoo.mutants import MUTANTS


class Zoo(HookedLibrary):
    name = "sound"

    def __init__(self, mutant=""):
        played = MUTANTS.get(mutant)
        super().__init__(played.fires if played else lambda case: False, played.hooks if played else {})
