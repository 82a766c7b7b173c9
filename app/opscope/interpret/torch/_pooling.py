"""Pooling and resampling. The spatial dimensions are the last `rank` of a tensor."""

import functools
import itertools
import math
from typing import Any

import numpy as np

from opscope.interpret.torch._numbers import (
    Tensor,
    native,
    per_axis,
    real,
)
from opscope.interpret.torch._table import Family, op


def windows(
    x: Tensor,
    rank: int,
    kernel: list[int],
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    ceil_mode: bool,
) -> list[Tensor]:
    """For each spatial axis, the positions [window, tap]; some lie in the padding."""
    found = []
    settings = (
        per_axis(v, rank) for v in (kernel, stride or kernel, padding, dilation)
    )
    for size, k, s, p, d in zip(x.shape[-rank:], *settings, strict=True):
        count = (size + 2 * p - d * (k - 1) - 1 + (s - 1) * ceil_mode) // s + 1
        if ceil_mode and (count - 1) * s >= size + p:
            count -= 1  # no window starts in the padding on the right
        if count < 1:
            raise ValueError(f"a window of {k} does not fit into {size}")
        found.append(np.arange(count)[:, None] * s - p + np.arange(k) * d)
    return found


def adaptive_windows(x: Tensor, sizes: list[int]) -> list[Tensor]:
    """Like `windows`; the shorter ones are filled up with -1."""
    found = []
    for size, count in zip(x.shape[-len(sizes) :], sizes, strict=True):
        window = np.arange(count)[:, None]
        start, end = window * size // count, -(-(window + 1) * size // count)
        positions = start + np.arange((end - start).max(initial=1))
        found.append(np.where(positions < end, positions, -1))
    return found


def window_maxima(x: Tensor, positions: list[Tensor]) -> Tensor:
    """The maxima, and the flat spatial index of the first (of NaN, the last)."""
    x, sizes = native(x), x.shape[-len(positions) :]
    flat = x.reshape(*x.shape[: -len(sizes)], math.prod(sizes))
    best, where = np.zeros((), x.dtype), np.array(-1)
    for tap in itertools.product(*(p.T for p in positions)):
        index = np.ravel_multi_index(np.ix_(*tap), sizes, "clip")
        inside = functools.reduce(
            np.logical_and.outer,
            [(t >= 0) & (t < n) for t, n in zip(tap, sizes, strict=True)],
        )
        value = flat[..., index]
        better = inside & ((where < 0) | (value > best) | np.isnan(value))
        best, where = np.where(better, value, best), np.where(better, index, where)
    return best, where


def window_means(
    x: Tensor, positions: list[Tensor], counted: list[int], divisor: int | None = None
) -> Tensor:
    """Of the padding, `counted` elements on each side take part as zeros."""
    y = real(x)
    for axis, taps, extra in zip(
        range(-len(positions), 0), positions, counted, strict=True
    ):
        y, size = np.moveaxis(y, axis, -1), x.shape[axis]
        y = np.where((taps >= 0) & (taps < size), y.take(taps, -1, mode="clip"), 0).sum(
            -1
        )
        count = ((taps >= -extra) & (taps < size + extra)).sum(-1)
        y = np.moveaxis(y if divisor else y / count, -1, axis)
    return y / divisor if divisor else y


@op(Family.POOLING, "max_pool1d_with_indices")
def max_pool1d_with_indices(x: Tensor, *settings: Any) -> Tensor:
    return window_maxima(x, windows(x, 1, *settings))


@op(Family.POOLING, "max_pool1d")
def max_pool1d(x: Tensor, *settings: Any) -> Tensor:
    return max_pool1d_with_indices(x, *settings)[0]


@op(Family.POOLING, "max_pool2d_with_indices")
def max_pool2d_with_indices(x: Tensor, *settings: Any) -> Tensor:
    return window_maxima(x, windows(x, 2, *settings))


@op(Family.POOLING, "max_pool2d")
def max_pool2d(x: Tensor, *settings: Any) -> Tensor:
    return max_pool2d_with_indices(x, *settings)[0]


@op(Family.POOLING, "max_pool3d_with_indices")
def max_pool3d_with_indices(x: Tensor, *settings: Any) -> Tensor:
    return window_maxima(x, windows(x, 3, *settings))


@op(Family.POOLING, "max_pool3d")
def max_pool3d(x: Tensor, *settings: Any) -> Tensor:
    return max_pool3d_with_indices(x, *settings)[0]


def avg_pool(
    x: Tensor,
    rank: int,
    kernel: list[int],
    stride: list[int],
    padding: list[int],
    ceil_mode: bool,
    count_padding: bool,
    divisor: int | None = None,
) -> Tensor:
    positions = windows(x, rank, kernel, stride, padding, [1], ceil_mode)
    return window_means(
        x, positions, per_axis(padding if count_padding else 0, rank), divisor
    )


@op(Family.POOLING, "avg_pool1d")
def avg_pool1d(x: Tensor, *settings: Any) -> Tensor:
    return avg_pool(x, 1, *settings)


@op(Family.POOLING, "avg_pool2d")
def avg_pool2d(x: Tensor, *settings: Any) -> Tensor:
    return avg_pool(x, 2, *settings)


@op(Family.POOLING, "avg_pool3d")
def avg_pool3d(x: Tensor, *settings: Any) -> Tensor:
    return avg_pool(x, 3, *settings)


@op(
    Family.POOLING,
    "adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d "
    "_adaptive_avg_pool2d _adaptive_avg_pool3d",
)
def adaptive_avg_pool(x: Tensor, sizes: list[int]) -> Tensor:
    return window_means(x, adaptive_windows(x, sizes), [0] * len(sizes))


@op(Family.POOLING, "adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d")
def adaptive_max_pool(x: Tensor, sizes: list[int]) -> Tensor:
    return window_maxima(x, adaptive_windows(x, sizes))


@op(Family.POOLING, "max_unpool2d max_unpool3d")
def max_unpool(x: Tensor, indices: Tensor, sizes: list[int], *_: Any) -> Tensor:
    batch = x.shape[: -len(sizes)]
    y = np.zeros((*batch, math.prod(sizes)), x.dtype)
    np.put_along_axis(y, indices.reshape(*batch, -1), x.reshape(*batch, -1), -1)
    return y.reshape(*batch, *sizes)
