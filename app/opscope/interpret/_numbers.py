"""Element arithmetic that several dialects share: casts, signs, integer division."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opscope.interpret._lanes import as_array
from opscope.tensors import Array, dtype_of, round_to, spacing

_TO_INTEGRAL: dict[str, Callable[[Any], Any]] = {
    "rint": np.rint,
    "round": lambda x: np.trunc(x) + np.trunc(2 * (x - np.trunc(x))),
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "truncwithoverflow": np.trunc,
    "odd": lambda x: np.where(np.floor(x) % 2 == 1, np.floor(x), np.ceil(x)),
}

_ERF_STEP = 1 / 512
_ERF_TABLE = np.array([math.erf(x) for x in np.arange(0, 6 + _ERF_STEP, _ERF_STEP)])


@functools.cache
def is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "f" or "float" in dtype.name


def widened(values: Any) -> Array:
    """Narrow floats as float32, in which NumPy computes exactly and much faster."""
    array = as_array(values)
    if array.itemsize < 4 and is_float(array.dtype):
        return array.astype(np.float32)
    return array


def unsigned(values: Any) -> Array:
    array = as_array(values)
    return array.view(f"u{array.itemsize}") if array.dtype.kind == "i" else array


def signed(values: Any) -> Array:
    """As a signed number, a true ``i1`` is -1."""
    array = as_array(values)
    if array.dtype.kind == "b":
        return as_array(-array.astype(np.int8))
    return array.view(f"i{array.itemsize}") if array.dtype.kind == "u" else array


def to_integral(values: Any, mode: str) -> Array:
    return as_array(np.where(np.isinf(values), values, _TO_INTEGRAL[mode](values)))


def erf(values: Array) -> Array:
    """Taylor's series around the nearest tabulated point, since NumPy has no erf."""
    size = np.minimum(np.abs(values.astype(np.float64)), 6)
    node = np.rint(np.nan_to_num(size) / _ERF_STEP)
    x, h = node * _ERF_STEP, size - node * _ERF_STEP
    series = h * (1 - h * (x - h * ((2 * x * x - 1) / 3 - h * x * (2 * x * x - 3) / 6)))
    slope = 2 / math.sqrt(math.pi) * np.exp(-x * x)
    return as_array(np.copysign(_ERF_TABLE[node.astype(int)] + slope * series, values))


def divide_toward_zero(a: Any, b: Any) -> Any:
    return (a - np.fmod(a, b)) // b


def divide_up(a: Any, b: Any) -> Any:
    return a // b + (a % b != 0)


def integer_power(base: Any, exponent: Any) -> Any:
    inverse = np.where(np.abs(base) == 1, np.power(base, exponent & 1), 0)
    return np.where(exponent < 0, inverse, np.power(base, np.maximum(exponent, 0)))


def bitwise(ufunc: np.ufunc, *operands: Array) -> Array:
    dtype = operands[0].dtype
    bits = f"u{dtype.itemsize}" if is_float(dtype) else dtype
    return as_array(ufunc(*[operand.view(bits) for operand in operands])).view(dtype)


def multiply_extended(a: Array, b: Array) -> tuple[Array, Array]:
    """The low and the high half of a product, signed or not as its factors are."""
    wide: Any = object if a.itemsize == 8 else f"{a.dtype.kind}8"
    high = a.astype(wide) * b.astype(wide) >> 8 * a.itemsize
    return a * b, as_array(high).astype(a.dtype)


def convert(values: Any, dtype: np.dtype[Any], mode: str, *, saturate: bool) -> Array:
    """An Ascend cast. Between equal float types it rounds to a whole number."""
    source = as_array(values)
    if dtype.kind == "b":
        return as_array(source != 0)
    if is_float(dtype):
        return _to_float(source, dtype, mode)
    high = int(dtype_of(dtype).largest) if dtype.itemsize < 8 else 2**63 - 1024
    low = 0 if dtype_of(dtype).kind == "uint" else -high - 1
    if is_float(source.dtype):
        whole = _TO_INTEGRAL[mode](np.nan_to_num(source.astype(np.float64)))
        limits = (low, high) if saturate else (-(2**63), 2**63 - 1024)
        source = np.clip(whole, *limits).astype(np.int64)
    elif saturate and source.itemsize >= dtype.itemsize and dtype.itemsize < 8:
        source = np.clip(source.astype(np.int64), low, high)
    return as_array(source).astype(dtype)


