"""Loops of vector code, with all iterations at once as far as they are independent."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from opscope.interpret._program import Instruction
from opscope.interpret._registry import results
from opscope.interpret.dialects._control import loop_trips
from opscope.interpret.vector._unit import (
    InOrder,
    VectorUnit,
    builds,
    kind_of,
    runs,
    shape_of,
)
from opscope.interpret.vector._views import View, split
from opscope.mlir.ir import Operation, Value

_MAX_BATCH = 1 << 15  # vectors in one value
_WRITES = ("tensor.insert_slice", "tensor.insert", "vector.transfer_write")
_READS = (
    "tensor.extract_slice",
    "tensor.extract",
    "tensor.dim",
    "vector.transfer_read",
)


def _used(op: Operation) -> set[Value]:
    return {value for inner in op.walk() for value in inner.operands}


def captured(op: Operation) -> list[Value]:
    """The values that an op and its regions take from outside."""
    own = {value for inner in op.walk() for value in inner.results}
    for inner in op.walk():
        own.update(v for r in inner.regions for b in r.blocks for v in b.arguments)
    used = (value for inner in op.walk() for value in inner.operands)
    return [value for value in dict.fromkeys(used) if value not in own]


def _following(ops: Iterable[Operation], roots: Iterable[Value]) -> set[Value]:
    """The roots, and all that these ops compute from them."""
    found = set(roots)
    for op in ops:
        if not found.isdisjoint(_used(op) if op.regions else op.operands):
            found.update(op.results)
    return found


def _updates(loop: Operation, number: int) -> list[Operation] | None:
    """The writes that lead from a carried tensor to its next value.

    None unless each version is dead once the next is made, so that all can be one.
    """
    *ops, end = loop.body.operations
    current, dead, writes = loop.body.arguments[1 + number], set[Value](), []
    for op in ops:
        inner = op.body.operations[0] if op.name == "vector.mask" else op
        used = _used(op)
        if not dead.isdisjoint(used):
            return None
        if current not in used or inner.name in _READS:
            continue
        if inner.name in _WRITES and inner.operands[0] is not current:
            found, result = [inner], op.result
        elif op.name == "scf.for" and op.operands.count(current) == 1:
            place = op.operands.index(current) - 3
            if any(current in _used(each) for each in op.body.operations):
                return None
            found, result = _updates(op, place) or [], op.results[place]
        else:
            return None
        if not found:
            return None
        writes += found
        dead.add(current)
        current = result
    is_last = end.operands[number] is current and end.operands.count(current) == 1
    return writes if is_last and dead.isdisjoint(end.operands) else None


class _Loop:
    """Of what it carries, memrefs stay as they are, and `tiled` tensors get a part in
    each iteration. The rest are `sums`, which only `chained` ops wait for.
    """

    def __init__(self, op: Operation) -> None:
        counter, *carried = op.body.arguments
        *ops, self._end = op.body.operations
        moving = _following(op.walk(), [counter])
        self._tiled = [
            number
            for number, value in enumerate(carried)
            if kind_of(value) == "tensor"
            and (writes := _updates(op, number))
            and all(
                any(v in moving and not kind_of(v) for v in write.operands[2:])
                for write in writes
            )
        ]
        self._sums = [
            number
            for number, value in enumerate(carried)
            if number not in self._tiled and kind_of(value) != "memref"
        ]
        waiting = _following(ops, [carried[number] for number in self._sums])
        self._chained = {each for each in ops if not waiting.isdisjoint(_used(each))}
        needed = {value for each in self._chained for value in _used(each)}
        needed.update(self._end.operands[number] for number in self._sums)
        self._captured = captured(op)
        own = {counter, *(value for each in ops for value in each.results)}
        self._passed = list(needed & own - waiting)
        self._has_memory = any(kind_of(value) == "memref" for value in _used(op))
        self._is_serial = any(kind_of(value) == "memref" for value in needed) or any(
            self._end.operands[number] in waiting or carried[number] in needed
            for number in self._tiled
        )

    def __call__(self, u: VectorUnit, op: Operation, *operands: Any) -> Any:
        trips = loop_trips(u, op, *map(u.common, operands[:3]))
        carried = list(operands[3:])
        taken = [number for number in self._tiled if not carried[number].in_place]
        batch = self._batch(u) if taken else ()
        for number in taken:
            carried[number] = replace(u.copy(op, carried[number], batch), in_place=True)
        dtype = op.body.arguments[0].type.dtype
        if (
            self._is_serial
            or op in u.in_order
            or not 1 < len(trips) <= _MAX_BATCH // math.prod(u.batch)
        ):
            for trip in trips:
                u.task.check()
                carried = u.run(op.body, (dtype.type(trip), *carried))
        else:
            self._run_at_once(u, op, np.array(trips, dtype), carried)
        for number in taken:
            u.forget(carried[number])
            carried[number] = replace(carried[number], in_place=False)
        return results(carried)

    def _batch(self, u: VectorUnit) -> tuple[int, ...]:
        """The axes of the outer loops along which this one's results can differ."""
        if self._has_memory:
            return u.batch
        shapes: list[tuple[int, ...]] = []
        for value in self._captured:
            found = u.values[value]
            if isinstance(found, View):
                shapes += map(np.shape, (found.offset, *found.shape))
            else:
                shapes.append(split(np.shape(found), len(shape_of(value)))[0])
        return np.broadcast_shapes(*shapes)

    def _run_at_once(
        self, u: VectorUnit, op: Operation, trips: Any, carried: list[Any]
    ) -> None:
        body, values, depth = op.body, u.values, len(u.batch) + 1
        free, chained = list[Instruction](), list[Instruction]()
        for instruction in u.program.blocks[body]:
            (chained if instruction.op in self._chained else free).append(instruction)
        counter = trips.reshape(-1, *[1] * len(u.batch))
        values.update(zip(body.arguments, (counter, *carried), strict=True))
        with u.at_once(op, len(trips)):
            u.perform(free)
        for number, value in enumerate(self._end.operands):
            if number not in self._sums and values[value] is not carried[number]:
                raise InOrder(op)
        whole = [(v, values[v], depth + len(shape_of(v))) for v in self._passed]
        for trip in range(len(trips) if self._sums else 0):
            for value, found, axes in whole:
                values[value] = _of_trip(found, trip, depth, axes)
            u.perform(chained)
            for number in self._sums:
                carried[number] = values[self._end.operands[number]]
            values.update(zip(body.arguments[1:], carried, strict=True))


def _of_trip(value: Any, trip: int, depth: int, axes: int) -> Any:
    """`axes` is how many an array has if it has the loop's."""
    if isinstance(value, View):
        offset, *shape = (
            _of_trip(part, trip, depth, depth) for part in (value.offset, *value.shape)
        )
        return value.shaped(offset, shape, value.strides)
    return value[trip % len(value), ...] if np.ndim(value) == axes else value


builds("scf.for")(_Loop)


@runs("scf.if")
def _if(u: VectorUnit, op: Operation, condition: Any) -> Any:
    blocks = op.regions[0 if u.common(condition) else 1].blocks
    return results(u.run(blocks[0])) if blocks else ()
