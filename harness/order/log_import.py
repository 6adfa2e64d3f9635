"""Makes a journal from the log of `pytest -v`, which is often all that is left of a red CI run."""

from __future__ import annotations

import re
from collections import defaultdict, deque

from harness.cases.catalog import NODE_ID
from harness.cases.scenario import JOINER
from harness.errors import UsageError
from harness.journal.worker_events import Begin, Destroying, Finish, Recorder, Start
from harness.results.result import Status
from harness.text_files import read_text

Order = dict[str, Status]  # of one worker's tests, by node id

_STATUSES = {
    "PASSED": "passed", "XPASS": "passed", "XFAIL": "skipped", "SKIPPED": "skipped", "UNSUPPORTED": "unsupported",
    "FAILED": "failed", "ERROR": "failed", "RERUN": "failed", "CRASHED": "crashed", "TIMEOUT": "timeout",
    "XPASSED": "passed", "XFAILED": "failed", "DEFERRED": "skipped",
}  # fmt: skip
_WORDS = "|".join(sorted(_STATUSES, key=len, reverse=True))
_PROGRESS = r"\[\s*[0-9]+(?:%|/[0-9]+)\]"
_PARALLEL = re.compile(rf"\[(?P<worker>gw[0-9]+)\]\s+(?:{_PROGRESS}\s+)?(?P<word>{_WORDS})\s+(?P<id>\S+::.*)")
_SERIAL = re.compile(rf"(?:^|\s)(?P<id>[^\s:]+\.\w+::.*?)\s(?P<word>{_WORDS})(?:\s+\(.*\))?(?:\s+{_PROGRESS})?\s*$")
_NODE_DOWN = re.compile(r"\[(gw[0-9]+)\] node down")
_MAX_LINE = 20_000


def is_of_own_cases(orders: dict[str, Order]) -> bool:
    return all(NODE_ID.fullmatch(nodeid) for order in orders.values() for nodeid in order)


def read_log(log: str) -> dict[str, Order]:
    """By worker."""
    lines = [line for line in read_text(log).splitlines() if len(line) < _MAX_LINE]
    pattern = _PARALLEL if any(map(_PARALLEL.search, lines)) else _SERIAL
    orders: dict[str, Order] = defaultdict(dict)
    down = set()
    for line in lines:
        down.update(_NODE_DOWN.findall(line))
        if match := pattern.search(line):
            worker, nodeid = match.groupdict().get("worker", "main"), match["id"].partition(" <- ")[0].strip()
            status = "crashed" if worker in down and match["word"] == "FAILED" else _STATUSES[match["word"]]
            # A test has a second line when its teardown fails, or when it is rerun.
            if orders[worker].get(nodeid) not in ("failed", "crashed"):
                orders[worker][nodeid] = Status(status)
    if not orders:
        raise UsageError(f"{log} has no line like '[gw3] PASSED tests/test_x.py::test_y'. The run needs pytest's -v")
    return orders


def record_foreign_tests(order: Order, recorder: Recorder) -> None:
    recorder.write(Start())
    for nodeid, status in order.items():
        recorder.write(Begin(nodeid=nodeid))
        recorder.write(Finish(status))


def record_cases(order: Order, recorder: Recorder, keep_plans: int | None) -> None:
    """The log does not say when plans were destroyed, so this follows the pool's rule."""
    step = 0
    alive: deque[int] = deque()
    for nodeid, status in order.items():
        match = NODE_ID.fullmatch(nodeid)
        assert match
        if not step:
            recorder.write(Start())
            alive.clear()
        recorder.write(Begin(step, match["suite"], match["token"]))

        has_planned = status in (Status.PASSED, Status.FAILED)
        if has_planned and JOINER in match["token"]:
            while alive:
                recorder.write(Destroying(alive.popleft(), moment=2 * step))
        elif has_planned:
            alive.append(step)
            if keep_plans is not None and len(alive) > keep_plans:
                recorder.write(Destroying(alive.popleft(), moment=2 * step + 1))
        recorder.write(Finish(status))
        step = 0 if status in (Status.CRASHED, Status.TIMEOUT) else step + 1