def _to_float(source: Array, dtype: np.dtype[Any], mode: str) -> Array:
    if source.dtype == dtype:
        return to_integral(widened(source), mode).astype(dtype)
    target = dtype_of(dtype)
    if mode == "rint" or source.itemsize < dtype.itemsize:
        return round_to(source, target)
    exact = source.astype(np.float64)
    step = spacing(exact, target)
    rounded = to_integral(exact / step, mode) * step
    if mode != "round":  # rounding towards zero never overflows
        low = -np.inf if mode == "floor" else -target.largest
        high = np.inf if mode == "ceil" else target.largest
        rounded = np.where(np.isinf(exact), exact, np.clip(rounded, low, high))
    return as_array(rounded).astype(dtype)


def identity(ufunc: np.ufunc, dtype: np.dtype[Any]) -> Array:
    """The value from which a reduction by `ufunc` starts."""
    if ufunc.identity is not None:
        return np.array(ufunc.identity).astype(dtype)
    lowest = ufunc in (np.maximum, np.fmax)
    if dtype.kind == "b":
        return np.array(not lowest)
    if is_float(dtype):
        return np.array(-np.inf if lowest else np.inf).astype(dtype)
    return np.array(np.iinfo(dtype).min if lowest else np.iinfo(dtype).max, dtype)


def reduce(ufunc: np.ufunc, values: Array, axes: tuple[int, ...]) -> Array:
    """Keeps the axes. Floats accumulate in float64: no order of terms is favoured."""
    values = widened(values)
    wide = is_float(values.dtype) and ufunc in (np.add, np.multiply)
    dtype = np.dtype(np.float64) if wide else values.dtype
    start = identity(ufunc, dtype)[()]
    return as_array(ufunc.reduce(values, axes, dtype, keepdims=True, initial=start))


def scan(ufunc: np.ufunc, values: Array, axes: tuple[int, ...], reverse: bool) -> Array:
    dtype = np.float64 if is_float(values.dtype) else values.dtype
    flipped = axes if reverse else ()
    values = np.flip(values, flipped).astype(dtype)
    for axis in axes:
        values = ufunc.accumulate(values, axis, dtype)
    return np.flip(values, flipped)


def find_extreme(values: Array, axis: int, *, largest: bool, first: bool) -> Array:
    """The index along `axis`, which is kept, of the first or the last extreme."""
    values = widened(values if first else np.flip(values, axis))
    index = (np.argmax if largest else np.argmin)(values, axis, keepdims=True)
    return as_array(index if first else values.shape[axis] - 1 - index)


def sort(values: Array, axis: int, descending: bool) -> tuple[Array, Array]:
    """Sorted values and their indices; equal values keep their order."""
    keys = widened(values)
    if descending:
        keys = -keys if is_float(keys.dtype) else ~keys
    order = np.argsort(keys, axis, stable=True)
    return np.take_along_axis(values, order, axis), order


def interleave(parts: list[Array]) -> Array:
    return np.stack(parts, -1).reshape(*parts[0].shape[:-1], -1)


def matmul(a: Array, b: Array) -> Array:
    """Accumulates in float64 or int64, for the caller to round once."""
    if is_float(a.dtype) or max(a.itemsize, b.itemsize) < 4:
        product = as_array(a.astype(np.float64) @ b.astype(np.float64))
        return product if is_float(a.dtype) else product.astype(np.int64)
    return as_array(a.astype(np.int64) @ b.astype(np.int64))
