import os

import pytest
from hypothesis import HealthCheck, settings

from harness.emulator import installation
from harness.errors import UsageError
from support import TESTS, Cli, missing

settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Journals go to a scratch folder. The emulator and its kernels are the user's."""
    cache = tmp_path_factory.mktemp("cache")
    (cache / "emulator").symlink_to(installation.home())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FFTCHECK_CACHE", str(cache))
        patch.setenv("PYTHONPATH", os.pathsep.join(map(str, (TESTS.parent, TESTS))), prepend=os.pathsep)
        for name in ("FFTCHECK_BACKEND", "PYTEST_XDIST_WORKER", "PYTEST_XDIST_WORKER_COUNT"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)


@pytest.fixture(scope="session")
def emulator(private_cache):
    try:
        return installation.Installation.find()
    except UsageError as error:
        missing(str(error))
