"""What torch-mlir emits beside linalg: scatters, scans, sorts and attention."""

from typing import Any

import numpy as np

from opscope.interpret._machine import Machine
from opscope.interpret._registry import Step, builds, results, runs, unsupported
from opscope.interpret.dialects._tensor import check_indices
from opscope.interpret.torch._products import attention
from opscope.interpret.torch._sorting import argsort
from opscope.mlir.ir import Operation


@runs("tm_tensor.scatter")
def _scatter(m: Machine, op: Operation, updates: Any, indices: Any, init: Any) -> Any:
    row, *within = np.indices(updates.shape, sparse=True)
    at: list[Any] = [0] * (init.ndim - len(within)) + within
    for column, axis in enumerate(op.attributes["dimension_map"]):
        at[axis] = at[axis] + indices[row, column]
    at = [np.broadcast_to(index, updates.shape).ravel() for index in at]
    check_indices(init.shape, at)
    places = np.asarray(np.ravel_multi_index(at, init.shape))
    values, y = updates.ravel(), init.flatten()
    # Each round applies, all at once, the earliest update left for every element.
    while places.size:
        m.task.check()
        met, first = np.unique(places, return_index=True)
        (y[met],) = m.run(op.body, (values[first], y[met]))
        places, values = np.delete(places, first), np.delete(values, first)
    return y.reshape(init.shape)


@builds("tm_tensor.scan")
def _scan(op: Operation) -> Step:
    if not op.attributes["inclusive"]:
        raise unsupported(op, "that is exclusive")
    axis = op.attributes["dimension"]

    def step(m: Machine, op: Operation, x: Any, _: Any, total: Any) -> Any:
        y = np.moveaxis(x, axis, 0).copy()
        for i in range(1, len(y)):
            m.task.check()
            (y[i],) = m.run(op.body, (y[i - 1], y[i]))
        return np.moveaxis(y, 0, axis), np.asarray(y[-1]) if len(y) else total

    return step


@builds("tm_tensor.sort")
def _sort(op: Operation) -> Step:
    compare = op.body.operations[0]
    if len(op.body.operations) != 2 or compare.operands != op.body.arguments[:2]:
        raise unsupported(op, "by anything but one comparison of its first operand")
    axis = op.attributes["dimension"]
    is_unsigned = compare.name == "arith.cmpi" and compare.attributes["predicate"] > 5

    def step(m: Machine, op: Operation, *operands: Any) -> Any:
        keys = operands[0]
        (descending,) = m.run(op.body, list(np.array([1, 0], keys.dtype)))
        if is_unsigned:
            keys = keys.view(f"u{keys.itemsize}")
        order = argsort(keys, axis, bool(descending))
        return results([np.take_along_axis(x, order, axis) for x in operands])

    return step


@runs("tm_tensor.attention")
def _attention(m: Machine, op: Operation, *operands: Any) -> Any:
    query, key, value, mask, *_ = *operands[:-1], None
    y = attention(query, key, value, mask, scale=op.attributes.get("scale"))
    return m.round(y, op.result.type)
