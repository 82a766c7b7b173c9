"""Reductions and scans. Floats are added up in double precision."""

import math
from typing import Any

import numpy as np

from opscope.interpret.torch._numbers import (
    Tensor,
    axes_of,
    cast_first,
    native,
    per_channel,
    real,
    wide,
)
from opscope.interpret.torch._table import Family, op


@op(Family.REDUCTION, "sum.dim_IntList prims.sum")
def sum_over(
    x: Tensor,
    dims: list[int] | None = None,
    keepdim: bool | None = False,
    dtype: int | None = None,
) -> Tensor:
    return wide(cast_first(x, dtype)).sum(axes_of(x, dims), keepdims=keepdim is True)


@op(Family.REDUCTION, "sum")
def sum_all(x: Tensor, dtype: int | None = None) -> Tensor:
    return sum_over(x, dtype=dtype)


@op(Family.REDUCTION, "nansum")
def nansum(
    x: Tensor,
    dims: list[int] | None = None,
    keepdim: bool = False,
    dtype: int | None = None,
) -> Tensor:
    return np.nansum(wide(cast_first(x, dtype)), axes_of(x, dims), keepdims=keepdim)


@op(Family.REDUCTION, "mean.dim")
def mean(
    x: Tensor,
    dims: list[int] | None = None,
    keepdim: bool = False,
    dtype: int | None = None,
) -> Tensor:
    count = math.prod(x.shape[axis] for axis in axes_of(x, dims))
    return sum_over(x, dims, keepdim, dtype) / count


@op(Family.REDUCTION, "mean")
def mean_all(x: Tensor, dtype: int | None = None) -> Tensor:
    return mean(x, dtype=dtype)


@op(Family.REDUCTION, "nanmean")
def nanmean(x: Tensor, dims: list[int] | None, keepdim: bool, *_: Any) -> Tensor:
    return nansum(x, dims, keepdim) / sum_over(~np.isnan(native(x)), dims, keepdim)


@op(Family.REDUCTION, "sum_to_size")
def sum_to_size(x: Tensor, shape: list[int]) -> Tensor:
    sizes = [1] * (x.ndim - len(shape)) + shape
    return wide(x).sum(tuple(i for i, n in enumerate(sizes) if n == 1)).reshape(shape)


@op(Family.REDUCTION, "prod.dim_int")
def prod(
    x: Tensor, dim: int | None, keepdim: bool = False, dtype: int | None = None
) -> Tensor:
    return wide(cast_first(x, dtype)).prod(axes_of(x, dim), keepdims=keepdim)


@op(Family.REDUCTION, "prod")
def prod_all(x: Tensor, dtype: int | None = None) -> Tensor:
    return prod(x, None, dtype=dtype)


@op(Family.REDUCTION, "amax max")
def amax(x: Tensor, dims: list[int] | None = None, keepdim: bool = False) -> Tensor:
    return native(x).max(axes_of(x, dims), keepdims=keepdim)


@op(Family.REDUCTION, "amin min")
def amin(x: Tensor, dims: list[int] | None = None, keepdim: bool = False) -> Tensor:
    return native(x).min(axes_of(x, dims), keepdims=keepdim)


@op(Family.REDUCTION, "aminmax")
def aminmax(x: Tensor, dims: list[int] | None = None, keepdim: bool = False) -> Tensor:
    return amin(x, dims, keepdim), amax(x, dims, keepdim)


