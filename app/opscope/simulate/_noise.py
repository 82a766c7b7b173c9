"""Values that tell what a result depends on: other junk, and other rounding errors."""

import functools
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from opscope.interpret.torch import TABLE
from opscope.mlir.ir import Operation
from opscope.tensors import Array, dtype_of, spacing

# Other orders of a sum and polynomials for functions cost float32 a few ULP. Narrower
# types are computed in float32, so they differ only by how the result is rounded.
_WIDE_ULPS = 2.0
_NARROW_ULPS = 0.499
# The same for an op that becomes many steps, in ULP of its largest intermediate.
_WIDE_STEPS_ULPS = 8.0
_NARROW_STEPS_ULPS = 1.0
_FLOAT32 = np.dtype(np.float32)
_FUNCTIONS = re.compile(
    r"\.(a?(sin|cos|tan)h?|atan2|erfc?|expm1|log(1p|2|10)?|gelu|elu|selu|celu|mish"
    r"|softplus|_?log_softmax|log_sigmoid|logit|logsumexp)(_backward|\.|$)"
)
_POWERS = re.compile(r"\.(powf?|exp2)(\.|$)")
# A scalar may be rounded to the tensor's type first, or turned into its reciprocal.
_SCALINGS = re.compile(r"aten\.(mul\.Scalar|div\.|leaky_relu|rsqrt)|arith\.divf")
_AFFINE = re.compile(r"aten\.(add|r?sub|addcmul|addcdiv|lerp)(\.|$)")
_SUMS = re.compile(r"\.(reduce|(cum)?sum|mean)(\.|$)")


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


@functools.cache
def is_decomposed(name: str) -> bool:
    patterns = (_FUNCTIONS, _POWERS, _SCALINGS, _AFFINE, _SUMS)
    return any(pattern.search(name) for pattern in patterns)


def decomposed(
    op: Operation, operands: Sequence[Any], result: Array, random: np.random.Generator
) -> Array:
    """The result of an op, as it may come out of the steps that replace the op.

    Their error follows the intermediates, not the result: tanh(x) by way of
    exp(2x) - 1 is off by an ULP of 1, however small x is.
    """
    source = operands[0]
    if not isinstance(source, np.ndarray) or dtype_of(result).kind != "float":
        return result
    if op.name == "torch.aten.gelu" and random.random() < 0.5:
        # The Ascend compiler takes the tanh form on purpose, whichever is asked for.
        result = TABLE[op.name].function(source, "tanh").astype(result.dtype)
    exact, size = result.astype(np.float64), np.abs(source.astype(np.float64))
    dtype = result.dtype
    if _SUMS.search(op.name):
        largest = np.sqrt(np.nansum(size**2) / max(result.size, 1))
        if "cumsum" in op.name:
            largest *= math.sqrt(max(source.shape, default=1))
        if op.dialect == "torch":  # PyTorch adds in float32 at least
            dtype = np.promote_types(dtype, _FLOAT32)
            largest *= result.size / max(source.size, 1) if "mean" in op.name else 1
        elif not any(inner.name == "arith.addf" for inner in op.walk()):
            return result
    elif _SCALINGS.search(op.name):
        largest = 2 * np.abs(exact)
    elif _AFFINE.search(op.name):
        if all(x == 1 for x in operands if not isinstance(x, np.ndarray)):
            return result  # a plain sum is rounded once, whoever computes it
        largest = np.abs(exact) + size
    elif _POWERS.search(op.name):  # by way of exp(y log x)
        largest = np.abs(exact) * np.maximum(1, np.abs(np.log(np.abs(exact))))
    else:
        largest = np.maximum(1, np.abs(exact))
        if op.name.endswith(
            (".sin", ".cos", ".tan")
        ):  # whole turns are taken off first
            slope = 1 + exact**2 if op.name.endswith("tan") else 1
            largest = np.maximum(1, size) * slope
    kind = dtype_of(dtype)
    ulps = _WIDE_STEPS_ULPS if kind.bits >= 32 else _NARROW_STEPS_ULPS
    step = spacing(np.nan_to_num(np.asarray(largest), posinf=0), kind)
    error = step * random.uniform(-ulps, ulps, exact.shape)
    return np.asarray(exact + error).astype(result.dtype)
