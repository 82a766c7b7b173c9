"""Loops of vector code run at once, and must give what they would one by one."""

import numpy as np
import pytest

from opscope.base import Settings, Task
from opscope.interpret import Program
from opscope.mlir.ir import parse
from opscope.simulate import Conditions, Execution, Signature

LOOP = """
func.func @k(%x: memref<64xi32>) {{
  %c0 = arith.constant 0 : index
  %c6 = arith.constant 6 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant dense<1> : vector<4xi32>
  scf.for %i = %c0 to %c6 step %c1 {{
    scf.for %j = %c0 to %c6 step %c1 {{
      %from = affine.apply affine_map<(i, j) -> ({read})>(%i, %j)
      %to = affine.apply affine_map<(i, j) -> ({written})>(%i, %j)
      %0 = vector.transfer_read %x[%from], %zero : memref<64xi32>, vector<4xi32>
      %1 = arith.addi %0, %one : vector<4xi32>
      vector.transfer_write %1, %x[%to] : vector<4xi32>, memref<64xi32>
    }}
  }}
  return
}}
"""


@pytest.mark.parametrize(
    ("read", "written"),
    [
        ("j * 4", "j * 4 + 32"),  # the same in each turn of the outer loop
        ("j * 4", "j * 4"),  # which accumulates
        ("j * 4", "j * 4 + 4"),  # each reads what the last wrote
        ("j * 4 + 4", "j * 4"),
        ("i * 4", "j * 4 + 24"),
        ("i * 8 + j", "i * 8 + j + 12"),
        ("i * 12 + j", "60 - i * 12 + j"),  # past the end, where lanes are masked
    ],
)
def test_as_in_order(read, written):
    text = LOOP.format(read=read, written=written)
    module = parse(text, tool="bishengir-opt", settings=Settings(), task=Task())
    x = np.arange(64, dtype=np.int32) * 100
    run = Execution(Program(module), Signature.of(module), [x], Conditions(), Task())
    expected = np.pad(x, (0, 8))
    for i, j in np.ndindex(6, 6):
        source, target = (eval(place, {"i": i, "j": j}) for place in (read, written))
        expected[target : target + 4] = expected[source : source + 4] + 1
        expected[64:] = 0
    np.testing.assert_array_equal(run.outputs[0], expected[:64])
