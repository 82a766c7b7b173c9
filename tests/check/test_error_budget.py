"""The kernel itself says how far off each element may be."""

import numpy as np
import pytest
from tests.check.samples import settings_with

from opscope.base import save_settings
from opscope.testing import check, compare

RANDOM = np.random.default_rng(0)
LAYER_NORM = """
!t = !torch.vtensor<[16,512],f32>
!row = !torch.vtensor<[16,1],f32>
func.func @k(%x: !t) -> !t {
  %one = torch.constant.int 1
  %keep = torch.constant.bool true
  %none = torch.constant.none
  %axes = torch.prim.ListConstruct %one : (!torch.int) -> !torch.list<int>
  %mean = torch.aten.mean.dim %x, %axes, %keep, %none
    : !t, !torch.list<int>, !torch.bool, !torch.none -> !row
  %d = torch.aten.sub.Tensor %x, %mean, %one : !t, !row, !torch.int -> !t
  %dd = torch.aten.mul.Tensor %d, %d : !t, !t -> !t
  %var = torch.aten.mean.dim %dd, %axes, %keep, %none
    : !t, !torch.list<int>, !torch.bool, !torch.none -> !row
  %r = torch.aten.rsqrt %var : !row -> !row
  %y = torch.aten.mul.Tensor %d, %r : !t, !row -> !t
  return %y : !t
}"""
MATMUL = """
!a = !torch.vtensor<[32,{k}],f16>
!b = !torch.vtensor<[{k},48],f16>
func.func @k(%a: !a, %b: !b) -> !torch.vtensor<[32,48],f16> {{
  %c = torch.aten.mm %a, %b : !a, !b -> !torch.vtensor<[32,48],f16>
  return %c : !torch.vtensor<[32,48],f16>
}}"""


@pytest.fixture
def judge(tmp_path):
    def judge(text, inputs, output, **choices):
        (tmp_path / "k.mlir").write_text(text)
        np.save(tmp_path / "y.npy", output)
        save_settings(settings_with(npu=f"cp {tmp_path}/y.npy output/"))
        return check(tmp_path / "k.mlir", device="npu", inputs=inputs, **choices)

    return judge


def test_an_ill_conditioned_layer_norm_passes_unless_it_cancels_needlessly(judge):
    x = (1000 + RANDOM.standard_normal((16, 512))).astype("f4")
    mean = np.add.accumulate(x, 1)[:, -1:] / np.float32(512)
    right = (x - mean) / np.sqrt(np.mean((x - mean) ** 2, 1, keepdims=True))
    result = judge(LAYER_NORM, [x], right)
    assert compare(result.golden.outputs[0], right).verdict == "fail"
    assert result.verdict == "pass", result.report()
    one_pass = (x - mean) / np.sqrt(np.mean(x * x, 1, keepdims=True) - mean * mean)
    assert judge(LAYER_NORM, [x], one_pass).verdict == "fail"


@pytest.mark.parametrize("k", [256, 2048])
def test_a_float16_accumulator_fails_and_a_float32_one_passes(judge, k):
    a, b = (RANDOM.standard_normal(s).astype("f2") for s in ((32, k), (k, 48)))
    steps = [a[:, i : i + 16].astype("f4") @ b[i : i + 16] for i in range(0, k, 16)]
    for accumulator, verdict in (("f4", "pass"), ("f2", "fail")):
        total = np.add.accumulate(np.array(steps, accumulator))[-1].astype("f2")
        assert judge(MATMUL.format(k=k), [a, b], total).verdict == verdict


def test_a_kernel_sets_no_tolerance_against_the_users_reference(judge):
    x = (1e5 + RANDOM.standard_normal((16, 512))).astype("f4")
    own = judge(LAYER_NORM, [x], x).golden.outputs[0]
    expect = {0: "(x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)"}
    assert judge(LAYER_NORM, [x], own).verdict == "pass"
    assert judge(LAYER_NORM, [x], own, expect=expect).verdict == "fail"
