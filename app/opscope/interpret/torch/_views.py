"""Ops that rearrange the elements of one tensor."""

import functools
import math
from typing import Any

import numpy as np

from opscope.interpret.torch._numbers import DType, Tensor, along, axes_of, native
from opscope.interpret.torch._table import Family, op


@op(Family.VIEW, "view reshape _unsafe_view view_copy _reshape_alias")
def reshape(x: Tensor, shape: list[int], *_: Any) -> Tensor:
    if min(shape, default=0) < -1:
        raise ValueError(f"{shape} is not a shape")
    return x.reshape(shape)


@op(Family.VIEW, "view_as reshape_as")
def reshape_as(x: Tensor, other: Tensor) -> Tensor:
    return x.reshape(other.shape)


@op(Family.VIEW, "flatten.using_ints ravel prims.collapse")
def flatten(x: Tensor, first: int = 0, last: int = -1) -> Tensor:
    shape = x.shape or (1,)
    first, end = range(len(shape))[first], range(len(shape))[last] + 1
    return x.reshape(*shape[:first], math.prod(shape[first:end]), *shape[end:])


@op(Family.VIEW, "unflatten.int")
def unflatten(x: Tensor, dim: int, sizes: list[int]) -> Tensor:
    dim = range(x.ndim)[dim]
    return x.reshape(*x.shape[:dim], *sizes, *x.shape[dim + 1 :])


@op(Family.VIEW, "prims.split_dim")
def split_dim(x: Tensor, dim: int, outer: int) -> Tensor:
    return unflatten(x, dim, [outer, -1])


@op(Family.VIEW, "unsqueeze unsqueeze_copy")
def unsqueeze(x: Tensor, dim: int) -> Tensor:
    return np.expand_dims(x, dim)


@op(
    Family.VIEW,
    "squeeze squeeze.dim squeeze.dims squeeze_copy squeeze_copy.dim prims.squeeze",
)
def squeeze(x: Tensor, dims: int | list[int] | None = None) -> Tensor:
    axes = () if dims == [] else axes_of(x, dims)
    return x.squeeze(tuple(axis for axis in axes if x.shape[axis] == 1))


@op(Family.VIEW, "permute permute_copy")
def permute(x: Tensor, dims: list[int]) -> Tensor:
    return x.transpose(dims)


@op(Family.VIEW, "transpose.int transpose_copy.int swapaxes swapdims")
def transpose(x: Tensor, first: int, second: int) -> Tensor:
    return x.swapaxes(first, second) if x.ndim else x


@op(Family.VIEW, "t t_copy numpy_T")
def reverse_dims(x: Tensor) -> Tensor:
    return x.T


@op(Family.VIEW, "mT")
def matrix_transpose(x: Tensor) -> Tensor:
    return x.swapaxes(-1, -2)


@op(Family.VIEW, "movedim.int movedim.intlist moveaxis.int")
def movedim(x: Tensor, start: int | list[int], end: int | list[int]) -> Tensor:
    return np.moveaxis(x, start, end) if x.ndim else x


@op(Family.VIEW, "expand broadcast_to expand_copy")
def expand(x: Tensor, shape: list[int], *_: Any) -> Tensor:
    new = len(shape) - x.ndim
    if new < 0 or -1 in shape[:new]:
        raise ValueError(f"cannot expand {list(x.shape)} to {shape}")
    return np.broadcast_to(
        x, [x.shape[i - new] if n == -1 else n for i, n in enumerate(shape)]
    )


@op(Family.VIEW, "expand_as")
def expand_as(x: Tensor, other: Tensor) -> Tensor:
    return np.broadcast_to(x, other.shape)


@op(Family.VIEW, "prims.broadcast_in_dim")
def broadcast_in_dim(x: Tensor, shape: list[int], dims: list[int]) -> Tensor:
    new = [axis for axis in range(len(shape)) if axis not in dims]
    return np.broadcast_to(np.expand_dims(x, new), shape)


@op(Family.VIEW, "broadcast_tensors")
def broadcast_tensors(tensors: list[Tensor]) -> list[Tensor]:
    return list(np.broadcast_arrays(*tensors))


@op(Family.VIEW, "meshgrid meshgrid.indexing")
def meshgrid(tensors: list[Tensor], indexing: Any = "ij") -> list[Tensor]:
    return list(np.meshgrid(*tensors, indexing=indexing))


