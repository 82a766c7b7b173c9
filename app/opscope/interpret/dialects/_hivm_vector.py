"""HIVM's vector instructions, on tensors and on buffers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opscope.interpret._machine import Machine
from opscope.interpret._memory import Buffer, Fault
from opscope.interpret._numbers import (
    bitwise,
    divide_toward_zero,
    erf,
    find_extreme,
    integer_power,
    interleave,
    is_float,
    multiply_extended,
    reduce,
    scan,
    sort,
    unsigned,
    widened,
)
from opscope.interpret._registry import groups, keyword, mixed, results, runs
from opscope.interpret.dialects._arith import COMPARISONS
from opscope.interpret.dialects._hfusion import cast, gather
from opscope.interpret.dialects._memref import space_of
from opscope.interpret.dialects._tensor import pad
from opscope.mlir.ir import Operation
from opscope.tensors import Array

_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "vabs": np.abs,
    "vadd": np.add,
    "vand": lambda a, b: bitwise(np.bitwise_and, a, b),
    "vcos": np.cos,
    "vdiv": lambda a, b: a / b if is_float(a.dtype) else divide_toward_zero(a, b),
    "verf": erf,
    "vexp": np.exp,
    "vln": np.log,
    "vmax": np.maximum,
    "vmin": np.minimum,
    "vmod": np.fmod,
    "vmodui": lambda a, b: unsigned(a) % unsigned(b),
    "vmul": np.multiply,
    "vmulext": multiply_extended,
    "vmulextended": multiply_extended,
    "vmulextui": lambda a, b: multiply_extended(unsigned(a), unsigned(b)),
    "vnot": lambda a: bitwise(np.invert, a),
    "vor": lambda a, b: bitwise(np.bitwise_or, a, b),
    "vpow": lambda a, b: a**b if is_float(a.dtype) else integer_power(a, b),
    "vrec": lambda a: 1 / a,
    "vrelu": lambda a: np.maximum(a, 0),
    "vrsqrt": lambda a: 1 / np.sqrt(a),
    "vsel": np.where,
    "vshl": np.left_shift,
    "vshr": np.right_shift,
    "vsin": np.sin,
    "vsqrt": np.sqrt,
    "vsub": np.subtract,
    "vtanh": np.tanh,
    "vxor": lambda a, b: bitwise(np.bitwise_xor, a, b),
}
_ON_BITS = ("vand", "vnot", "vor", "vsel", "vxor")
_REDUCTIONS: dict[str, np.ufunc] = {
    "sum": np.add,
    "prod": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
    "any": np.bitwise_or,
    "all": np.bitwise_and,
    "ori": np.bitwise_or,
    "andi": np.bitwise_and,
    "xori": np.bitwise_xor,
}


def _finish(
    m: Machine,
    op: Operation,
    operands: Sequence[Any],
    first_target: int,
    values: Sequence[Any],
    scratch: Sequence[Buffer] = (),
) -> Any:
    """Spoil the temporary buffers, as the real instruction may, and deliver."""
    for buffer in scratch:
        m.write(
            buffer, m.empty((), op.operands[_position(operands, buffer)].type), op, "V"
        )
    return results(
        [
            m.deliver(operands[index], value, op, op.operands[index].type, "V")
            for index, value in enumerate(values, first_target)
        ]
    )


def _position(operands: Sequence[Any], wanted: Any) -> int:
    return next(i for i, operand in enumerate(operands) if operand is wanted)


def _sources(m: Machine, op: Operation, sources: list[Any], target: Any) -> list[Array]:
    """Read operands that are transposed or broadcast on the fly."""
    order, values = op.attributes.get("transpose"), []
    for source in sources:
        if isinstance(source, Buffer) and not order and source.shape != target.shape:
            # The instruction takes its sizes from the destination.
            sizes = zip(source.shape, target.shape, strict=True)
            source = source.shaped(
                [n if s != 1 else 1 for s, n in sizes], source.strides
            )
        value = m.read(source, op, "V")
        value = value.transpose(order) if order and value.ndim else value
        if any(
            n not in (1, t) for n, t in zip(value.shape, target.shape, strict=False)
        ):
            raise Fault(f"puts {list(value.shape)} elements into {list(target.shape)}")
        values.append(value)
    return values


@runs(*(f"hivm.hir.{name}" for name in (*_ELEMENTWISE, "vcast", "vcmp")))
def _elementwise(m: Machine, op: Operation, *operands: Any) -> Any:
    sources, targets, *scratch = groups(op, operands)
    name = op.name.removeprefix("hivm.hir.")
    values = _sources(m, op, sources, targets[0])
    if (
        op.attributes.get("is_signed") is False
        or op.attributes.get("isSigned") is False
    ):
        values = list(map(unsigned, values))
    if name == "vcast":
        result = cast(m, op, values[0], saturate=True)
    elif name == "vcmp":
        result = COMPARISONS[keyword(op, "compare_mode", "eq")](*map(widened, values))
    else:
        result = _ELEMENTWISE[name](
            *(values if name in _ON_BITS else map(widened, values))
        )
    parts = result[: len(targets)] if isinstance(result, tuple) else [result]
    return _finish(m, op, operands, len(sources), parts, *scratch)


@runs("hivm.hir.vbrc")
def _broadcast(m: Machine, op: Operation, *operands: Any) -> Any:
    source, target, *scratch = operands
    if space_of(op.operands[1]) == "cbuf":
        return m.deliver(target, source, op, op.operands[1].type, "MTE2")
    return _finish(m, op, operands, 1, _sources(m, op, [source], target), scratch)


@runs("hivm.hir.vreduce")
def _reduce(m: Machine, op: Operation, *operands: Any) -> Any:
    """Unlike ``linalg.reduce``, this overwrites its output."""
    (source,), targets, scratch, indices = [*groups(op, operands), []][:4]
    values, kind = m.read(source, op, "V"), keyword(op, "arith")
    axes = op.attributes["reduce_dims"]
    if op.attributes.get("unsigned_src"):
        values = unsigned(values)
    if kind in _REDUCTIONS:
        found = [reduce(_REDUCTIONS[kind], values, axes)]
    else:
        (axis,), largest, first = axes, kind.startswith("max"), kind.endswith("left")
        first = op.attributes.get("tie_break_left", first)
        index = find_extreme(values, axis, largest=largest, first=first)
        found = [np.take_along_axis(values, index, axis), index]
        if indices:
            found[1] = np.take_along_axis(m.read(indices[0], op, "V"), index, axis)
    return _finish(m, op, operands, 1, found[: len(targets)], scratch)


@runs("hivm.hir.vtranspose")
def _transpose(m: Machine, op: Operation, *operands: Any) -> Any:
    values = m.read(operands[0], op, "V").transpose(op.attributes["permutation"])
    return _finish(m, op, operands, 1, [values], operands[2:])


@runs("hivm.hir.varange")
def _arange(m: Machine, op: Operation, *operands: Any) -> Any:
    (target,), offset, strides = groups(op, operands)
    steps = zip(np.indices(target.shape, sparse=True), strides, strict=True)
    return _finish(m, op, operands, 0, [sum(offset) + sum(i * s for i, s in steps)])


@runs("hivm.hir.vinterleave")
def _interleave(m: Machine, op: Operation, *operands: Any) -> Any:
    sources, _, scratch = groups(op, operands)
    values = interleave([m.read(source, op, "V") for source in sources])
    return _finish(m, op, operands, len(sources), [values], scratch)


@runs("hivm.hir.vdeinterleave")
def _deinterleave(m: Machine, op: Operation, *operands: Any) -> Any:
    count = op.attributes.get("channel_num", 2)
    mode = keyword(op, "index_mode", "ALL_CHANNELS")
    channels = range(count) if mode == "ALL_CHANNELS" else [int(mode[-1])]
    values = m.read(operands[0], op, "V")
    return _finish(m, op, operands, 1, [values[..., c::count] for c in channels])


@runs("hivm.hir.vflip")
def _flip(m: Machine, op: Operation, *operands: Any) -> Any:
    values = np.flip(m.read(operands[0], op, "V"), op.attributes["flip_axis"])
    return _finish(m, op, operands, 1, [values])


@runs("hivm.hir.vpad")
def _pad(m: Machine, op: Operation, *operands: Any) -> Any:
    (source,), _, (value,), low, high = groups(op, operands)
    before = mixed(op.attributes["static_low"], low)
    after = mixed(op.attributes["static_high"], high)
    values = pad(m.read(source, op, "V"), before, after, value)
    return _finish(m, op, operands, 1, [values])


@runs("hivm.hir.vconcat")
def _concat(m: Machine, op: Operation, *operands: Any) -> Any:
    parts = [m.read(source, op, "V") for source in operands[:-1]]
    values = np.concatenate(parts, op.attributes["dim"])
    return _finish(m, op, operands, len(parts), [values])


@runs("hivm.hir.vgather")
def _gather(m: Machine, op: Operation, *operands: Any) -> Any:
    source, indices = (m.read(operand, op, "V") for operand in operands[:2])
    return _finish(m, op, operands, 2, [gather(source, indices, -1)], operands[3:])


@runs("hivm.hir.vcumsum", "hivm.hir.vcumprod")
def _scan(m: Machine, op: Operation, *operands: Any) -> Any:
    ufunc = np.add if op.name.endswith("sum") else np.multiply
    axes, reverse = op.attributes["cum_dims"], op.attributes.get("reverse", False)
    values = scan(ufunc, m.read(operands[0], op, "V"), axes, reverse)
    return _finish(m, op, operands, 1, [values])


@runs("hivm.hir.vsort")
def _sort(m: Machine, op: Operation, *operands: Any) -> Any:
    (source,), targets, scratch = groups(op, operands)
    axis, descending = (
        op.attributes["sort_axis"],
        op.attributes.get("descending", False),
    )
    parts = sort(m.read(source, op, "V"), axis, descending)
    return _finish(m, op, operands, 1, parts[: len(targets)], scratch)
