"""Names the suites of the profile `plans`. Their cases are found by a search of the build under test."""

from __future__ import annotations

import fnmatch
from collections.abc import Iterable

from harness.cases.tokens import read_scenario
from harness.selection.suite import Suite

PLANS = "plans"  # This is the profile's name.
DEFAULT_PROBLEMS = 190_000  # The search plans so many, counting one that is slow to plan as several.

KERNELS, SHAPES, OPTIONS, LAYOUTS = "plan_kernels", "plan_shapes", "plan_options", "plan_layouts"
TUNED, PAIRS, REACH, FAILURES = "plan_tuned", "plan_pairs", "plan_reach", "plan_failures"
PURPOSES = {
    FAILURES: "Valid problems on which the planner gives up, crashes or hangs",
    KERNELS: "Each kernel, in each precision and with each fused step, with a whole and a partial last tile",
    SHAPES: "Each shape of plan, which is a tree of schemes with the kinds of its kernels",
    OPTIONS: "Each tree of schemes in place, with callbacks, with a scale factor and with planar data",
    LAYOUTS: "Each kind of layout on each side, for each top-level scheme and each kernel that uses your buffers",
    PAIRS: "Two plans that could share a cached table or kernel, in both orders",
    REACH: "Each family of kernels on a buffer past 4 GiB and past 2^32 elements",
    TUNED: "Each plan that the library has for one size, with each class of layout",
}


def names_plan_suite(glob: str) -> bool:
    """Tell whether a pattern of --suite names a suite of the profile `plans`.

    The pattern must begin with `plan_`, so that `*` does not start a search. That beginning is not enough, because
    ordinary suites such as `plan_reuse` have it too.
    """
    return glob.startswith("plan_") and bool(fnmatch.filter(PURPOSES, glob))


def plan_suites(cases: Iterable[tuple[str, str]]) -> tuple[Suite, ...]:
    """Turn the search's pairs of a suite's name and a token into suites."""
    tokens: dict[str, list[str]] = {name: [] for name in PURPOSES}
    for name, token in cases:
        tokens[name].append(token)
    return tuple(Suite.of_scenarios(name, PURPOSES[name], map(read_scenario, own)) for name, own in tokens.items())
