"""Runs the scalar body of a structured op on whole arrays at once.

Every operand is laid along the axes of the iteration space, so that NumPy's
broadcasting does the loops. Python loops only over a reduction whose form is not
recognised, or that would not fit in memory.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opscope.interpret._lanes import as_array
from opscope.interpret._machine import Machine
from opscope.interpret._memory import Fault
from opscope.interpret._numbers import identity, is_float, reduce, unsigned, widened
from opscope.interpret._registry import results, unsupported
from opscope.interpret.dialects._tensor import check_indices
from opscope.mlir.ir import AffineExpr, AffineMap, Operation, Value
from opscope.tensors import Array

_MAX_POINTS_AT_ONCE = 1 << 24
_COMBINERS: dict[str, np.ufunc] = {
    "arith.addf": np.add,
    "arith.addi": np.add,
    "arith.mulf": np.multiply,
    "arith.muli": np.multiply,
    "arith.maximumf": np.maximum,
    "arith.maxsi": np.maximum,
    "arith.maxui": np.maximum,
    "arith.maxnumf": np.fmax,
    "arith.minimumf": np.minimum,
    "arith.minsi": np.minimum,
    "arith.minui": np.minimum,
    "arith.minnumf": np.fmin,
    "arith.andi": np.bitwise_and,
    "arith.ori": np.bitwise_or,
    "arith.xori": np.bitwise_xor,
}


def projection(rank: int, axes: Sequence[int]) -> AffineMap:
    return AffineMap(rank, 0, tuple(AffineExpr("dim", axis) for axis in axes))


@dataclass(frozen=True)
class _Accumulation:
    """An output that the body only combines with `term`."""

    ufunc: np.ufunc
    term: Value
    unsigned: bool


class Structured:
    """A step for an op with one indexing map per operand, the outputs last."""

    def __init__(self, op: Operation, maps: Sequence[AffineMap], outputs: int) -> None:
        self.maps = maps
        self.positions = [indexing.positions for indexing in maps]
        self.inputs = len(maps) - outputs
        self.rank = maps[-1].dims
        for indexing in maps[self.inputs :]:
            if any(e.kind not in ("dim", "constant") for e in indexing.results):
                raise unsupported(op, "with computed output indices")
        self.reduced = tuple(a for a in range(self.rank) if a not in self.positions[-1])
        self.arguments = op.body.arguments
        self.used = {v for inner in op.walk() for v in inner.operands}
        self.accumulations = self._recognise(op) if self.reduced else None
        self.factors = self._contraction(op)

    def _recognise(self, op: Operation) -> list[_Accumulation] | None:
        uses = [v for inner in op.walk() for v in inner.operands]
        found = []
        yielded = op.body.operations[-1].operands
        for total, value in zip(self.arguments[self.inputs :], yielded, strict=True):
            combiner = value.owner
            if (
                not isinstance(combiner, Operation)
                or combiner.name not in _COMBINERS
                or total not in combiner.operands
                or uses.count(total) + uses.count(value) != 2
            ):
                return None
            term = combiner.operands[combiner.operands[0] is total]
            ufunc = _COMBINERS[combiner.name]
            found.append(_Accumulation(ufunc, term, combiner.name.endswith("ui")))
        return found

    def _contraction(self, op: Operation) -> list[tuple[int, bool]] | None:
        """For a sum of products of two inputs: which, and if they count as unsigned."""
        if not self.accumulations or len(self.accumulations) > 1:
            return None
        product = self.accumulations[0].term.owner
        if self.accumulations[0].ufunc is not np.add or not (
            isinstance(product, Operation) and product.name.startswith("arith.mul")
        ):
            return None
        factors = []
        for value in product.operands:
            cast = value.owner
            name = cast.name if isinstance(cast, Operation) else ""
            if isinstance(cast, Operation) and name.startswith("arith.ext"):
                value = cast.operands[0]
            if value not in self.arguments[: self.inputs] or value.type.dtype == bool:
                return None
            factors.append((value.index, name == "arith.extui"))
        return factors

    def __call__(self, m: Machine, op: Operation, *operands: Any) -> Any:
        sizes = self._sizes(operands)
        targets = operands[self.inputs :]
        grid = np.indices(sizes, sparse=True)
        # With no identity to start from, an empty init means "from the first element".
        is_seeded = op.name == "linalg.reduce" and not self.accumulations
        is_seeded = is_seeded and all(map(m.is_unset, targets))
        values = [
            None if is_seeded and at >= self.inputs else self._start(m, op, at, operand)
            for at, operand in enumerate(operands)
        ]
        totals = [
            None if v is None else self._align(v, i, grid)
            for i, v in enumerate(values[self.inputs :], self.inputs)
        ]
        outer = m.indices
        for part in self._parts(sizes, grid):
            m.task.check()
            m.indices = part.__getitem__
            inputs = [
                None if v is None else self._align(v, i, part)
                for i, v in enumerate(values[: self.inputs])
            ]
            totals = inputs if is_seeded else self._advance(m, op, inputs, totals, part)
            is_seeded = False
        m.indices = outer
        delivered = []
        for index, target in enumerate(targets, self.inputs):
            total = totals[index - self.inputs]
            value = self._to_output(target if total is None else total, index)
            delivered.append(m.deliver(target, value, op, op.operands[index].type))
        return results(delivered)

    def _sizes(self, operands: Sequence[Any]) -> list[int]:
        sizes: dict[int, int] = {}
        for operand, positions in zip(operands, self.positions, strict=True):
            for axis, size in zip(positions, operand.shape, strict=True):
                if axis is None or sizes.setdefault(axis, size) == size:
                    continue
                if 1 not in (size, sizes[axis]):
                    raise Fault(f"has operands of {sizes[axis]} and of {size} elements")
                sizes[axis] *= size
        return [sizes[axis] for axis in range(self.rank)]

    def _start(self, m: Machine, op: Operation, index: int, operand: Any) -> Any:
        if index < len(self.arguments) and self.arguments[index] in self.used:
            # After scheduling, an empty init means "start from the identity".
            if index >= self.inputs and self.accumulations and m.is_unset(operand):
                how = self.accumulations[index - self.inputs]
                dtype = unsigned(np.empty(0, operand.dtype)).dtype
                start = identity(how.ufunc, dtype if how.unsigned else operand.dtype)
                return np.broadcast_to(start.view(operand.dtype), operand.shape)
            return m.read(operand, op)
        return None

    def _parts(self, sizes: list[int], grid: Sequence[Array]) -> Any:
        """Pieces of the iteration space, each as one index array per axis."""
        stepped = list(self.reduced)
        if self.factors:
            # A window is stepped through, since laying it out would copy the input.
            windows = {
                a
                for indexing in self.maps
                for e in indexing.results
                if e.kind == "+"
                for a in _axes(e)
            }
            stepped = [a for a in stepped if a in windows]
        elif self.accumulations:
            while stepped and (
                math.prod(n for a, n in enumerate(sizes) if a not in stepped[:-1])
                <= _MAX_POINTS_AT_ONCE
            ):
                stepped.pop()
        for point in itertools.product(*[range(sizes[a]) for a in stepped]):
            part = list(grid)
            for axis, index in zip(stepped, point, strict=True):
                part[axis] = np.full((1,) * self.rank, index)
            yield part

    def _align(self, value: Array, index: int, part: Sequence[Array]) -> Array:
        """The elements of an operand for `part`, with one axis per loop."""
        positions = self.positions[index]
        if not positions:
            return value.reshape((1,) * self.rank)
        axes = [axis for axis in positions if axis is not None]
        if len(set(axes)) < len(positions):
            indices = self.maps[index].evaluate(part)
            check_indices(value.shape, indices)
            taken = as_array(value[indices])
            return taken if taken.ndim else taken.reshape((1,) * self.rank)
        shape, chosen = [1] * self.rank, []
        for axis, size in zip(axes, value.shape, strict=True):
            whole = size == 1 or part[axis].size != 1
            start = 0 if whole else part[axis].item()
            shape[axis] = size if whole else 1
            chosen.append(slice(start, start + shape[axis]))
        order = sorted(range(len(axes)), key=axes.__getitem__)
        return value[*chosen].transpose(order).reshape(shape)

    def _to_output(self, value: Any, index: int) -> Array:
        value = as_array(value)
        value = value.reshape((1,) * (self.rank - value.ndim) + value.shape)
        positions = self.positions[index]
        axes = [axis for axis in positions if axis is not None]
        rest = [axis for axis in range(self.rank) if axis not in axes]
        shape = [1 if axis is None else value.shape[axis] for axis in positions]
        return as_array(value.transpose(axes + rest).reshape(shape))

    def _advance(
        self,
        m: Machine,
        op: Operation,
        inputs: list[Any],
        totals: list[Any],
        part: Sequence[Array],
    ) -> list[Any]:
        shape = [index.size for index in part]
        if self.factors:
            a, b = (unsigned(inputs[i]) if u else inputs[i] for i, u in self.factors)
            return [totals[0] + _contract(a, b, shape, self.reduced)]
        if not self.accumulations:
            return m.run(op.body, [*inputs, *totals])
        if len(op.body.operations) == 2:  # nothing but the combiner
            m.values.update(zip(self.arguments, inputs, strict=False))
        else:
            zeros = [
                np.zeros((), m.dtype(a.type)) for a in self.arguments[self.inputs :]
            ]
            m.run(op.body, [*inputs, *zeros])
        advanced = []
        for how, total in zip(self.accumulations, totals, strict=True):
            view = unsigned if how.unsigned else widened
            terms = np.broadcast_to(view(m.values[how.term]), shape)
            partial = reduce(how.ufunc, terms, self.reduced)
            advanced.append(how.ufunc(view(total), partial))
        return advanced


def _axes(expr: AffineExpr) -> set[int]:
    if expr.right is None:
        return {expr.left} if expr.kind == "dim" else set()
    return _axes(expr.left) | _axes(expr.right)


def _contract(a: Array, b: Array, shape: list[int], reduced: tuple[int, ...]) -> Array:
    """The sum of products over `reduced`, by BLAS unless float64 would be inexact."""
    floats = is_float(a.dtype)
    wide = np.float64 if floats or max(a.itemsize, b.itemsize) < 4 else np.int64
    # An axis that neither factor varies along still repeats the terms.
    repeats = math.prod(shape[r] for r in reduced if a.shape[r] == b.shape[r] == 1)
    operands: list[Any] = []
    for factor in (a, b):
        axes = [axis for axis, size in enumerate(factor.shape) if size != 1]
        operands += [factor.squeeze().astype(wide), axes]
    kept = sorted({*operands[1], *operands[3]} - set(reduced))
    total = np.einsum(*operands, kept, optimize=True) * repeats
    total = total.reshape([n if axis in kept else 1 for axis, n in enumerate(shape)])
    return as_array(total if floats else total.astype(np.int64))
