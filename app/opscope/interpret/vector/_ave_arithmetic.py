"""The ave ops that compute, lane by lane under a predicate."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opscope.interpret._numbers import (
    bitwise,
    convert,
    divide_toward_zero,
    is_float,
    multiply_extended,
    unsigned,
    widened,
)
from opscope.interpret._registry import Step, keyword
from opscope.interpret.dialects._arith import COMPARISONS, converted
from opscope.interpret.vector._registers import (
    Lanes,
    fit,
    is_laid_out,
    lanes_of,
    register,
    slot_of,
    spread,
)
from opscope.interpret.vector._unit import VectorUnit, builds, kind_of, runs
from opscope.interpret.vector._vector import reduced, size_of
from opscope.interpret.vector._views import widen
from opscope.mlir.ir import Operation
from opscope.tensors import Array

Function = Callable[..., Any]


def _unsigned(function: Function) -> Function:
    return lambda *operands: function(*map(unsigned, operands))


def _divide(a: Array, b: Array) -> Any:
    return a / b if is_float(a.dtype) else divide_toward_zero(a, b)


def _saturating(function: Function) -> Function:
    return lambda a, b: convert(function(a.astype(int), b), a.dtype, "", saturate=True)


def _leaky(x: Array, slope: Array) -> Any:
    return np.where(x < 0, x * slope, x)


# An "s" after one of these takes a scalar for the second vector.
_WITH_SCALARS: dict[str, Function] = {
    "vadd": np.add,
    "vmul": np.multiply,
    "vmax": np.maximum,
    "vmin": np.minimum,
    "vsmax": np.maximum,
    "vsmin": np.minimum,
    "vumax": _unsigned(np.maximum),
    "vumin": _unsigned(np.minimum),
}
_ON_NUMBERS: dict[str, Function] = {
    **_WITH_SCALARS,
    **{f"{name}s": function for name, function in _WITH_SCALARS.items()},
    "vabs": np.abs,
    "vabs_diff": lambda a, b: np.abs(a - b),
    "vdiv": _divide,
    "vdivfhp": _divide,
    "vexp": np.exp,
    "vexpdif": lambda a, b: np.exp(a - b),
    "vln": np.log,
    "vlrelus": _leaky,
    "vmod": np.fmod,
    "vmodui": _unsigned(np.remainder),
    "vmula": lambda c, a, b: c + a * (b.astype(float) if is_float(b.dtype) else b),
    "vneg": np.negative,
    "vprelu": _leaky,
    "vrelu": lambda a: np.maximum(a, 0),
    "vrsqrt": lambda a: 1 / np.sqrt(a.astype(np.float64)),
    "vsadd": _saturating(np.add),
    "vsqrt": np.sqrt,
    "vssub": _saturating(np.subtract),
    "vsub": np.subtract,
}
_ON_BITS: dict[str, np.ufunc] = {
    "and": np.bitwise_and,
    "not": np.invert,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
_REDUCTIONS: dict[str, np.ufunc] = {
    "add": np.add,
    "xori": np.bitwise_xor,
    **dict.fromkeys(("max", "umax"), np.maximum),
    **dict.fromkeys(("min", "umin"), np.minimum),
}


def _names(*names: str) -> list[str]:
    return [f"ave.hir.{name}" for name in names]


def _lanes(op: Operation) -> Lanes:
    return Lanes(op, slot_of(op.operands[0].type.dtype))


def _sources(op: Operation, operands: Any) -> list[Array]:
    return [
        register(found) if kind_of(value) else widen(found, 1)
        for value, found in zip(op.operands, operands, strict=False)
    ]


@builds(*_names(*_ON_NUMBERS, *(f"v{name}" for name in _ON_BITS), "vtrc"))
def _elementwise(op: Operation) -> Step:
    name, lanes, kind = op.name.removeprefix("ave.hir."), _lanes(op), op.result.type
    view = unsigned if keyword(op, "cast") == "cast_unsigned" else widened

    def step(u: VectorUnit, op: Operation, *operands: Any) -> Array:
        sources = _sources(op, operands[:-1])
        if name in _ON_NUMBERS:
            values = u.round(_ON_NUMBERS[name](*map(view, sources)), kind)
        elif name == "vtrc":
            values = convert(sources[0], kind.dtype, keyword(op, "rnd"), saturate=False)
        else:
            values = bitwise(_ON_BITS[name[1:]], *sources)
        if name == "vmula":  # which merges
            return np.where(lanes.active(operands[-1]), values, sources[0])
        return lanes.masked(values, operands[-1])

    return step


@builds(*_names("vshl", "vshls", "vshr", "vshrs"))
def _shift(op: Operation) -> Step:
    lanes, shift = _lanes(op), np.left_shift if "shl" in op.name else np.right_shift

    def step(u: VectorUnit, op: Operation, *operands: Any) -> Array:
        sources, (predicate, is_signed) = _sources(op, operands[:2]), operands[2:]
        values = shift(*(sources if u.common(is_signed) else map(unsigned, sources)))
        return lanes.masked(u.round(values, op.result.type), predicate)

    return step


@builds("ave.hir.mull")
def _multiply_extended(op: Operation) -> Step:
    lanes, kind = _lanes(op), op.results[0].type
    view = unsigned if keyword(op, "cast") == "cast_unsigned" else widened

    def step(u: VectorUnit, op: Operation, a: Array, b: Array, predicate: Array) -> Any:
        halves = multiply_extended(view(register(a)), view(register(b)))
        return tuple([lanes.masked(u.round(half, kind), predicate) for half in halves])

    return step


@builds(*_names("vcmp", "vcmps"))
def _compare(op: Operation) -> Step:
    lanes, name = _lanes(op), keyword(op, "cmp").lower()
    compare, view = COMPARISONS[name[-2:]], unsigned if name[0] == "u" else widened

    def step(u: VectorUnit, op: Operation, *operands: Any) -> Array:
        holds = compare(*map(view, _sources(op, operands[:2])))
        return lanes.predicate(holds & lanes.active(operands[2]))

    return step


@builds("ave.hir.vsel")
def _select(op: Operation) -> Step:
    lanes = Lanes(op, slot_of(op.result.type.dtype))
    return lambda u, op, chosen, a, b: np.where(
        lanes.active(chosen), register(a), register(b)
    )


@runs(*_names(*(f"preg.{name}" for name in _ON_BITS)))
def _on_predicates(u: VectorUnit, op: Operation, *operands: Array) -> Any:
    *sources, predicate = map(register, operands)
    return _ON_BITS[op.name.rpartition(".")[2]](*sources) & predicate


@builds(*_names("scalar_broadcast", "broadcast", "vector_broadcast"))
def _broadcast(op: Operation) -> Step:
    lanes = Lanes(op, slot_of(op.result.type.dtype))
    lane = 0 if op.attributes.get("low", True) else -1

    def step(u: VectorUnit, op: Operation, source: Any, *predicate: Array) -> Array:
        if kind_of(op.operands[0]):
            source = register(source)[..., lane]
        values = np.repeat(widen(u.round(source, op.result.type), 1), lanes.count, -1)
        return lanes.masked(values, *predicate) if predicate else values

    return step


@builds("ave.hir.reduction")
def _reduction(op: Operation) -> Step:
    """The result is in the first lane."""
    lanes, kind = _lanes(op), keyword(op, "kind")
    view = unsigned if kind[0] == "u" else widened

    def step(u: VectorUnit, op: Operation, source: Array, predicate: Array) -> Array:
        active = lanes.active(predicate)
        found = reduced(_REDUCTIONS[kind], view(register(source)), active, (-1,))
        return spread(
            widen(u.round(found, op.result.type), 1), lanes.count, lanes.count
        )

    return step


_CONVERSIONS = (
    "extf",
    "extsi",
    "extui",
    "truncf",
    "trunci",
    "fptosi",
    "fptoui",
    "sitofp",
    "uitofp",
)


@builds(*_names(*(f"v{name}" for name in _CONVERSIONS)))
def _convert(op: Operation) -> Step:
    """Laid out, the narrower side uses one `part` of each of the wider side's lanes."""
    source, target = op.operands[0].type.dtype, op.result.type.dtype
    lanes = Lanes(op, max(slot_of(source), slot_of(target)))
    before, after = (lanes_of(dtype) // lanes.count for dtype in (source, target))
    part = int(keyword(op, "pp", "pp0")[-1]) or int(keyword(op, "part") == "part_odd")
    is_placed = is_laid_out(op) or "layout_change" in op.attributes
    if not (is_placed or size_of(op.operands[0]) != size_of(op.result)):
        before = after = 1
    signs = keyword(op, "uni", "si2si")
    options = keyword(op, "rnd", "rint"), bool(op.attributes.get("sat")), signs

    def step(u: VectorUnit, op: Operation, values: Array, predicate: Array) -> Array:
        values = fit(register(values)[..., part % before :: before], lanes.count)
        values = converted(op.name.removeprefix("ave.hir.v"), values, target, *options)
        values = lanes.masked(values, predicate)
        return spread(values, after, lanes.count * after, part % after)

    return step
