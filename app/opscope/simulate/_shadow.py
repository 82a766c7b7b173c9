"""For each byte of a memory, which store wrote it last; and who is still reading."""

import math
from typing import NamedTuple

import numpy as np

from opscope.interpret import Buffer, Memory
from opscope.mlir.ir import Operation
from opscope.simulate._pipes import Agent
from opscope.tensors import Array

UNWRITTEN = 0
# Written where no race is possible and nobody will ask by whom.
ANONYMOUS = 1


class CoreId(NamedTuple):
    """`launch` counts kernel launches, each of which ends before the next starts."""

    launch: int
    block: int
    kind: str  # "host", "core", "cube" or "vector"
    sub_block: int | None = None

    def __str__(self) -> str:
        if self.kind == "host":
            return "host"
        half = "" if self.sub_block is None else f".{self.sub_block}"
        kind = "" if self.kind == "core" else f"{self.kind} "
        return f"{kind}core {self.block}{half}"


class Access(NamedTuple):
    op: Operation
    core: CoreId
    loops: tuple[tuple[Operation, int], ...]
    pipe: str
    agent: Agent
    time: int
    atomic: bool


class Shadow:
    """One cell per `unit` bytes, as coarse as the accesses so far allow."""

    def __init__(self, memory: Memory, unit: int) -> None:
        self.unit = unit
        self.cells = np.zeros(-(-memory.data.size // unit), np.int32)
        self.given = False  # holds an input, so it is defined from the start
        self.cleared = False  # by the caller, should the kernel add to it atomically
        self.reach = 0
        # Per agent, its reads of distinct views, oldest first.
        self.reads: dict[Agent, dict[Buffer, Access]] = {}

    def of(self, buffer: Buffer) -> Array:
        """The cells of each element, along one more axis; of a mask, all in a row."""
        packed = buffer.dtype.kind == "b"
        size = 1 if packed else buffer.dtype.itemsize
        unit = math.gcd(self.unit, size, buffer.base)
        if unit != self.unit:
            self.cells, self.unit = np.repeat(self.cells, self.unit // unit), unit
        if (missing := -(-buffer.memory.data.size // unit) - self.cells.size) > 0:
            self.cells = np.pad(self.cells, (0, missing))
        if packed:
            return self.cells[slice(*buffer.span())]
        count, width = size // unit, self.cells.itemsize
        return np.ndarray(
            (*buffer.shape, count),
            self.cells.dtype,
            self.cells,
            (buffer.base // unit + buffer.offset * count) * width,
            (*[stride * count * width for stride in buffer.strides], width),
        )


def distinct(cells: Array) -> list[int]:
    lowest, highest = int(cells.min()), int(cells.max())
    if lowest == highest:
        return [lowest]
    if highest - lowest > cells.size:
        return list(np.unique(cells).tolist())
    counts = np.bincount((cells - lowest).reshape(-1))
    return list((np.flatnonzero(counts) + lowest).tolist())


def addresses_where(buffer: Buffer, chosen: Array) -> str:
    """The range of the bytes whose cells, as `Shadow.of` gave them, are `chosen`."""
    if buffer.dtype.kind == "b" or not buffer.ndim:
        return buffer.addresses()
    indices = np.nonzero(chosen.any(-1))
    steps = zip(indices, buffer.strides, strict=True)
    offsets = np.asarray(sum(index * stride for index, stride in steps))
    first, last = int(offsets.min()), int(offsets.max())
    return buffer.shaped((last - first + 1,), (1,), first).addresses()
