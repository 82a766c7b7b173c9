"""Softmaxes and normalisations."""

import math
from typing import Any

import numpy as np

from opscope.interpret.torch._activations import sigmoid
from opscope.interpret.torch._numbers import (
    DType,
    Tensor,
    axes_of,
    cast_first,
    per_channel,
    real,
)
from opscope.interpret.torch._reductions import mean, var_mean, vector_norm
from opscope.interpret.torch._table import Family, op


@op(Family.NORM, "softmax.int _softmax special_softmax")
def softmax(x: Tensor, dim: int, dtype: int | None = None) -> Tensor:
    return np.exp(log_softmax(x, dim, dtype))


@op(Family.NORM, "log_softmax.int _log_softmax")
def log_softmax(x: Tensor, dim: int, dtype: int | None = None) -> Tensor:
    """The ops with an underscore have a flag, of no concern here, for `dtype`."""
    x = real(x if isinstance(dtype, bool) else cast_first(x, dtype))
    x = x - x.max(axes_of(x, dim), keepdims=True, initial=-np.inf)
    return x - np.log(np.exp(x).sum(axes_of(x, dim), keepdims=True))


@op(Family.NORM, "_safe_softmax")
def safe_softmax(x: Tensor, dim: int, dtype: int | None = None) -> Tensor:
    masked_out = (real(x) == -np.inf).all(axes_of(x, dim), keepdims=True)
    return np.where(masked_out, 0, softmax(x, dim, dtype))


@op(Family.NORM, "_softmax_backward_data")
def softmax_backward(gradient: Tensor, output: Tensor, dim: int, *_: Any) -> Tensor:
    weighted = real(gradient) * real(output)
    return weighted - real(output) * weighted.sum(axes_of(output, dim), keepdims=True)


@op(Family.NORM, "_log_softmax_backward_data")
def log_softmax_backward(gradient: Tensor, output: Tensor, dim: int, *_: Any) -> Tensor:
    total = real(gradient).sum(axes_of(output, dim), keepdims=True)
    return real(gradient) - np.exp(real(output)) * total


@op(Family.NORM, "glu")
def glu(x: Tensor, dim: int = -1) -> Tensor:
    value, gate = np.split(real(x), 2, dim)
    return value * sigmoid(gate)


def standardize(x: Tensor, dims: list[int], eps: float) -> Tensor:
    """The result, the mean and the reciprocal of the deviation."""
    variance, centre = var_mean(x, dims, 0, True)
    scale = 1 / np.sqrt(variance + eps)
    return (real(x) - centre) * scale, centre, scale


