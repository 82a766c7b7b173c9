"""The math dialect, and the vendor's additions to it."""

import numpy as np

from opscope.interpret._numbers import erf, integer_power, to_integral
from opscope.interpret._registry import Step, builds, keyword
from opscope.interpret.dialects._arith import applying, elementwise
from opscope.mlir.ir import Operation


@builds("math.round")
def _round(op: Operation) -> Step:
    """Ascend950's compiler also writes floor and its kin like this."""
    mode = keyword(op, "round_mode", "round")
    return applying(lambda x: to_integral(x, mode))


elementwise(
    "math",
    {
        "absf": np.abs,
        "absi": np.abs,
        "acos": np.arccos,
        "acosh": np.arccosh,
        "asin": np.arcsin,
        "asinh": np.arcsinh,
        "atan": np.arctan,
        "atan2": np.arctan2,
        "atanh": np.arctanh,
        "cbrt": np.cbrt,
        "ceil": np.ceil,
        "clampf": np.clip,
        "copysign": np.copysign,
        "cos": np.cos,
        "cosh": np.cosh,
        "ctpop": lambda x: np.bitwise_count(x.view(f"u{x.itemsize}")),
        "erf": erf,
        "exp": np.exp,
        "exp2": np.exp2,
        "expm1": np.expm1,
        "floor": np.floor,
        "fma": lambda a, b, c: a.astype(np.float64) * b + c,
        "fpowi": np.power,
        "ipowi": integer_power,
        "isfinite": np.isfinite,
        "isinf": np.isinf,
        "isnan": np.isnan,
        "log": np.log,
        "log10": np.log10,
        "log1p": np.log1p,
        "log2": np.log2,
        "powf": np.power,
        "roundeven": np.rint,
        "rsqrt": lambda x: 1 / np.sqrt(x.astype(np.float64)),
        "sin": np.sin,
        "sinh": np.sinh,
        "sqrt": np.sqrt,
        "tan": np.tan,
        "tanh": np.tanh,
        "trunc": np.trunc,
    },
)
elementwise(
    "mathExt",
    {
        "ilogb": lambda x: np.floor(np.log2(np.abs(x.astype(np.float64)))),
        # Despite its name, the compiler lowers this to a plain product.
        "ldexp": np.multiply,
    },
)
