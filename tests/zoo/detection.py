"""Whether a profile catches a mutant, and whether our model of rocfft-test's pass rule would on the same cases."""

from dataclasses import dataclass
from functools import cache

from benchmarks.pass_rule import run_with_model
from harness.cases.selection import Criteria, select
from harness.cases.tokens import read_scenario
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
                result, model_fails = run_with_model(runner, case)
                found.caught |= mutant.named_by in (result.status, *result.failed_checks, *dict(result.properties))
                if wants_upstream:
                    upstream_tries -= 1
                    found.by_rocfft_tests_rule = model_fails
    finally:
        runner.close(gracefully=False)
    return found


def _upstream_could_run(scenario):
    variants = scenario.cases[0].without("offsets").variants  # to a plug-in, both forms of offsets are one
    return not scenario.is_closed and {key for key, _ in variants} <= _UPSTREAM_VARIANTS
