"""`fftcheck emulator`: real rocFFT and hipFFT on the CPU."""

from __future__ import annotations

from collections.abc import Sequence

from harness.cases.catalog import MANUAL
from harness.cases.selection import Selected
from harness.cases.tokens import read_case
from harness.cli.parsing import Parser, say
from harness.emulator.installation import Installation
from harness.emulator.installer import install
from harness.errors import UsageError
from harness.results.result import Status
from harness.runner.runner import Runner
from harness.runner.settings import BackendChoice, Settings

_PROBE = "complex_forward_len_8_single_op_batch_1"


def main(arguments: Sequence[str]) -> int:
    parser = Parser("fftcheck emulator", description=__doc__)
    parser.add_argument("action", choices=("install", "status"))
    installing = parser.parse_args(arguments).action == "install"
    emulator = install(lambda line: say([line])) if installing else Installation.find()
    runner = Runner(Settings(BackendChoice("rocfft", emulator=True)))
    result = runner.run(Selected(MANUAL, read_case(_PROBE).token))
    runner.close()
    if result.status is not Status.PASSED:
        raise UsageError(f"the emulator is installed, but cannot run a transform: {result.message}")
    say(
        [
            f"The emulator works: {runner.identity.title}",
            *(f"{name} {emulator.packages[name]}" for name in ("librocfft0", "libhipfft0")),
            f"folder: {emulator.rocm.parent}",
            f"kernel compiler: {emulator.compiler}",
            f"compiled kernels: {sum(1 for _ in emulator.stand_in.glob('kernels/*.cpp'))}",
        ]
    )
    return 0
