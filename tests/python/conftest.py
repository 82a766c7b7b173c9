import pytest


@pytest.fixture(scope="session")
def scripts(cases):
    return cases / "python"
