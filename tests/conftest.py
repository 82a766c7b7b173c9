import json
import os
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from opscope.cli._main import opscope as opscope_group

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the program does
# Where packaging/test builds the Python that has PyTorch and triton-ascend.
os.environ["PATH"] += os.pathsep + str(Path(sys.prefix, "opscope/data/python/bin"))

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

PUBLIC_FILES = Path(__file__).parents[2] / "shared" / "cases"


def pytest_runtest_setup(item):
    if item.get_closest_marker("public_files") and not PUBLIC_FILES.is_dir():
        pytest.skip("the third-party files in ../shared/cases are not here")


@pytest.fixture(scope="session")
def public_files():
    return PUBLIC_FILES


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session", autouse=True)
def _session_home(tmp_path_factory):
    """Keeps wider-scoped fixtures out of the user's real folders too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPSCOPE_HOME", str(tmp_path_factory.mktemp("home")))
        # All tests and workers share the C++ runtime, which takes seconds to build.
        builds = tmp_path_factory.getbasetemp().parent / "builds"
        patch.setattr("opscope.base._cache.user_dir", lambda _: builds)
        yield


@pytest.fixture(autouse=True)
def opscope_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("OPSCOPE_HOME", str(home))
    return home


@pytest.fixture
def shared_builds(opscope_home, tmp_path_factory):
    """For child processes too, such as a sweep's workers."""
    builds = tmp_path_factory.getbasetemp().parent / "builds" / "builds"
    builds.mkdir(parents=True, exist_ok=True)
    (opscope_home / "cache").mkdir(exist_ok=True)
    (opscope_home / "cache" / "builds").symlink_to(builds)


@pytest.fixture
def cli():
    """Runs `opscope ARGS`; with --json, the parsed output is in `result.json`."""

    def run(*args):
        result = CliRunner().invoke(
            opscope_group, [str(arg) for arg in args], catch_exceptions=False
        )
        if "--json" in args and result.stdout:
            result.json = json.loads(result.stdout, parse_constant=pytest.fail)
        return result

    return run
