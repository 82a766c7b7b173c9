"""What all cores of one simulated run share: its conditions, trace and findings."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from opscope.base import Task
from opscope.case import Launch
from opscope.chip import CoreId, Hazard, Site, Trace, TraceWriter
from opscope.interpret import Lanes, Machine, Memory, Program
from opscope.mlir.ir import Operation
from opscope.simulate._gangs import Gangs
from opscope.simulate._pointers import Pointer
from opscope.simulate._tape import Tape
from opscope.socs import DEFAULT_SOC, Soc, socs_named_in
from opscope.tensors import Array

ON_CHIP = {"ub": "UB", "cbuf": "L1", "ca": "L0A", "cb": "L0B", "cc": "L0C"}

# The enclosing loops and their counters, outermost first.
Loops = tuple[tuple[Operation, Any], ...]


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
    # Whether the compiler has had its turn to share work between two vector cores.
    sub_blocks_bound: bool = False
    # Whether it has had its turn to order the cores by the addresses that it chose.
    cores_ordered: bool = True
    soc: Soc = DEFAULT_SOC  # unless the module names its target
    # The inputs, by index, whose length nobody stated. They grow as the source needs.
    guessed: Collection[int] = ()
    # The inputs, by index, that are whole storages, into which the arguments point.
    pointers: Mapping[int, Pointer] = field(default_factory=dict)
    # Whether the guessed end, as outputs, where the kernel's last access to them does.
    probing: bool = False
    # Ops that get other data than usual when they read what was never written.
    scrambled: Collection[Operation] = ()
    noise: Noise | None = None
    float64: bool = False  # for all that is computed, though not for what is stored
    lockstep: bool = True  # without it a run is the same, only slower
    taped: bool = False  # for a recording, which cannot be made in lockstep
    sample: Sequence[int] = ()  # the only blocks that run, if they need no others
    open_loop_limit: int = Machine.open_loop_limit
    locate: Callable[[str, int], tuple[Path, int]] = _as_written


class Chip:
    def __init__(
        self, program: Program, conditions: Conditions, gangs: Gangs, task: Task
    ) -> None:
        self.gangs = gangs
        self.program = program
        self.conditions = conditions
        self.task = task
        self.kernels: dict[int, tuple[str, int]] = {}  # by launch, with their blocks
        self.tape = Tape() if conditions.taped else None
        self.is_source = False
        self.addressed: dict[int, Memory] = {}  # inputs, by index
        self.storages: dict[int, Memory] = {}
        self.writer = TraceWriter()
        self.sites: dict[Operation, int] = {}
        self.instructions: list[tuple[Operation, Loops]] = []
        # What the cores find as they run; races are found afterwards, in the trace.
        self.hazards: dict[Operation, Hazard] = {}
        self.notes: dict[Operation, Hazard] = {}
        # The first read of unwritten data by each op, which may well be harmless.
        self.suspects: dict[Operation, Hazard] = {}
        self.cores: dict[CoreId, int] = {}
        # By event, for blocks in lockstep: each one's address less the first one's.
        self.shifts: dict[int, Array] = {}
        self.lanes: dict[CoreId, int] = {}  # of the cores in lockstep
        self._on_chip: dict[str, int] = {}
        self._places: dict[Operation, tuple[Path | None, int | None]] = {}
        attributes = program.module.root.attributes
        self.soc = next(
            socs_named_in(str(attributes.get("hacc.target"))), conditions.soc
        )
        self.writer.ordered_pipes = self.soc.ordered_pipes
        spec = str(attributes.get("dlti.target_system_spec"))
        stated = re.findall(r'"(\w+)_SIZE"\D+(\d{1,9})\b', spec)
        self.sizes = {**self.soc.memory, **{n: int(s) // 8 for n, s in stated}}

    def core_number(self, core: CoreId, *, in_order: bool) -> int:
        if core not in self.cores:
            self.cores[core] = len(self.cores)
            self.writer.cores.append(core)
            self.writer.in_order.update([self.cores[core]] * in_order)
        return self.cores[core]

    def memory_number(self, memory: Memory) -> int:
        if memory.number < 0:
            memory.number = len(self.writer.memories)
            self.writer.memories.append((memory.name, memory.shared or memory.coupled))
        return memory.number

    def on_chip_memory(self, space: str, lanes: int) -> Memory:
        name = ON_CHIP[space]
        memory = Memory(name, self.sizes[name], shared=False, lanes=lanes)
        memory.number = self._on_chip.get(name, -1)
        self._on_chip[name] = self.memory_number(memory)
        return memory

    def site(self, op: Operation, core: CoreId, loops: Loops) -> Site:
        if op not in self._places:
            self._places[op] = self._place(op)
        counters = [
            int(trip.stack[self.lanes[core]]) if isinstance(trip, Lanes) else trip
            for loop, trip in loops
            if "mapping" not in loop.attributes
        ]
        return Site(op.name, str(core), tuple(counters), *self._places[op], core.block)

    def _place(self, op: Operation) -> tuple[Path | None, int | None]:
        located: Operation | None = op
        while located and located.location.line is None:
            located = located.parent
        path, line, _ = (located or op).location
        return (
            self.conditions.locate(str(path), line) if path and line else (path, line)
        )

    def trace(self) -> Trace:
        def locate(index: int) -> Site:
            core, instruction = places[index].item()
            op, loops = self.instructions[instruction]
            return self.site(op, trace.cores[core], loops)

        trace = self.writer.finish(locate)
        places = trace.events[["core", "instruction"]]
        return trace
