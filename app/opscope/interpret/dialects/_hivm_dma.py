"""HIVM's addresses and data movement: loads, stores, copies and atomics."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from opscope.interpret._lanes import as_array, updated
from opscope.interpret._machine import Machine
from opscope.interpret._memory import Buffer
from opscope.interpret._numbers import unsigned, widened
from opscope.interpret._registry import Step, builds, groups, keyword, runs, unsupported
from opscope.interpret.dialects._arith import bitcast
from opscope.interpret.dialects._memref import (
    copy_pipe,
    coupling_of,
    current_copy,
    dense_size,
    extent,
    space_of,
)
from opscope.interpret.dialects._tensor import in_global_memory
from opscope.mlir.ir import Operation, Value
from opscope.tensors import Array

_ATOMICS: dict[str, Callable[[Array, Array], Any]] = {
    "add": np.add,
    "max": np.maximum,
    "min": np.minimum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "umax": lambda old, new: np.maximum(unsigned(old), unsigned(new)),
    "umin": lambda old, new: np.minimum(unsigned(old), unsigned(new)),
    "xchg": lambda old, new: new,
}


@builds("hivm.hir.pointer_cast")
def _pointer_cast(op: Operation) -> Step:
    space, dtype, coupling = space_of(op.result), op.result.type.dtype, coupling_of(op)

    def step(m: Machine, op: Operation, *operands: Any) -> Any:
        addresses, sizes = groups(op, operands)
        shape, strides = dense_size(op, sizes)
        address = int(addresses[current_copy(m, op, len(addresses))])
        if space in ("", "gm"):
            return m.at_address(address, dtype).shaped(shape, strides)
        memory, size = m.on_chip(space, coupling), [extent(shape, strides)]
        return Buffer.at(memory, address, size, dtype).shaped(shape, strides)

    return step


@runs("hivm.hir.bitcast")
def _bitcast(m: Machine, op: Operation, source: Any) -> Any:
    if isinstance(source, Buffer):
        return replace(source, dtype=op.result.type.dtype)
    return bitcast(m, op, source)


def sized_like(buffer: Any, shape: tuple[int, ...]) -> Any:
    """An instruction takes its sizes from one operand, whatever the others say."""
    if isinstance(buffer, Buffer) and buffer.shape != shape:
        return (
            buffer.shaped(shape, buffer.strides)
            if buffer.ndim == len(shape)
            else buffer
        )
    return buffer


def put(
    m: Machine, op: Operation, target: Any, values: Array, declared: Value, pipe: str
) -> Any:
    """Store to global memory, atomically if the op or the core's mode says so."""
    kind = keyword(op, "atomic_kind", "none")
    kind = m.atomic_kind if kind == "none" else kind
    if not op.results:
        target = sized_like(target, values.shape)
    values = m.round(values, declared.type)
    if kind != "none":
        if kind not in _ATOMICS:
            raise unsupported(op, f"with the atomic kind {kind}")
        old = m.read(target, op, "atomic")
        values = m.round(_ATOMICS[kind](widened(old), widened(values)), declared.type)
    if op.results and not in_global_memory(target):
        return m.deliver(target, values, op, declared.type)
    m.write(sized_like(target, values.shape), values, op, pipe, atomic=kind != "none")
    return target


@runs("hivm.hir.store")
def store(m: Machine, op: Operation, source: Any, target: Any) -> Any:
    return put(m, op, target, m.read(source, op, "MTE3"), op.operands[1], "MTE3")


@runs("hivm.hir.set_atomic")
def _set_atomic(m: Machine, op: Operation) -> None:
    m.atomic_kind = keyword(op, "kind").lower()


@runs("hivm.hir.atomic_cas", "hivm.hir.atomic_rmw", "hivm.hir.atomic_xchg")
def exchange(m: Machine, op: Operation, *operands: Any) -> Any:
    """Atomics that hand back what was there before."""
    if op.name.endswith("cas"):
        expected, source, target = operands
    else:
        source, target, *mask = operands
    old, new = m.read(target, op, "atomic"), m.read(source, op)
    if op.name.endswith("cas"):
        new = np.where(old == m.read(expected, op), new, old)
    elif op.name.endswith("rmw"):
        new = _ATOMICS[keyword(op, "atomic_kind")](widened(old), widened(new))
    elif mask:
        new = np.where(m.read(mask[0], op), new, old)
    if isinstance(target, Buffer):
        m.write(target, as_array(new).astype(old.dtype), op, atomic=True)
    if op.name.endswith("xchg") and not op.results and isinstance(source, Buffer):
        m.write(source, old, op)
    return old


