"""Sorting, counting and searching. Equal elements keep their order."""

from typing import Any

import numpy as np

from opscope.interpret.torch._numbers import Tensor, along, native, real
from opscope.interpret.torch._table import Family, op


@op(Family.SORTING, "argsort")
def argsort(x: Tensor, dim: int = -1, descending: bool = False) -> Tensor:
    if x.ndim == 0:
        return np.zeros((), int)
    if not descending:
        return np.argsort(native(x), dim, kind="stable")
    return x.shape[dim] - 1 - np.flip(argsort(np.flip(x, dim), dim), dim)


@op(Family.SORTING, "argsort.stable")
def argsort_stable(x: Tensor, _stable: bool, dim: int, descending: bool) -> Tensor:
    return argsort(x, dim, descending)


@op(Family.SORTING, "sort")
def sort(x: Tensor, dim: int = -1, descending: bool = False) -> Tensor:
    order = argsort(x, dim, descending)
    return np.take_along_axis(x, order, dim) if x.ndim else x, order


@op(Family.SORTING, "sort.stable")
def sort_stable(x: Tensor, _stable: bool, dim: int, descending: bool) -> Tensor:
    return sort(x, dim, descending)


@op(Family.SORTING, "topk")
def topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, *_: Any) -> Tensor:
    if x.ndim == 0:
        return sort(x)
    if not 0 <= k <= x.shape[dim]:
        raise ValueError(f"k is {k}, but there are {x.shape[dim]} elements")
    return tuple(part[along(x, dim, slice(k))] for part in sort(x, dim, largest))


@op(Family.SORTING, "kthvalue")
def kthvalue(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Tensor:
    if x.ndim == 0:
        return sort(x)
    return tuple(
        np.take(part, [k - 1] if keepdim else k - 1, dim) for part in sort(x, dim)
    )


@op(Family.SORTING, "median.dim")
def median(x: Tensor, dim: int, keepdim: bool = False) -> Tensor:
    if x.ndim == 0:
        return sort(x)
    values, positions = kthvalue(x, (x.shape[dim] + 1) // 2, dim, keepdim)
    missing = np.isnan(native(x))
    spoilt, first = (
        missing.any(dim, keepdims=keepdim),
        missing.argmax(dim, keepdims=keepdim),
    )
    return np.where(spoilt, np.nan, values) if spoilt.any() else values, np.where(
        spoilt, first, positions
    )


@op(Family.SORTING, "median")
def median_all(x: Tensor) -> Tensor:
    return median(x.reshape(-1), 0)[0]


@op(Family.SORTING, "searchsorted.Tensor")
def searchsorted(
    sequence: Tensor,
    values: Tensor,
    _int32: bool,
    right: bool,
    side: str | None = None,
    order: Tensor = None,
) -> Tensor:
    if order is not None:
        sequence = np.take_along_axis(sequence, order, -1)
    edge: Any = side or ("right" if right else "left")
    found = np.empty(np.shape(values), int)
    for row in np.ndindex(sequence.shape[:-1]):
        found[row] = np.searchsorted(native(sequence[row]), native(values)[row], edge)
    return found


@op(Family.SORTING, "bucketize.Tensor")
def bucketize(x: Tensor, boundaries: Tensor, int32: bool, right: bool) -> Tensor:
    return searchsorted(boundaries, x, int32, right)


@op(Family.SORTING, "bincount")
def bincount(x: Tensor, weights: Tensor = None, length: int = 0) -> Tensor:
    return np.bincount(x, None if weights is None else real(weights), length)


@op(Family.SORTING, "histc")
def histc(x: Tensor, bins: int, low: float, high: float) -> Tensor:
    if low == high and x.size:
        low, high = float(x.min()), float(x.max())
    if low == high:
        low, high = low - 1, high + 1
    return np.histogram(real(x), bins, (low, high))[0]


@op(Family.SORTING, "nonzero argwhere")
def nonzero(x: Tensor) -> Tensor:
    return np.argwhere(native(x))


@op(Family.SORTING, "nonzero_static")
def nonzero_static(x: Tensor, size: int, filler: int) -> Tensor:
    return np.concatenate([nonzero(x), np.full((size, x.ndim), filler)])[:size]


@op(Family.SORTING, "quantile.scalar")
def quantile(x: Tensor, q: float, dim: int | None, keepdim: bool, how: Any) -> Tensor:
    axis = dim if x.ndim else None
    return np.quantile(real(x), q, axis, method=how, keepdims=keepdim)


@op(Family.SORTING, "isin.Tensor_Tensor isin.Tensor_Scalar")
def isin(x: Tensor, members: Tensor, _unique: bool, invert: bool) -> Tensor:
    return np.isin(native(x), native(members), invert=invert)


@op(Family.SORTING, "_unique2")
def unique(x: Tensor, _sorted: bool, inverse: bool, counts: bool) -> Tensor:
    values, places, tallies = np.unique(native(x), False, True, True)
    places = places.reshape(x.shape) if inverse else np.zeros(0, int)
    return values, places, tallies if counts else np.zeros(0, int)


@op(Family.SORTING, "nonzero_numpy where")
def nonzero_by_axis(x: Tensor) -> list[Tensor]:
    return list(np.nonzero(np.atleast_1d(native(x))))


@op(Family.SORTING, "unique_consecutive")
def unique_consecutive(
    x: Tensor, inverse: bool, counts: bool, dim: int | None
) -> Tensor:
    dim = dim if x.ndim > 1 else None
    rows = native(x.ravel() if dim is None else np.moveaxis(x, dim, 0))
    new = np.ones(len(rows), bool)
    new[1:] = (rows[1:] != rows[:-1]).any(tuple(range(1, rows.ndim)))
    runs, none = np.cumsum(new) - 1, np.zeros(0, int)
    places = runs.reshape(x.shape) if dim is None else runs
    return (
        np.moveaxis(rows[new], 0, dim or 0),
        places if inverse or dim is not None else none,
        np.bincount(runs) if counts or dim is not None else none,
    )
