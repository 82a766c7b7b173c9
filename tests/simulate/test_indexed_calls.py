"""The adapter's library calls that move elements by index, against NumPy."""

import numpy as np
import pytest

from opscope.testing import check

TILE, INDEX, FLAT = "tensor<4x8xf32>", "tensor<4x8xi64>", "memref<32xf32>"
RNG = np.random.default_rng(0)
X = RNG.normal(size=(4, 8)).astype("f4")
ROWS = RNG.permuted(np.tile(np.arange(4)[:, None], 8), axis=0)
ORDER = np.array([2, 0, 3, 1])


def scattered(index):
    out = np.zeros_like(X)
    np.put_along_axis(out, index, X, 0)
    return out


# The callee, its operands (a number is a constant), whether it has a result, the truth.
CALLS = [
    ("flip", "%x 1:i64", True, X[:, ::-1]),
    ("gather", "%x %rows 0:i32", True, np.take_along_axis(X, ROWS, 0)),
    (
        "_gather_out_to_ub",
        "%flat %rows 4:i64 0:i32 8:i64 1:i64 4:i32 8:i32 0:i32 0:i32",
        True,
        np.take_along_axis(X, ROWS, 0),
    ),
    (
        "scatter_ub_to_out",
        "%out %x %rows 4:i64 0:i32 8:i64 1:i64 4:i32 8:i32 0:i32 0:i32",
        False,
        scattered(ROWS),
    ),
    (
        "index_put",
        "%out %order %x 0:i32 4:i64 4:i64 8:i64 0:i64 0:i64 8:i64 1:i64",
        False,
        X[np.argsort(ORDER)],
    ),
]
TYPES = {"%x": TILE, "%rows": INDEX, "%order": "tensor<4xi64>"}


def kernel(name, operands, has_result):
    lines, values, types = [], [], []
    for at, operand in enumerate(operands.split()):
        number, _, kind = operand.partition(":")
        if kind:
            lines.append(f"%c{at} = arith.constant {number} : {kind}")
        values.append(f"%c{at}" if kind else operand)
        types.append(kind or TYPES.get(operand, FLAT))
    signature = f"({', '.join(types)}) -> ({TILE * has_result})"
    lines.append(
        f"{'%y = ' * has_result}call @triton_{name}({', '.join(values)}) : {signature}"
    )
    if has_result:
        lines += [
            f"%row = tensor.collapse_shape %y [[0, 1]] : {TILE} into tensor<32xf32>",
            "bufferization.materialize_in_destination %row in writable %out"
            f" : (tensor<32xf32>, {FLAT}) -> ()",
        ]
    arguments = ", ".join(f"{value}: {kind}" for value, kind in TYPES.items())
    body = "\n".join(lines)
    return (
        f"func.func private @triton_{name}{signature}\n"
        f"func.func @k({arguments}, %flat: {FLAT}, %out: {FLAT}) {{\n{body}\nreturn\n}}"
    )


@pytest.mark.parametrize(("name", "operands", "has_result", "truth"), CALLS)
def test_the_call_moves_what_numpy_does(tmp_path, name, operands, has_result, truth):
    inputs = [X, ROWS, ORDER, X.ravel().copy(), np.zeros(32, "f4")]
    (path := tmp_path / "k.mlir").write_text(kernel(name, operands, has_result))
    result = check(path, inputs=inputs, as_is=True)
    np.testing.assert_array_equal(result.outputs[0].actual, truth.ravel())
