"""HIVM's cube instructions.

Once layouts are inferred, a matrix in L1 or L0C has four axes: column block, row
block, row in the block, column in the block. Before that it is a plain matrix.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from opscope.interpret._lanes import updated
from opscope.interpret._machine import Machine
from opscope.interpret._memory import Buffer, Fault
from opscope.interpret._numbers import convert, matmul
from opscope.interpret._registry import groups, keyword, runs, unsupported
from opscope.interpret.dialects._hivm_dma import fill_first, put
from opscope.interpret.dialects._hivm_layouts import as_fractals, as_matrix
from opscope.mlir.ir import Operation
from opscope.tensors import Array

_SPLITS = {"ROW_SPLIT": -2, "COLUMN_SPLIT": -1}  # the axis


def _pieces(fractal: Buffer, rows: int, columns: int) -> list[tuple[Buffer, Any]]:
    """The corner of a fractal matrix: each part, and where it is in the matrix."""
    blocks, row_blocks, height, width = fractal.shape
    if rows > row_blocks * height or columns > blocks * width:
        size = f"{row_blocks * height}x{blocks * width}"
        raise Fault(f"takes {rows}x{columns} elements of a {size} matrix")
    across, _, down, along = fractal.strides
    whole, rest = divmod(columns, width)
    body = fractal.shaped((rows, whole, width), (down, across, along))
    tail = fractal.shaped((rows, 1, rest), (down, across, along), whole * across)
    return [(body, slice(0, columns - rest)), (tail, slice(columns - rest, columns))]


def _is_fractal(matrix: Any) -> bool:
    return isinstance(matrix, Buffer) and matrix.ndim == 4


def _corner(matrix: Any, rows: int, columns: int) -> Any:
    shape = (*matrix.shape[:-2], rows, columns)
    if rows > matrix.shape[-2] or columns > matrix.shape[-1]:
        raise Fault(f"takes {rows}x{columns} elements of {list(matrix.shape)}")
    if isinstance(matrix, Buffer):
        return matrix.shaped(shape, matrix.strides)
    return matrix[..., :rows, :columns]


def _read(
    m: Machine, op: Operation, matrix: Any, rows: int, columns: int, pipe: str
) -> Array:
    if not _is_fractal(matrix):
        if matrix.ndim == 4:
            matrix = as_matrix(m.read(matrix, op, pipe))
        return m.read(_corner(matrix, rows, columns), op, pipe)
    parts = [
        m.read(piece, op, pipe).reshape((rows, where.stop - where.start))
        for piece, where in _pieces(matrix, rows, columns)
    ]
    return np.concatenate(parts, 1) if parts[1].size else parts[0]


def _write(m: Machine, op: Operation, matrix: Buffer, values: Array, pipe: str) -> None:
    if not _is_fractal(matrix):
        m.write(_corner(matrix, *values.shape[-2:]), values, op, pipe)
        return
    for piece, where in _pieces(matrix, *values.shape):
        m.write(piece, values[:, where].reshape(piece.shape), op, pipe)


@runs("hivm.hir.nd2nz")
def _nd2nz(m: Machine, op: Operation, *operands: Any) -> Any:
    (source,), (target,), value, condition = groups(op, operands)
    values = m.read(source, op, "MTE2")
    if op.results:
        return as_fractals(values, target.shape) if target.ndim == 4 else values
    fill_first(m, op, target, value, condition)
    if target.ndim == 5:
        for index, matrix in enumerate(values):
            part = target.shaped(
                target.shape[1:], target.strides[1:], index * target.strides[0]
            )
            _write(m, op, part, matrix, "MTE2")
    else:
        _write(m, op, target, np.atleast_2d(values), "MTE2")
    return ()


@runs("hivm.hir.nz2nd")
def _nz2nd(m: Machine, op: Operation, source: Any, target: Any) -> Any:
    rows, columns = target.shape[-2:]
    values = _read(m, op, source, rows, columns, "MTE3")
    return put(m, op, target, values, op.operands[1], "MTE3")


@runs("hivm.hir.mmadL1", "hivm.hir.batchMmadL1")
def _mmad(m: Machine, op: Operation, *operands: Any) -> Any:
    """A macro: MTE1 moves A and B to L0, each between its own flags; M multiplies."""
    a, b, clear, *sizes, c = operands[:7]
    events, _, bias = groups(op, operands)[7:]
    rows, depth, columns = map(int, sizes)
    if not (rows or depth or columns or _is_fractal(c)):
        # Until matmuls are normalised, the sizes are zero and the shapes count.
        rows, columns = c.shape[-2:]
        depth = a.shape[-2 if "a_transpose" in op.attributes else -1]
    if "enable_I4" in op.attributes:
        raise unsupported(op, "on 4-bit integers")
    factors = []
    for side, matrix, shape in (("a", a, (rows, depth)), ("b", b, (depth, columns))):
        loaded, freed = map(int, events[side == "b" : 4 : 2] or (-1, -1))
        if loaded >= 0:
            m.wait_flag("MTE2", "MTE1", loaded, op)
        if f"{side}_transpose" in op.attributes:
            factors.append(_read(m, op, matrix, shape[1], shape[0], "MTE1").mT)
        else:
            factors.append(_read(m, op, matrix, *shape, "MTE1"))
        if freed >= 0:
            m.set_flag("MTE1", "MTE2", freed, op)
    product = matmul(*factors)
    if bias and clear:
        vector = bias[0] if bias[0].ndim < 4 else bias[0].shaped((1, columns), (0, 1))
        product = product + m.read(vector, op, "MTE1").reshape(-1)[:columns]
    m.order("MTE1", "M", op)
    if "unit_flag_mode" in op.attributes:
        m.order("FIX", "M", op)
    if not clear:
        product = product + _read(m, op, c, rows, columns, "M")
    product = m.round(product, op.operands[6].type)
    if not op.results:
        _write(m, op, c, product, "M")
    elif c.ndim == 4:
        return as_fractals(product, c.shape)
    elif product.shape != c.shape:
        return updated(m.read(c, op), (..., slice(rows), slice(columns)), product)
    return product


@runs("hivm.hir.fixpipe")
def _fixpipe(m: Machine, op: Operation, *operands: Any) -> Any:
    (source,), (target,), _, scale = groups(op, operands)
    relu = keyword(op, "pre_relu", "NO_RELU")
    mode, split = keyword(op, "dma_mode"), _SPLITS.get(keyword(op, "dual_dst_mode"))
    if relu not in ("NO_RELU", "NORMAL_RELU"):
        raise unsupported(op, f"with {relu}")
    if target.ndim > 4 or (target.ndim == 4 and (source.ndim > 4 or split is not None)):
        raise unsupported(op, "to this fractal layout")
    if "unit_flag_mode" in op.attributes:
        m.order("M", "FIX", op)
    if source.ndim == 4:
        size = [1, *target.shape][-2:]
        if target.ndim == 4:
            blocks, row_blocks, height, width = target.shape
            size = [
                row_blocks * height,
                min(blocks * width, source.shape[0] * source.shape[3]),
            ]
        if split is not None:
            size[split] *= 2
        rows, columns = size[::-1] if mode == "nz2dn" else size
        values = _read(m, op, source, rows, columns, "FIX")
    else:
        values = m.read(source, op, "FIX")
    if mode == "nz2dn":
        values = values.mT
    if target.ndim == 4:
        values = as_fractals(values, target.shape)
    elif source.ndim == 4 and split is None:
        values = values.reshape(target.shape)
    if relu == "NORMAL_RELU":
        values = np.maximum(values, 0)
    if scale:
        values = values * scale[0]
    if keyword(op, "pre_quant") == "S322I8":
        values = convert(values, target.dtype, "rint", saturate=True)
    if split is not None:  # each vector core gets a half
        half = values.shape[split] // 2
        second = values[half:] if split == -2 else values[:, half:]
        values = values[:half] if split == -2 else values[:, :half]
        put(m, op, _of_second_core(op, target), second, op.operands[1], "FIX")
    elif keyword(op, "sub_block_idx").endswith("1"):
        target = _of_second_core(op, target)
    return put(m, op, target, values, op.operands[1], "FIX")


def _of_second_core(op: Operation, target: Any) -> Buffer:
    if not (isinstance(target, Buffer) and target.memory.twin):
        raise unsupported(op, "to a second vector core that is not there")
    return replace(target, memory=target.memory.twin)


@runs("hivm.hir.matmul")
def _matmul(m: Machine, op: Operation, *operands: Any) -> Any:
    """A library routine, which shares the work among all cube cores by itself."""
    (a,), (b,), _, bias, descale, *_, (c,) = groups(op, operands)
    if m.block:
        return c
    left, right = m.read(a, op), m.read(b, op)
    product = matmul(
        left.mT if "aTranspose" in op.attributes else left,
        right.mT if "bTranspose" in op.attributes else right,
    )
    if bias:
        product = product + m.read(bias[0], op)
    if descale:
        product = product * m.read(descale[0], op)
    return put(m, op, c, product, op.operands[-1], "S")
