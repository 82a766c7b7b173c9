"""The tensor and bufferization dialects.

A tensor that lives in global memory stays a `Buffer`, and stores update it in place.
That is what the Ascend compiler means by it, and how two cores share a workspace.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opscope.interpret._lanes import as_array, updated
from opscope.interpret._machine import Machine
from opscope.interpret._memory import Buffer, Fault, dense_strides
from opscope.interpret._program import require_memory
from opscope.interpret._registry import Step, builds, groups, mixed, runs
from opscope.interpret.dialects._views import (
    Window,
    collapsed_shape,
    declared_shape,
    expand,
    expanded_shape,
    kept_axes,
)
from opscope.mlir.ir import Operation
from opscope.tensors import Array


def in_global_memory(value: Any) -> bool:
    return isinstance(value, Buffer) and value.memory.shared


@runs("tensor.empty")
def _empty(m: Machine, op: Operation, *sizes: Any) -> Any:
    return m.empty(mixed(declared_shape(op.result), sizes), op.result.type)


@runs("bufferization.alloc_tensor")
def _alloc_tensor(m: Machine, op: Operation, *operands: Any) -> Any:
    sizes, copied, _ = groups(op, operands)
    return m.read(copied[0], op) if copied else _empty(m, op, *sizes)


@runs(
    "tensor.cast", "memref.cast", "memref.memory_space_cast", "bufferization.to_tensor"
)
def _same(m: Machine, op: Operation, source: Any) -> Any:
    return source


@runs("tensor.dim", "memref.dim")
def _dim(m: Machine, op: Operation, source: Any, axis: Any) -> Any:
    return np.int64(source.shape[int(axis)])


@runs("tensor.rank", "memref.rank")
def _rank(m: Machine, op: Operation, source: Any) -> Any:
    return np.int64(source.ndim)


@builds("tensor.extract_slice")
def _extract_slice(op: Operation) -> Step:
    kept = kept_axes(op, op.result)

    def step(m: Machine, op: Operation, *operands: Any) -> Any:
        source, window = operands[0], Window.of(op, operands)
        window.check(source.shape)
        if isinstance(source, Buffer):
            return window.of_buffer(source, kept)
        return source[*window.slices(), ...].reshape([window.sizes[a] for a in kept])

    return step


@builds("tensor.insert_slice")
def _insert_slice(op: Operation) -> Step:
    kept = kept_axes(op, op.operands[0])

    def step(m: Machine, op: Operation, *operands: Any) -> Any:
        (source, target), window = operands[:2], Window.of(op, operands)
        window.check(target.shape)
        if list(source.shape) != [window.sizes[axis] for axis in kept]:
            raise Fault(f"puts {list(source.shape)} elements into {list(window.sizes)}")
        if in_global_memory(target):
            part = window.of_buffer(target, kept)
            if not (isinstance(source, Buffer) and source == part):
                m.write(part, m.read(source, op), op)
            return target
        whole = m.read(target, op)
        return updated(whole, window.slices(), m.read(source, op).reshape(window.sizes))

    return step


def check_indices(shape: Sequence[int], indices: Sequence[Any]) -> None:
    for axis, (size, index) in enumerate(zip(shape, indices, strict=True)):
        outside = as_array((index < 0) | (index >= size))
        if outside.any():
            where = f"index {as_array(index)[outside][0]} of axis {axis}"
            raise Fault(f"takes {where}, which has {size}")


@runs("tensor.extract")
def extract(m: Machine, op: Operation, source: Any, *indices: Any) -> Any:
    """In the body of a structured op, the indices are arrays."""
    if isinstance(source, Buffer) and not any(np.ndim(i) for i in indices):
        return m.read(source.element(indices), op)
    check_indices(source.shape, indices)
    return as_array(m.read(source, op)[indices])


@runs("tensor.insert")
def _insert(m: Machine, op: Operation, value: Any, target: Any, *indices: Any) -> Any:
    check_indices(target.shape, indices)
    if target.size == 1:
        return as_array(value).reshape(target.shape)
    return updated(m.read(target, op), tuple(map(int, indices)), value)


def _reshape(m: Machine, op: Operation, source: Any, shape: Sequence[int]) -> Any:
    if not isinstance(source, Buffer):
        return source.reshape(shape)
    steps = zip(source.shape, source.strides, dense_strides(source.shape), strict=True)
    if all(size == 1 or stride == dense for size, stride, dense in steps):
        return source.shaped(shape, dense_strides(shape))
    return m.read(source, op).reshape(shape)


@runs("tensor.collapse_shape")
def _collapse_shape(m: Machine, op: Operation, source: Any) -> Any:
    return _reshape(m, op, source, collapsed_shape(op, source.shape))


@runs("tensor.expand_shape", "memref.expand_shape")
def _expand_shape(m: Machine, op: Operation, source: Any, *sizes: Any) -> Any:
    shape = expanded_shape(op, source, sizes)
    if isinstance(source, Buffer):
        return expand(op, source, shape)
    return source.reshape(shape)


@runs("tensor.reshape", "memref.reshape")
def _reshape_to(m: Machine, op: Operation, source: Any, shape: Any) -> Any:
    sizes = m.read(shape, op).tolist()
    declared = declared_shape(op.result) or sizes
    return _reshape(
        m, op, source, [d or n for d, n in zip(declared, sizes, strict=True)]
    )


@runs("tensor.from_elements")
def _from_elements(m: Machine, op: Operation, *elements: Any) -> Any:
    shape = mixed(declared_shape(op.result), ())
    return np.array(elements, m.dtype(op.result.type)).reshape(shape)


@runs("tensor.splat")
def _splat(m: Machine, op: Operation, value: Any, *sizes: Any) -> Any:
    return np.broadcast_to(value, mixed(declared_shape(op.result), sizes))


@runs("tensor.generate")
def _generate(m: Machine, op: Operation, *sizes: Any) -> Any:
    shape = _empty(m, op, *sizes).shape
    return np.broadcast_to(m.run(op.body, np.indices(shape, sparse=True))[0], shape)


@runs("tensor.concat")
def _concat(m: Machine, op: Operation, *parts: Any) -> Any:
    return np.concatenate([m.read(part, op) for part in parts], op.attributes["dim"])


def padded_shape(
    shape: Sequence[int], low: Sequence[int], high: Sequence[int]
) -> list[int]:
    return [sum(sizes) for sizes in zip(low, shape, high, strict=True)]


def pad(source: Array, low: Sequence[int], high: Sequence[int], value: Any) -> Array:
    """Negative amounts crop."""
    shape = padded_shape(source.shape, low, high)
    require_memory(shape, source.dtype)
    result = np.full(shape, value, source.dtype)
    taken, put = [], []
    for before, size, total in zip(low, source.shape, shape, strict=True):
        start = max(before, 0)
        stop = max(start, min(before + size, total))
        put.append(slice(start, stop))
        taken.append(slice(start - before, stop - before))
    result[*put] = source[*taken]
    return result


@runs("tensor.pad")
def _pad(m: Machine, op: Operation, *operands: Any) -> Any:
    (source,), low, high = groups(op, operands)
    before = mixed(op.attributes["static_low"], low)
    after = mixed(op.attributes["static_high"], high)
    indices = np.indices(padded_shape(source.shape, before, after), sparse=True)
    return pad(m.read(source, op), before, after, m.run(op.body, indices)[0])


@runs("bufferization.to_memref", "bufferization.to_buffer", "bufferization.clone")
def _to_buffer(m: Machine, op: Operation, source: Any) -> Any:
    if isinstance(source, Buffer) and op.name != "bufferization.clone":
        return source
    buffer = m.allocate("local buffer", source.shape, source.dtype, shared=False)
    m.write(buffer, m.read(source, op), op)
    return buffer


@runs("bufferization.materialize_in_destination")
def _materialize(m: Machine, op: Operation, source: Any, target: Any) -> Any:
    return m.deliver(target, m.read(source, op), op, op.operands[1].type)
