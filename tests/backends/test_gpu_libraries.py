"""These need an NVIDIA GPU, and are the only tests that skip in CI."""

import importlib.util

import pytest

from harness.backends.detection import visible_gpu_backend
from support import TESTS

pytestmark = pytest.mark.skipif(visible_gpu_backend() != "cufft", reason="needs an NVIDIA GPU")


def smoke(cli, backend):
    """With the library's known failures, whatever its version."""
    if backend != "cufft" and not importlib.util.find_spec(backend):
        pytest.skip(f"{backend} is not installed")
    lines = [line for file in (TESTS.parent / "known_failures").glob(f"{backend}-*") for line in file.open()]
    (cli.folder / "known.txt").write_text("".join(line.replace(" version=", " version=*,") for line in lines))
    return cli.reporting("run", "--backend", backend, "-n", 4, "--triage-time", 0, "--known-failures", "known.txt")


@pytest.mark.parametrize("backend", ["cufft", "cupy", "torch", "jax"])
def test_a_library_fails_only_as_is_known(cli, backend):
    outcome = smoke(cli, backend)
    assert outcome.code == 0
    assert outcome.report["counts"]["passed"] > 500
