"""References for kernels on raw buffers."""

import pytest

from opscope.base import Settings, has_tool, resource_path

pytestmark = pytest.mark.skipif(
    not has_tool("bishengir-opt", Settings()), reason="no Ascend compiler here"
)

SQUARE = """
func.func @k(%x: memref<8xf32>, %y: memref<8xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant END : index
  scf.for %i = %zero to %end step %one {
    %a = memref.load %x[%i] : memref<8xf32>
    %b = arith.mulf %a, %a : f32
    memref.store %b, %y[%i] : memref<8xf32>
  }
  return
}
"""


def test_one_reference_serves_a_buffer_under_both_its_names(cli, tmp_path):
    (source := tmp_path / "k.mlir").write_text(SQUARE.replace("END", "8"))
    options = "--as-is", "--tensor", "y=x", "--json", "--expect"
    found = cli("check", source, *options, "y=x*x").json
    assert (found["verdict"], found["values_checked"]) == ("pass", True)
    assert cli("check", source, *options, "y=x").exit_code == 1


def test_a_reference_that_does_not_fit_hides_no_hazard(cli, tmp_path):
    (source := tmp_path / "k.mlir").write_text(SQUARE.replace("END", "9"))
    result = cli("check", source, "--as-is", "--expect", "y=x[1:]", "--json")
    assert result.exit_code == 1
    assert result.json["hazards"][0]["kind"] == "out-of-bounds"


def test_ir_without_flags_says_that_its_pipes_were_not_checked(cli, tmp_path):
    text = resource_path("examples", "planted_race", "tiled_exp.mlir").read_text()
    lines = (line for line in text.splitlines() if "_flag" not in line)
    (source := tmp_path / "k.mlir").write_text("\n".join(lines))
    assert "races between pipes were not" in cli("check", source, "--as-is").stdout
