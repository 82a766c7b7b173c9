"""Mathematical functions, in double precision."""

import math
from collections.abc import Callable

import numpy as np

from opscope.interpret.torch._numbers import Tensor, real
from opscope.interpret.torch._table import Family, op


@op(Family.FUNCTION, "exp")
def exp(x: Tensor) -> Tensor:
    return np.exp(real(x))


@op(Family.FUNCTION, "exp2")
def exp2(x: Tensor) -> Tensor:
    return np.exp2(real(x))


@op(Family.FUNCTION, "expm1 special_expm1")
def expm1(x: Tensor) -> Tensor:
    return np.expm1(real(x))


@op(Family.FUNCTION, "log")
def log(x: Tensor) -> Tensor:
    return np.log(real(x))


@op(Family.FUNCTION, "log2")
def log2(x: Tensor) -> Tensor:
    return np.log2(real(x))


@op(Family.FUNCTION, "log10")
def log10(x: Tensor) -> Tensor:
    return np.log10(real(x))


@op(Family.FUNCTION, "log1p special_log1p")
def log1p(x: Tensor) -> Tensor:
    return np.log1p(real(x))


@op(Family.FUNCTION, "sqrt prims.sqrt")
def sqrt(x: Tensor) -> Tensor:
    return np.sqrt(real(x))


@op(Family.FUNCTION, "sin")
def sin(x: Tensor) -> Tensor:
    return np.sin(real(x))


@op(Family.FUNCTION, "cos")
def cos(x: Tensor) -> Tensor:
    return np.cos(real(x))


@op(Family.FUNCTION, "tan")
def tan(x: Tensor) -> Tensor:
    return np.tan(real(x))


@op(Family.FUNCTION, "asin arcsin")
def asin(x: Tensor) -> Tensor:
    return np.arcsin(real(x))


@op(Family.FUNCTION, "acos arccos")
def acos(x: Tensor) -> Tensor:
    return np.arccos(real(x))


@op(Family.FUNCTION, "atan arctan")
def atan(x: Tensor) -> Tensor:
    return np.arctan(real(x))


@op(Family.FUNCTION, "sinh")
def sinh(x: Tensor) -> Tensor:
    return np.sinh(real(x))


@op(Family.FUNCTION, "cosh")
def cosh(x: Tensor) -> Tensor:
    return np.cosh(real(x))


@op(Family.FUNCTION, "tanh")
def tanh(x: Tensor) -> Tensor:
    return np.tanh(real(x))


@op(Family.FUNCTION, "asinh")
def asinh(x: Tensor) -> Tensor:
    return np.arcsinh(real(x))


@op(Family.FUNCTION, "acosh")
def acosh(x: Tensor) -> Tensor:
    return np.arccosh(real(x))


@op(Family.FUNCTION, "atanh")
def atanh(x: Tensor) -> Tensor:
    return np.arctanh(real(x))


@op(Family.FUNCTION, "deg2rad")
def deg2rad(x: Tensor) -> Tensor:
    return np.deg2rad(real(x))


@op(Family.FUNCTION, "rad2deg")
def rad2deg(x: Tensor) -> Tensor:
    return np.rad2deg(real(x))


@op(Family.FUNCTION, "rsqrt")
def rsqrt(x: Tensor) -> Tensor:
    return 1 / np.sqrt(real(x))


def each(function: Callable[[float], float], x: Tensor) -> Tensor:
    """For the functions that Python has and NumPy lacks."""
    y = real(x).flatten()
    for part in np.array_split(y, y.size // 65536 + 1):  # lets other threads run
        part[:] = list(map(function, part.tolist()))
    return y.reshape(np.shape(x))


@op(Family.FUNCTION, "erf special_erf")
def erf(x: Tensor) -> Tensor:
    return each(math.erf, x)


@op(Family.FUNCTION, "erfc special_erfc")
def erfc(x: Tensor) -> Tensor:
    return each(math.erfc, x)


@op(Family.FUNCTION, "erfinv special_erfinv")
def erfinv(x: Tensor) -> Tensor:
    y = np.abs(real(x))
    t = np.log1p(-y * y)
    root = np.sqrt(np.sqrt((4.33 + t / 2) ** 2 - t / 0.147) - (4.33 + t / 2))
    for _ in range(4):  # Newton's method, from Winitzki's approximation
        error = np.where(y < 0.5, erf(root) - y, 1 - y - erfc(root))
        root = root - error * np.exp(root * root) * math.sqrt(math.pi) / 2
    return np.copysign(np.where(y == 1, np.inf, root), real(x))


@op(Family.FUNCTION, "lgamma")
def lgamma(x: Tensor) -> Tensor:
    return each(lambda v: math.inf if v <= 0 and v % 1 == 0 else math.lgamma(v), x)


@op(Family.FUNCTION, "logit")
def logit(x: Tensor, eps: float | None = None) -> Tensor:
    p = real(x) if eps is None else np.clip(real(x), eps, 1 - eps)
    return np.log(p / (1 - p))


@op(Family.FUNCTION, "xlogy.Tensor xlogy.Scalar_Other")
def xlogy(x: Tensor, y: Tensor) -> Tensor:
    return np.where((real(x) == 0) & ~np.isnan(real(y)), 0, real(x) * log(y))


@op(Family.FUNCTION, "ldexp.Tensor")
def ldexp(x: Tensor, exponent: Tensor) -> Tensor:
    return real(x) * np.exp2(real(exponent))


@op(Family.FUNCTION, "atan2 arctan2")
def atan2(a: Tensor, b: Tensor) -> Tensor:
    return np.arctan2(real(a), real(b))


@op(Family.FUNCTION, "hypot")
def hypot(a: Tensor, b: Tensor) -> Tensor:
    return np.hypot(real(a), real(b))


@op(Family.FUNCTION, "logaddexp")
def logaddexp(a: Tensor, b: Tensor) -> Tensor:
    return np.logaddexp(real(a), real(b))


@op(Family.FUNCTION, "logaddexp2")
def logaddexp2(a: Tensor, b: Tensor) -> Tensor:
    return np.logaddexp2(real(a), real(b))


@op(Family.FUNCTION, "sinc")
def sinc(x: Tensor) -> Tensor:
    return np.sinc(real(x))


@op(Family.FUNCTION, "frexp.Tensor")
def frexp(x: Tensor) -> Tensor:
    return np.frexp(real(x))


@op(Family.FUNCTION, "angle")
def angle(x: Tensor) -> Tensor:
    return np.angle(real(x))
