import functools

import pytest

from opscope.base import Settings, Task, find_tool, has_tool, run_process
from opscope.pipeline import CompileOptions, load_run


@pytest.fixture(scope="session")
def ascend():
    if not has_tool("bishengir-compile", Settings()):
        pytest.skip("the Ascend compiler has no wheel for this platform")


@pytest.fixture(scope="session")
def compiled(ascend, cases):
    """Compiles a kernel of tests/cases/kernels once."""

    @functools.cache
    def compile_kernel(name, **options):
        path = cases / "kernels" / f"{name}.mlir"
        return load_run(
            path, CompileOptions(**options), settings=Settings(), task=Task()
        )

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
