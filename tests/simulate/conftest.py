import functools
import re
from pathlib import Path

import pytest

from opscope.base import Settings, Task, has_tool
from opscope.case import Case, CompileOptions, Launch
from opscope.check import check
from opscope.devices.simulator import _device
from opscope.pipeline import load_run

KERNELS = Path(__file__).parent / "kernels"


@pytest.fixture(autouse=True)
def _ascend():
    if not has_tool("bishengir-compile", Settings()):
        pytest.skip("the Ascend compiler has no wheel for this platform")


@pytest.fixture
def check_all(monkeypatch):
    """Checks all stages. Starting a child each time would double the time."""
    monkeypatch.setattr(
        _device,
        "call_in_child",
        lambda work, *args, label="", **more: work(*args, **more),
    )

    def run(path, launch=None, **options):
        request = Case(
            path,
            compile_options=CompileOptions(**options),
            launch=launch or stated_launch(path),
            all_stages=True,
        )
        return check(request, settings=Settings(), task=Task())

    return run


@pytest.fixture
def check_text(check_all, tmp_path):
    def run(text, name="kernel.mlir", **options):
        path = tmp_path / name
        path.write_text(text, "utf-8")
        return check_all(path, **options)

    return run


def stated_launch(path):
    """What the kernel's first line says."""
    line = path.read_text("utf-8").partition("\n")[0]
    return Launch.parse(
        *(" ".join(re.findall(rf"--{word} (\S+)", line)) for word in ("grid", "scalar"))
    )


@pytest.fixture(scope="session")
def kernel(cases):
    def find(name):
        folders = (KERNELS, cases / "kernels")
        return next(p for f in folders for p in f.glob(f"{name}.*mlir"))

    return find


@pytest.fixture(scope="session")
def compiled(kernel):
    @functools.cache
    def run(name):
        return load_run(kernel(name), settings=Settings(), task=Task())

    return run
