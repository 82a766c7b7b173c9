"""What the cores did, as an array of plain records that native code can fill too."""

import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from opscope.chip._hazards import Site
from opscope.tensors import Array

PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "ALL")


class EventKind(IntEnum):
    READ = 0
    WRITE = 1
    REWRITE = 2  # a write that left every byte written earlier as it was
    ATOMIC = 3
    SET = 4  # of the flag `target`, from `pipe` to `peer`
    WAIT = 5
    ORDER = 6  # `peer` waits for `pipe`, with no flag; a barrier if they are the same
    SIGNAL = 7  # the flag `target` between cores, after `pipe`; `peer` is a `Scope`
    AWAIT = 8  # recorded when the wait is over, or when it is certain never to be


class Scope(IntEnum):
    """Whom a signal reaches. Each receiver waits for all senders of one kind."""

    PARTNERS = 0  # the block's cores of the other kind
    TWINS = 1  # the block's cores of this kind
    ALIKE = 2  # the launch's cores of this kind
    ALL = 3
    FIRST_PAIR = 4  # between the cube core and one vector core, as Matmul's requests go
    SECOND_PAIR = 5


# Laid out as a C compiler would, in 32 bytes.
EVENT = np.dtype(
    [
        ("kind", "u1"),
        ("pipe", "u1"),
        ("peer", "u1"),
        ("core", "i4"),
        ("site", "i4"),  # the same for each execution of one place in the code
        ("instruction", "i4"),  # the same for the events of one such execution
        ("target", "i4"),  # a memory or a flag
        ("footprint", "i4"),
        ("address", "i8"),  # of the lowest byte
    ],
    align=True,
)
_FIELDS = len(EVENT.names or ())


class CoreId(NamedTuple):
    """`launch` counts kernel launches, each of which ends before the next starts."""

    launch: int
    block: int
    kind: str  # "host", "cube", "vector", or "core" for code that is not yet split
    sub_block: int | None = None

    def __str__(self) -> str:
        if self.kind == "host":
            return "host"
        half = "" if self.sub_block is None else f".{self.sub_block}"
        kind = "" if self.kind == "core" else f"{self.kind} "
        return f"{kind}core {self.block}{half}"


class Footprint(NamedTuple):
    """Runs of `length` bytes, repeated `counts` times at `strides`, outermost first."""

    length: int
    counts: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()

    @staticmethod
    @functools.lru_cache(1 << 12)
    def of(shape: tuple[int, ...], strides: tuple[int, ...], size: int) -> "Footprint":
        """Of elements of `size` bytes, at `strides` in bytes."""
        steps: list[tuple[int, int]] = []
        for stride, count in sorted(zip(map(abs, strides), shape, strict=True)):
            if stride <= size:
                size += (count - 1) * stride
            elif count > 1:
                steps.insert(0, (count, stride))
        return Footprint(size, *zip(*steps, strict=True))

    def offsets(self) -> Array:
        """Where each run starts."""
        starts = np.zeros(1, np.int64)
        for count, stride in zip(self.counts, self.strides, strict=True):
            starts = np.add.outer(starts, np.arange(count) * stride).ravel()
        return starts


@dataclass(frozen=True, eq=False)
class Trace:
    """`events` are in an order in which they could have been issued.

    Their numbers index `cores`, `memories` and `footprints`. A memory is a name, and
    whether all cores share it; if not, each has its own. The cores `in_order` run code
    that has no flags yet, so each of their instructions ends before the next starts.
    """

    events: Array
    cores: Sequence[CoreId]
    memories: Sequence[tuple[str, bool]]
    footprints: Sequence[Footprint]
    locate: Callable[[int], Site]  # of the event with that index
    in_order: Collection[int] = ()
    ordered_pipes: Sequence[str] = ("S", "M")  # each keeps its instructions in order


class TraceWriter:
    """Gathers a trace in Python."""

    def __init__(self) -> None:
        self.cores: list[CoreId] = []
        self.memories: list[tuple[str, bool]] = []
        self.footprints: dict[Footprint, int] = {}
        self.in_order: set[int] = set()
        self.ordered_pipes = Trace.ordered_pipes
        self.done: list[Array] = []  # the events before those in `rows`
        self.rows: list[int] = []  # EVENT's fields, row after row

    def __len__(self) -> int:
        return len(self.rows) // _FIELDS

    def take(self) -> Array:
        """Empties `rows`."""
        table = np.array(self.rows, np.int64).reshape(-1, _FIELDS)
        self.rows = []
        return np.rec.fromarrays(table.T, EVENT).view(EVENT, np.ndarray)

    def finish(self, locate: Callable[[int], Site]) -> Trace:
        parts = [part.view(np.uint8) for part in (*self.done, self.take())]
        events = np.concatenate(parts).view(EVENT)
        footprints = list(self.footprints)
        return Trace(
            events,
            self.cores,
            self.memories,
            footprints,
            locate,
            self.in_order,
            self.ordered_pipes,
        )
