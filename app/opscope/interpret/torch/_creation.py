"""Ops that make a tensor. Those that leave it uninitialised give zeros."""

import math
from typing import Any

import numpy as np

from opscope.interpret.torch._numbers import DType, Tensor
from opscope.interpret.torch._table import Family, op


@op(Family.CREATION, "full")
def full(shape: list[int], value: Tensor, *_: Any) -> Tensor:
    return np.broadcast_to(value, shape)


@op(Family.CREATION, "zeros empty.memory_format empty_strided empty_permuted")
def zeros(shape: list[int], *_: Any) -> Tensor:
    return full(shape, 0)


@op(Family.CREATION, "ones")
def ones(shape: list[int], *_: Any) -> Tensor:
    return full(shape, 1)


@op(Family.CREATION, "full_like fill.Scalar fill.Tensor")
def full_like(x: Tensor, value: Tensor, *_: Any) -> Tensor:
    return full(x.shape, value)


@op(Family.CREATION, "zeros_like empty_like zero")
def zeros_like(x: Tensor, *_: Any) -> Tensor:
    return full(x.shape, 0)


@op(Family.CREATION, "ones_like")
def ones_like(x: Tensor, *_: Any) -> Tensor:
    return full(x.shape, 1)


@op(Family.CREATION, "new_full")
def new_full(_like: Tensor, shape: list[int], value: Tensor, *_: Any) -> Tensor:
    return full(shape, value)


@op(Family.CREATION, "new_zeros new_empty new_empty_strided")
def new_zeros(_like: Tensor, shape: list[int], *_: Any) -> Tensor:
    return full(shape, 0)


@op(Family.CREATION, "new_ones")
def new_ones(_like: Tensor, shape: list[int], *_: Any) -> Tensor:
    return full(shape, 1)


@op(
    Family.CREATION,
    "scalar_tensor prim.NumToTensor.Scalar tensor tensor.int tensor.float tensor.bool",
)
def tensor(values: Any, *_: Any) -> Tensor:
    return np.array(values)


@op(Family.CREATION, "arange.start_step")
def arange(start: float, end: float, step: float, *_: Any) -> Tensor:
    if (end - start) * step < 0:
        raise ValueError(f"steps of {step} do not lead from {start} to {end}")
    return start + step * np.arange(math.ceil((end - start) / step))


@op(Family.CREATION, "arange.start")
def arange_between(start: float, end: float, *_: Any) -> Tensor:
    return arange(start, end, 1)


@op(Family.CREATION, "arange")
def arange_to(end: float, *_: Any) -> Tensor:
    return arange(0, end, 1)


@op(Family.CREATION, "prims.iota")
def iota(length: int, start: int, step: int, *_: Any) -> Tensor:
    return start + step * np.arange(length)


@op(Family.CREATION, "linspace")
def linspace(start: float, end: float, steps: int, *_: Any, result: DType) -> Tensor:
    if np.dtype(result).kind in "iu":
        start, end = int(start), int(end)
    return np.linspace(start, end, steps)


@op(Family.CREATION, "logspace")
def logspace(
    start: float, end: float, steps: int, base: float, *_: Any, result: DType
) -> Tensor:
    return base ** linspace(start, end, steps, result=result)


@op(Family.CREATION, "eye.m")
def eye(rows: int, columns: int, *_: Any) -> Tensor:
    return np.eye(rows, columns, dtype=bool)


@op(Family.CREATION, "eye")
def square_eye(size: int, *_: Any) -> Tensor:
    return eye(size, size)


@op(Family.CREATION, "tril_indices")
def tril_indices(rows: int, columns: int, offset: int, *_: Any) -> Tensor:
    return np.stack(np.tril_indices(rows, offset, columns))


@op(Family.CREATION, "triu_indices")
def triu_indices(rows: int, columns: int, offset: int, *_: Any) -> Tensor:
    return np.stack(np.triu_indices(rows, offset, columns))
