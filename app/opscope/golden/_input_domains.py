"""What a kernel's ops ask of its inputs, found by following their operands back.

Indices and divisors are settled here, since a run does not show whether they cover
their range or come close to zero. `_narrowing` finds the other domains by running.
"""

import dataclasses
import math
from collections.abc import Iterator

from opscope.golden import _graph as graph
from opscope.golden._sizes import Sizes
from opscope.interpret.torch import Family
from opscope.mlir import ir
from opscope.tensors import IndexRange

Need = IndexRange | str  # or the name of a distribution

_INTEGER_DIVISIONS = ("divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi")
_DIVISOR_AT = {
    **dict.fromkeys(("div", "true_divide", "floor_divide", "remainder", "fmod"), 1),
    **{f"arith.{name}": 1 for name in ("divf", "remf", *_INTEGER_DIVISIONS)},
    "linalg.div": 1,
    "reciprocal": 0,
    "addcdiv": 2,
}
_SHIFTS = (
    *("bitwise_left_shift", "bitwise_right_shift", "__lshift__", "__rshift__"),
    *("arith.shli", "arith.shrsi", "arith.shrui"),
)
# Operands (tensor, dim, index). Of repeated indices, any may win in a plain store.
_ORDER_FREE = (
    *("gather", "index_select", "scatter_add", "scatter_reduce"),
    *("index_add", "index_reduce", "index_fill"),
)
_STORES = ("scatter", "index_copy")
_CLASS_LOSSES = ("nll_loss_forward", "nll_loss2d_forward", "nll_loss_nd")
_SUMS = ("add", "sum", "mean", "cumsum", "arith.addf")
_MOVES = (
    *("torch.prim.ListConstruct", "torch.prim.ListUnpack", "arith.index_cast"),
    *("arith.ext", "arith.trunc", "arith.sitofp", "linalg.broadcast", "hfusion.cast"),
    *("linalg.transpose", "tensor.cast", "tensor.expand_shape", "tensor.extract"),
    *("tensor.collapse_shape", "torch_c."),
)


def find_needs(module: ir.Module, entry: ir.Operation, sizes: Sizes) -> dict[int, Need]:
    """By the position of the input."""
    ops = list(graph.reachable_ops(module, entry))
    pending = [demand for op in ops for demand in _demands(op, sizes)]
    passed = _passed_values(module, ops)
    needs: dict[int, Need] = {}
    seen: set[tuple[ir.Value, Need]] = set()
    while pending:
        value, need = demand = pending.pop()
        if demand in seen:
            continue
        seen.add(demand)
        if value.owner is entry.body:
            needs[value.index] = _both(needs.get(value.index, need), need)
        elif value in passed:
            pending += ((source, need) for source in passed[value])
        elif op := graph.producer(value):
            pending += _through(op, need)
    return needs


def _both(a: Need, b: Need) -> Need:
    if isinstance(a, str) or isinstance(b, str):
        return max(
            a, b, key=lambda need: (not isinstance(need, str), need != "nonzero")
        )
    start, stop = max(a.start, b.start), min(a.stop, b.stop)
    if start >= stop:  # as where(i < 0, i + n, i) asks; the plain range serves
        return max(a, b, key=lambda need: need.start)
    return dataclasses.replace(a if a.distinct else b, start=start, stop=stop)


def _passed_values(
    module: ir.Module, ops: list[ir.Operation]
) -> dict[ir.Value, list[ir.Value]]:
    """The values that block arguments and the results of calls and bodies stand for."""
    passed: dict[ir.Value, list[ir.Value]] = {}
    for op in ops:
        inner = graph.callee(module, op) or (
            op.dialect == "linalg" and op.regions and op
        )
        if inner:
            yielded = inner.body.operations[-1].operands
            pairs = [
                *zip(inner.body.arguments, op.operands, strict=False),
                *zip(op.results, yielded, strict=False),
            ]
            for value, source in pairs:
                passed.setdefault(value, []).append(source)
    return passed


