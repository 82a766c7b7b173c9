"""C++'s number literals, operators and limits, on Python's values."""

import operator
import re
from collections.abc import Callable
from typing import Any

LIMITS: dict[str, Any] = {
    "FLT_MAX": 3.402823466e38,
    "FLT_MIN": 1.175494351e-38,
    "FLT_EPSILON": 1.192092896e-07,
    "INFINITY": float("inf"),
    "NAN": float("nan"),
    **dict.fromkeys(("INT_MAX", "INT32_MAX"), 2**31 - 1),
    **dict.fromkeys(("INT_MIN", "INT32_MIN"), -(2**31)),
    **dict.fromkeys(("LLONG_MAX", "LONG_MAX", "INT64_MAX"), 2**63 - 1),
    **dict.fromkeys(("LLONG_MIN", "LONG_MIN", "INT64_MIN"), -(2**63)),
    "UINT32_MAX": 2**32 - 1,
    "UINT64_MAX": 2**64 - 1,
    "FLT_LOWEST": -3.402823466e38,
}
_NUMERIC_LIMITS = re.compile(r"numeric_limits<(?:std::)?(\w+)>::(\w+)$")
_LIMIT_NAMES = {"float": "FLT", "size_t": "UINT64"}
_INTEGER = re.compile(
    r"(-?(?:0x[\da-f]+|0b[01]+|(0[0-7]*)|[1-9]\d*))(?:u?l{0,2}|l{1,2}u|u?z)"
)
_FLOAT = re.compile(r"(-?(?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[-+]?\d+)?)[fl]?")


class ExpressionError(ValueError):
    """The text is not a constant expression, or has no value."""


def number(literal: str) -> int | float:
    """The syntax tree takes a sign for a part of the literal."""
    digits = literal.lower().replace("'", "").removeprefix("+")
    if len(digits) <= 80 and (whole := _INTEGER.fullmatch(digits)):
        value = int(whole[1], 8 if whole[2] else 0)
        if value.bit_length() > 64:
            raise ExpressionError(f"{literal} does not fit in 64 bits")
        return value
    if real := _FLOAT.fullmatch(digits):
        return float(real[1])
    raise ExpressionError(f"{literal[:80]} is not a number")


def numeric_limit(callee: str) -> Any:
    """The value of ``numeric_limits<T>::max`` and its kin; None for other names."""
    if not (limit := _NUMERIC_LIMITS.search(callee)):
        return None
    kind = _LIMIT_NAMES.get(limit[1], limit[1].removesuffix("_t").upper())
    what = limit[2].removeprefix("quiet_").upper()
    return LIMITS[what if what in LIMITS else f"{kind}_{what}"]


def _divide(left: Any, right: Any) -> Any:
    if not right:
        raise ExpressionError("division by zero")
    if float in (type(left), type(right)):
        return left / right
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "<<": lambda left, right: left << (right & 63),
    ">>": lambda left, right: left >> (right & 63),
    "+": operator.add,
    "-": operator.sub,
    "*": lambda left, right: +left * +right,  # the signs refuse to repeat a list
    "/": _divide,
    "%": lambda left, right: left - right * _divide(left, right),
}
UNARY: dict[str, Callable[[Any], Any]] = {
    "+": operator.pos,
    "-": operator.neg,
    "~": lambda value: -value - 1,
    "!": operator.not_,
}
