"""Element types, memory layouts and tensor files."""

from opscope.tensors._dtypes import (
    DTYPES,
    Array,
    DType,
    dtype_named,
    dtype_of,
    find_dtype,
)
from opscope.tensors._values import round_to, to_float64

__all__ = [
    "DTYPES",
    "Array",
    "DType",
    "dtype_named",
    "dtype_of",
    "find_dtype",
    "round_to",
    "to_float64",
]
