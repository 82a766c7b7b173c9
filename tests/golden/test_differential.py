"""Every torch op against PyTorch, in programs that torch-mlir exported."""

import functools
import json
import lzma
from pathlib import Path

import numpy as np
import pytest

from opscope.base import Settings, Task
from opscope.golden import export_script
from opscope.interpret import evaluate, torch
from opscope.mlir import ir
from opscope.tensors import dtype_named, dtype_of

HERE = Path(__file__).parent
EXPORTED = sorted(path.name.split(".")[0] for path in HERE.glob("exported/*.json.xz"))
# PyTorch itself computes these in several float32 steps, each of which rounds.
FLOAT32_TOLERANCE = 2e-5


def unpack(tensors):
    return [
        np.frombuffer(bytes.fromhex(x["hex"]), dtype_named(x["dtype"]).numpy).reshape(
            x["shape"]
        )
        for x in tensors
    ]


@functools.cache
def load(name):
    """The module of each exported form, the inputs and PyTorch's results."""
    stored = json.loads(
        lzma.decompress((HERE / f"exported/{name}.json.xz").read_bytes())
    )
    modules = {
        form: ir.parse(text, settings=Settings(), task=Task())
        for form, text in stored["forms"].items()
    }
    return modules, unpack(stored["inputs"]), unpack(stored["outputs"])


def differs(actual, expected, form):
    """Narrow floats must be equal to the bit, unless a decomposition adds roundings."""
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return True
    dtype = dtype_of(expected)
    if not dtype.is_float:
        return not np.array_equal(actual, expected)
    if dtype.bits >= 32:
        rtol = atol = FLOAT32_TOLERANCE if dtype.mantissa_bits == 23 else 1e-12
    else:
        rtol, atol = (0 if form == "whole" else 2 * dtype.epsilon), 0
    wide = [x.astype(np.complex128) for x in (actual, expected)]
    return not np.allclose(*wide, rtol, atol, equal_nan=True)


@pytest.mark.parametrize("name", EXPORTED)
def test_results_equal_pytorchs(name, run_script):
    modules, inputs, expected = load(name)
    for form, module in modules.items():
        outputs = evaluate(module, name, inputs, task=Task())
        returned = module.entry().body.operations[-1].operands
        wrong = [
            (form, position, value.owner, actual, wanted)
            for position, (value, actual, wanted) in enumerate(
                zip(returned, outputs, expected, strict=True)
            )
            if differs(actual, wanted, form)
        ]
        assert not wrong
        if form == "linalg":
            continue
        scripted = run_script(export_script(module), inputs, [y.dtype for y in outputs])
        assert [(y.shape, y.tobytes()) for y in scripted] == [
            (y.shape, y.tobytes()) for y in outputs
        ]


@functools.cache
def structure():
    return ir.read_module(HERE / "structure.mlir", settings=Settings(), task=Task())


def test_calls_tuples_and_mutable_tensors(run_script):
    """These ops have no counterpart in eager PyTorch to be compared with."""
    inputs = [np.array([12, 10], np.int32), np.array(6)]
    outputs = evaluate(structure(), "main", [inputs[0], 6], task=Task())
    assert [y.tolist() for y in outputs] == [[0, 8], [30, 30], [12, 10], [18, 16]]
    assert inputs[0].tolist() == [12, 10]
    scripted = run_script(export_script(structure()), inputs, [np.int32] * 4)
    np.testing.assert_array_equal(scripted, outputs, strict=True)


def test_every_op_is_covered():
    modules = [structure(), *(m for name in EXPORTED for m in load(name)[0].values())]
    covered = {torch.name_of(op) for module in modules for op in module.walk()}
    assert set(torch.OPS) - covered - {"torch.operator"} == set()
