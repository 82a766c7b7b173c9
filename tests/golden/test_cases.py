"""The command and its scripts against results that PyTorch computed."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

CASES = sorted((Path(__file__).parents[1] / "cases/pytorch").glob("*.mlir"))
# Stands in for an NPU host, which has neither Opscope nor PyTorch.
WITHOUT_OPSCOPE = (
    "import runpy, sys; sys.modules.update(opscope=None, torch=None); del sys.argv[0]; "
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)


@pytest.mark.parametrize("kernel", CASES, ids=lambda path: path.stem)
def test_the_golden_and_its_script_match_pytorch(kernel, cli, tmp_path):
    stored = np.load(kernel.with_suffix(".npz"))
    names = sorted(name for name in stored if name.startswith("input"))
    members = [f"{kernel.with_suffix('.npz')}:{name}" for name in names]
    out, script = tmp_path / "结果 1", tmp_path / "reference.py"
    result = cli("golden", kernel, "--inputs", *members, "--out", out, "--json")
    assert cli("golden", kernel, "--script", script).exit_code == 0
    files = [out / f"{name}.npy" for name in names]
    subprocess.run(
        [sys.executable, "-c", WITHOUT_OPSCOPE, script, *files, "--out", tmp_path],
        check=True,
    )
    assert len(result.json["outputs"]) == len(stored) - len(names)
    for position, reported in enumerate(result.json["outputs"]):
        expected = stored[f"output_{position}"]
        actual = np.load(out / f"output_{position}.npy")
        assert reported == {"shape": list(expected.shape), "dtype": expected.dtype.name}
        tolerance = 2e-6 if expected.dtype == np.float32 else 0
        np.testing.assert_allclose(actual, expected, tolerance, tolerance, strict=True)
        scripted = np.load(tmp_path / f"output_{position}.npy")
        np.testing.assert_array_equal(scripted, actual, strict=True)
