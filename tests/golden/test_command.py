"""Modes, intermediate values, entries and scripts, through ``opscope golden``."""

import ast
import runpy

import ml_dtypes
import numpy as np
import pytest
from tests.golden.kernels import kernel, tensor

BRAIN = tensor("64", "bf16")
THIRD = kernel(
    {"%x": BRAIN}, ("div.Scalar", ["%x", 3], BRAIN), ("mul.Scalar", ["%0", 3], BRAIN)
)


@pytest.fixture
def golden(cli, tmp_path):
    """Runs the command on text; `result.load(name)` reads what it wrote."""

    def run(text, *args):
        path = tmp_path / "核 1.mlir"
        path.write_text(text, "utf-8-sig", newline="\r\n")
        result = cli("golden", path, "--out", tmp_path, "--json", *args)
        result.load = lambda name: read(tmp_path / f"{name}.npy")
        return result

    return run


def read(path):
    x = np.load(path)
    return x.view(ml_dtypes.bfloat16) if x.dtype.kind == "V" else x


def test_float64_leaves_out_every_rounding(golden, run_script, tmp_path):
    rounded = golden(THIRD)
    x = rounded.load("input_0")
    third = (x.astype("f4") / 3).astype(x.dtype)
    assert np.array_equal(
        rounded.load("output_0"), (third.astype("f4") * 3).astype(x.dtype)
    )
    exact = golden(THIRD, "--float64", "--script", tmp_path / "a.py").load("output_0")
    assert np.array_equal(exact, x.astype("f8") / 3 * 3)
    (scripted,) = run_script((tmp_path / "a.py").read_text(), [x], [float])
    np.testing.assert_array_equal(scripted, exact, strict=True)


def test_intermediate_values(golden):
    result = golden(THIRD, "--values", "--line", 3)
    x, third = (result.load(name).astype("f8") for name in ("input_0", "line_3_0"))
    np.testing.assert_allclose(third, x / 3, 2**-8)
    first, second = result.json["values"]
    assert (first["line"], first["name"], second["line"]) == (3, "%0", 5)
    assert first["statistics"]["most"] == third.max()
    error = np.linalg.norm(third - x / 3) / np.linalg.norm(x / 3)
    assert first["drift"] == pytest.approx(error)
    assert golden(THIRD, "--line", 99).exit_code == 2


def test_the_entry_can_be_chosen(golden):
    other = kernel({"%y": tensor("2")}, ("neg", ["%y"], tensor("2")))
    text = f"{THIRD}\n{other.replace('@main', '@other')}"
    assert "also has @other" in golden(text).json["notes"][0]
    result = golden(text, "--entry", "other")
    assert np.array_equal(result.load("output_0"), -result.load("input_0"))
    assert "it has main, other" in golden(text, "--entry", "third").stderr


def test_a_result_that_is_none_is_left_out(golden, run_script, tmp_path):
    text = """func.func @f(%x: !torch.vtensor<[2],f32>)
                  -> (!torch.none, !torch.vtensor<[2],f32>) {
                %none = torch.constant.none
                return %none, %x : !torch.none, !torch.vtensor<[2],f32>
              }"""
    result = golden(text, "--script", tmp_path / "a.py")
    assert result.json["outputs"] == [{"shape": [2], "dtype": "float32"}]
    x = result.load("input_0")
    assert np.array_equal(run_script((tmp_path / "a.py").read_text(), [x], ["f4"]), [x])


def test_a_named_op_kernel_has_a_golden(golden):
    result = golden(
        """func.func @f(%a: tensor<?x4xf32>, %b: tensor<4x3xf32>, %c: tensor<?x3xf32>)
              -> tensor<?x3xf32> {
             %0 = linalg.matmul ins(%a, %b : tensor<?x4xf32>, tensor<4x3xf32>)
                                outs(%c : tensor<?x3xf32>) -> tensor<?x3xf32>
             return %0 : tensor<?x3xf32>
           }""",
        *("--dim", 5),
    )
    a, b, c = (result.load(f"input_{i}") for i in range(3))
    np.testing.assert_allclose(result.load("output_0"), a @ b + c, atol=1e-5)


def test_names_and_strings_never_become_code(golden, tmp_path):
    text = r"""
    func.func private @"x):\0A raise SystemExit #"(%np: !t) -> !t {
      %true = torch.constant.bool true
      torch.runtime.assert %true, "\22\22\22'); raise SystemExit #\0A\\ 坏"
      %cast = torch.aten.neg %np : !t -> !t
      %neg = torch.aten.neg %cast : !t -> !t
      return %neg : !t
    }
    func.func @"\22\22\22"(%lambda: !t) -> !t {
      %main = call @"x):\0A raise SystemExit #"(%lambda) : (!t) -> !t
      return %main : !t
    }"""
    text = text.replace("!t", tensor("2"))
    script = tmp_path / "a.py"
    assert golden(text, "--script", script).exit_code == 0
    raised = [
        n for n in ast.walk(ast.parse(script.read_text())) if type(n) is ast.Raise
    ]
    assert "SystemExit" not in "".join(map(ast.unparse, raised))
    (y,) = runpy.run_path(str(script))["golden"](np.float32([1, 2]))
    assert y.tolist() == [1, 2]


OWN = """
import sys, numpy as np
x = np.load(sys.argv[1])
np.save(sys.argv[-1] + "/output_0.npy", {})
"""


def test_a_script_of_ones_own_stands_in_for_an_unsupported_op(golden, tmp_path):
    text = kernel({"%x": tensor("3")}, ("i0", ["%x"], tensor("3")))
    script = tmp_path / "my golden.py"
    script.write_text(OWN.format("np.i0(x.astype(float))"))
    result = golden(text, "--golden-script", script)
    assert result.json["producer"] == "my golden.py"
    assert result.json["outputs"] == [{"shape": [3], "dtype": "float32"}]
    np.testing.assert_allclose(
        result.load("output_0"), np.i0(result.load("input_0")), 1e-6
    )
    for expression, complaint in [
        ("x[:2]", "has shape [2]"),
        ("1 / 0", "ZeroDivision"),
    ]:
        script.write_text(OWN.format(expression))
        failed = golden(text, "--golden-script", script)
        assert failed.exit_code == 2
        assert complaint in failed.stderr
