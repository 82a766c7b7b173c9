"""Interpolation, one spatial axis after another."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opscope.interpret.torch._numbers import (
    Tensor,
    per_channel,
    real,
)
from opscope.interpret.torch._table import Family, op


def resized_axes(
    x: Tensor, sizes: list[int] | None, scales: tuple[Any, ...]
) -> Iterator[tuple[int, int, float]]:
    """Each axis, its new size, and the old elements per new one.

    The ``.vec`` ops give the scales as one list, the others one by one.
    """
    listed = scales[0] if scales and isinstance(scales[0], list) else scales
    for axis, scale in itertools.zip_longest(range(2, x.ndim), listed):
        size = sizes[axis - 2] if sizes else int(x.shape[axis] * scale)
        yield axis, size, 1 / scale if scale else x.shape[axis] / size


def nearest(
    x: Tensor, sizes: list[int] | None, scales: tuple[Any, ...], offset: float
) -> Tensor:
    for axis, size, step in resized_axes(x, sizes, scales):
        # PyTorch finds the positions in float32, which decides the ties.
        positions = (np.arange(size, dtype=np.float32) + offset) * np.float32(step)
        x = x.take(positions.astype(int), axis, mode="clip")
    return x


@op(
    Family.RESAMPLING,
    "upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_nearest1d.vec "
    "upsample_nearest2d.vec upsample_nearest3d.vec",
)
def upsample_nearest(x: Tensor, sizes: list[int] | None, *scales: Any) -> Tensor:
    return nearest(x, sizes, scales, 0)


@op(
    Family.RESAMPLING,
    "_upsample_nearest_exact1d.vec _upsample_nearest_exact2d.vec "
    "_upsample_nearest_exact3d.vec "
    "_upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d",
)
def upsample_nearest_exact(x: Tensor, sizes: list[int] | None, *scales: Any) -> Tensor:
    return nearest(x, sizes, scales, 0.5)


def linear_weights(t: Tensor) -> dict[int, Tensor]:
    return {0: 1 - t, 1: t}


def cubic_weights(t: Tensor) -> dict[int, Tensor]:
    """Keys' kernel with a = -0.75."""
    near = {k: (1.25 * d - 2.25) * d * d + 1 for k, d in ((0, t), (1, 1 - t))}
    return near | {
        k: ((3.75 - 0.75 * d) * d - 6) * d + 3 for k, d in ((-1, 1 + t), (2, 2 - t))
    }


def interpolate(
    x: Tensor,
    sizes: list[int] | None,
    align_corners: bool,
    scales: tuple[Any, ...],
    weights: Callable[[Tensor], dict[int, Tensor]],
) -> Tensor:
    y = real(x)
    for axis, size, step in resized_axes(x, sizes, scales):
        if align_corners:
            positions = np.arange(size) * (x.shape[axis] - 1) / max(size - 1, 1)
        else:
            positions = (np.arange(size) + 0.5) * step - 0.5
        left = np.floor(positions).astype(int)
        y = sum(
            y.take(left + k, axis, mode="clip") * per_channel(weight, x, axis)
            for k, weight in weights(positions - left).items()
        )
    return y


@op(
    Family.RESAMPLING,
    "upsample_linear1d upsample_bilinear2d upsample_trilinear3d "
    "upsample_linear1d.vec upsample_bilinear2d.vec upsample_trilinear3d.vec",
)
def upsample_linear(
    x: Tensor, sizes: list[int] | None, align_corners: bool, *scales: Any
) -> Tensor:
    return interpolate(x, sizes, align_corners, scales, linear_weights)


@op(Family.RESAMPLING, "upsample_bicubic2d upsample_bicubic2d.vec")
def upsample_cubic(
    x: Tensor, sizes: list[int] | None, align_corners: bool, *scales: Any
) -> Tensor:
    return interpolate(x, sizes, align_corners, scales, cubic_weights)


def antialiased(
    x: Tensor, sizes: list[int] | None, align: bool, scales: Any, cubic: bool
) -> Tensor:
    """The filter widens with the step when an image shrinks, as in Pillow."""
    y = real(x)
    for axis, size, step in resized_axes(x, sizes, scales):
        step = (x.shape[axis] - 1) / max(size - 1, 1) * (size > 1) if align else step
        centres = (np.arange(size)[:, None] + 0.5) * step
        d = np.abs(np.arange(x.shape[axis]) + 0.5 - centres) / max(step, 1)
        weights = np.maximum(1 - d, 0)
        if cubic:
            near, far = (1.5 * d - 2.5) * d * d + 1, ((2.5 - d / 2) * d - 4) * d + 2
            weights = np.select([d < 1, d < 2], [near, far])
        weights /= weights.sum(1, keepdims=True)
        y = np.moveaxis(np.tensordot(y, weights, (axis, 1)), -1, axis)
    return y


