"""`fftcheck emulator`: real rocFFT and hipFFT on the CPU."""

from __future__ import annotations

from collections.abc import Sequence

from harness.cases.catalog import MANUAL
from harness.cases.selection import Selected
from harness.cases.tokens import read_case
from harness.cli.parsing import Parser, say
from harness.emulator import debian
from harness.emulator.installation import Installation
from harness.errors import UsageError
from harness.options.declared import EMULATOR, ROCM, Offer
from harness.options.request import read_backend
from harness.options.sources import read_choices
from harness.printable import printable
from harness.report.commands import quoted
from harness.results.result import Status
from harness.runner.runner import Runner
from harness.runner.settings import BackendChoice, Settings

_PROBE = "complex_forward_len_8_single_op_batch_1"
_OFFER = Offer((), singles=(ROCM,), singles_from_project=True)


def make_parser() -> Parser:
    parser = Parser("fftcheck emulator", description=__doc__)
    parser.add_argument("action", choices=("install", "status"))
    parser.add_offer(_OFFER)
    return parser


def main(arguments: Sequence[str]) -> int:
    flags = make_parser().parse_args(arguments)
    rocm = read_backend(read_choices(vars(flags) | {EMULATOR.name: True}, _OFFER)).rocm

    installed = debian.installed_releases()
    if flags.action == "status" and not rocm and installed and debian.DEFAULT_RELEASE not in installed:
        rocm = installed[-1]
    if flags.action == "install" and debian.is_release(release := rocm or debian.DEFAULT_RELEASE):
        debian.install_release(release, lambda line: say([line]))
    say(map(printable, _status(rocm)))
    return 0


def _status(rocm: str | None) -> list[str]:
    emulator = Installation.find(rocm)
    runner = Runner(Settings(BackendChoice("rocfft", emulator=True, rocm=rocm)))
    result = runner.run(Selected(MANUAL, read_case(_PROBE).token))
    runner.close()
    if result.status is not Status.PASSED:
        raise UsageError(f"the emulator is installed, but cannot run a transform: {result.message}")

    packages, stand_in = debian.packages_in(emulator.rocm), emulator.stand_in
    return [
        f"The emulator works: {runner.identity.title}",
        *(f"{name} {packages[name]}" for name in ("librocfft0", "libhipfft0") if name in packages),
        f"folder: {emulator.rocm}",
        f"kernel compiler: {stand_in.tools.compiler}",
        f"compiled kernels: {sum(1 for _ in stand_in.folder.glob('kernels/*-O0.so'))}",
        f"installed releases: {', '.join(debian.installed_releases()) or 'none'}",
        f"To test it: {quoted(['fftcheck', 'run', '--emulator', *(['--rocm', rocm] if rocm else [])])}",
    ]
