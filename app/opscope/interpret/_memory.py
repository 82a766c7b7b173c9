"""Byte memories, and buffers as strided views into them."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from opscope.base import InputError, UnsupportedError
from opscope.chip import Breach, ByteRange, Footprint, Shadow
from opscope.interpret._lanes import Lanes, as_array, as_offset
from opscope.mlir.ir import Operation
from opscope.tensors import Array, dtype_of

# What memory holds until it is written: NaN as a float, -1 as an integer.
POISON = 0xFF


class Fault(InputError):
    """The program did something after which it has no meaning."""

    def __init__(self, message: str, breach: Breach = Breach.MALFORMED) -> None:
        super().__init__(message)
        self.breach = breach
        self.kind = breach.value[0]
        self.detail = message
        self.op: Operation | None = None


class Memory:
    """`shared` memory is global: all cores see it, and it outlives them.

    With `lanes`, `data` has a row for each of the blocks that run in lockstep.
    """

    given = False  # holds an input, so it is defined from the start
    cleared = False  # by the caller, should the kernel add to it atomically
    pattern: Array | None = None  # what it grows by, if nobody said how long it is
    reach = 0  # the end of the furthest access
    number = -1  # in the trace
    coupled = False  # on the chip, yet reached by several cores of its block
    twin: "Memory | None" = None  # of a first vector core's, the second's

    def __init__(self, name: str, size: int, *, shared: bool, lanes: int = 0) -> None:
        self.name = name
        self.size = size
        self.shared = shared
        self.lanes = lanes
        self.data = np.empty((lanes, size) if lanes else size, np.uint8)
        self.data.fill(POISON)
        self.shadow = Shadow(size)

    def extend(self, more: Array) -> None:
        self.data = np.concatenate([self.data, more], -1)
        self.size = self.data.shape[-1]
        self.shadow.grow(self.size)


@functools.cache
def element_bits(dtype: np.dtype[Any]) -> int:
    """Masks are packed eight to a byte, as in the unified buffer."""
    if dtype.kind == "b":
        return 1
    if dtype.kind == "V" and dtype_of(dtype).bits < 8:
        raise UnsupportedError(f"buffers of {dtype.name} are not supported")
    return 8 * dtype.itemsize


def byte_size(shape: Sequence[int], dtype: np.dtype[Any]) -> int:
    return -(-math.prod(shape) * element_bits(dtype) // 8)


def dense_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple([math.prod(shape[axis + 1 :]) for axis in range(len(shape))])


@functools.lru_cache(1 << 12)
def _layout(
    shape: tuple[int, ...], strides: tuple[int, ...], size: int
) -> tuple[int, int, tuple[int, ...], Footprint]:
    """The first and the last element, the strides in bytes, and the footprint."""
    reaches = [(n - 1) * stride for n, stride in zip(shape, strides, strict=True)]
    steps = tuple([stride * size for stride in strides])
    first = sum([reach for reach in reaches if reach < 0])
    return first, sum(reaches) - first, steps, Footprint.of(shape, steps, size)


@dataclass(slots=True)
class Buffer:
    """A memref. `offset` and `strides` count elements from the byte address `base`.

    `bounds` are the addresses of the allocation that it is part of.
    """

    memory: Memory
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    bounds: tuple[int, int]
    base: int = 0
    offset: int = 0

    @classmethod
    def at(
        cls, memory: Memory, address: int, shape: Sequence[int], dtype: np.dtype[Any]
    ) -> Self:
        bounds = (address, address + byte_size(shape, dtype))
        return cls(memory, dtype, tuple(shape), dense_strides(shape), bounds, address)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def shaped(
        self, shape: Sequence[int], strides: Sequence[int], shift: int = 0
    ) -> "Buffer":
        """Another view, which starts `shift` elements further on."""
        return Buffer(
            self.memory,
            self.dtype,
            tuple(shape),
            tuple(strides),
            self.bounds,
            self.base,
            self.offset + shift,
        )

    def element(self, indices: Sequence[Any]) -> "Buffer":
        shift = sum(
            [as_offset(i) * s for i, s in zip(indices, self.strides, strict=True)]
        )
        return self.shaped((), (), shift)

    def allocation(self) -> "Buffer":
        """All of the allocation, as a flat buffer."""
        start, end = self.bounds
        count = (end - start) * 8 // element_bits(self.dtype)
        return replace(self, shape=(count,), strides=(1,), base=start, offset=0)

    def layout(self) -> tuple[int, int, tuple[int, ...], Footprint]:
        """Its span, its strides in bytes, and its footprint from the span's start."""
        size = self.dtype.itemsize
        first, last, steps, footprint = _layout(self.shape, self.strides, size)
        if self.dtype.kind != "b":
            start = self.base + self.offset * size
            return start + first * size, start + (last + 1) * size, steps, footprint
        start = self.base + (self.offset + first) // 8
        end = self.base + (self.offset + last) // 8 + 1
        return start, end, (1,), Footprint(end - start)

    def span(self) -> tuple[int, int]:
        """The first address, and the one after the last, of a buffer with elements."""
        return self.layout()[:2]

    def offsets(self) -> Array:
        """Of each element from the first, in elements."""
        axes = zip(np.indices(self.shape, sparse=True), self.strides, strict=True)
        return np.asarray(sum(index * stride for index, stride in axes))

    def overlaps(self, other: "Buffer") -> bool:
        (start, end), (other_start, other_end) = self.span(), other.span()
        if self.memory is not other.memory or end <= other_start or other_end <= start:
            return False
        return bool(np.shares_memory(self.view(), other.view()))

    def addresses(self) -> ByteRange:
        return ByteRange(self.memory.name, *self.span())

    def limit_passed(self) -> str:
        """In words; empty if every element lies in the allocation."""
        start, end = self.span()
        if start < self.bounds[0] or end > self.bounds[1]:
            return f"its buffer is bytes {self.bounds[0]}..{self.bounds[1] - 1}"
        if start < 0 or end > self.memory.size:
            return f"{self.memory.name} has {self.memory.size} bytes"
        return ""

    def check(self, verb: str) -> None:
        if min(self.shape, default=0) < 0:
            raise Fault(f"{verb} a buffer of negative size {list(self.shape)}")
        if 0 not in self.shape and (limit := self.limit_passed()):
            raise Fault(f"{verb} {self.addresses()}, but {limit}")

    def view(self) -> Array:
        """The elements in place; for a mask, the bytes that hold it."""
        start, end, steps, _ = self.layout()
        data = self.memory.data
        if self.dtype.kind == "b":
            return data[..., start:end]
        first = self.base + self.offset * self.dtype.itemsize
        return self._laid_over(data, first, steps)

    def load(self) -> Array:
        if 0 in self.shape:
            return np.empty(self.shape, self.dtype)
        if self.dtype.kind == "b":
            return self._unpacked()[1]
        return self.view().copy()

    def store(self, values: Any) -> None:
        if 0 in self.shape:
            return
        if self.dtype.kind == "b":
            bits, elements = self._unpacked()
            elements[...] = values
            self.view()[...] = np.packbits(bits, -1, bitorder="little")
        else:
            self.view()[...] = values

    def _unpacked(self) -> tuple[Array, Array]:
        bits = np.unpackbits(self.view(), -1, bitorder="little")
        first = self.offset + 8 * (self.base - self.span()[0])
        return bits, self._laid_over(bits, first, self.strides)

    def _laid_over(self, data: Array, first: int, steps: tuple[int, ...]) -> Array:
        if data.ndim == 1:
            return np.ndarray(self.shape, self.dtype, data, first, steps)
        shape, steps = (len(data), *self.shape), (data.strides[0], *steps)
        return as_array(Lanes(np.ndarray(shape, self.dtype, data, first, steps)))
