import pytest
from tests.pipeline.kernels import compile_kernel

from opscope.base import Settings, Task, find_tool, has_tool, run_process
from opscope.pipeline import load_run


@pytest.fixture(scope="session")
def ascend():
    if not has_tool("bishengir-compile", Settings()):
        pytest.skip("the Ascend compiler has no wheel for this platform")


@pytest.fixture(scope="session")
def compiled(ascend):
    return compile_kernel


@pytest.fixture(scope="session")
def run_tool():
    def run(name, *arguments, **keywords):
        argv = [find_tool(name, Settings()), *arguments]
        return run_process(argv, task=Task(), timeout=200, **keywords)

    return run


@pytest.fixture
def open_log(tmp_path):
    def load(content, name="dumps.log"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_run(path, settings=Settings(), task=Task())

    return load
