"""These need an NVIDIA GPU, and are the only tests that skip in CI."""

import importlib.util

import pytest

from harness.backends.detection import visible_gpu_backend
from harness.cases.tokens import read_scenario

pytestmark = pytest.mark.skipif(visible_gpu_backend() != "cufft", reason="needs an NVIDIA GPU")


def failures(outcome):
    assert outcome.report["counts"]["passed"] > 500
    bad = (case for case in outcome.report["cases"] if case["status"] not in ("passed", "unsupported"))
    return [read_scenario(case["token"]).cases[-1] for case in bad]


def test_cufft_fails_only_in_half_precision_at_length_one(cli):
    outcome = cli.reporting("run", "--backend", "gpu", "-n", 4, "--triage-time", 0)
    assert all(case.precision == "half" and 1 in case.lengths for case in failures(outcome))


@pytest.mark.parametrize("backend", ["cupy", "torch", "jax"])
def test_an_array_library_fails_only_on_misaligned_real_data(cli, backend):
    if not importlib.util.find_spec(backend):
        pytest.skip(f"{backend} is not installed")
    outcome = cli.reporting("run", "--backend", backend, "-n", 4, "--triage-time", 0)
    assert all(case.kind == "real_forward" and case.input.offsets[0] % 2 for case in failures(outcome))
