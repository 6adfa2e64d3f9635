"""Whether a profile catches a mutant, and whether rocfft-test's pass rule would on the same cases."""

import math
from dataclasses import dataclass
from functools import cache

from harness.cases.selection import Criteria, select
from harness.cases.tokens import read_scenario
from harness.checks.limits import ROCFFT_TEST_EPSILONS
from harness.order.variety import varied_first
from harness.runner.runner import Runner
from harness.runner.settings import BackendChoice, Settings

_UPSTREAM_VARIANTS = {"threads", "streams", "edges"}  # it has tests of its own for these


@dataclass
class Detection:
    caught: bool = False
    by_rocfft_tests_rule: bool = False


@cache
def cases_of(profile):
    """One case of each suite before a second of any, which finds the same mutants sooner."""
    cases = varied_first(select(Criteria(profile=profile)).cases, lambda case: case.suite)
    return [(case, read_scenario(case.token)) for case in cases]


def detect(mutant, profile, upstream_tries=0):
    """Runs only the profile's cases on which the mutant fires: on all others it is the sound backend."""
    settings = Settings(
        BackendChoice("zoo.backend:Zoo", {"mutant": mutant.name}),
        case_timeout=2 if mutant.kind == "K28" else None,
        repro_processes=2 if mutant.kind == "K21" else 1,
    )
    runner, found = Runner(settings), Detection()
    try:
        for case, scenario in cases_of(profile):
            wants_upstream = upstream_tries > 0 and not found.by_rocfft_tests_rule and _upstream_could_run(scenario)
            if (wants_upstream or not found.caught) and any(map(mutant.fires, scenario.cases)):
                result = runner.run(case)
                found.caught |= mutant.named_by in (result.status, *result.failed_checks, *dict(result.properties))
                if wants_upstream:
                    upstream_tries -= 1
                    found.by_rocfft_tests_rule = _fails_upstream(scenario.cases[0], result)
    finally:
        runner.close(gracefully=False)
    return found


def _upstream_could_run(scenario):
    return not scenario.is_closed and {key for key, _ in scenario.cases[0].variants} <= _UPSTREAM_VARIANTS


def _fails_upstream(case, result):
    """Pooled norms of the first execution, an error from the library, or its death. It does not poison padding."""
    if result.status in ("crashed", "timeout") or {"plan", "execute"} & set(result.failed_checks):
        return True
    if "imaginary_edges" in dict(result.properties):
        return True
    if result.output_hash is None or {"padding_unread", "scratch_unread"} & set(result.failed_checks) or case.size == 1:
        return False
    if result.pooled_l2 is None:  # the output is not finite
        return True
    epsilon = ROCFFT_TEST_EPSILONS[case.precision]
    within = result.pooled_linf <= epsilon * math.log(case.size)
    return not (within and result.pooled_l2 <= epsilon * math.sqrt(math.log2(case.size)))
