"""PyTorch modules, through the real torch-mlir, against eager PyTorch."""

import numpy as np

from opscope.base import Settings, Task
from opscope.case import Case
from opscope.check import check
from opscope.check._evidence import check_kernel

MODULES = """\
import torch

def project(x, w):
    y = torch.relu(x)
    return y @ w

def get_inputs():
    return [torch.randn(16, 32).npu(), torch.randn(32, 8, device="npu")]
"""


def test_a_module_takes_its_weights_as_arguments_and_our_inputs(cli, scripts, tmp_path):
    specs = "--tensor", "x=float32[5,64]", "--tensor", "residual=float32[5,64]=2"
    path = scripts / "torch_add_rmsnorm.py"
    found = cli("check", path, *specs, "--out", tmp_path, "--json").json
    assert (found["verdict"], found["reference"]) == ("pass", "pytorch")
    x, _, weight = (np.load(tmp_path / f"input_{at}.npy") for at in range(3))
    wanted = (x + 2) / np.sqrt(np.mean((x + 2) ** 2, 1, keepdims=True)) * weight
    np.testing.assert_allclose(np.load(tmp_path / "actual_0.npy"), wanted, rtol=1e-4)


def test_a_matmul_is_the_compilers_limit_and_iree_runs_it(tmp_path):
    (tmp_path / "m.py").write_text(MODULES)
    case = Case(tmp_path / "m.py:project")
    result = check(case, settings=Settings(), task=Task())
    assert (result.verdict, result.failure.line) == ("fail", 5)
    for words in ("compiler's limit", result.compiled.failed_pass, "--device iree"):
        assert words in result.headline

    def on_iree(text):
        kernel = type(result.kernel)(text, case.source, capture=result.kernel.capture)
        chosen = case.changed(device="iree")
        return check_kernel(chosen, kernel, settings=Settings(), task=Task())

    assert on_iree(result.kernel.text).passed
    wrong = on_iree(result.kernel.text.replace("aten.relu", "aten.tanh"))
    assert wrong.headline.startswith("torch-mlir's export is at fault")


def test_a_module_may_change_its_input_but_not_branch_on_it(cli, tmp_path):
    (path := tmp_path / "m.py").write_text(
        MODULES.replace("y = torch.relu(x)", "x += 1").replace("y @ w", "x * x")
    )
    assert cli("check", f"{path}:project").exit_code == 0
    path.write_text(MODULES.replace("y @ w", "y if x.sum() > 0 else x"))
    refused = cli("check", f"{path}:project")
    assert refused.exit_code == 2
    assert "m.py:5: it runs in eager PyTorch, but cannot be exported" in refused.stderr
