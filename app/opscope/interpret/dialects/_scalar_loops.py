"""Runs all iterations of an element-by-element loop at once.

The Ascend compiler turns whatever the vector unit lacks, such as a comparison of
64-bit integers, into such a loop.
"""

import numpy as np

from opscope.interpret._machine import Machine
from opscope.interpret._memory import Buffer, Fault
from opscope.mlir.ir import Operation, ScalarType

_ACCESSES = ("memref.load", "memref.store")
_FEW_TRIPS = 4


def is_elementwise(loop: Operation) -> bool:
    """Whether the body is scalar arithmetic on elements that its counter indexes."""
    *ops, _ = loop.body.operations
    inner = {value for op in ops for value in op.results}
    for op in ops:
        if op.name in _ACCESSES:
            if inner.intersection(op.operands[not op.results :]):
                return False
        elif op.dialect not in ("arith", "math") or not all(
            isinstance(value.type, ScalarType) for value in op.results
        ):
            return False
    return not loop.results


def run_at_once(m: Machine, loop: Operation, trips: range) -> bool:
    """False, with nothing done, unless the iterations are independent."""
    if len(trips) < _FEW_TRIPS:
        return False
    body = loop.body
    views = {op: _view(m, op, trips) for op in body.operations if op.name in _ACCESSES}
    try:
        for view in views.values():
            view.check("uses")
    except Fault:
        return False  # one at a time, to name the iteration
    if not _are_independent(views):
        return False
    counter, values = body.arguments[0], m.values
    values[counter] = np.array(trips, counter.type.dtype)
    for op, step, _ in m.program.blocks[body]:
        if op not in views:
            result = step(m, op, *[values[value] for value in op.operands])
            parts = [result] if len(op.results) == 1 else result
            values.update(zip(op.results, parts, strict=True))
        elif op.results:
            values[op.result] = m.read(views[op], op)
        else:
            m.write(views[op], values[op.operands[0]], op)
    return True


def _are_independent(views: dict[Operation, Buffer]) -> bool:
    for position, (store, stored) in enumerate(views.items()):
        if store.results:
            continue
        # Global memory remembers the iteration that wrote each element.
        if stored.memory.shared or stored.strides == (0,):
            return False
        for index, (op, view) in enumerate(views.items()):
            trails = op.results and index < position and _narrows(view, stored)
            if view != stored and not trails and view.overlaps(stored):
                return False
    return True


def _narrows(loaded: Buffer, stored: Buffer) -> bool:
    """In place, a store of smaller elements only covers what has been read."""
    return (
        loaded.strides == stored.strides == (1,)
        and loaded.span()[0] == stored.span()[0]
        and loaded.span()[1] >= stored.span()[1]
    )


def _view(m: Machine, access: Operation, trips: range) -> Buffer:
    """The elements that a load or a store touches, one for each iteration."""
    assert access.parent
    counter = access.parent.body.arguments[0]
    memref, *indices = access.operands[not access.results :]
    buffer: Buffer = m.values[memref]
    first = buffer.element([trips[0] if i is counter else m.values[i] for i in indices])
    steps = zip(indices, buffer.strides, strict=True)
    stride = sum(stride for index, stride in steps if index is counter)
    return first.shaped((len(trips),), (stride * trips.step,))
