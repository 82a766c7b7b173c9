"""Slicing and reshaping, which tensors and memrefs have in common."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from opscope.interpret._lanes import as_offset
from opscope.interpret._memory import Buffer, Fault
from opscope.interpret._registry import groups, mixed
from opscope.mlir.ir import Operation, ShapedType, Value


class Window(NamedTuple):
    offsets: tuple[int, ...]
    sizes: tuple[int, ...]
    strides: tuple[int, ...]

    @classmethod
    def of(cls, op: Operation, operands: Sequence[Any]) -> "Window":
        offsets, sizes, strides = groups(op, operands)[-3:]
        return cls(
            mixed(op.attributes["static_offsets"], offsets, as_offset),
            mixed(op.attributes["static_sizes"], sizes),
            mixed(op.attributes["static_strides"], strides),
        )

    def check(self, shape: Sequence[int]) -> None:
        if 0 in self.sizes:
            return
        for axis, (start, size, stride) in enumerate(zip(*self, strict=True)):
            last = start + (size - 1) * stride
            if size < 0 or min(start, last) < 0 or max(start, last) >= shape[axis]:
                where = f"indices {start}..{last} of axis {axis}"
                raise Fault(f"takes {where}, which has {shape[axis]}")

    def slices(self) -> tuple[slice, ...]:
        return tuple(
            [
                slice(start, end if (end := start + size * step) >= 0 else None, step)
                if size > 0
                else slice(0)
                for start, size, step in zip(*self, strict=True)
            ]
        )

    def of_buffer(self, buffer: Buffer, kept: Sequence[int]) -> Buffer:
        shift = sum([o * s for o, s in zip(self.offsets, buffer.strides, strict=True)])
        return buffer.shaped(
            [self.sizes[axis] for axis in kept],
            [self.strides[axis] * buffer.strides[axis] for axis in kept],
            shift,
        )


def shaped(value: Value) -> ShapedType:
    assert isinstance(value.type, ShapedType)
    return value.type


def declared_shape(value: Value) -> tuple[int | None, ...]:
    return shaped(value).shape or ()


def kept_axes(op: Operation, small: Value) -> list[int]:
    """The axes of a window that a slice of lower rank keeps; the others are 1 long."""
    wanted = list(declared_shape(small))
    kept = []
    for axis, size in enumerate(op.attributes["static_sizes"]):
        if wanted and (size != 1 or wanted[0] == 1):
            kept.append(axis)
            wanted.pop(0)
    return kept


def collapsed_shape(op: Operation, shape: Sequence[int]) -> list[int]:
    return [math.prod([shape[a] for a in g]) for g in op.attributes["reassociation"]]


def expanded_shape(op: Operation, source: Any, sizes: Sequence[Any]) -> tuple[int, ...]:
    shape = mixed(op.attributes["static_output_shape"], sizes)
    if math.prod(shape) != source.size:
        raise Fault(f"reshapes {list(source.shape)} to {list(shape)}")
    return shape


def collapse(op: Operation, buffer: Buffer) -> Buffer:
    """As in compiled code, a group takes the stride of its last axis longer than 1."""
    strides = [
        buffer.strides[max([a for a in group if buffer.shape[a] != 1] or group)]
        for group in op.attributes["reassociation"]
    ]
    return buffer.shaped(collapsed_shape(op, buffer.shape), strides)


def expand(op: Operation, buffer: Buffer, shape: Sequence[int]) -> Buffer:
    strides = [1] * len(shape)
    for group, stride in zip(
        op.attributes["reassociation"], buffer.strides, strict=True
    ):
        for axis in reversed(group):
            strides[axis] = stride
            stride *= shape[axis]
    return buffer.shaped(shape, strides)
