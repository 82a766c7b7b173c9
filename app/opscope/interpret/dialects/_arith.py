"""The arith dialect, on scalars and on whole tensors alike."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from opscope.interpret._lanes import as_array
from opscope.interpret._machine import Machine
from opscope.interpret._numbers import (
    convert,
    divide_toward_zero,
    divide_up,
    is_float,
    multiply_extended,
    signed,
    unsigned,
    widened,
)
from opscope.interpret._registry import BUILDERS, Step, builds, keyword, runs
from opscope.mlir.ir import DenseElements, Operation, ShapedType
from opscope.tensors import Array, dtype_of

Function = Callable[..., Any]

_DIVIDES = re.compile("(ceildiv|floordiv|div|rem)[su]i")


def elementwise(
    dialect: str, table: Mapping[str, Function], view: Function = widened
) -> None:
    """Register ops that apply a function to their operands, as `view` reads them."""
    for name, function in table.items():
        step = applying(function, view)
        runs(f"{dialect}.{name}")(_dividing(step) if _DIVIDES.fullmatch(name) else step)


def applying(function: Function, view: Function = widened) -> Step:
    def step(m: Machine, op: Operation, *operands: Any) -> Any:
        values = function(*[view(m.read(x, op)) for x in operands])
        return m.round(values, op.results[0].type)

    return step


def _dividing(divide: Step) -> Step:
    def step(m: Machine, op: Operation, dividend: Any, divisor: Any) -> Any:
        divisor = m.read(divisor, op)
        return m.quotient(divide(m, op, dividend, divisor), divisor, op)

    return step


def _same(x: Any) -> Any:
    return x


elementwise(
    "arith",
    {
        "addf": np.add,
        "subf": np.subtract,
        "mulf": np.multiply,
        "divf": np.divide,
        "remf": np.fmod,
        "negf": np.negative,
        "maximumf": np.maximum,
        "minimumf": np.minimum,
        "maxnumf": np.fmax,
        "minnumf": np.fmin,
        "extf": _same,
        "truncf": _same,
    },
)
elementwise(
    "arith",
    {
        "addi": lambda a, b: a ^ b if a.dtype == bool else a + b,
        "subi": lambda a, b: a ^ b if a.dtype == bool else a - b,
        "muli": np.multiply,
        "andi": np.bitwise_and,
        "ori": np.bitwise_or,
        "xori": np.bitwise_xor,
        "shli": np.left_shift,
    },
    _same,
)
elementwise(
    "arith",
    {
        "divsi": divide_toward_zero,
        "ceildivsi": divide_up,
        "floordivsi": np.floor_divide,
        "remsi": np.fmod,
        "maxsi": np.maximum,
        "minsi": np.minimum,
        "shrsi": np.right_shift,
        "extsi": _same,
        "sitofp": _same,
        "index_cast": _same,
    },
    signed,
)
elementwise(
    "arith",
    {
        "divui": np.floor_divide,
        "ceildivui": divide_up,
        "remui": np.remainder,
        "maxui": np.maximum,
        "minui": np.minimum,
        "shrui": np.right_shift,
        "extui": _same,
        "uitofp": _same,
        "index_castui": _same,
    },
    unsigned,
)

COMPARISONS: dict[str, Function] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}
# The predicates, in the order of their numbers.
_CMPI = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_CMPF = (
    *("ofalse", "oeq", "ogt", "oge", "olt", "ole", "one", "otrue"),
    *("ueq", "ugt", "uge", "ult", "ule", "une", "ufalse", "utrue"),
)


@builds("arith.cmpi")
def _cmpi(op: Operation) -> Step:
    predicate = _CMPI[op.attributes["predicate"]]
    view = unsigned if predicate[0] == "u" else signed
    return applying(COMPARISONS[predicate[-2:]], view)


@builds("arith.cmpf")
def _cmpf(op: Operation) -> Step:
    predicate = _CMPF[op.attributes["predicate"]]
    unordered, relation = predicate[0] == "u", predicate[1:]

    def compare(a: Any, b: Any) -> Any:
        holds = COMPARISONS.get(relation, lambda *_: relation == "true")(a, b)
        return np.where(np.isnan(a) | np.isnan(b), unordered, holds)

    return applying(compare, widened)


@builds("arith.constant", "llvm.mlir.constant")
def _constant(op: Operation) -> Step:
    value, kind = op.attributes["value"], op.result.type
    if isinstance(value, DenseElements):
        value = value.array
    elif isinstance(value, int) and value >= 2**63:
        value -= 2**64
    with np.errstate(all="ignore"):
        stored = as_array(value).astype(kind.dtype, copy=False)
    return lambda m, op: m.round(stored, kind) if m.float64 else stored


@runs("arith.select")
def _select(m: Machine, op: Operation, condition: Any, a: Any, b: Any) -> Any:
    condition = m.read(condition, op)
    kind = op.result.type
    if isinstance(kind, ShapedType) and not condition.ndim:
        return a if condition else b
    return np.where(condition, m.read(a, op), m.read(b, op))


@runs("arith.trunci")
def _trunci(m: Machine, op: Operation, x: Any) -> Any:
    x, dtype = m.read(x, op), op.result.type.dtype
    return as_array(x & 1 if dtype.kind == "b" else x).astype(dtype)


@runs("arith.fptosi", "arith.fptoui")
def _to_integer(m: Machine, op: Operation, x: Any) -> Any:
    return convert(m.read(x, op), op.result.type.dtype, "trunc", saturate=False)


def converted(
    name: str,
    values: Array,
    dtype: np.dtype[Any],
    mode: str,
    saturate: bool,
    signs: str,
) -> Array:
    """The conversion `name`, with Ascend950's options; `signs` is such as ``si2ui``."""
    if name in ("extui", "uitofp") or (name == "trunci" and signs.startswith("ui")):
        values = unsigned(values)
    elif name in ("extsi", "sitofp"):  # of which a mask's true becomes 1, not -1
        values = values.astype(np.int8) if values.dtype.kind == "b" else signed(values)
    target = dtype
    if name == "fptoui" or (name == "trunci" and signs.endswith("ui")):
        target = unsigned(np.empty(0, dtype)).dtype
    if saturate and is_float(dtype):
        largest = dtype_of(dtype).largest
        values = np.clip(widened(values), -largest, largest)
    return convert(values, target, mode, saturate=saturate).view(dtype)