@op(Family.RESAMPLING, "_upsample_bilinear2d_aa _upsample_bilinear2d_aa.vec")
def smooth_linear(x: Tensor, sizes: list[int], align: bool, *scales: Any) -> Tensor:
    return antialiased(x, sizes, align, scales, False)


@op(Family.RESAMPLING, "_upsample_bicubic2d_aa _upsample_bicubic2d_aa.vec")
def smooth_cubic(x: Tensor, sizes: list[int], align: bool, *scales: Any) -> Tensor:
    return antialiased(x, sizes, align, scales, True)


@op(Family.RESAMPLING, "__interpolate.size_list_scale_list")
def resize(
    x: Tensor,
    sizes: list[int] | None,
    scales: list[float] | None,
    mode: str,
    align_corners: bool | None,
    recompute: bool | None,
    antialias: bool,
) -> Tensor:
    if antialias or recompute or not (mode == "nearest" or mode.endswith("linear")):
        raise ValueError("only plain nearest and linear interpolation are supported")
    if mode == "nearest":
        return upsample_nearest(x, sizes, scales)
    return upsample_linear(x, sizes, bool(align_corners), scales)


@op(Family.RESAMPLING, "grid_sampler grid_sampler_2d grid_sampler_3d")
def grid_sample(
    x: Tensor, grid: Tensor, mode: int, padding: int, align_corners: bool
) -> Tensor:
    """Modes: linear, nearest, cubic. Paddings: zeros, border, reflection."""

    def padded(at: Tensor, size: int) -> Tensor:
        low, span = (0, size - 1) if align_corners else (-0.5, size)
        if padding == 2 and span:
            at = low + span - np.abs(np.abs(at - low) % (2 * span) - span)
        return np.clip(at, 0, size - 1) if padding else at

    axes = []
    for size, at in zip(x.shape[2:], np.moveaxis(real(grid), -1, 0)[::-1], strict=True):
        at = (at + 1) / 2 * (size - 1) if align_corners else ((at + 1) * size - 1) / 2
        at = at if mode == 2 else padded(at, size)
        left = np.rint(at) if mode == 1 else np.floor(at)
        weights = (
            {0: 1}
            if mode == 1
            else (cubic_weights if mode else linear_weights)(at - left)
        )
        points = [(padded(left + k, size).astype(int), w) for k, w in weights.items()]
        axes.append(
            [(i.clip(0, size - 1), w * (i >= 0) * (i < size)) for i, w in points]
        )
    batch = per_channel(np.arange(len(x)), grid[..., 0], 0)
    y: Tensor = 0
    for corner in itertools.product(*axes):
        indices, factors = zip(*corner, strict=True)
        y = y + real(x[(batch, slice(None), *indices)]) * np.prod(factors, 0)[..., None]
    return np.moveaxis(y, -1, 1)


@op(Family.RESAMPLING, "pixel_shuffle")
def pixel_shuffle(x: Tensor, factor: int) -> Tensor:
    *batch, channels, height, width = x.shape
    channels //= factor**2
    y = np.moveaxis(
        x.reshape(*batch, channels, factor, factor, height, width), (-4, -3), (-3, -1)
    )
    return y.reshape(*batch, channels, height * factor, width * factor)


@op(Family.RESAMPLING, "pixel_unshuffle")
def pixel_unshuffle(x: Tensor, factor: int) -> Tensor:
    *batch, channels, height, width = x.shape
    height, width = height // factor, width // factor
    y = np.moveaxis(
        x.reshape(*batch, channels, height, factor, width, factor), (-3, -1), (-4, -3)
    )
    return y.reshape(*batch, channels * factor**2, height, width)


@op(Family.RESAMPLING, "channel_shuffle")
def channel_shuffle(x: Tensor, groups: int) -> Tensor:
    return x[:, np.arange(x.shape[1]).reshape(groups, -1).T.ravel()]


@op(Family.RESAMPLING, "affine_grid_generator")
def affine_grid(theta: Tensor, shape: list[int], align_corners: bool) -> Tensor:
    axes = [(2 * np.arange(n) + 1 - n) / max(n - align_corners, 1) for n in shape[2:]]
    points = np.meshgrid(*axes, indexing="ij")[::-1]
    grid = np.stack([*points, np.ones(shape[2:])], -1)
    return np.einsum("...k,nok->n...o", grid, real(theta))
