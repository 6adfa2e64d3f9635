"""What the fixture `same_bits` needs from pytest: the options, each test's verdict, and a line in the summary.

Under xdist each worker opens the database itself. Counts reach the controller on the report of a test's teardown.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path

import pytest

from harness.api.same_bits import BitsOptions, SameBits
from harness.repro.arrays import context_of_arrays
from repro_db.rows import StoreError
from repro_db.store import Store

_NAME = "fftcheck-same-bits"
_PROJECT_FILES = ("pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py")
_DID_NOT_PASS = pytest.StashKey[bool]()
_COUNTS = pytest.StashKey[Counter[str]]()


class SameBitsPlugin:
    @classmethod
    def of(cls, config: pytest.Config) -> SameBitsPlugin:
        plugin = config.pluginmanager.get_plugin(_NAME)
        if not isinstance(plugin, cls):
            config.pluginmanager.register(plugin := cls(_read_options(config)), _NAME)
        return plugin

    def __init__(self, options: BitsOptions) -> None:
        self._options = options
        writes = options.accepts_changes or not options.requires_rows
        try:
            self._store = Store(options.database, writes) if options.database else None
        except StoreError as error:
            raise pytest.UsageError(str(error).replace("--repro-require", "--fftcheck-require")) from None

    def serve(self, item: pytest.Item) -> Iterator[SameBits]:
        test_id = _stable_id(item)
        rows = self._store.rows_starting(test_id) if self._store else []
        fixture = SameBits(self._options, test_id, {r.token: r for r in rows if r.context == self._options.context})
        item.stash[_DID_NOT_PASS], item.stash[_COUNTS] = False, fixture.counts
        yield fixture

        if item.stash[_DID_NOT_PASS]:
            fixture.counts["not stored, since their tests did not pass"] += len(
                fixture.new_rows + fixture.accepted_rows
            )
        elif fixture.new_rows or fixture.accepted_rows:
            self._keep(fixture)

    def _keep(self, fixture: SameBits) -> None:
        assert self._store
        try:
            _, conflicts = self._store.add(fixture.new_rows)
            self._store.replace(fixture.accepted_rows)
        except StoreError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        fixture.counts.update(stored=len(fixture.new_rows) - len(conflicts), accepted=len(fixture.accepted_rows))
        for kept, _ in conflicts:
            pytest.fail(f"another process has just stored other bits for {kept.token}", pytrace=False)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not report.passed:
            item.stash[_DID_NOT_PASS] = True
        if report.when == "teardown" and _COUNTS in item.stash:
            report.same_bits = dict(item.stash[_COUNTS])  # type: ignore[attr-defined]
        return report

    def pytest_unconfigure(self) -> None:
        if self._store:
            self._store.close()

    def summary(self, reports: Iterable[pytest.TestReport]) -> str:
        counts: Counter[str] = sum((Counter(report.same_bits) for report in reports), Counter())
        if not self._options.database:
            return "same_bits: nothing was compared. To store bits and compare them, add --fftcheck-db FILE"
        listed = ", ".join(f"{count:,} {word}" for word, count in counts.items()) or "no test gave it an array"
        caveat = "" if counts["matched"] + counts["changed"] + counts["accepted"] else "; nothing was compared"
        return f"same_bits, in {self._options.database}: {listed}{caveat}"


def _read_options(config: pytest.Config) -> BitsOptions:
    given = config.option
    if not given.fftcheck_db and (given.fftcheck_label or given.fftcheck_require or given.fftcheck_accept):
        raise pytest.UsageError("--fftcheck-label, --fftcheck-require and --fftcheck-accept need --fftcheck-db FILE")
    if given.fftcheck_db == "":
        raise pytest.UsageError("--fftcheck-db names no file")
    database = config.invocation_params.dir / Path(given.fftcheck_db).expanduser() if given.fftcheck_db else None
    return BitsOptions(database, context_of_arrays(given.fftcheck_label), given.fftcheck_require, given.fftcheck_accept)


def _stable_id(item: pytest.Item) -> str:
    """The node id, as it is in a plain run.

    pytest's own gains a suffix under `--dist loadgroup`. And its root moves once `--fftcheck-db ../bits.db` exists,
    which pytest takes for a path of tests while it looks for its root.
    """
    projects = (folder for folder in item.path.parents if any((folder / name).is_file() for name in _PROJECT_FILES))
    root = next(projects, item.config.invocation_params.dir)
    path = item.path.relative_to(root) if item.path.is_relative_to(root) else item.path
    inner = [
        node.name for node in item.listchain() if not isinstance(node, pytest.Session | pytest.Directory | pytest.File)
    ]
    return "::".join([path.as_posix(), *inner])
