"""Convolutions in any number of dimensions, as one product for each kernel tap."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from opscope.interpret.torch._numbers import Tensor, native, per_axis, per_channel, wide
from opscope.interpret.torch._table import Family, op


def taps(
    kernel: list[int], counts: list[int], stride: list[int], dilation: list[int]
) -> Iterator[tuple[tuple[int, ...], tuple[Any, ...]]]:
    """Each kernel position, and the subscript of the elements that it meets."""
    for tap in np.ndindex(*kernel):
        spans = zip(tap, counts, stride, dilation, strict=True)
        yield (
            tap,
            (..., *(slice(t * d, t * d + (n - 1) * s + 1, s) for t, n, s, d in spans)),
        )


def window_counts(
    sizes: list[int], kernel: list[int], stride: list[int], dilation: list[int]
) -> list[int]:
    spans = zip(sizes, kernel, stride, dilation, strict=True)
    counts = [(n - d * (k - 1) - 1) // s + 1 for n, k, s, d in spans]
    if min(counts) < 1:
        raise ValueError(f"the kernel {list(kernel)} does not fit into {list(sizes)}")
    return counts


@op(Family.CONVOLUTION, "convolution _convolution")
def convolution(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    transposed: bool,
    output_padding: list[int],
    groups: int,
    *_: Any,
) -> Tensor:
    if transposed:
        return conv_transpose(
            x, weight, bias, stride, padding, output_padding, groups, dilation
        )
    return conv(x, weight, bias, stride, padding, dilation, groups)


@op(
    Family.CONVOLUTION,
    "conv1d conv2d conv3d conv1d.padding conv2d.padding conv3d.padding",
)
def conv(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    stride: list[int],
    padding: list[int] | str,
    dilation: list[int],
    groups: int,
) -> Tensor:
    if x.ndim < weight.ndim:
        return conv(x[None], weight, bias, stride, padding, dilation, groups)[0]
    kernel = weight.shape[2:]
    stride, dilation = per_axis(stride, len(kernel)), per_axis(dilation, len(kernel))
    if isinstance(padding, str):
        totals = [
            d * (k - 1) * (padding == "same")
            for k, d in zip(kernel, dilation, strict=True)
        ]
        pads = [(total // 2, total - total // 2) for total in totals]
    else:
        pads = [(p, p) for p in per_axis(padding, len(kernel))]
    x = np.pad(wide(x), [(0, 0), (0, 0), *pads])
    counts = window_counts(x.shape[2:], kernel, stride, dilation)
    filters = wide(weight).reshape(groups, -1, *weight.shape[1:])
    grouped = (len(x), groups, x.shape[1] // groups, math.prod(counts))
    y: Tensor = sum(
        filters[(..., *tap)] @ x[met].reshape(grouped)
        for tap, met in taps(kernel, counts, stride, dilation)
    )
    y = y.reshape(len(x), len(weight), *counts)
    return y if bias is None else y + per_channel(wide(bias), y)


@op(
    Family.CONVOLUTION,
    "conv_transpose1d conv_transpose2d.input conv_transpose3d.input",
)
def conv_transpose(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    stride: list[int],
    padding: list[int],
    output_padding: list[int],
    groups: int,
    dilation: list[int],
) -> Tensor:
    if x.ndim < weight.ndim:
        return conv_transpose(
            x[None], weight, bias, stride, padding, output_padding, groups, dilation
        )[0]
    kernel, counts = weight.shape[2:], x.shape[2:]
    stride, padding, extra, dilation = (
        per_axis(v, len(kernel))
        for v in (stride, padding, output_padding or 0, dilation)
    )
    spans = zip(counts, stride, kernel, dilation, extra, strict=True)
    sizes = [(n - 1) * s + d * (k - 1) + 1 + e for n, s, k, d, e in spans]
    x = wide(x).reshape(len(x), groups, x.shape[1] // groups, math.prod(counts))
    filters = wide(weight).reshape(groups, -1, *weight.shape[1:])
    y: Tensor = np.zeros((len(x), groups * weight.shape[1], *sizes), x.dtype)
    for tap, met in taps(kernel, counts, stride, dilation):
        y[met] += (filters[(..., *tap)].swapaxes(-1, -2) @ x).reshape(y[met].shape)
    y = y[(..., *(slice(p, n - p) for p, n in zip(padding, sizes, strict=True)))]
    return y if bias is None else y + per_channel(wide(bias), y)


@op(Family.CONVOLUTION, "im2col")
def im2col(
    x: Tensor,
    kernel: list[int],
    dilation: list[int],
    padding: list[int],
    stride: list[int],
) -> Tensor:
    x = np.pad(native(x), [(0, 0)] * (x.ndim - 2) + [(p, p) for p in padding])
    counts = window_counts(x.shape[-2:], kernel, stride, dilation)
    patches = np.stack(
        [x[met] for _, met in taps(kernel, counts, stride, dilation)], -3
    )
    return patches.reshape(
        *x.shape[:-3], x.shape[-3] * math.prod(kernel), math.prod(counts)
    )


@op(Family.CONVOLUTION, "col2im")
def col2im(
    x: Tensor,
    size: list[int],
    kernel: list[int],
    dilation: list[int],
    padding: list[int],
    stride: list[int],
) -> Tensor:
    sizes = [n + 2 * p for n, p in zip(size, padding, strict=True)]
    counts = window_counts(sizes, kernel, stride, dilation)
    x = wide(x).reshape(
        *x.shape[:-2], x.shape[-2] // math.prod(kernel), *kernel, *counts
    )
    y: Tensor = np.zeros((*x.shape[:-4], *sizes), x.dtype)
    for tap, met in taps(kernel, counts, stride, dilation):
        y[met] += x[(..., *tap, slice(None), slice(None))]
    return y[(..., *(slice(p, p + n) for p, n in zip(padding, size, strict=True)))]
