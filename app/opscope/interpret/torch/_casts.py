"""Casts, copies and quantisation."""

from typing import Any

import numpy as np

from opscope.interpret.torch._numbers import (
    Tensor,
    native,
    per_channel,
    promote,
    real,
    wide,
)
from opscope.interpret.torch._table import Family, op


@op(
    Family.CAST,
    "to.dtype to.dtype_layout to.device to.other type_as _to_copy "
    "prims.convert_element_type clone contiguous alias "
    "alias_copy detach detach_ detach_copy lift_fresh_copy positive resolve_neg "
    "prims.view_of resolve_conj torch.tensor_static_info_cast "
    "torch.npu.npu_dtype_cast torch.npu._npu_dtype_cast",
)
def same(x: Tensor, *_: Any) -> Tensor:
    """The rounding to the result type is all that these ops do."""
    return x


@op(Family.CAST, "copy")
def copy(x: Tensor, values: Tensor, *_: Any) -> Tensor:
    return np.broadcast_to(values, x.shape)


@op(Family.CAST, "torch.copy.to_tensor torch.copy.to_vtensor")
def snapshot(x: Tensor) -> Tensor:
    return x.copy()


@op(Family.CAST, "torch.overwrite.tensor.contents")
def overwrite(values: Tensor, x: Tensor) -> None:
    x[...] = values


def quantize(
    x: Tensor, scale: Tensor, zero_point: Tensor, low: int, high: int
) -> Tensor:
    """PyTorch multiplies by the reciprocal, in float32."""
    x = native(x)
    inverse = np.asarray(1 / real(scale), x.dtype)
    return np.clip(np.rint(x * inverse) + wide(zero_point), low, high)