def affine(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    x = x if weight is None else x * real(weight)
    return x if bias is None else x + real(bias)


def channel_affine(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    weight, bias = (None if p is None else per_channel(p, x) for p in (weight, bias))
    return affine(x, weight, bias)


@op(Family.NORM, "native_layer_norm")
def native_layer_norm(
    x: Tensor, shape: list[int], weight: Tensor, bias: Tensor, eps: float
) -> Tensor:
    y, centre, scale = standardize(x, list(range(-len(shape), 0)), eps)
    return affine(y, weight, bias), centre, scale


@op(Family.NORM, "layer_norm")
def layer_norm(
    x: Tensor, shape: list[int], weight: Tensor, bias: Tensor, eps: float, *_: Any
) -> Tensor:
    return native_layer_norm(x, shape, weight, bias, eps)[0]


@op(Family.NORM, "native_layer_norm_backward")
def layer_norm_backward(
    gradient: Tensor,
    x: Tensor,
    shape: list[int],
    centre: Tensor,
    scale: Tensor,
    weight: Tensor,
    *_: Any,
) -> Tensor:
    inner, outer = list(range(-len(shape), 0)), tuple(range(x.ndim - len(shape)))
    gradient, y = real(gradient), (real(x) - real(centre)) * real(scale)
    g = affine(gradient, weight, None)
    of_x = (g - mean(g, inner, True) - y * mean(g * y, inner, True)) * real(scale)
    return of_x, (gradient * y).sum(outer), gradient.sum(outer)


@op(Family.NORM, "rms_norm")
def rms_norm(
    x: Tensor, shape: list[int], weight: Tensor, eps: float | None, *, source: DType
) -> Tensor:
    if eps is None:
        eps = 2.0**-52 if source == np.float64 else 2.0**-23
    power = mean(real(x) ** 2, list(range(-len(shape), 0)), True)
    return affine(real(x) / np.sqrt(power + eps), weight, None)


@op(Family.NORM, "native_group_norm")
def native_group_norm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    _n: int,
    _c: int,
    _hw: int,
    groups: int,
    eps: float,
) -> Tensor:
    grouped = x.reshape(len(x), groups, math.prod(x.shape[1:]) // groups)
    y, centre, scale = standardize(grouped, [2], eps)
    return (
        channel_affine(y.reshape(x.shape), weight, bias),
        centre[..., 0],
        scale[..., 0],
    )


@op(Family.NORM, "group_norm")
def group_norm(
    x: Tensor, groups: int, weight: Tensor, bias: Tensor, eps: float, *_: Any
) -> Tensor:
    return native_group_norm(x, weight, bias, 0, 0, 0, groups, eps)[0]


@op(Family.NORM, "native_batch_norm _native_batch_norm_legit")
def native_batch_norm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    centre: Tensor,
    variance: Tensor,
    training: bool,
    _momentum: float,
    eps: float,
) -> Tensor:
    if training:
        y, centre, scale = standardize(x, [0, *range(2, x.ndim)], eps)
        return channel_affine(y, weight, bias), centre.ravel(), scale.ravel()
    y = (real(x) - per_channel(real(centre), x)) / per_channel(
        np.sqrt(real(variance) + eps), x
    )
    return channel_affine(y, weight, bias), np.zeros(0), np.zeros(0)


@op(Family.NORM, "_native_batch_norm_legit_no_training")
def batch_norm_inference(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    centre: Tensor,
    variance: Tensor,
    momentum: float,
    eps: float,
) -> Tensor:
    return native_batch_norm(x, weight, bias, centre, variance, False, momentum, eps)


@op(Family.NORM, "_native_batch_norm_legit.no_stats")
def batch_norm_without_statistics(
    x: Tensor, weight: Tensor, bias: Tensor, training: bool, momentum: float, eps: float
) -> Tensor:
    return native_batch_norm(x, weight, bias, None, None, training, momentum, eps)


@op(Family.NORM, "batch_norm")
def batch_norm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    centre: Tensor,
    variance: Tensor,
    training: bool,
    momentum: float,
    eps: float,
    *_: Any,
) -> Tensor:
    return native_batch_norm(
        x, weight, bias, centre, variance, training, momentum, eps
    )[0]


@op(Family.NORM, "instance_norm")
def instance_norm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    centre: Tensor,
    variance: Tensor,
    own_statistics: bool,
    momentum: float,
    eps: float,
    *_: Any,
) -> Tensor:
    if own_statistics:
        return group_norm(x, x.shape[1], weight, bias, eps)
    return batch_norm(x, weight, bias, centre, variance, False, momentum, eps)


@op(Family.NORM, "_weight_norm")
def weight_norm(direction: Tensor, length: Tensor, dim: int) -> Tensor:
    others = [axis for axis in range(direction.ndim) if axis != dim]
    return real(direction) * real(length) / vector_norm(direction, 2, others, True)


@op(Family.NORM, "cosine_similarity")
def cosine_similarity(a: Tensor, b: Tensor, dim: int, eps: float) -> Tensor:
    a, b = (
        v / np.maximum(vector_norm(v, 2, [dim], True), eps)
        for v in np.broadcast_arrays(real(a), real(b))
    )
    return (a * b).sum(axes_of(a, dim))


@op(Family.NORM, "renorm")
def renorm(x: Tensor, order: float, dim: int, limit: float) -> Tensor:
    others = [axis for axis in range(x.ndim) if axis != dim % x.ndim]
    norm = vector_norm(x, order, others, True)
    return real(x) * np.where(norm > limit, limit / (norm + 1e-7), 1)


@op(Family.NORM, "_weight_norm_interface")
def weight_norm_with_norm(direction: Tensor, length: Tensor, dim: int) -> Tensor:
    others = [axis for axis in range(direction.ndim) if axis != dim]
    return weight_norm(direction, length, dim), vector_norm(direction, 2, others, True)


@op(Family.NORM, "_native_batch_norm_legit_functional")
def batch_norm_with_update(
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    centre: Tensor,
    variance: Tensor,
    training: bool,
    momentum: float,
    eps: float,
) -> Tensor:
    results = native_batch_norm(
        x, weight, bias, centre, variance, training, momentum, eps
    )
    if training:
        new_variance, new_centre = var_mean(x, [0, *range(2, x.ndim)])
        centre = real(centre) + momentum * (new_centre - real(centre))
        variance = real(variance) + momentum * (new_variance - real(variance))
    return *results, centre, variance
