import shutil

import pytest
from tests.ascendc.kernels import inspect, source, write

from opscope.base import resource_path


@pytest.fixture
def kernel(tmp_path):
    """Inspects a kernel with this body, and `head` above the entry function."""

    def inspect_text(body="", head="", files=(), **options):
        path = write(tmp_path, {"demo.cpp": source(body, head), **dict(files)})
        return inspect(path, **options)

    return inspect_text


@pytest.fixture
def row_scale(tmp_path):
    return shutil.copytree(resource_path("examples", "row_scale"), tmp_path / "my op")
