"""Sizes for the dynamic dimensions of generated inputs.

Dimensions that the ops force to be equal form a group, which gets one size: from a
static dimension or a given file in the group, or else from the user or a default.
"""

from collections.abc import Hashable, Mapping, Sequence
from itertools import cycle

from opscope.base import InputError
from opscope.golden import _graph as graph
from opscope.golden._equal_dims import joined_axis, ties
from opscope.mlir import ir

Dim = tuple[ir.Value, int]


class Sizes:
    def __init__(self, module: ir.Module, entry: ir.Operation) -> None:
        self._parents: dict[Hashable, Hashable] = {}
        self._sizes: dict[Hashable, int] = {}
        self._chosen: dict[Dim, int] = {}
        self._bounds: dict[Hashable, tuple[int, int]] = {}
        self._formulas: list[tuple[Dim, ir.AffineMap, tuple[ir.Value, ...]]] = []
        self._joins: list[tuple[Dim, list[Dim]]] = []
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
        sums = self._sums(open_dims)
        derived = {*sums, *(self._root(dim) for dim, _, _ in self._formulas)}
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
        for whole, parts in sums.items():
            self._sizes.setdefault(whole, sum(self.size(*part) or 0 for part in parts))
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

    def _study(self, op: ir.Operation, called: ir.Operation | None) -> None:
        for tie in ties(op, called):
            self._tie(*tie)
        name = graph.short_name(op)
        if name == "torch.bind_symbolic_shape":
            self._bind_symbols(op)
        elif name == "cat" and (axis := joined_axis(op)) is not None:
            axis += len(graph.shape_of(op.result))
            parts = [(part, axis) for part in graph.elements(op.operands[0])]
            if parts and all(axis < len(graph.shape_of(part)) for part, _ in parts):
                self._joins.append(((op.result, axis), parts))

    def _sums(self, open_dims: list[Dim]) -> dict[Hashable, list[Dim]]:
        """The groups as long as some others together, as a mask over a KV cache is."""
        known = {*map(self._root, open_dims), *self._sizes}
        sums = {self._root(whole): parts for whole, parts in self._joins}
        known -= sums.keys()
        return {
            whole: parts
            for whole, parts in sums.items()
            if all(self.size(*part) or self._root(part) in known for part in parts)
        }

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
