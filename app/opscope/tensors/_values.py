"""Between stored elements and numbers: decoding, rounding and sub-byte packing."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from opscope.tensors._dtypes import Array, DType, dtype_of

# hifloat8's prefix after the sign: (prefix, its length, exponent bits).
_HIFLOAT8_PREFIXES = ((0b11, 2, 4), (0b10, 2, 3), (0b01, 2, 2), (1, 3, 1), (1, 4, 0))


def _hifloat8(code: int) -> float:
    sign, rest = -1.0 if code & 0x80 else 1.0, code & 0x7F
    if rest == 0:
        return math.nan if code else 0.0
    if rest == 0x6F:
        return sign * math.inf
    for prefix, length, exponent_bits in _HIFLOAT8_PREFIXES:
        if rest >> (7 - length) != prefix:
            continue
        mantissa_bits = 7 - length - exponent_bits
        exponent = 0
        if exponent_bits:
            # The field's top bit is its sign, and stands where the implied 1 goes.
            top = 1 << (exponent_bits - 1)
            stored = (rest >> mantissa_bits) % (2 * top)
            exponent = (stored | top) * (-1 if stored & top else 1)
        fraction = rest % (1 << mantissa_bits) / (1 << mantissa_bits)
        return sign * math.ldexp(1 + fraction, exponent)
    return sign * math.ldexp(1, rest - 23)


def _e1m2(code: int) -> float:
    return (code & 7) * (-0.25 if code & 8 else 0.25)


_DECODERS = {"hifloat8": _hifloat8, "float4_e1m2": _e1m2}


@functools.cache
def _value_table(name: str) -> NDArray[np.float32]:
    return np.array([_DECODERS[name](code) for code in range(256)], np.float32)


def to_numbers(array: Array) -> Array:
    """`array` itself, unless it holds codes on which NumPy has no arithmetic."""
    if array.dtype.names:
        return np.asarray(_value_table(dtype_of(array).name)[array.view(np.uint8)])
    return array


def to_float64(array: Array) -> NDArray[np.float64]:
    """The values of a real array."""
    with np.errstate(invalid="ignore"):  # signalling NaNs
        return to_numbers(array).astype(np.float64)


def spacing(values: ArrayLike, dtype: DType) -> Array:
    """One unit in the last place (ULP) of `dtype`, at each of the float `values`."""
    values = np.asarray(values)
    if not dtype.is_float:
        return np.ones(values.shape)
    _, exponent = np.frexp(np.maximum(np.abs(values), 2.0**dtype.min_exponent))
    if dtype.name == "hifloat8":  # tapered: a mantissa bit less at each of these
        exponent = exponent + np.searchsorted([3, 7, 15], np.abs(exponent - 1))
    return np.asarray(np.ldexp(dtype.epsilon / 2, exponent))


def round_to(values: ArrayLike, dtype: DType) -> Array:
    """Round once to the nearest `dtype` value, ties to even (hifloat8: away)."""
    values = to_numbers(np.asarray(values))
    if dtype.name in _DECODERS:
        return _nearest_code(to_float64(values), dtype)
    with np.errstate(all="ignore"):
        if dtype.kind == "float" and dtype.bits < 32 and values.itemsize > 4:
            # ml_dtypes goes through float32, which would round twice.
            step = spacing(to_float64(values), dtype)
            values = np.rint(values / step) * step
        elif dtype.kind in ("int", "uint") and dtype_of(values).is_float:
            values = np.rint(to_float64(values))
        return np.asarray(values).astype(dtype.numpy)


def _nearest_code(values: NDArray[np.float64], dtype: DType) -> Array:
    table = _value_table(dtype.name)[: 1 << dtype.bits].astype(np.float64)
    # Infinity takes the place of the value that its code would otherwise have.
    table[np.isinf(table)] = np.sign(table[np.isinf(table)]) * 1.5 * dtype.largest
    levels, codes = np.unique(table, return_index=True)  # NaN, if any, comes last
    count = np.count_nonzero(~np.isnan(levels))
    midpoints = (levels[: count - 1] + levels[1:count]) / 2
    below = codes[np.searchsorted(midpoints, values, "left")]
    above = codes[np.searchsorted(midpoints, values, "right")]
    upwards = values > 0 if dtype.name == "hifloat8" else above % 2 == 0
    nan = codes[-1] if count < len(levels) else 0
    chosen = np.where(np.isnan(values), nan, np.where(upwards, above, below))
    return chosen.astype(np.uint8).view(dtype.numpy)


def bits_of(array: Array) -> NDArray[np.unsignedinteger[Any]]:
    """The elements' bit patterns, for any type of up to 64 bits."""
    order = array.dtype.byteorder.replace("|", "=")
    return array.view(f"{order}u{array.itemsize}")


def packed_size(count: int, dtype: DType) -> int:
    return -(-count * dtype.bits // 8)


def unpack(data: NDArray[np.uint8], dtype: DType, count: int) -> Array:
    """`count` elements from little-endian bytes, as a view for whole-byte types.

    Narrower elements fill each byte from its low bits up.
    """
    data = data[: packed_size(count, dtype)]
    if dtype.bits >= 8:
        return data.view(dtype.numpy)
    if dtype.bits == 4:
        codes = np.empty(2 * data.size, np.uint8)
        np.bitwise_and(data, 15, out=codes[0::2])
        np.right_shift(data, 4, out=codes[1::2])
    else:
        bits = np.unpackbits(data, count=count * dtype.bits, bitorder="little")
        codes = np.packbits(bits.reshape(-1, dtype.bits), 1, bitorder="little").ravel()
    return codes[:count].view(dtype.numpy)


def pack(array: Array) -> NDArray[np.uint8]:
    """The bytes of a raw file: the inverse of `unpack`."""
    dtype = dtype_of(array)
    data = np.ascontiguousarray(array, dtype.numpy).reshape(-1).view(np.uint8)
    if dtype.bits >= 8:
        return data
    bits = np.unpackbits(data[:, None], 1, count=dtype.bits, bitorder="little")
    return np.packbits(bits, bitorder="little")
