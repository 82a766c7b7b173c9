"""Arithmetic, comparisons and bits, with PyTorch's type promotion."""

import numpy as np

from opscope.interpret.torch._numbers import (
    DType,
    Tensor,
    cast,
    common_dtype,
    float_info,
    is_complex,
    is_float,
    native,
    promote,
    real,
    wide,
)
from opscope.interpret.torch._table import Family, op
from opscope.interpret.torch._views import view_as_complex


def promote_factor(a: Tensor, b: Tensor) -> list[Tensor]:
    """A scalar factor or divisor is not rounded to a narrow float type first."""
    if np.ndim(b) == 0 and is_float(a) and common_dtype(a, b) == a.dtype:
        return [native(a), cast(b, native(a).dtype)]
    return promote(a, b)


@op(Family.ARITHMETIC, "add.Tensor add.Scalar")
def add(a: Tensor, b: Tensor, alpha: float = 1) -> Tensor:
    if alpha == 1:
        return np.add(*promote(a, b))
    factor = cast(alpha, common_dtype(a, b))
    a, b = promote(a, b)
    return a + (b & factor if a.dtype == bool else wide(b) * wide(factor))


@op(Family.ARITHMETIC, "sub.Tensor sub.Scalar subtract.Tensor")
def sub(a: Tensor, b: Tensor, alpha: float = 1) -> Tensor:
    return np.subtract(*promote(a, b)) if alpha == 1 else add(a, b, -alpha)


@op(Family.ARITHMETIC, "rsub.Scalar rsub.Tensor")
def rsub(a: Tensor, b: Tensor, alpha: float = 1) -> Tensor:
    return sub(b, a, alpha)


@op(Family.ARITHMETIC, "mul.Tensor mul.Scalar multiply.Tensor")
def mul(a: Tensor, b: Tensor) -> Tensor:
    return np.multiply(*promote_factor(a, b))


@op(
    Family.ARITHMETIC,
    "div.Tensor div.Scalar div.Tensor_mode div.Scalar_mode true_divide.Tensor "
    "divide.Tensor",
)
def div(a: Tensor, b: Tensor, mode: str | None = None) -> Tensor:
    if mode == "floor":
        return floor_divide(a, b)
    x, y = promote_factor(a, b)
    if mode is None:
        return real(x) / real(y) if x.dtype.kind in "biu" else x / y
    if is_float(x):  # a quotient of tensors is rounded before it is truncated
        return trunc(cast(x / y, common_dtype(a, b)) if np.ndim(b) else x / y)
    return (x - fmod(x, y)) // y


def divisor(b: Tensor) -> Tensor:
    if not is_float(b) and not b.all():
        raise ZeroDivisionError("integer division by zero")
    return b


@op(Family.ARITHMETIC, "floor_divide floor_divide.Scalar")
def floor_divide(a: Tensor, b: Tensor) -> Tensor:
    a, b = promote_factor(a, b)
    return a // divisor(b)


@op(Family.ARITHMETIC, "remainder.Tensor remainder.Scalar remainder.Scalar_Tensor")
def remainder(a: Tensor, b: Tensor) -> Tensor:
    a, b = promote(a, b)
    return a % divisor(b)


@op(Family.ARITHMETIC, "fmod.Tensor fmod.Scalar")
def fmod(a: Tensor, b: Tensor) -> Tensor:
    a, b = promote(a, b)
    return np.fmod(a, divisor(b))


@op(Family.ARITHMETIC, "pow.Tensor_Scalar pow.Tensor_Tensor pow.Scalar")
def power(base: Tensor, exponent: Tensor) -> Tensor:
    a, b = promote(base, exponent)
    if a.dtype.kind in "biu":  # a negative power is 0, unless the base is 1 or -1
        return np.where((b < 0) & (np.abs(a) != 1), 0, wide(a) ** np.abs(wide(b)))
    if type(exponent) is float and abs(exponent) == 0.5:
        return np.sqrt(real(a)) ** (2 * exponent)
    return real(a) ** real(b)


@op(Family.ARITHMETIC, "float_power.Tensor_Tensor float_power.Tensor_Scalar")
def float_power(base: Tensor, exponent: Tensor) -> Tensor:
    return real(base) ** real(exponent)


@op(Family.ARITHMETIC, "heaviside")
def heaviside(x: Tensor, at_zero: Tensor) -> Tensor:
    return np.where(native(x) == 0, native(at_zero), native(x) > 0)


@op(Family.ARITHMETIC, "square")
def square(x: Tensor) -> Tensor:
    return native(x) * native(x)


