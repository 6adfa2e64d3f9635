"""A pytest plugin that records the order of any suite, and on request pins it.

It runs in another project's environment, so it needs only pytest, and imports nothing from fftcheck.
FFTCHECK_ORDER_JOB names a JSON file: {"journal": folder, "record_env": [glob], "lanes": {worker: [node id]}
or null, "worker_count": number or null}.
"""

from __future__ import annotations

import fnmatch
import json
import os
import platform
from collections.abc import Generator
from importlib import metadata
from pathlib import Path
from typing import Any

import pytest

SERIAL = "main"
JOB = json.loads(Path(os.environ["FFTCHECK_ORDER_JOB"]).read_bytes())
# As the user set them: the suite's conftest.py may change them later.
ENVIRONMENT = {
    name: value
    for name, value in sorted(os.environ.items())
    if any(fnmatch.fnmatchcase(name, glob) for glob in JOB["record_env"])
    and not name.startswith(("FFTCHECK_ORDER_", "PYTEST_XDIST_"))
}


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, Any]:
    """A replay starts the recorded workers under their recorded ids, and has each run its own collection."""
    lanes, option = JOB["lanes"], config.option
    if lanes is not None and not hasattr(config, "workerinput"):
        option.maxfail = 0
        has_xdist = hasattr(option, "numprocesses")
        if list(lanes) == [SERIAL]:
            if has_xdist:
                option.numprocesses = 0
        elif not has_xdist:
            raise pytest.UsageError("the journal was recorded under pytest-xdist, which is not installed here")
        else:
            option.numprocesses, option.distload, option.maxworkerrestart = None, False, "0"
            option.dist, option.tx = "each", [f"popen//id={worker}" for worker in lanes]
    return (yield)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    if JOB["worker_count"]:
        node.workerinput["workercount"] = JOB["worker_count"]


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    if not config.pluginmanager.has_plugin("dsession"):  # xdist's controller runs no test
        config.pluginmanager.register(Recorder(getattr(config, "workerinput", {})))


class Recorder:
    def __init__(self, worker_input: dict[str, Any]) -> None:
        self._worker = worker_input.get("workerid", SERIAL)
        self._file = (Path(JOB["journal"]) / f"{self._worker}.0.jsonl").open("wb", buffering=0)
        self._status, self._seconds = "passed", 0.0
        versions = {str(each.metadata["Name"]).lower(): each.version for each in metadata.distributions()}
        self._write(
            "start",
            python=platform.python_version(),
            versions=dict(sorted(versions.items())),
            environment=ENVIRONMENT,
            worker_count=worker_input.get("workercount"),
        )

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, None, None]:
        """All the suite is still collected, since importing a module can pollute too."""
        collected = {item.nodeid: item for item in items}
        yield
        if JOB["lanes"] is not None:
            lane = JOB["lanes"].get(self._worker, [])
            # `--dist loadgroup` adds @group to an id.
            found = [collected.get(nodeid) or collected.get(nodeid.rpartition("@")[0]) for nodeid in lane]
            missing = [nodeid for nodeid, item in zip(lane, found) if item is None]  # noqa: B905 (Python 3.9)
            self._write("start", missing=missing)
            items[:] = [] if missing else [item for item in found if item]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._status, self._seconds = "passed", 0.0
        self._write("begin", nodeid=nodeid)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._seconds += report.duration
        if report.failed or (report.skipped and self._status == "passed"):
            self._status = report.outcome

    def pytest_runtest_logfinish(self) -> None:
        self._write("result", status=self._status, seconds=round(self._seconds, 6))

    def pytest_unconfigure(self) -> None:
        self._file.close()

    def _write(self, event: str, **fields: object) -> None:
        self._file.write(json.dumps({"event": event, **fields}).encode() + b"\n")
