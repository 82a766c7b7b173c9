"""Byte memories, and buffers as strided views into them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from opscope.base import InputError, UnsupportedError
from opscope.mlir.ir import Operation
from opscope.tensors import Array, dtype_of

# What memory holds until it is written: NaN as a float, -1 as an integer.
POISON = 0xFF

FaultKind = Literal["out-of-bounds", "uninitialized", "race", "deadlock"]


class Fault(InputError):
    """The program did something after which it has no meaning."""

    def __init__(
        self, message: str, kind: FaultKind = "out-of-bounds", addresses: str = ""
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.op: Operation | None = None
        self.addresses = addresses


class Memory:
    """`shared` memory is global: all cores see it, and it outlives them."""

    def __init__(self, name: str, size: int, *, shared: bool) -> None:
        self.name = name
        self.shared = shared
        self.data = np.full(size, POISON, np.uint8)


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


@dataclass(frozen=True, slots=True)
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
        shift = sum([int(i) * s for i, s in zip(indices, self.strides, strict=True)])
        return self.shaped((), (), shift)

    def allocation(self) -> "Buffer":
        """All of the allocation, as a flat buffer."""
        start, end = self.bounds
        count = (end - start) * 8 // element_bits(self.dtype)
        return replace(self, shape=(count,), strides=(1,), base=start, offset=0)

    def span(self) -> tuple[int, int]:
        """The first address, and the one after the last, of a buffer with elements."""
        first = last = self.offset
        for size, stride in zip(self.shape, self.strides, strict=True):
            if stride < 0:
                first += (size - 1) * stride
            else:
                last += (size - 1) * stride
        bits = element_bits(self.dtype)
        return self.base + first * bits // 8, self.base - (-(last + 1) * bits // 8)

    def overlaps(self, other: "Buffer") -> bool:
        (start, end), (other_start, other_end) = self.span(), other.span()
        if self.memory is not other.memory or end <= other_start or other_end <= start:
            return False
        return bool(np.shares_memory(self.view(), other.view()))

    def addresses(self) -> str:
        start, end = self.span()
        return f"{self.memory.name} bytes {start}..{end - 1}"

    def check(self, verb: str) -> None:
        """Raise a `Fault` unless every element lies in the allocation."""
        if min(self.shape, default=0) < 0:
            raise Fault(f"{verb} a buffer of negative size {list(self.shape)}")
        if 0 in self.shape:
            return
        start, end = self.span()
        if start < self.bounds[0] or end > self.bounds[1]:
            limit = f"its buffer is bytes {self.bounds[0]}..{self.bounds[1] - 1}"
        elif start < 0 or end > self.memory.data.size:
            limit = f"{self.memory.name} has {self.memory.data.size} bytes"
        else:
            return
        raise Fault(
            f"{verb} {self.addresses()}, but {limit}", addresses=self.addresses()
        )

    def view(self) -> Array:
        """The elements in place; for a mask, the bytes that hold it."""
        if self.dtype.kind == "b":
            return self.memory.data[slice(*self.span())]
        return self._over(self.memory.data, self.base)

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
            self.view()[:] = np.packbits(bits, bitorder="little")
        else:
            self.view()[...] = values

    def _unpacked(self) -> tuple[Array, Array]:
        bits = np.unpackbits(self.view(), bitorder="little")
        return bits, self._over(bits, 8 * (self.base - self.span()[0]))

    def _over(self, data: Array, base: int) -> Array:
        size = self.dtype.itemsize
        strides = [stride * size for stride in self.strides]
        start = base + self.offset * size
        return np.ndarray(self.shape, self.dtype, data, start, strides)