def dequantize(q: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
    return (real(q) - real(0 if zero_point is None else zero_point)) * real(scale)


@op(
    Family.QUANTISATION,
    "quantized_decomposed.quantize_per_tensor "
    "quantized_decomposed.quantize_per_tensor.tensor",
)
def quantize_per_tensor(
    x: Tensor, scale: Tensor, zero_point: Tensor, low: int, high: int, *_: Any
) -> Tensor:
    return quantize(x, np.squeeze(scale), np.squeeze(zero_point), low, high)


@op(
    Family.QUANTISATION,
    "quantized_decomposed.dequantize_per_tensor "
    "quantized_decomposed.dequantize_per_tensor.tensor",
)
def dequantize_per_tensor(
    q: Tensor, scale: Tensor, zero_point: Tensor, *_: Any
) -> Tensor:
    return dequantize(q, np.squeeze(scale), np.squeeze(zero_point))


@op(Family.QUANTISATION, "quantized_decomposed.quantize_per_channel")
def quantize_per_channel(
    x: Tensor,
    scales: Tensor,
    zero_points: Tensor,
    dim: int,
    low: int,
    high: int,
    *_: Any,
) -> Tensor:
    return quantize(
        x, per_channel(scales, x, dim), per_channel(zero_points, x, dim), low, high
    )


@op(Family.QUANTISATION, "quantized_decomposed.dequantize_per_channel")
def dequantize_per_channel(
    q: Tensor, scales: Tensor, zero_points: Tensor, dim: int, *_: Any
) -> Tensor:
    offsets = None if zero_points is None else per_channel(zero_points, q, dim)
    return dequantize(q, per_channel(scales, q, dim), offsets)


@op(Family.QUANTISATION, "quantized_decomposed.quantize_per_token")
def quantize_per_token(
    x: Tensor, scales: Tensor, zero_points: Tensor, low: int, high: int, *_: Any
) -> Tensor:
    x, inverse, zero_points = promote(x, 1 / native(scales), zero_points)
    return np.clip(np.rint(x * inverse + zero_points), low, high)


@op(Family.QUANTISATION, "quantized_decomposed.dequantize_per_token")
def dequantize_per_token(
    q: Tensor, scales: Tensor, zero_points: Tensor, *_: Any
) -> Tensor:
    return dequantize(q, scales, zero_points)


@op(Family.QUANTISATION, "quantized_decomposed.quantize_per_channel_group")
def quantize_per_group(
    x: Tensor, scales: Tensor, zero_points: Tensor, low: int, high: int, *_: Any
) -> Tensor:
    scales, zero_points = scales.reshape(-1, 1), zero_points.reshape(-1, 1)
    groups = x.reshape(len(scales), -1)
    return quantize_per_token(groups, scales, zero_points, low, high).reshape(x.shape)


@op(Family.QUANTISATION, "quantized_decomposed.dequantize_per_channel_group")
def dequantize_per_group(
    q: Tensor, scales: Tensor, zero_points: Tensor, *_: Any
) -> Tensor:
    groups = q.reshape(scales.size, -1)
    return dequantize_per_channel(groups, scales, zero_points, 0).reshape(q.shape)


@op(
    Family.QUANTISATION,
    "fake_quantize_per_tensor_affine fake_quantize_per_tensor_affine.tensor_qparams",
)
def fake_quantize(
    x: Tensor, scale: Tensor, zero_point: Tensor, low: int, high: int
) -> Tensor:
    return dequantize(quantize(x, scale, zero_point, low, high), scale, zero_point)


@op(Family.QUANTISATION, "fake_quantize_per_channel_affine")
def fake_quantize_per_channel(
    x: Tensor, scales: Tensor, zero_points: Tensor, dim: int, low: int, high: int
) -> Tensor:
    return fake_quantize(
        x, per_channel(scales, x, dim), per_channel(zero_points, x, dim), low, high
    )


@op(Family.QUANTISATION, "fake_quantize_per_tensor_affine_cachemask")
def fake_quantize_with_mask(
    x: Tensor, scale: Tensor, zero_point: Tensor, low: int, high: int
) -> Tensor:
    q = quantize(x, scale, zero_point, low - 1, high + 1)
    return fake_quantize(x, scale, zero_point, low, high), (low <= q) & (q <= high)


@op(Family.QUANTISATION, "fake_quantize_per_channel_affine_cachemask")
def fake_quantize_per_channel_with_mask(
    x: Tensor, scales: Tensor, zero_points: Tensor, dim: int, low: int, high: int
) -> Tensor:
    return fake_quantize_with_mask(
        x, per_channel(scales, x, dim), per_channel(zero_points, x, dim), low, high
    )


# A tensor of qint8, quint8 or qint32 is the list [integers, scale, zero point].


@op(Family.QUANTISATION, "quantize_per_tensor")
def to_quantized(
    x: Tensor, scale: Tensor, zero_point: Tensor, code: int
) -> list[Tensor]:
    limits = np.iinfo({12: "int8", 13: "uint8", 14: "int32"}[code])
    q = quantize(x, scale, zero_point, limits.min, limits.max)
    return [q.astype(limits.dtype), scale, zero_point]


@op(Family.QUANTISATION, "quantize_per_channel")
def to_quantized_per_channel(
    x: Tensor, scales: Tensor, zero_points: Tensor, dim: int, code: int
) -> list[Tensor]:
    return to_quantized(
        x, per_channel(scales, x, dim), per_channel(zero_points, x, dim), code
    )


@op(
    Family.QUANTISATION,
    "_make_per_tensor_quantized_tensor _make_per_channel_quantized_tensor",
)
def as_quantized(
    q: Tensor, scale: Tensor, zero_point: Tensor, dim: int | None = None
) -> list[Tensor]:
    if dim is None:
        return [q, scale, zero_point]
    return [q, per_channel(scale, q, dim), per_channel(zero_point, q, dim)]


@op(Family.QUANTISATION, "int_repr")
def int_repr(quantized: list[Tensor]) -> Tensor:
    return quantized[0]


@op(Family.QUANTISATION, "dequantize.self dequantize.tensor")
def from_quantized(quantized: list[Tensor]) -> Tensor:
    if quantized[1] is None:
        raise ValueError(
            "a quantised input has no scale in the IR; pass its integers to "
            "_make_per_tensor_quantized_tensor"
        )
    return dequantize(*quantized)


@op(Family.QUANTISATION, "quantized_decomposed.choose_qparams.tensor")
def choose_qparams(x: Tensor, low: int, high: int, eps: float, *_: Any) -> Tensor:
    least, most = np.minimum(native(x).min(), 0), np.maximum(native(x).max(), 0)
    scale = np.maximum((most - least) / (high - low), eps)
    return scale[None], np.clip(low - np.rint(least / scale), low, high)[None]
