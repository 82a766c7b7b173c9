"""PyTorch's type promotion and conversion, and the helpers that all families use."""

import functools
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np

# An array or, wherever PyTorch takes a Scalar, a Python number.
Tensor: TypeAlias = Any
DType: TypeAlias = Any

# Codes 12-14 and 45 are held as integers; the dialect has no type for the rest.
DTYPE_CODES = {
    0: "uint8", 1: "int8", 2: "int16", 3: "int32", 4: "int64", 5: "float16",
    6: "float32", 7: "float64", 8: "complex32", 9: "complex64", 10: "complex128",
    11: "bool", 15: "bfloat16", 23: "float8_e5m2", 24: "float8_e4m3fn",
    25: "float8_e5m2fnuz", 26: "float8_e4m3fnuz", 27: "uint16", 28: "uint32",
    29: "uint64", 33: "uint4", 40: "int4", 44: "float8_e8m0fnu",
}  # fmt: skip


def is_float(x: Tensor) -> bool:
    return np.asarray(x).dtype.kind not in "biucW"


def is_complex(x: Tensor) -> bool:
    return np.asarray(x).dtype.kind in "cW"  # "W" is complex32 in ml_dtypes 0.6


def real(x: Tensor) -> Tensor:
    """In double precision, so that only the final rounding counts."""
    return np.asarray(x, complex if is_complex(x) else float)


def wide(x: Tensor) -> Tensor:
    """In a type that is safe to add up in."""
    return np.asarray(x, np.int64) if np.asarray(x).dtype.kind in "biu" else real(x)


def native(x: Tensor) -> Tensor:
    """The same values in a type that NumPy computes in: float32 for narrow floats."""
    x = np.asarray(x)
    if is_complex(x) and x.itemsize < 8:
        return x.astype(np.complex64)
    return x.astype(np.float32) if is_float(x) and x.itemsize < 4 else x


def float_info(dtype: DType) -> Any:
    finfo: Any = ml_dtypes.finfo
    return finfo(dtype)


def fitted(x: Tensor, dtype: DType) -> Tensor:
    """Bring values into the range of `dtype`, where NumPy would do it otherwise."""
    x, dtype = np.asarray(x), np.dtype(dtype)
    if x.dtype == dtype:
        return x
    x = native(x) if dtype.kind in "bcW" else native(x).real
    if dtype == ml_dtypes.float8_e4m3fn:  # PyTorch saturates; ml_dtypes gives NaN
        return np.clip(real(x), -448, 448)
    if dtype == ml_dtypes.float8_e8m0fnu:  # PyTorch drops the sign and lifts zero
        return np.maximum(np.abs(real(x)), 2.0**-127)
    if dtype.kind in "iu" and dtype not in (np.int32, np.uint64):
        return x.astype(np.int64)  # so that a float wraps around as an integer does
    return x


def cast(x: Tensor, dtype: DType) -> Tensor:
    """Floats round to nearest even, or towards zero into an integer type."""
    x, dtype = fitted(x, dtype), np.dtype(dtype)
    if x.itemsize > 4 and dtype.kind == "V" and "float" in dtype.name:
        info = float_info(dtype)  # ml_dtypes would round twice, through float32
        step = 2.0 ** (np.maximum(np.frexp(x)[1] - 1, info.minexp) - info.nmant)
        x = np.rint(x / step) * step
    return np.asarray(x, dtype)


def cast_first(x: Tensor, code: int | None) -> Tensor:
    """Apply an op's `dtype` argument. Doubles stay doubles, for the float64 mode."""
    if code is None or (x.dtype == np.float64 and "float" in DTYPE_CODES[code]):
        return x
    if x.dtype == np.complex128 and "complex" in DTYPE_CODES[code]:
        return x
    return cast(x, DTYPE_CODES[code])


def common_dtype(*operands: Tensor) -> DType:
    """The highest of bool, integer, float and complex wins. Within it, tensors with
    dimensions decide, then those of rank 0, then Python numbers."""

    def weight(x: Tensor) -> tuple[int, int]:
        category = {"b": 0, "i": 1, "u": 1, "c": 3, "W": 3}.get(
            np.asarray(x).dtype.kind, 2
        )
        return category, min(x.ndim, 1) if isinstance(x, np.ndarray) else -1

    top = max(map(weight, operands))
    dtypes = {np.asarray(x).dtype for x in operands if weight(x) == top}
    if len(dtypes) > 1 and top[0] == 2:
        return np.float64 if np.dtype(float) in dtypes else np.float32
    return functools.reduce(np.promote_types, dtypes)


def promote(*operands: Tensor) -> list[Tensor]:
    dtype = common_dtype(*operands)
    return [native(cast(x, dtype)) for x in operands]


def axes_of(x: Tensor, dims: int | list[int] | None) -> tuple[int, ...]:
    """No dims, or an empty list, means all. Rank 0 accepts dim 0 and -1."""
    if dims is None or dims == [] or x.ndim == 0:
        return tuple(range(x.ndim))
    listed = [dims] if isinstance(dims, int) else dims
    return tuple(range(x.ndim)[dim] for dim in listed)


def along(x: Tensor, dim: int, index: Any) -> tuple[Any, ...]:
    """The subscript that applies `index` to one dimension."""
    if not -x.ndim <= dim < x.ndim:
        raise IndexError(f"dim {dim} is out of range for rank {x.ndim}")
    return (*[slice(None)] * (dim % x.ndim), index)


def per_channel(values: Tensor, x: Tensor, dim: int = 1) -> Tensor:
    """A vector, shaped to broadcast along one dimension of `x`."""
    return np.reshape(values, [-1] + [1] * (x.ndim - 1 - dim % max(x.ndim, 1)))


def per_axis(values: int | list[int], count: int) -> list[int]:
    """A single stride, size or padding stands for every spatial axis."""
    listed = [values] if isinstance(values, int) else list(values)
    return listed * count if len(listed) == 1 else listed
