"""Waiting for the other end of the channel, where a core would otherwise be idle.

A core that has gone to sleep takes 100 to 200 microseconds to wake in a virtual machine, and a case has at least
four round trips. For a tiny case that is half of its time. So each end keeps looking for a moment before it sleeps.
"""

from __future__ import annotations

import os
import select
import time

_AWAKE_SECONDS = 500e-6  # longer than either end works between two messages of a tiny case


def stay_awake(poll: select.poll) -> None:
    """Returns as soon as there is something to read, or when the moment has passed."""
    until = time.monotonic() + _AWAKE_SECONDS
    while not poll.poll(0) and time.monotonic() < until:
        os.sched_yield()