def _with_options(name: str) -> None:
    """Ascend950's compiler keeps those of a cast as attributes of the arith op."""
    plain = BUILDERS[f"arith.{name}"]

    @builds(f"arith.{name}")
    def build(op: Operation) -> Step:
        source, dtype = op.operands[0].type.dtype, op.result.type.dtype
        if "round_mode" not in op.attributes or dtype.kind == "b":
            return plain(op)
        saturate = bool(op.attributes.get("enable_saturate")) or (
            name.startswith("fpto") and dtype.itemsize >= source.itemsize
        )
        options = keyword(op, "round_mode"), saturate, keyword(op, "unsigned_mode")
        return lambda m, op, x: converted(name, m.read(x, op), dtype, *options)


for _name in ("extsi", "truncf", "trunci", "fptosi", "fptoui", "sitofp", "uitofp"):
    _with_options(_name)


@runs("arith.bitcast", "tensor.bitcast")
def bitcast(m: Machine, op: Operation, x: Any) -> Any:
    stored = m.read(x, op).astype(op.operands[0].type.dtype, copy=False)
    return stored.view(op.result.type.dtype).astype(m.dtype(op.result.type), copy=False)


@runs(
    "arith.mulsi_extended", "arith.mului_extended", "hfusion.mulext", "hfusion.mulextui"
)
def _multiply_extended(m: Machine, op: Operation, a: Any, b: Any) -> Any:
    view = unsigned if "ui" in op.name else signed
    halves = multiply_extended(view(m.read(a, op)), view(m.read(b, op)))
    return tuple(m.round(half, op.results[0].type) for half in halves)
