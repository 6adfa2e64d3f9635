"""The fixture `same_bits`. pytest loads this into every suite, so it does nothing until it is asked."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

from fftcheck._packages import require_own_packages

if TYPE_CHECKING:
    from harness.api.same_bits import SameBits
    from harness.api.same_bits_plugin import SameBitsPlugin


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("same_bits", "fftcheck's fixture same_bits").addoption
    add("--fftcheck-db", metavar="FILE", help="store each array's fingerprint, or compare it with the stored one")
    add("--fftcheck-label", metavar="NAME", default="", help="keep this machine's or this build's rows apart")
    add("--fftcheck-require", action="store_true", help="fail a test that has no row")
    add("--fftcheck-accept", action="store_true", help="store changed bits")


def pytest_sessionstart(session: pytest.Session) -> None:
    given = session.config.option
    if given.fftcheck_db is not None or given.fftcheck_label or given.fftcheck_require or given.fftcheck_accept:
        try:
            _plugin(session.config)
        except ImportError as error:
            raise pytest.UsageError(str(error)) from None


@pytest.fixture
def same_bits(request: pytest.FixtureRequest) -> Iterator[SameBits]:
    """`same_bits(array, name="")` fails if the array's bits differ from those that --fftcheck-db has for this test."""
    yield from _plugin(request.config).serve(request.node)


def pytest_terminal_summary(terminalreporter: Any) -> None:
    reports = [report for group in terminalreporter.stats.values() for report in group if hasattr(report, "same_bits")]
    if reports or terminalreporter.config.option.fftcheck_db:
        terminalreporter.write_line(_plugin(terminalreporter.config).summary(reports))


def _plugin(config: pytest.Config) -> SameBitsPlugin:
    __tracebackhide__ = True
    require_own_packages()
    from harness.api.same_bits_plugin import SameBitsPlugin

    return SameBitsPlugin.of(config)
