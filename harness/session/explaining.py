"""Adds the results of a hunt, a fuzz run or a replay, with the kernels and reasons that their failures lack."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import closing

from harness.order.parallel import map_in_threads
from harness.results.result import Result
from harness.runner.inspector import Inspector
from harness.session.session import Session


def add_explained(session: Session, results: Iterable[Result]) -> None:
    """In their order. An interrupt loses none of them, only the explanations that were still to come."""
    so_far = list(results)
    failures = [index for index, result in enumerate(so_far) if result.status.blames_library]
    # All children have found these failures. One alone would spend on them the time that is kept for minimising.
    children = session.settings.workers

    def explain_share(first: int) -> None:
        with closing(Inspector(session.settings, session.identity)) as inspector:
            for index in failures[first::children]:
                so_far[index] = inspector.explained(so_far[index])

    try:
        map_in_threads(explain_share, range(children), children)
    finally:
        for result in so_far:
            session.add(result)
