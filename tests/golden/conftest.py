import runpy
import sys

import numpy as np
import pytest

from opscope.base import Settings, Task
from opscope.case import GoldenOptions
from opscope.golden import compute_golden
from opscope.mlir import ir
from opscope.tensors import save_npy


@pytest.fixture
def golden_of():
    """The golden of MLIR text, with `GoldenOptions` as keywords."""

    def compute(text, **options):
        module = ir.parse(text, settings=Settings(), task=Task())
        return compute_golden(
            module, GoldenOptions(**options), settings=Settings(), task=Task()
        )

    return compute


@pytest.fixture
def run_script(tmp_path, monkeypatch):
    """Runs an exported script through its command line, in this process for speed."""

    def run(text, inputs, dtypes):
        script = tmp_path / "reference.py"
        script.write_text(text, "ascii")
        files = [tmp_path / f"input_{i}.npy" for i in range(len(inputs))]
        for file, array in zip(files, inputs, strict=True):
            save_npy(file, array)
        argv = [script, *files, "--out", tmp_path]
        monkeypatch.setattr(sys, "argv", [str(arg) for arg in argv])
        runpy.run_path(str(script), run_name="__main__")
        outputs = [np.load(tmp_path / f"output_{i}.npy") for i in range(len(dtypes))]
        pairs = zip(outputs, dtypes, strict=True)
        return [y.view(dtype) if y.dtype.kind == "V" else y for y, dtype in pairs]

    return run
