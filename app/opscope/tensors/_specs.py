"""A tensor that is asked for by its dtype and shape, perhaps with its values."""

import math
import re

import numpy as np

from opscope.base import InputError
from opscope.tensors._dtypes import Array, DType, dtype_named
from opscope.tensors._layouts import Shape
from opscope.tensors._stored import parse_shape
from opscope.tensors._values import round_to

_SPEC = re.compile(r"\s*(\w+)\s*\[([^\]]*)\]\s*(?:=(.*))?")
_MAX_LISTED = 1 << 28


def generated_spec(text: str) -> tuple[DType, Shape, Array | None] | None:
    """From ``float16[33,1001]`` or ``int64[2]=3,4``. One value fills the tensor."""
    if not (found := _SPEC.fullmatch(text)):
        return None
    dtype, shape = dtype_named(found[1]), parse_shape(found[2])
    if found[3] is None:
        return dtype, shape, None
    try:
        numbers = np.array(
            [(float if dtype.is_float else int)(w) for w in found[3].split(",")]
        )
        values = round_to(numbers, dtype)
    except (ValueError, TypeError, OverflowError):
        raise InputError(f"{text}: these are not {dtype} values") from None
    if not dtype.is_float and not np.array_equal(values, numbers):
        raise InputError(f"{text}: {dtype} cannot hold these values")
    if values.size not in (1, size := math.prod(shape)) or size > _MAX_LISTED:
        raise InputError(f"{text}: give one value, or one for each of a few elements")
    return (
        dtype,
        shape,
        np.resize(values, shape) if values.size > 1 else np.full(shape, values[0]),
    )