def _demands(op: ir.Operation, sizes: Sizes) -> Iterator[tuple[ir.Value, Need]]:
    name, operands = graph.short_name(op), op.operands

    def indexes(
        index: ir.Value, tensor: ir.Value, axis: int | None, distinct: bool = False
    ) -> Iterator[tuple[ir.Value, Need]]:
        rank = len(graph.shape_of(tensor))
        if axis is not None and -rank <= axis < rank:
            along = axis if name == "scatter" else None
            if size := sizes.size(tensor, axis):
                yield index, IndexRange(0, size, distinct, along)

    def rows(tensor: ir.Value) -> int | None:
        return sizes.size(tensor, 0) if graph.shape_of(tensor) else None

    if name in _DIVISOR_AT:
        yield operands[_DIVISOR_AT[name]], "nonzero"
    elif "div" in getattr(op.attributes.get("fun"), "body", ""):
        yield operands[1], "nonzero"
    elif "batch_norm" in name or name == "instance_norm":
        yield operands[4], "positive"  # the running variance
    elif name.startswith("torch.quantized_decomposed.") or "quantize_per" in name:
        yield operands[1], "positive"  # the scale
    elif name == "linalg.reduce":
        # The Ascend compiler takes an argument in this place for an output buffer.
        product = any("arith.mul" in inner.name for inner in op.walk())
        for start in operands[len(operands) // 2 :]:
            if not graph.producer(start):
                yield start, "ones" if product else "zeros"
    elif name in _SHIFTS:
        yield operands[1], IndexRange(0, 8)
    elif name in _ORDER_FREE + _STORES:
        axis = graph.constant(operands[1])
        yield from indexes(operands[2], operands[0], axis, name in _STORES)
    elif name in ("embedding", "embedding_bag", "_embedding_bag"):
        yield from indexes(operands[1], operands[0], 0)
        if "bag" in name and (count := rows(operands[1])):
            yield operands[2], IndexRange(0, count + 1, marks="starts")
    elif "grouped_mm" in name and operands[2:] and (count := rows(operands[0])):
        yield operands[2], IndexRange(0, count + 1, marks="ends")
    elif name in ("searchsorted", "bucketize"):
        yield operands[name == "bucketize"], "ascending"
    elif name == "repeat_interleave":
        yield operands[len(operands) > 2], IndexRange(0, 4)  # the counts
    elif name == "take_along_dim":
        yield from indexes(operands[1], operands[0], graph.constant(operands[2]))
    elif name == "hfusion.gather":
        yield from indexes(operands[1], operands[0], op.attributes.get("axis", -1))
    elif name in (*_CLASS_LOSSES, "cross_entropy_loss"):
        axis = min(len(graph.shape_of(operands[0])) - 1, 1)
        yield from indexes(operands[1], operands[0], axis)
    elif name in ("index", "_unsafe_index", "index_put", "_index_put_impl"):
        stores = len(operands) > 3 and not graph.constant(operands[3])
        for axis, index in enumerate(graph.elements(operands[1])):
            yield from indexes(index, operands[0], axis, stores)
    elif name == "tensor.extract":
        for axis, index in enumerate(operands[1:]):
            yield from indexes(index, operands[0], axis)
    elif name == "tm_tensor.scatter" and len(op.attributes["dimension_map"]) == 1:
        axis, distinct = (
            op.attributes["dimension_map"][0],
            op.attributes["unique_indices"],
        )
        yield from indexes(operands[1], operands[2], axis, distinct)
    elif name == "take":
        count = math.prod(size or 1 for size in graph.shape_of(operands[0]))
        yield operands[1], IndexRange(0, count)
    elif name in ("one_hot", "bincount"):
        count = graph.constant(operands[-1]) or 0
        yield operands[0], IndexRange(0, count if count > 0 else 8)
    elif name == "eq" and _is_arange(operands[1]):  # one_hot, decomposed
        yield from indexes(operands[0], operands[1], 0)


def _is_arange(value: ir.Value) -> bool:
    op = graph.producer(value)
    return op is not None and graph.short_name(op) == "arange"


def _through(op: ir.Operation, need: Need) -> Iterator[tuple[ir.Value, Need]]:
    """What makes the result of `op` meet `need`, as far as that is plain."""
    name, family = graph.short_name(op), graph.family_of(op)
    if isinstance(need, IndexRange) and need.axis is not None and name != "to":
        need = dataclasses.replace(need, axis=None)
    if name == "torch.prim.ListConstruct":
        yield from ((operand, need) for operand in op.operands)
    elif family in (Family.VIEW, Family.CAST, Family.JOIN) or name.startswith(_MOVES):
        yield op.operands[0], need
    elif name in ("where", "arith.select"):
        yield from ((operand, need) for operand in op.operands[1:])
    elif isinstance(need, str):
        if name in _SUMS:  # terms of either sign can cancel
            yield from ((operand, "positive") for operand in op.operands[:2])
        elif name in ("mul", "arith.mulf") and len(set(op.operands)) == 2:
            yield from ((operand, need) for operand in op.operands)
    elif name in ("add", "sub") and (offset := graph.constant(op.operands[1])):
        shift = int(offset) * (-1 if name == "add" else 1)
        if need.stop + shift > 0:
            start, stop = max(need.start + shift, 0), need.stop + shift
            yield op.operands[0], dataclasses.replace(need, start=start, stop=stop)
