"""Which dimensions of its operands and results an op forces to be equal."""

from collections.abc import Iterable, Iterator, Sequence

from opscope.golden import _graph as graph
from opscope.interpret.torch import POINTWISE, Family
from opscope.mlir import ir

# Two values, each with an axis, which may count from the end.
Tie = tuple[ir.Value, int, ir.Value, int]

# The positions of the left and the right factor, and the right one's contracted axis.
_PRODUCTS = {
    **dict.fromkeys(("mm", "bmm", "matmul", "_int_mm"), (0, 1, -2)),
    **dict.fromkeys(("addmm", "baddbmm"), (1, 2, -2)),
    "linear": (0, 1, -1),
}
_SAME_SHAPE = ("arith.", "math.", "linalg.elemwise", "hfusion.elemwise", "tensor.cast")


def ties(op: ir.Operation, called: ir.Operation | None) -> Iterator[Tie]:
    name, family = graph.short_name(op), graph.family_of(op)
    operands, attributes = op.operands, op.attributes
    maps = attributes.get("indexing_maps") or attributes.get(
        "linalg.memoized_indexing_maps"
    )
    if called:
        inside = called.body.arguments + called.body.operations[-1].operands
        for outer, inner in zip(operands + op.results, inside, strict=False):
            yield from _alike([outer], inner)
    elif not op.results:
        return
    elif maps:
        yield from _by_maps(op, maps)
    elif family in POINTWISE or name.startswith(_SAME_SHAPE):
        yield from _alike(operands, op.results[0])
    elif family is Family.NORM and name != "glu":
        yield from _alike(operands[:1], op.results[0])
    elif name in _PRODUCTS:
        yield from _product(op, *_PRODUCTS[name])
    elif name == "scaled_dot_product_attention":
        query, key, value = operands[:3]
        yield from _alike([query], op.result, but=(-1,))
        yield from _alike([key, value], query, but=(-1, -2, -3))
        yield from _alike([value], key, but=(-1,))
        yield query, -1, key, -1
        for mask in operands[3:4]:
            yield from ((mask, -2, query, -2), (mask, -1, key, -2))
    elif name == "cat" and (axis := joined_axis(op)) is not None:
        yield from _alike(graph.elements(operands[0]), op.result, but=(axis,))
    elif name in ("expand", "broadcast_to", "view", "reshape", "_unsafe_view"):
        if name in ("expand", "broadcast_to"):
            yield from _alike(operands[:1], op.result)
        yield from _copied_sizes(op)
    elif name == "gather":
        yield from _alike(operands[2:3], op.result)
    elif name in ("permute", "transpose", "t"):
        for axis, source in enumerate(_permutation(op)):
            yield op.result, axis, operands[0], source


def joined_axis(op: ir.Operation) -> int | None:
    """The axis of a ``cat``, counted from the end."""
    axis, rank = graph.constant(op.operands[-1]), len(graph.shape_of(op.result))
    return None if axis is None or not rank else axis % rank - rank


def _alike(
    values: Iterable[ir.Value], to: ir.Value, but: Sequence[int] = ()
) -> Iterator[Tie]:
    for value in values:
        axes = range(-len(graph.shape_of(value)), 0)
        yield from ((value, axis, to, axis) for axis in axes if axis not in but)


def _product(op: ir.Operation, left: int, right: int, contracted: int) -> Iterator[Tie]:
    a, b, product = op.operands[left], op.operands[right], op.results[0]
    yield a, -1, b, max(contracted, -len(graph.shape_of(b)))
    if min(len(graph.shape_of(v)) for v in (a, b)) > 1:
        yield from ((a, -2, product, -2), (b, -3 - contracted, product, -1))
        yield from _alike((a, b), product, but=(-1, -2))


def _copied_sizes(op: ir.Operation) -> Iterator[Tie]:
    """As in ``y.view(x.size(0), -1)``."""
    for axis, size in enumerate(graph.elements(op.operands[1])):
        asked = graph.producer(size)
        if asked and graph.short_name(asked) in ("size", "sym_size"):
            source = graph.constant(asked.operands[-1])
            if source is not None:
                yield op.result, axis, asked.operands[0], source


def _by_maps(op: ir.Operation, maps: Sequence[ir.AffineMap]) -> Iterator[Tie]:
    loops: dict[int, tuple[ir.Value, int]] = {}
    for value, indexing in zip(op.operands, maps, strict=False):
        for axis, loop in enumerate(indexing.positions):
            if loop is not None:
                yield value, axis, *loops.setdefault(loop, (value, axis))
    for result, init in zip(op.results[::-1], op.operands[::-1], strict=False):
        yield from _alike([result], init)


def _permutation(op: ir.Operation) -> list[int]:
    """The source axis of each result axis; empty if that is not constant."""
    order = list(range(len(graph.shape_of(op.result))))
    if len(op.operands) == 1:
        return order[::-1]
    dims = [
        graph.constant(v) for v in graph.elements(op.operands[1]) or op.operands[1:]
    ]
    if not all(dim is not None and -len(order) <= dim < len(order) for dim in dims):
        return []
    if len(op.operands) == 2:
        return dims
    order[dims[0]], order[dims[1]] = order[dims[1]], order[dims[0]]
    return order