@op(Family.ARITHMETIC, "neg negative")
def neg(x: Tensor) -> Tensor:
    return -native(x)


@op(Family.ARITHMETIC, "abs absolute")
def absolute(x: Tensor) -> Tensor:
    return np.abs(native(x))


@op(Family.ARITHMETIC, "reciprocal")
def reciprocal(x: Tensor) -> Tensor:
    return 1 / real(x)


@op(Family.ARITHMETIC, "sign sgn")
def sign(x: Tensor) -> Tensor:
    return np.nan_to_num(np.sign(wide(x)))


@op(Family.ARITHMETIC, "copysign.Tensor copysign.Scalar")
def copysign(a: Tensor, b: Tensor) -> Tensor:
    return np.copysign(real(a), real(b))


@op(Family.ARITHMETIC, "maximum max.other")
def maximum(a: Tensor, b: Tensor) -> Tensor:
    return np.maximum(*promote(a, b))


@op(Family.ARITHMETIC, "minimum min.other")
def minimum(a: Tensor, b: Tensor) -> Tensor:
    return np.minimum(*promote(a, b))


@op(Family.ARITHMETIC, "fmax")
def fmax(a: Tensor, b: Tensor) -> Tensor:
    return np.fmax(*promote(a, b))


@op(Family.ARITHMETIC, "fmin")
def fmin(a: Tensor, b: Tensor) -> Tensor:
    return np.fmin(*promote(a, b))


@op(
    Family.ARITHMETIC,
    "clamp clamp.Tensor clamp_min clamp_min.Tensor clip clip.Tensor hardtanh",
)
def clamp(x: Tensor, low: Tensor = None, high: Tensor = None) -> Tensor:
    x = x if low is None else np.maximum(wide(x), wide(low))
    return x if high is None else np.minimum(wide(x), wide(high))


@op(Family.ARITHMETIC, "clamp_max clamp_max.Tensor")
def clamp_max(x: Tensor, high: Tensor) -> Tensor:
    return clamp(x, None, high)


@op(Family.ARITHMETIC, "addcmul")
def addcmul(x: Tensor, a: Tensor, b: Tensor, value: float = 1) -> Tensor:
    return wide(x) + value * wide(a) * wide(b)


@op(Family.ARITHMETIC, "addcdiv")
def addcdiv(x: Tensor, a: Tensor, b: Tensor, value: float = 1) -> Tensor:
    return real(x) + value * real(a) / real(b)


@op(Family.ARITHMETIC, "lerp.Scalar lerp.Tensor")
def lerp(start: Tensor, end: Tensor, weight: Tensor) -> Tensor:
    return real(start) + real(weight) * (real(end) - real(start))


@op(Family.ARITHMETIC, "floor")
def floor(x: Tensor) -> Tensor:
    return np.floor(native(x))


@op(Family.ARITHMETIC, "ceil")
def ceil(x: Tensor) -> Tensor:
    return np.ceil(native(x))


@op(Family.ARITHMETIC, "trunc fix")
def trunc(x: Tensor) -> Tensor:
    return np.trunc(native(x))


@op(Family.ARITHMETIC, "frac")
def frac(x: Tensor) -> Tensor:
    return native(x) - trunc(x)


@op(Family.ARITHMETIC, "round round.decimals")
def round_even(x: Tensor, decimals: int = 0) -> Tensor:
    return np.round(native(x), decimals)


@op(Family.ARITHMETIC, "nan_to_num")
def nan_to_num(
    x: Tensor,
    nan: float | None,
    high: float | None,
    low: float | None,
    *,
    source: DType,
) -> Tensor:
    if not is_float(x):
        return x
    largest = float(float_info(source).max)
    high, low = largest if high is None else high, -largest if low is None else low
    return np.nan_to_num(real(x), nan=nan or 0.0, posinf=high, neginf=low)


@op(Family.ARITHMETIC, "complex")
def make_complex(re: Tensor, im: Tensor) -> Tensor:
    return view_as_complex(np.stack(np.broadcast_arrays(re, im), -1))


@op(Family.ARITHMETIC, "polar")
def polar(length: Tensor, angle: Tensor) -> Tensor:
    return real(length) * np.exp(1j * real(angle))


@op(Family.ARITHMETIC, "real")
def real_part(x: Tensor) -> Tensor:
    return native(x).real


@op(Family.ARITHMETIC, "imag")
def imaginary_part(x: Tensor) -> Tensor:
    return native(x).imag


@op(Family.ARITHMETIC, "_conj conj_physical _conj_physical")
def conjugate(x: Tensor) -> Tensor:
    return np.conj(native(x)) if is_complex(x) else x