def span(
    x: Tensor, dim: int, start: int | None, end: int | None, step: int
) -> tuple[Any, ...]:
    if step <= 0:
        raise ValueError("the step of a slice must be positive")
    return along(x, dim, slice(start, end, step))


@op(Family.VIEW, "slice.Tensor slice_copy.Tensor")
def slice_along(
    x: Tensor, dim: int, start: int | None, end: int | None, step: int = 1
) -> Tensor:
    return x[span(x, dim, start, end, step)]


@op(Family.VIEW, "narrow narrow_copy")
def narrow(x: Tensor, dim: int, start: int, length: int) -> Tensor:
    first = start + x.shape[dim] if start < 0 else start
    if not 0 <= first <= first + length <= x.shape[dim]:
        raise IndexError(f"{length} elements from {start} exceed {x.shape[dim]}")
    return x[along(x, dim, slice(first, first + length))]


@op(Family.VIEW, "select.int select_copy.int")
def select(x: Tensor, dim: int, index: int) -> Tensor:
    return x[(*along(x, dim, index), ...)]


@op(Family.VIEW, "diagonal diagonal_copy")
def diagonal(x: Tensor, offset: int = 0, first: int = 0, second: int = 1) -> Tensor:
    return x.diagonal(offset, first, second)


@op(Family.VIEW, "unfold unfold_copy")
def unfold(x: Tensor, dim: int, size: int, step: int) -> Tensor:
    if x.ndim == 0:
        return x[None][:size]
    every = np.lib.stride_tricks.sliding_window_view(x, size, dim % x.ndim)
    return every[along(x, dim, slice(None, None, step))]


def strided_positions(
    shape: list[int], strides: list[int], offset: int | None
) -> Tensor:
    steps = (np.arange(n) * stride for n, stride in zip(shape, strides, strict=True))
    return functools.reduce(np.add.outer, steps, np.array(offset or 0))


@op(Family.VIEW, "as_strided as_strided_copy")
def as_strided(
    x: Tensor, shape: list[int], strides: list[int], offset: int | None = None
) -> Tensor:
    """The IR records no strides, so `x` is taken to be contiguous."""
    return x.reshape(-1)[strided_positions(shape, strides, offset)]


@op(Family.VIEW, "flip")
def flip(x: Tensor, dims: list[int]) -> Tensor:
    return np.flip(x, tuple(dims)) if x.ndim else x


@op(Family.VIEW, "fliplr")
def fliplr(x: Tensor) -> Tensor:
    return flip(x, [1])


@op(Family.VIEW, "flipud")
def flipud(x: Tensor) -> Tensor:
    return flip(x, [0])


@op(Family.VIEW, "atleast_1d")
def atleast_1d(x: Tensor) -> Tensor:
    return np.atleast_1d(x)


@op(Family.VIEW, "atleast_2d")
def atleast_2d(x: Tensor) -> Tensor:
    return np.atleast_2d(x)


@op(Family.VIEW, "roll")
def roll(x: Tensor, shifts: list[int], dims: list[int]) -> Tensor:
    return np.roll(x, shifts, dims or None)


@op(Family.VIEW, "rot90")
def rot90(x: Tensor, turns: int, dims: tuple[int, int]) -> Tensor:
    return np.rot90(x, turns, dims)


@op(Family.VIEW, "tril")
def tril(x: Tensor, offset: int = 0) -> Tensor:
    return np.tril(native(x), offset)


@op(Family.VIEW, "triu")
def triu(x: Tensor, offset: int = 0) -> Tensor:
    return np.triu(native(x), offset)


@op(Family.VIEW, "view.dtype view_copy.dtype")
def bitcast(x: Tensor, *_: Any, source: DType, result: DType) -> Tensor:
    bits = np.ascontiguousarray(x, source).view(result)
    return bits if x.ndim else bits.reshape(())


@op(Family.VIEW, "view_as_real")
def view_as_real(x: Tensor) -> Tensor:
    return np.stack([native(x).real, native(x).imag], -1)


@op(Family.VIEW, "view_as_complex")
def view_as_complex(x: Tensor) -> Tensor:
    return np.ascontiguousarray(x, float).view(complex)[..., 0]
