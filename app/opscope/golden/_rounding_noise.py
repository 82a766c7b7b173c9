"""The rounding errors that another correct program for the same kernel may have."""

import functools
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from opscope.golden._graph import family_of, full_name, shape_of
from opscope.interpret import is_undefined
from opscope.interpret.torch import Family
from opscope.mlir.ir import Operation
from opscope.tensors import Array, dtype_of, spacing

# Other orders of a sum and polynomials for functions cost float32 a few ULP. Narrower
# types are computed in float32, so they differ only by how the result is rounded.
_WIDE_ULPS, _NARROW_ULPS = 2.0, 0.499
# The same for an op that becomes many steps, in ULP of its largest intermediate.
_WIDE_STEPS_ULPS, _NARROW_STEPS_ULPS = 8.0, 1.0
_LONGEST_SUM = 2**16  # that is added in order; longer ones are split
_FLOAT32 = np.dtype(np.float32)
_PATTERNS = {
    "sum": r"\.(reduce|(cum)?sum|mean)",
    "product": r"(linalg|hfusion)\.(\w*mat(mul|vec)\w*|vecmat|dot|conv\w*)|\.mmadL1",
    # A scalar may be rounded to the tensor's type first, or become its reciprocal.
    "scaling": r"aten\.(mul\.Scalar|div|leaky_relu|rsqrt)|arith\.divf",
    "affine": r"aten\.(add|r?sub|addcmul|addcdiv|lerp)",
    "power": r"\.(powf?|exp2)",
    "periodic": r"\.(sin|cos|tan)",
    "relative": r"\.(a?(sin|tan)h|expm1|log1p|exp|sigmoid|silu)",
    "function": r"\.(a(sin|cos|tan)|a?cosh|atan2|erfc?|log(2|10)?|gelu|[sc]?elu|mish"
    r"|softplus|_?log_softmax|log_sigmoid|logit|logsumexp)(_backward)?",
    "composite": r"\.scaled_dot_product_attention",
}
_DIVISION = re.compile(r"arith\.(ceil|floor)?(div|rem)[su]i")
_FAMILIES = {
    Family.PRODUCT: "product",
    Family.CONVOLUTION: "product",
    **dict.fromkeys((Family.NORM, Family.LOSS, Family.ACTIVATION), "composite"),
    **dict.fromkeys((Family.SPECTRUM, Family.RESAMPLING), "composite"),
}


class RoundingNoise:
    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def disturbed(self, values: Any, dtype: np.dtype[Any]) -> Any:
        kind = dtype_of(dtype)
        if kind.kind != "float" or kind.bits < 16:  # a quantizer rounds on purpose
            return values
        exact = np.asarray(values, np.float64)
        ulps = _WIDE_ULPS if kind.bits >= 32 else _NARROW_ULPS
        error = spacing(exact, kind) * self._random.uniform(-ulps, ulps, exact.shape)
        return np.where(exact == np.rint(exact), exact, exact + error)

    def changed(self, op: Operation, operands: Sequence[Any], result: Array) -> Array:
        """The error of the steps that replace an op follows their intermediates, not
        the result: 1 + erf(x) is off by an ULP of 1, however small it is.
        """
        how, kind = _how_computed(op), dtype_of(result)
        if _DIVISION.fullmatch(op.name) and result.dtype.kind == "i":
            limits = np.iinfo(result.dtype)  # by zero, it may give anything
            extreme = self._random.choice(
                np.array([limits.min, limits.max], result.dtype)
            )
            return np.where(operands[1] == 0, extreme, result)
        if not how or kind.kind != "float" or kind.bits < 16 or not result.size:
            return result
        if not isinstance(operands[0], np.ndarray) or is_undefined(result):
            return result
        exact = result.astype(np.float64)
        largest = _largest_intermediate(how, op, operands, exact)
        if how in ("sum", "product") and op.dialect == "torch":
            kind = dtype_of(np.promote_types(result.dtype, _FLOAT32))  # as PyTorch adds
        ulps = _WIDE_STEPS_ULPS if kind.bits >= 32 else _NARROW_STEPS_ULPS
        step = spacing(np.nan_to_num(np.asarray(largest), posinf=0), kind)
        error = step * (largest != 0) * self._random.uniform(-ulps, ulps, exact.shape)
        return np.asarray(exact + error).astype(result.dtype)


def _how_computed(op: Operation) -> str:
    if callee := op.attributes.get("callee"):  # of Triton's library, as triton_cumsum_0
        return _by_name(re.sub(r"triton_|__hmf_|(f|Dh|_\d+)$", ".", callee.name))
    family = family_of(op)
    return _by_name(full_name(op)) or (_FAMILIES.get(family, "") if family else "")


@functools.cache
def _by_name(name: str) -> str:
    found = (how for how, p in _PATTERNS.items() if re.search(rf"({p})(\.|$)", name))
    return next(found, "")


def _largest_intermediate(
    how: str, op: Operation, operands: Sequence[Any], exact: Array
) -> Any:
    source, size = np.abs(operands[0].astype(np.float64)), np.abs(exact)
    if how == "sum":
        if op.regions and all(x.name != "arith.addf" for x in op.walk()):
            return 0
        largest = np.sqrt(np.nansum(source**2) / exact.size)
        if "cumsum" in f"{op.name}{op.attributes.get('callee')}":
            largest *= math.sqrt(max(source.shape, default=1))
        terms = source.size / exact.size
        largest /= max(terms, 1) if "mean" in op.name else 1
        if op.dialect != "torch" and dtype_of(operands[0]).bits < 32:
            return largest
        # Terms of one sign, added in order, round partial sums as large as the result.
        return np.maximum(largest, size * math.sqrt(min(terms, _LONGEST_SUM)) / 16)
    if how in ("product", "composite"):
        finite = np.where(np.isfinite(size), size, 0)
        row = np.sqrt(np.mean(finite**2, axis=-1, keepdims=True)) if size.ndim else size
        if how == "composite":
            return 2 * np.maximum(size, row * (size != 0))
        # Each of its additions rounds a partial sum of about the size of a result.
        terms = max((shape_of(x) or (1,))[-1] or source.shape[-1] for x in op.operands)
        steps = math.sqrt(terms) / (8 if dtype_of(operands[0]).bits >= 32 else 2)
        return np.maximum(size, row) * max(steps, 1)
    if how == "affine":
        # A plain sum is rounded once, whoever computes it.
        plain = all(x == 1 for x in operands if not isinstance(x, np.ndarray))
        return 0 if plain else size + source
    if how == "power":  # by way of exp(y log x)
        return size * np.maximum(1, np.abs(np.log(size)))
    if how == "periodic":  # whole turns are taken off first
        return np.maximum(1, source) * (1 + exact**2 if "tan" in full_name(op) else 1)
    return np.maximum(1, size) if how == "function" else 2 * size
