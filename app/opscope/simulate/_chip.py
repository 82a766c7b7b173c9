"""What all cores of one simulated run share: global memory's history, and findings."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from opscope.base import Task
from opscope.case import Launch
from opscope.interpret import Buffer, FaultKind, Machine, Memory, Program
from opscope.mlir.ir import Operation
from opscope.simulate._hazards import Hazard, Site
from opscope.simulate._shadow import Access, CoreId, Shadow
from opscope.tensors import Array

MAX_HAZARDS = 20

# Per address space: its name, and its size in bytes on 910B unless the module says.
_ON_CHIP = {
    "ub": ("UB", 192 << 10),
    "cbuf": ("L1", 512 << 10),
    "ca": ("L0A", 64 << 10),
    "cb": ("L0B", 64 << 10),
    "cc": ("L0C", 128 << 10),
}


def _as_written(file: str, line: int) -> tuple[Path, int]:
    return Path(file), line


class Noise(Protocol):
    """Imitates another correct program, with other rounding errors."""

    def disturbed(self, values: Any, dtype: np.dtype[Any]) -> Any:
        """Values that are about to be rounded to `dtype`."""

    def changed(self, op: Operation, operands: Sequence[Any], result: Array) -> Array:
        """The first result of an op."""


@dataclass(frozen=True)
class Conditions:
    """All that decides a run, besides the module and its inputs."""

    launch: Launch = field(default_factory=Launch)
    # Whether the kernel runs once for each program of the grid.
    triton: bool = False
    # For a kernel that asks for its block's index but does not say how many there are.
    default_blocks: int = 1
    # Functions whose pipes run at the same time, and are ordered only by flags.
    pipelined: Collection[str] = ()
    # Ops that get other data than usual when they read what was never written.
    scrambled: Collection[Operation] = ()
    noise: Noise | None = None
    open_loop_limit: int = Machine.open_loop_limit
    locate: Callable[[str, int], tuple[Path, int]] = _as_written


class Chip:
    def __init__(self, program: Program, conditions: Conditions, task: Task) -> None:
        self.program = program
        self.conditions = conditions
        self.task = task
        self.launches = 0
        self.stores: list[Access | None] = [None, None]  # UNWRITTEN and ANONYMOUS
        self.hazards: dict[object, Hazard] = {}
        # The first read of unwritten data by each op, which may well be harmless.
        self.suspects: dict[Operation, Hazard] = {}
        self._shadows: WeakKeyDictionary[Memory, Shadow] = WeakKeyDictionary()

    def shadow(self, buffer: Buffer) -> Shadow:
        shadow = self._shadows.get(buffer.memory)
        if shadow is None:
            shadow = Shadow(buffer.memory, buffer.dtype.itemsize)
            self._shadows[buffer.memory] = shadow
        return shadow

    def forget_reads(self) -> None:
        for shadow in self._shadows.values():
            shadow.reads.clear()

    def on_chip_memory(self, space: str) -> Memory:
        name, size = _ON_CHIP[space]
        spec = str(self.program.module.root.attributes.get("dlti.target_system_spec"))
        stated = re.search(rf'"{name}_SIZE"\D+(\d{{1,9}})\b', spec)
        return Memory(name, int(stated[1]) // 8 if stated else size, shared=False)

    def site(
        self, op: Operation, core: CoreId, loops: Iterable[tuple[Operation, int]]
    ) -> Site:
        located: Operation | None = op
        while located and located.location.line is None:
            located = located.parent
        path, line, _ = (located or op).location
        if path and line:
            path, line = self.conditions.locate(str(path), line)
        counters = [trip for loop, trip in loops if "mapping" not in loop.attributes]
        return Site(op.name, str(core), tuple(counters), path, line)

    def report(
        self, key: object, kind: FaultKind, message: str, site: Site, addresses: str
    ) -> None:
        """Record the first hazard with this `key`."""
        if self.has_room_for(key):
            self.hazards[key] = Hazard(kind, message, site, addresses)

    def has_room_for(self, key: object) -> bool:
        return key not in self.hazards and len(self.hazards) < MAX_HAZARDS
