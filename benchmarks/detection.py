"""The zoo's detection table, as Markdown: fftcheck's two profiles beside our model of rocfft-test's pass rule.

The model is given fftcheck's own plain cases, which reach more layouts than rocfft-test's suites do.
"""

import importlib
import os
import sys
from collections import defaultdict

from harness.paths import INSTALL_ROOT

UPSTREAM_TRIES = 60  # cases on which a mutant fires


def main() -> None:
    tests = str(INSTALL_ROOT / "tests")
    sys.path.append(tests)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), tests]))
    mutants, detect = importlib.import_module("zoo.mutants").MUTANTS, importlib.import_module("zoo.detection").detect
    kinds = importlib.import_module("zoo.kinds").KINDS
    rows = defaultdict(list)
    for mutant in mutants.values():
        standard = detect(mutant, "standard", UPSTREAM_TRIES)
        rows[f"{mutant.kind} {kinds[mutant.kind]}"].append(
            (mutant, standard.caught, detect(mutant, "smoke").caught, standard.by_rocfft_tests_rule)
        )
    print("| Kind | Reported as | Mutants | `standard` | `smoke` | Model of rocfft-test |\n|---|---|---|---|---|---|")
    for kind, found in [*rows.items(), ("All", [row for some in rows.values() for row in some])]:
        names = "" if kind == "All" else ", ".join(dict.fromkeys(f"`{row[0].named_by}`" for row in found))
        counts = " | ".join(str(sum(row[column] for row in found)) for column in (1, 2, 3))
        print(f"| {kind} | {names} | {len(found)} | {counts} |")


if __name__ == "__main__":
    main()
