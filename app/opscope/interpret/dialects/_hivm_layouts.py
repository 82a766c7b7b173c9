"""Matrices as tensors of fractals, which Ascend950's compiler spells out early.

Such a tensor has four axes: column block, row block, row, column.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opscope.interpret._lanes import updated
from opscope.interpret._machine import Machine, is_undefined
from opscope.interpret._registry import keyword, mixed, runs, unsupported
from opscope.mlir.ir import Operation
from opscope.tensors import Array


def as_matrix(fractals: Array) -> Array:
    blocks, row_blocks, height, width = fractals.shape
    return fractals.transpose((1, 2, 0, 3)).reshape(
        (row_blocks * height, blocks * width)
    )


def as_fractals(matrix: Array, shape: Sequence[int]) -> Array:
    """Padded with zeros."""
    blocks, row_blocks, height, width = shape
    if matrix.shape != (whole := (row_blocks * height, blocks * width)):
        corner = tuple(map(slice, matrix.shape))
        matrix = updated(np.zeros(whole, matrix.dtype), corner, matrix)
    return matrix.reshape((row_blocks, height, blocks, width)).transpose((2, 0, 1, 3))


@runs("hivm.hir.convert_layout")
def _convert_layout(m: Machine, op: Operation, source: Any, *sizes: Any) -> Any:
    shape = mixed(op.attributes["static_output_shape"], sizes)
    layouts = [
        keyword(op, f"{side}Layout").partition(",")[0] for side in ("src", "dst")
    ]
    is_tensor = getattr(op.result.type, "kind", "") == "tensor"
    if is_tensor and is_undefined(source):
        return m.empty(shape, op.result.type)
    if (
        is_tensor
        and layouts == ["ND", "Fractal"]
        and (source.ndim, len(shape)) == (2, 4)
    ):
        return as_fractals(m.read(source, op), shape)
    if (
        is_tensor
        and layouts == ["Fractal", "ND"]
        and (source.ndim, len(shape)) == (4, 2)
    ):
        return as_matrix(m.read(source, op))[: shape[0], : shape[1]]
    raise unsupported(op, f"of {op.operands[0].type} from {' to '.join(layouts)}")
