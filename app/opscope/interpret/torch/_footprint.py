"""How large an op's work is, told from its operands before anything is allocated."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opscope.interpret.torch import _creation, _indexing, _joins, _products
from opscope.interpret.torch._table import POINTWISE, Family, TorchOp

Shape = Sequence[int]


def _product(a: Shape, b: Shape) -> Shape:
    return (*np.broadcast_shapes(a[:-2], b[:-2]), *a[-2:-1], *b[1:][-1:])


def _padded(x: Any, amounts: list[int], *_: Any) -> Shape:
    added = [sum(amounts[i : i + 2]) for i in range(0, 2 * x.ndim, 2)]
    return [size + extra for size, extra in zip(x.shape, added[::-1], strict=True)]


def _range(start: float, end: float, step: float = 1, *_: Any) -> Shape:
    return [math.ceil((end - start) / step)]


def _scores(query: Any, key: Any, *_: Any) -> Shape:
    return (*query.shape[:-1], key.shape[-2])


# The ops that can build far more than they are given.
_LARGEST: dict[Callable[..., Any], Callable[..., Shape]] = {
    _products.matmul: lambda a, b: _product(a.shape, b.shape),
    _products.addmm: lambda _, a, b, *__: _product(a.shape, b.shape),
    _products.linear: lambda x, weight, *_: (*x.shape[:-1], len(weight)),
    _products.outer: lambda a, b: (a.size, b.size),
    _products.cdist: lambda a, b, *_: (*a.shape, b.shape[-2]),
    _products.attention: _scores,
    _products.flash_attention: _scores,
    _indexing.embedding: lambda weight, index, *_: (*index.shape, *weight.shape[1:]),
    _indexing.one_hot: lambda index, classes: (*index.shape, classes),
    _joins.repeat: lambda x, counts: (x.size, *counts),
    _joins.pad: _padded,
    _joins.constant_pad: _padded,
    _creation.arange: _range,
    _creation.arange_between: lambda start, end, *_: _range(start, end),
    _creation.arange_to: lambda end, *_: _range(0, end),
    _creation.iota: lambda length, *_: [length],
    _creation.linspace: lambda _, __, steps, *___: [steps],
    _creation.eye: lambda rows, columns, *_: [rows, columns],
    _creation.square_eye: lambda size, *_: [size, size],
}


def largest_shape(entry: TorchOp, operands: Sequence[Any]) -> Shape:
    """Empty for an op whose work is about the size of its operands."""
    if entry.family in POINTWISE - {Family.CAST}:
        shapes = [x.shape for x in operands if isinstance(x, np.ndarray)]
        rank = max(map(len, shapes), default=0)
        aligned = [(1,) * (rank - len(shape)) + shape for shape in shapes]
        return [max(sizes) for sizes in zip(*aligned, strict=True)]
    estimate = _LARGEST.get(entry.function)
    return estimate(*operands) if estimate else ()
