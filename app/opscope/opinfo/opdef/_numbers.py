"""C++'s number literals, operators and limits, on Python's values."""

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from opscope.opinfo.opdef._values import sized

CONSTANTS: dict[str, Any] = {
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
_LIMITS = re.compile(r"numeric_limits<(?:std::)?(\w+)>::(\w+)$")
_LIMIT_NAMES = {"float": "FLT", "size_t": "UINT64"}
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": lambda a, b: float(a) * b if float in (type(a), type(b)) else int(a) * int(b),
    "/": lambda a, b: a / b if float in (type(a), type(b)) else int(Fraction(a, b)),
    "%": lambda a, b: a - int(Fraction(a, b)) * b,
    "<<": lambda a, b: a << min(b, 64),
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def number(literal: str) -> int | float:
    digits = literal.replace("'", "").lower()
    if whole := re.fullmatch(r"([-+]?(?:0x[0-9a-f]+|0b[01]+|[0-9]+))[ulz]*", digits):
        return int(whole[1], 8 if re.fullmatch(r"-?0[0-9]+", whole[1]) else 0)
    return float(digits.rstrip("fl"))


def numeric_limit(callee: str) -> Any:
    """The value of ``numeric_limits<T>::max`` and its kin; None for other names."""
    if not (limit := _LIMITS.search(callee)):
        return None
    kind = _LIMIT_NAMES.get(limit[1], limit[1].removesuffix("_t").upper())
    what = limit[2].removeprefix("quiet_").upper()
    return CONSTANTS[what if what in CONSTANTS else f"{kind}_{what}"]


def operate(sign: str, left: Any, right: Any) -> Any:
    value = _OPERATORS[sign](left, right)
    if isinstance(value, str | list):
        sized(len(value))
    elif type(value) is int and value.bit_length() > 64:
        raise OverflowError
    return value