def fill_first(
    m: Machine, op: Operation, target: Any, value: list[Any], condition: list[Any]
) -> None:
    """``init_out_buffer``: fill the whole allocation before a part is loaded."""
    if not op.attributes.get("init_out_buffer") or op.results or not all(condition):
        return
    whole = target.allocation()
    if _is_one_of_several_slots(op):
        slot = _slot_size(op)
        start = target.offset // slot * slot
        whole = whole.shaped((slot,), (1,), start)
    m.write(whole, value[0], op, "MTE2")


def _allocation_of(op: Operation) -> Value:
    value = op.operands[1]
    while isinstance(value.owner, Operation) and value.owner.name != "memref.alloc":
        if not value.owner.operands:
            break
        value = value.owner.operands[0]
    return value


def _is_one_of_several_slots(op: Operation) -> bool:
    allocation = _allocation_of(op)
    scope = allocation.owner.parent if isinstance(allocation.owner, Operation) else None
    return scope is not None and any(
        "hivm.cv_pipelined_multi_buffer" in mark.attributes
        and allocation in mark.operands
        for mark in scope.walk()
    )


def _slot_size(op: Operation) -> int:
    return int(np.prod(getattr(_allocation_of(op).type, "shape", ())[1:]))


@runs("hivm.hir.load")
def _load(m: Machine, op: Operation, *operands: Any) -> Any:
    (source,), (target,), value, left, _, condition = groups(op, operands)
    values = m.read(source, op, "MTE2")
    fill_first(m, op, target, value, condition)
    mode = keyword(op, "pad_mode", "PadNull")
    before = int(left[0]) if left else 0
    if not values.ndim:
        return m.deliver(target, values, op, op.operands[1].type, "MTE2")
    filler = value[0] if mode == "PadValue" and value else values[..., :1]
    if mode != "PadNull" and _has_room_for_padding(target, values, before):
        data = ..., slice(before, before + values.shape[-1])
        padded = updated(np.broadcast_to(filler, target.shape), data, values)
        return m.deliver(target, padded, op, op.operands[1].type, "MTE2")
    if op.results:
        return m.deliver(target, values, op, op.operands[1].type)
    target = sized_like(target, values.shape)
    if mode != "PadNull" and values.size:
        _pad_rows(m, op, target, filler, before)
    m.write(target, values, op, "MTE2")
    return ()


def _has_room_for_padding(target: Any, values: Array, before: int) -> bool:
    """Whether the target stands for the padded rows, not just for their data."""
    return bool(
        target.shape != values.shape
        and target.shape[:-1] == values.shape[:-1]
        and target.shape[-1] >= before + values.shape[-1]
    )


def _pad_rows(m: Machine, op: Operation, rows: Buffer, filler: Any, left: int) -> None:
    """The engine pads in front of each row, and behind it up to a 32-byte block."""
    *outer, length = rows.shape
    step = rows.strides[-1]
    if left:
        m.write(
            rows.shaped((*outer, left), rows.strides, -left * step), filler, op, "MTE2"
        )
    right = -(left + length) % (32 // rows.dtype.itemsize)
    behind = rows.shaped((*outer, right), rows.strides, length)
    aligned = all(
        stride * rows.dtype.itemsize % 32 == 0 for stride in rows.strides[:-1]
    )
    if right and step == 1 and aligned and behind.span()[1] <= rows.bounds[1]:
        m.write(behind, filler, op, "MTE2")


@runs("hivm.hir.copy")
def _copy(m: Machine, op: Operation, source: Any, target: Any, *padding: Any) -> Any:
    pipe = copy_pipe(op)
    values = m.read(source, op, pipe)
    if "collapse_reassociation" in op.attributes:
        values = values.reshape(target.shape)
    if not op.results:
        target = sized_like(target, values.shape)
    return m.deliver(target, values, op, op.operands[1].type, pipe)
