"""Sizes for the dynamic dimensions of generated inputs.

Dimensions that the ops force to be equal form a group, which gets one size: from a
static dimension or a given file in the group, or else from the user or a default.
"""

from collections.abc import Hashable, Mapping, Sequence
from itertools import cycle

from opscope import ir
from opscope.base import InputError
from opscope.golden import _graph as graph
from opscope.interpret.torch import POINTWISE, Family

Dim = tuple[ir.Value, int]

# The positions of the left and the right factor, and the right one's contracted axis.
_PRODUCTS = {
    **dict.fromkeys(("mm", "bmm", "matmul", "_int_mm"), (0, 1, -2)),
    **dict.fromkeys(("addmm", "baddbmm"), (1, 2, -2)),
    "linear": (0, 1, -1),
}
_SAME_SHAPE = ("arith.", "math.", "linalg.elemwise", "hfusion.elemwise", "tensor.cast")


class Sizes:
    def __init__(self, module: ir.Module, entry: ir.Operation) -> None:
        self._parents: dict[Hashable, Hashable] = {}
        self._sizes: dict[Hashable, int] = {}
        self._chosen: dict[Dim, int] = {}
        self._bounds: dict[Hashable, tuple[int, int]] = {}
        self._formulas: list[tuple[Dim, ir.AffineMap, tuple[ir.Value, ...]]] = []
        self._arguments = entry.body.arguments
        if any(None in graph.shape_of(value) for value in self._arguments):
            for op in graph.reachable_ops(module, entry):
                self._study(op, graph.callee(module, op))

    def size(self, value: ir.Value, axis: int) -> int | None:
        """None for a dynamic dimension that is tied to no input."""
        static = graph.shape_of(value)[axis]
        if static is not None:
            return static
        dim = value, axis % len(graph.shape_of(value))
        return self._chosen.get(dim, self._sizes.get(self._root(dim)))

    def shape(self, argument: ir.Value) -> tuple[int, ...]:
        rank = len(graph.shape_of(argument))
        return tuple(self.size(argument, axis) or 0 for axis in range(rank))

    def choose(
        self,
        given: Mapping[int, tuple[int, ...]],
        sizes: Sequence[int],
        defaults: Sequence[int],
    ) -> bool:
        """Size all inputs; those at the positions in `given` have their shape.

        Returns whether the `defaults`, which stand in for `sizes`, were needed.
        """
        open_dims = []
        for value in self._arguments:
            for axis, static in enumerate(graph.shape_of(value)):
                if static is None and value.index in given:
                    self._fix((value, axis), given[value.index][axis])
                elif static is None:
                    open_dims.append((value, axis))
        derived = {self._root(dim) for dim, _, _ in self._formulas}
        groups = [g for g in map(self._root, open_dims) if g not in self._sizes]
        groups = [g for g in dict.fromkeys(groups) if g not in derived]
        if len(sizes) == len(open_dims) != len(groups) and len(sizes) > 1:
            for dim, size in zip(open_dims, sizes, strict=True):
                self._fix(dim, size)
        elif sizes and open_dims and len(sizes) not in (1, len(groups)):
            sizes = self._by_position(open_dims, sizes, len(groups))
        bounds = {self._root(symbol): ends for symbol, ends in self._bounds.items()}
        for group, size in zip(groups, cycle(sizes or defaults)):
            low, high = (size, size) if sizes else bounds.get(group, (size, size))
            self._sizes.setdefault(group, min(max(size, low), high))
        fallback = (sizes or defaults)[0]
        for dim, formula, symbols in self._formulas:
            values = [self._sizes.setdefault(self._root(s), fallback) for s in symbols]
            self._sizes.setdefault(self._root(dim), formula.evaluate(values)[dim[1]])
        return bool(open_dims and not sizes and (groups or derived))

    def _by_position(
        self, open_dims: list[Dim], sizes: Sequence[int], groups: int
    ) -> Sequence[int]:
        """The same sizes for the first, second, ... dynamic dimension of each input."""
        axes: dict[ir.Value, list[int]] = {}
        for value, axis in open_dims:
            axes.setdefault(value, []).append(axis)
        if len(sizes) != max(map(len, axes.values())):
            raise InputError(
                f"{len(sizes)} sizes are given for {len(open_dims)} dynamic dimensions,"
                f" of which {groups} can be chosen freely; give one size for all, or "
                "one for each"
            )
        for value, dynamic in axes.items():
            for axis, size in zip(dynamic, sizes, strict=False):
                self._sizes.setdefault(self._root((value, axis)), size)
        return sizes

    def _fix(self, dim: Dim, size: int) -> None:
        self._chosen[dim] = size
        # A dimension of 1 may be broadcast, so any other size in its group wins.
        if self._sizes.get(self._root(dim), 1) == 1:
            self._sizes[self._root(dim)] = size

    def _root(self, member: Hashable) -> Hashable:
        while (parent := self._parents.get(member, member)) != member:
            self._parents[member] = self._parents.get(parent, parent)
            member = parent
        return member

    def _join(self, a: Hashable, b: Hashable) -> None:
        a, b = self._root(a), self._root(b)
        if a != b:
            self._parents[a] = b
            if a in self._sizes:
                self._sizes.setdefault(b, self._sizes.pop(a))

    def _tie(self, a: ir.Value, axis_a: int, b: ir.Value, axis_b: int) -> None:
        """Axes may count from the end. One that is absent or of size 1 ties nothing."""
        dims = []
        for value, axis in ((a, axis_a), (b, axis_b)):
            shape = graph.shape_of(value)
            if not -len(shape) <= axis < len(shape) or shape[axis] == 1:
                return
            dims.append((value, axis % len(shape)))
            if (static := shape[axis]) is not None:
                self._sizes.setdefault(self._root(dims[-1]), static)
        self._join(*dims)

    def _tie_all(self, values: Sequence[ir.Value], to: ir.Value) -> None:
        for value in values:
            for axis in range(-len(graph.shape_of(value)), 0):
                self._tie(value, axis, to, axis)

    def _study(self, op: ir.Operation, called: ir.Operation | None) -> None:
        name, family = graph.short_name(op), graph.family_of(op)
        maps = op.attributes.get("indexing_maps") or op.attributes.get(
            "linalg.memoized_indexing_maps"
        )
        if called:
            returned = called.body.operations[-1].operands
            pairs = zip(
                op.operands + op.results, called.body.arguments + returned, strict=False
            )
            for outer, inner in pairs:
                self._tie_all([outer], inner)
        elif name == "torch.bind_symbolic_shape":
            self._bind_symbols(op)
        elif not op.results:
            return
        elif maps:
            self._tie_by_maps(op, maps)
        elif family in POINTWISE or name.startswith(_SAME_SHAPE):
            self._tie_all(op.operands, op.results[0])
        elif family is Family.NORM and name != "glu":
            self._tie_all(op.operands[:1], op.results[0])
        elif name in _PRODUCTS:
            left, right, contracted = _PRODUCTS[name]
            a, b, product = op.operands[left], op.operands[right], op.results[0]
            self._tie(a, -1, b, max(contracted, -len(graph.shape_of(b))))
            if min(len(graph.shape_of(v)) for v in (a, b)) > 1:
                self._tie(a, -2, product, -2)
                self._tie(b, -3 - contracted, product, -1)
                for axis in range(-len(graph.shape_of(product)), -2):
                    self._tie(a, axis, product, axis)
                    self._tie(b, axis, product, axis)
        elif name in ("permute", "transpose", "t"):
            for axis, source in enumerate(_permutation(op)):
                self._tie(op.result, axis, op.operands[0], source)

    def _tie_by_maps(self, op: ir.Operation, maps: Sequence[ir.AffineMap]) -> None:
        loops: dict[int, Dim] = {}
        for value, indexing in zip(op.operands, maps, strict=False):
            for axis, loop in enumerate(indexing.positions):
                if loop is not None:
                    self._tie(value, axis, *loops.setdefault(loop, (value, axis)))
        for result, init in zip(op.results[::-1], op.operands[::-1], strict=False):
            self._tie_all([result], init)

    def _bind_symbols(self, op: ir.Operation) -> None:
        value, symbols = op.operands[0], op.operands[1:]
        if value not in self._arguments:
            return
        for symbol in symbols:
            if (
                declared := graph.producer(symbol)
            ) and "min_val" in declared.attributes:
                facts = declared.attributes
                self._bounds[symbol] = facts["min_val"], facts["max_val"]
        formula: ir.AffineMap = op.attributes["shape_expressions"]
        for axis, expr in enumerate(formula.results):
            if expr.kind == "symbol":
                self._join((value, axis), symbols[expr.left])
            elif expr.kind != "constant":
                self._formulas.append(((value, axis), formula, symbols))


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
