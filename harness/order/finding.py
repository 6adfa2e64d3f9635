"""What is known about one victim."""

from __future__ import annotations

from dataclasses import dataclass

from harness.cases.case import Word
from harness.order.search import Verdict


class Demonstration(Word):
    """The simplest way of showing a finding that was seen to work."""

    SCENARIO = "scenario"  # polluters and victim joined by +
    DESTROYED = "destroyed"  # in order, each plan destroyed after its case
    REPLAY = "replay"  # with the recorded plan lifetimes


@dataclass(frozen=True)
class OrderFinding:
    victim: str  # a token, or a foreign suite's node id
    verdict: Verdict
    polluters: tuple[str, ...] = ()
    needs_live_plan: bool | None = None
    reverse_is_safe: bool | None = None
    intermittent: bool = False
    bits_only: bool = False  # the result stays within the limits
    symptom: str = ""
    worker: str = ""
    runs: int = 0
    demonstration: Demonstration = Demonstration.REPLAY
