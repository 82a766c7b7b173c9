"""Miscompiles by the vendor's compiler, each confirmed in its IR or its source."""

from pathlib import Path

import numpy as np
import pytest
from tests.check.test_one_judge import pytestmark  # noqa: F401

from opscope.testing import check

KERNELS = Path(__file__).parent / "compiler_faults"
BYTES = np.linspace(0, 255, 64)
WORDS = np.random.default_rng(0).integers(-(2**31), 2**31, (2, 64), np.int32)
ATOMIC = {"flags": ["--enable-deterministic-computing=false"]}
FAULTS = {
    "sum.mlir": ("hivm-map-forall-to-blocks", ATOMIC),
    "fu8.mlir": ("hfusion-normalize-ops", {"inputs": [BYTES.astype("f2")]}),
    "f16i8.ttadapter.mlir": ("hfusion-normalize-ops", {}),
    "concat.mlir": ("hfusion-auto-schedule", {}),
    "u8f.mlir": ("convert-torch-to-hfusion", {"inputs": [BYTES.astype("u1")]}),
    "shrui.ttadapter.mlir": ("convert-hfusion-to-hivm", {"inputs": [WORDS[0]]}),
    "extui64.ttadapter.mlir": ("convert-arith-to-hfusion", {"inputs": [WORDS[0]]}),
    "maxui.ttadapter.mlir": ("convert-hfusion-to-hivm", {"inputs": list(WORDS)}),
    "histogram.ttadapter.mlir": ("hivm-plan-memory", {"inputs": [abs(WORDS[0]) % 4]}),
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_pass_is_named(name):
    pass_name, choices = FAULTS[name]
    result = check(KERNELS / name, all_stages=True, **choices)
    assert (result.verdict, result.stages.first_wrong.label) == ("fail", pass_name)


def test_the_atomic_sum_is_right_with_as_many_blocks_as_it_binds():
    assert check(KERNELS / "sum.mlir", block_dim=4, **ATOMIC).passed