@op(Family.REDUCTION, "argmax")
def argmax(x: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    return np.argmax(native(x), dim if x.ndim else None, keepdims=keepdim)


@op(Family.REDUCTION, "argmin")
def argmin(x: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    return np.argmin(native(x), dim if x.ndim else None, keepdims=keepdim)


@op(Family.REDUCTION, "max.dim")
def max_along(x: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    return amax(x, [dim], keepdim), argmax(x, dim, keepdim)


@op(Family.REDUCTION, "min.dim")
def min_along(x: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    return amin(x, [dim], keepdim), argmin(x, dim, keepdim)


@op(Family.REDUCTION, "any any.dim any.dims")
def any_over(x: Tensor, dims: list[int] | None = None, keepdim: bool = False) -> Tensor:
    return native(x).any(() if dims == [] else axes_of(x, dims), keepdims=keepdim)


@op(Family.REDUCTION, "all all.dim all.dims")
def all_over(x: Tensor, dims: list[int] | None = None, keepdim: bool = False) -> Tensor:
    return native(x).all(() if dims == [] else axes_of(x, dims), keepdims=keepdim)


@op(Family.REDUCTION, "count_nonzero count_nonzero.dim_IntList")
def count_nonzero(x: Tensor, dims: list[int] | None = None) -> Tensor:
    return sum_over(np.asarray(native(x) != 0), dims)


@op(Family.REDUCTION, "var.correction var.dim")
def var(
    x: Tensor,
    dims: list[int] | None = None,
    correction: float | None = None,
    keepdim: bool = False,
) -> Tensor:
    """The older `unbiased` flag is a correction of 1 or 0."""
    axes = axes_of(x, dims)
    squares = np.abs(real(x) - mean(x, dims, True)) ** 2
    freedom = math.prod(x.shape[a] for a in axes) - (
        1 if correction is None else correction
    )
    return squares.sum(axes, keepdims=keepdim) / max(freedom, 0)


@op(Family.REDUCTION, "prims.var")
def prims_var(
    x: Tensor, dims: list[int] | None, correction: float | None, *_: Any
) -> Tensor:
    return var(x, dims, correction)


@op(Family.REDUCTION, "var")
def var_all(x: Tensor, unbiased: bool = True) -> Tensor:
    return var(x, None, unbiased)


@op(Family.REDUCTION, "std.correction std.dim")
def std(
    x: Tensor,
    dims: list[int] | None = None,
    correction: float | None = None,
    keepdim: bool = False,
) -> Tensor:
    return np.sqrt(var(x, dims, correction, keepdim))


@op(Family.REDUCTION, "std")
def std_all(x: Tensor, unbiased: bool = True) -> Tensor:
    return std(x, None, unbiased)


@op(Family.REDUCTION, "var_mean.correction var_mean.dim")
def var_mean(
    x: Tensor,
    dims: list[int] | None = None,
    correction: float | None = None,
    keepdim: bool = False,
) -> Tensor:
    return var(x, dims, correction, keepdim), mean(x, dims, keepdim)


@op(Family.REDUCTION, "var_mean")
def var_mean_all(x: Tensor, unbiased: bool = True) -> Tensor:
    return var_mean(x, None, unbiased)


@op(Family.REDUCTION, "std_mean.correction std_mean.dim")
def std_mean(
    x: Tensor,
    dims: list[int] | None = None,
    correction: float | None = None,
    keepdim: bool = False,
) -> Tensor:
    return std(x, dims, correction, keepdim), mean(x, dims, keepdim)


@op(Family.REDUCTION, "std_mean")
def std_mean_all(x: Tensor, unbiased: bool = True) -> Tensor:
    return std_mean(x, None, unbiased)


@op(Family.REDUCTION, "logsumexp special_logsumexp")
def logsumexp(x: Tensor, dims: list[int], keepdim: bool = False) -> Tensor:
    x, axes = real(x), axes_of(x, dims)
    top = np.nan_to_num(x.max(axes, keepdims=True, initial=-np.inf), posinf=0, neginf=0)
    total = np.log(np.exp(x - top).sum(axes, keepdims=True)) + top
    return total if keepdim else total.squeeze(axes)


@op(Family.REDUCTION, "linalg_vector_norm norm.Scalar norm.ScalarOpt_dim")
def vector_norm(
    x: Tensor,
    order: float | None = 2,
    dims: list[int] | None = None,
    keepdim: bool = False,
    *_: Any,
) -> Tensor:
    size, order = np.asarray(np.abs(real(x))), 2 if order is None else order
    if math.isinf(order):
        return (amax if order > 0 else amin)(size, dims, keepdim)
    if order == 0:
        return sum_over(np.asarray(size != 0), dims, keepdim)
    return (size**order).sum(axes_of(x, dims), keepdims=keepdim) ** (1 / order)


@op(Family.REDUCTION, "linalg_norm linalg_norm.ord_str linalg_matrix_norm.str_ord")
def linalg_norm(
    x: Tensor,
    order: Any,
    dims: list[int] | None = None,
    keepdim: bool = False,
    *_: Any,
) -> Tensor:
    if order is None:
        return vector_norm(x, 2, dims, keepdim)
    axes: Any = axes_of(x, dims)
    return np.linalg.norm(real(x), order, axes, keepdim)


@op(Family.REDUCTION, "frobenius_norm.dim")
def frobenius_norm(x: Tensor, dims: list[int], keepdim: bool = False) -> Tensor:
    return vector_norm(x, 2, dims, keepdim)


@op(Family.REDUCTION, "trace")
def trace(x: Tensor) -> Tensor:
    return np.trace(wide(x))


def scan(function: np.ufunc, x: Tensor, dim: int) -> Tensor:
    return function.accumulate(np.atleast_1d(x), dim).reshape(x.shape)


@op(Family.REDUCTION, "cumsum")
def cumsum(x: Tensor, dim: int, dtype: int | None = None) -> Tensor:
    return scan(np.add, wide(cast_first(x, dtype)), dim)


@op(Family.REDUCTION, "cumprod")
def cumprod(x: Tensor, dim: int, dtype: int | None = None) -> Tensor:
    return scan(np.multiply, wide(cast_first(x, dtype)), dim)


@op(Family.REDUCTION, "logcumsumexp")
def logcumsumexp(x: Tensor, dim: int) -> Tensor:
    return scan(np.logaddexp, real(x), dim)


def running_extreme(function: np.ufunc, x: Tensor, dim: int) -> Tensor:
    """The values, and the last position at which each was seen."""
    x = native(x)
    best = scan(function, x, dim)
    position = per_channel(np.arange(x.shape[dim]), x, dim) if x.ndim else 0
    return best, scan(np.maximum, np.where((x == best) | np.isnan(x), position, 0), dim)


@op(Family.REDUCTION, "cummax")
def cummax(x: Tensor, dim: int) -> Tensor:
    return running_extreme(np.maximum, x, dim)


@op(Family.REDUCTION, "cummin")
def cummin(x: Tensor, dim: int) -> Tensor:
    return running_extreme(np.minimum, x, dim)


@op(Family.REDUCTION, "diff")
def diff(x: Tensor, times: int, dim: int, before: Tensor, after: Tensor) -> Tensor:
    parts = [native(part) for part in (before, x, after) if part is not None]
    return np.diff(np.concatenate(parts, dim), times, dim) if times else x
