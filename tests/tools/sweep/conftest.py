import pytest


@pytest.fixture(autouse=True)
def _one_worker(shared_builds, monkeypatch):
    """Each takes a second to start."""
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0})
