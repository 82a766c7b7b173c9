from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from opscope.base import CompileError, InputError, Settings, Task
from opscope.devices import Call, TensorSpec, open_device
from opscope.sources import Kernel

MODULE = """
func.func private @twice(%x: tensor<?xf64>) -> tensor<?xf64> {
  %0 = arith.addf %x, %x : tensor<?xf64>
  return %0 : tensor<?xf64>
}
func.func @entry(%x: tensor<?xf64>) -> tensor<?xf64> {
  %0 = call @twice(%x) : (tensor<?xf64>) -> tensor<?xf64>
  return %0 : tensor<?xf64>
}
func.func @mixed(%x: tensor<2xbf16>, %y: tensor<2xi8>, %s: f32, %h: f16, %b: i1)
    -> (tensor<2xbf16>, tensor<2xi8>, f32, f16, i1, tensor<2xi1>) {
  %0 = arith.negf %x : tensor<2xbf16>
  %1 = arith.addi %y, %y : tensor<2xi8>
  %2 = arith.cmpf olt, %x, %0 : tensor<2xbf16>
  return %0, %1, %s, %h, %b, %2
    : tensor<2xbf16>, tensor<2xi8>, f32, f16, i1, tensor<2xi1>
}
func.func @gather(%x: tensor<4xf32>, %at: tensor<1xi64>) -> tensor<1xf32> {
  %0 = tensor.empty() : tensor<1xf32>
  %1 = linalg.map ins(%at : tensor<1xi64>) outs(%0 : tensor<1xf32>)
    (%i: i64, %unused: f32) {
    %j = arith.index_cast %i : i64 to index
    %v = tensor.extract %x[%j] : tensor<4xf32>
    linalg.yield %v : f32
  }
  return %1 : tensor<1xf32>
}
"""
TABLE = np.arange(4, dtype=np.float32)
MIXED = (
    np.array([1.5, -2], ml_dtypes.bfloat16),
    np.array([100, 3], np.uint8),
    np.array(0.25, np.float32),
    np.array(-1.5, np.float16),
    np.array(True),
)
CALLS = {
    "entry": Call((np.array([0.1, 1e-300]),)),
    "mixed": Call(MIXED, "mixed", tuple(map(TensorSpec.of, MIXED))),
    "wrong shape": Call((TABLE[:3], np.array([0])), "gather"),
    "too few": Call((TABLE,), "gather"),
    "unknown": Call((), "absent"),
    "crash": Call((TABLE, np.array([1 << 50])), "gather"),
    "after the crash": Call((TABLE[::-1], np.array([1])), "gather"),
}


@pytest.fixture(scope="module")
def results():
    device = open_device("iree", Settings())
    run = device.run(Kernel(MODULE), list(CALLS.values()), task=Task())
    return dict(zip(CALLS, run.results, strict=True))


def test_the_first_public_function_runs_in_full_precision(results):
    assert results["entry"].outputs[0].tolist() == [0.2, 2e-300]


def test_dtypes_and_scalars_come_back_as_declared(results):
    outputs = results["mixed"].outputs
    assert [o.dtype for o in outputs] == [*(a.dtype for a in MIXED), np.dtype(bool)]
    expected = [[-1.5, 2], [200, 6], 0.25, -1.5, True, [False, True]]
    assert [o.tolist() for o in outputs] == expected


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("wrong shape", "shape"),
        ("too few", "takes 2 inputs, not 1"),
        ("unknown", "no public function @absent"),
        ("crash", "crashed"),
    ],
)
def test_a_bad_call_carries_its_own_error(results, name, words):
    assert words in str(results[name].error)


def test_a_crash_does_not_stop_the_batch(results):
    assert results["after the crash"].outputs[0].tolist() == [2]


def test_a_compile_error_names_the_users_line():
    kernel = Kernel("func.func @f() {\n  %0 = arith.nope\n}", Path("核.mlir"))
    with pytest.raises(CompileError, match=r"核\.mlir:2:\d+: .*arith\.nope"):
        open_device("iree", Settings()).run(kernel, [], task=Task())


def test_an_unknown_device_lists_the_known_ones():
    with pytest.raises(InputError, match=r"'npu'.*iree"):
        open_device("npu", Settings())


def test_a_named_op_that_only_ascend_knows_runs_too():
    kernel = Kernel(
        """func.func @f(%x: T) -> T {
      %0 = tensor.empty() : T
      %1 = linalg.add ins(%x, %x : T, T) outs(%0 : T) -> T
      return %1 : T
    }""".replace("T", "tensor<4xf32>")
    )
    run = open_device("iree", Settings()).run(kernel, [Call((TABLE,))], task=Task())
    assert run.results[0].outputs[0].tolist() == [0, 2, 4, 6]
