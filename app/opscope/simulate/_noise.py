"""Values that tell what a result depends on: other junk, and other rounding errors."""

from typing import Any

import numpy as np

from opscope.tensors import Array, dtype_of, spacing

# Other orders of a sum and polynomials for functions cost float32 a few ULP. Narrower
# types are computed in float32, so they differ only by how the result is rounded.
_WIDE_ULPS = 2.0
_NARROW_ULPS = 0.499


def junk(dtype: np.dtype[Any]) -> Array:
    """Unlike the NaN, -1 or true that unwritten memory normally holds."""
    return np.array(0 if dtype.kind == "b" else 77).astype(dtype)


def disturbed(values: Any, dtype: np.dtype[Any], random: np.random.Generator) -> Any:
    """Values about to be rounded to `dtype`, as another correct program has them."""
    kind = dtype_of(dtype)
    if kind.kind != "float":
        return values
    exact = np.asarray(values, np.float64)
    ulps = _WIDE_ULPS if kind.bits >= 32 else _NARROW_ULPS
    error = spacing(exact, kind) * random.uniform(-ulps, ulps, exact.shape)
    return np.where(exact == np.rint(exact), exact, exact + error)
