"""The hfusion dialect: the Ascend compiler's named ops on tensors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opscope.interpret._machine import Machine, is_undefined
from opscope.interpret._numbers import (
    convert,
    find_extreme,
    interleave,
    is_float,
    scan,
    sort,
    unsigned,
    widened,
)
from opscope.interpret._registry import (
    Step,
    builds,
    groups,
    ignore,
    keyword,
    results,
    runs,
)
from opscope.interpret.dialects._arith import COMPARISONS, elementwise
from opscope.interpret.dialects._hivm_dma import exchange, store
from opscope.interpret.dialects._linalg import apply_body
from opscope.interpret.dialects._tensor import check_indices
from opscope.mlir.ir import Operation
from opscope.tensors import Array

ignore("hfusion.print", "hfusion.assert", "hfusion.barrier")
runs(
    "hfusion.arange",
    "hfusion.bitcast",
    "hfusion.load",
    "hfusion.select",
)(apply_body)
runs("hfusion.store")(store)
runs("hfusion.atomic_cas", "hfusion.atomic_rmw", "hfusion.atomic_xchg")(exchange)
elementwise(
    "hfusion",
    {
        "isfinite": np.isfinite,
        "isinf": np.isinf,
        "isnan": np.isnan,
        "signbit": np.signbit,
        "hypot": lambda *sides: np.sqrt(sum(s.astype(np.float64) ** 2 for s in sides)),
        "interleave": lambda *parts: interleave(list(parts)),
    },
)


# The bodies of these say something else than the instructions that they become.
_MEANT: dict[str, Callable[..., Any]] = {
    "vnot": np.invert,
    "maxf": np.maximum,
    "minf": np.minimum,
}


@builds("hfusion.elemwise_binary", "hfusion.elemwise_unary")
def _elemwise(op: Operation) -> Step:
    function = _MEANT.get(keyword(op, "fun"))
    if function is None:
        return apply_body

    def step(m: Machine, op: Operation, *operands: Any) -> Any:
        values = function(*[widened(m.read(source, op)) for source in operands[:-1]])
        return m.deliver(operands[-1], values, op, op.operands[-1].type)

    return step


@runs("hfusion.compare")
def _compare(m: Machine, op: Operation, a: Any, b: Any, target: Any) -> Any:
    """Its body says "ordered and unequal" for ``vne``, but NaN != NaN is meant."""
    function = keyword(op, "compare_fn")
    view = unsigned if function.startswith("vu") else widened
    values = COMPARISONS[function[-2:]](view(m.read(a, op)), view(m.read(b, op)))
    return m.deliver(target, values, op, op.operands[2].type)


def cast(m: Machine, op: Operation, values: Array, *, saturate: bool) -> Array:
    """What ``hfusion.cast`` and ``hivm.hir.vcast`` have in common."""
    source, target = op.operands[0].type.dtype, op.operands[1].type.dtype
    kind, mode = keyword(op, "cast"), keyword(op, "round_mode", "rint")
    if kind == "bitcast":
        return values.view(target)
    if kind == "cast_unsigned":
        values = unsigned(values)
        if is_float(source):
            target = unsigned(np.empty(0, target)).dtype
    if m.float64 and is_float(target):
        if source != target:
            return values
        target = values.dtype
    saturate &= mode != "truncwithoverflow"
    return convert(values, target, mode, saturate=saturate)


@builds("hfusion.cast")
def _cast(op: Operation) -> Step:
    source, target = (operand.type.dtype for operand in op.operands)
    # Narrowing wraps, as in PyTorch, unless the kernel asks for saturation.
    saturate = (
        target.itemsize >= source.itemsize and is_float(source)
    ) or not op.attributes.get("enable_overflow", True)
    if op.parent and op.results and target.kind in "iu":
        saturate |= any(
            op.result in mark.operands
            and str(mark.attributes.get("overflow_mode")).endswith("saturate")
            for mark in op.parent.walk()
        )

    def step(m: Machine, op: Operation, source: Any, target: Any) -> Any:
        if is_undefined(source):  # an accumulator that is widened is still empty
            return m.empty(source.shape, op.operands[1].type)
        values = cast(m, op, m.read(source, op), saturate=saturate)
        return m.deliver(target, values, op, op.operands[1].type)

    return step


@runs("hfusion.reduce_with_index")
def _reduce_with_index(m: Machine, op: Operation, *operands: Any) -> Any:
    sources, targets = groups(op, operands)
    (axis,), kind = op.attributes["dimensions"], keyword(op, "reduce_kind")
    values = m.read(sources[0], op)
    index = find_extreme(
        unsigned(values) if kind.endswith("ui") else values,
        axis,
        largest=kind.startswith("max"),
        first=op.attributes.get("tie_break_left", True),
    )
    found = [np.take_along_axis(values, index, axis), index]
    if len(sources) > 1 and not is_undefined(sources[1]):  # which stands for none
        found[1] = np.take_along_axis(m.read(sources[1], op), index, axis)
    declared = op.operands[len(sources) :]
    return results(
        [
            m.deliver(target, part.squeeze(axis), op, value.type)
            for target, part, value in zip(targets, found, declared, strict=True)
        ]
    )


def gather(source: Array, indices: Array, axis: int) -> Array:
    check_indices([source.shape[axis]], [indices])
    return np.take_along_axis(source, indices.astype(np.int64), axis)


@runs("hfusion.gather")
def _gather(m: Machine, op: Operation, source: Any, indices: Any, target: Any) -> Any:
    values = gather(m.read(source, op), m.read(indices, op), op.attributes["axis"])
    return m.deliver(target, values, op, op.operands[2].type)


@runs("hfusion.cumsum", "hfusion.cumprod")
def _scan(m: Machine, op: Operation, source: Any) -> Any:
    ufunc = np.add if op.name.endswith("sum") else np.multiply
    axes, reverse = op.attributes["cum_dims"], op.attributes.get("reverse", False)
    return m.round(scan(ufunc, m.read(source, op), axes, reverse), op.result.type)


@runs("hfusion.flip")
def _flip(m: Machine, op: Operation, source: Any) -> Any:
    return np.flip(m.read(source, op), op.attributes["flip_axis"])


@runs("hfusion.deinterleave")
def _deinterleave(m: Machine, op: Operation, source: Any) -> Any:
    values, channel = m.read(source, op), op.attributes["channelIndex"]
    return results([values[..., c::2] for c in ((0, 1) if channel < 0 else (channel,))])


@runs("hfusion.sort")
def _sort(m: Machine, op: Operation, source: Any) -> Any:
    descending = op.attributes.get("descending", False)
    parts = sort(m.read(source, op), op.attributes["sort_axis"], descending)
    return results(
        [m.round(p, r.type) for p, r in zip(parts, op.results, strict=False)]
    )


@runs("hfusion.histogram")
def _histogram(m: Machine, op: Operation, source: Any, mask: Any = True) -> Any:
    values, bins = unsigned(m.read(source, op)), op.attributes["num_bins"]
    counted = values[(values < bins) & m.read(mask, op)].astype(np.int64)
    return m.round(np.bincount(counted, minlength=bins), op.result.type)
