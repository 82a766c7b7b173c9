"""Comparisons, selection and bit operations."""

import numpy as np

from opscope.interpret.torch._numbers import Tensor, cast, native, promote, real
from opscope.interpret.torch._table import Family, op


@op(Family.LOGIC, "eq.Tensor eq.Scalar")
def eq(a: Tensor, b: Tensor) -> Tensor:
    return np.equal(*promote(a, b))


@op(Family.LOGIC, "ne.Tensor ne.Scalar not_equal.Tensor not_equal.Scalar")
def ne(a: Tensor, b: Tensor) -> Tensor:
    return np.not_equal(*promote(a, b))


@op(Family.LOGIC, "lt.Tensor lt.Scalar less.Tensor less.Scalar")
def lt(a: Tensor, b: Tensor) -> Tensor:
    return np.less(*promote(a, b))


@op(Family.LOGIC, "le.Tensor le.Scalar less_equal.Tensor less_equal.Scalar")
def le(a: Tensor, b: Tensor) -> Tensor:
    return np.less_equal(*promote(a, b))


@op(Family.LOGIC, "gt.Tensor gt.Scalar greater.Tensor greater.Scalar")
def gt(a: Tensor, b: Tensor) -> Tensor:
    return np.greater(*promote(a, b))


@op(Family.LOGIC, "ge.Tensor ge.Scalar greater_equal.Tensor greater_equal.Scalar")
def ge(a: Tensor, b: Tensor) -> Tensor:
    return np.greater_equal(*promote(a, b))


@op(Family.LOGIC, "isclose")
def isclose(a: Tensor, b: Tensor, rtol: float, atol: float, equal_nan: bool) -> Tensor:
    return np.isclose(real(a), real(b), rtol, atol, equal_nan)


@op(Family.LOGIC, "isnan")
def isnan(x: Tensor) -> Tensor:
    return np.isnan(native(x))


@op(Family.LOGIC, "isinf")
def isinf(x: Tensor) -> Tensor:
    return np.isinf(native(x))


@op(Family.LOGIC, "isfinite")
def isfinite(x: Tensor) -> Tensor:
    return np.isfinite(native(x))


@op(Family.LOGIC, "isposinf")
def isposinf(x: Tensor) -> Tensor:
    return np.isposinf(native(x))


@op(Family.LOGIC, "isneginf")
def isneginf(x: Tensor) -> Tensor:
    return np.isneginf(native(x))


@op(Family.LOGIC, "signbit")
def signbit(x: Tensor) -> Tensor:
    return np.signbit(native(x))


@op(Family.LOGIC, "logical_not")
def logical_not(x: Tensor) -> Tensor:
    return np.logical_not(native(x))


@op(Family.LOGIC, "logical_and")
def logical_and(a: Tensor, b: Tensor) -> Tensor:
    return np.logical_and(native(a), native(b))


@op(Family.LOGIC, "logical_or")
def logical_or(a: Tensor, b: Tensor) -> Tensor:
    return np.logical_or(native(a), native(b))


@op(Family.LOGIC, "logical_xor")
def logical_xor(a: Tensor, b: Tensor) -> Tensor:
    return np.logical_xor(native(a), native(b))


@op(Family.LOGIC, "where.self where.Scalar where.ScalarSelf where.ScalarOther")
def where(condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return np.where(condition, *promote(a, b))


@op(Family.LOGIC, "masked_fill.Scalar masked_fill.Tensor")
def masked_fill(x: Tensor, mask: Tensor, value: Tensor) -> Tensor:
    return np.where(mask, cast(value, x.dtype), x)


@op(Family.LOGIC, "bitwise_not")
def bitwise_not(x: Tensor) -> Tensor:
    return ~x


@op(
    Family.LOGIC,
    "bitwise_and.Tensor bitwise_and.Scalar __and__.Tensor __and__.Scalar bitwise_and",
)
def bitwise_and(a: Tensor, b: Tensor) -> Tensor:
    return np.bitwise_and(*promote(a, b))


@op(
    Family.LOGIC,
    "bitwise_or.Tensor bitwise_or.Scalar __or__.Tensor __or__.Scalar bitwise_or",
)
def bitwise_or(a: Tensor, b: Tensor) -> Tensor:
    return np.bitwise_or(*promote(a, b))


@op(Family.LOGIC, "bitwise_xor.Tensor bitwise_xor.Scalar __xor__.Tensor __xor__.Scalar")
def bitwise_xor(a: Tensor, b: Tensor) -> Tensor:
    return np.bitwise_xor(*promote(a, b))


@op(
    Family.LOGIC,
    "bitwise_left_shift.Tensor bitwise_left_shift.Tensor_Scalar __lshift__.Scalar "
    "__lshift__.Tensor bitwise_left_shift.Scalar_Tensor",
)
def shift_left(a: Tensor, b: Tensor) -> Tensor:
    return np.left_shift(*promote(a, b))


@op(
    Family.LOGIC,
    "bitwise_right_shift.Tensor bitwise_right_shift.Tensor_Scalar __rshift__.Scalar "
    "__rshift__.Tensor bitwise_right_shift.Scalar_Tensor",
)
def shift_right(a: Tensor, b: Tensor) -> Tensor:
    return np.right_shift(*promote(a, b))
