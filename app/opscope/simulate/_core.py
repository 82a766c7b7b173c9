"""One simulated core: a machine whose every memory access is checked and recorded."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from opscope.base import UnsupportedError
from opscope.chip import (
    MAX_RECORDED_EVENTS,
    PIPES,
    Access,
    Breach,
    CoreId,
    EventKind,
    Footprint,
    Hazard,
    Scope,
    Signals,
)
from opscope.interpret import Buffer, Fault, Machine, Memory, as_array, is_undefined
from opscope.mlir.ir import Operation, Type
from opscope.simulate._chip import ON_CHIP, Chip
from opscope.simulate._coupling import CoupledMemories
from opscope.simulate._scheduler import Turns
from opscope.simulate._signature import ADDRESS_SHIFT
from opscope.tensors import Array

_PIPES = {name: number for number, name in enumerate(PIPES)}
_READ, _WRITE, _REWRITE, _ATOMIC, _SET, _WAIT, _ORDER, _SIGNAL, _AWAIT = map(
    int, EventKind
)
_MEETINGS = {
    "ALL": (Scope.ALL, ("cube", "vector")),
    "ALL_CUBE": (Scope.ALIKE, ("cube",)),
    "ALL_VECTOR": (Scope.ALIKE, ("vector",)),
    "ALL_SUB_VECTOR": (Scope.TWINS, ("vector",)),
}
_MAX_GUESSED_BYTES = 1 << 28
_Tile = tuple[int, Footprint]  # of an access: its lowest address, and its bytes


class Stuck(Exception):
    """Ends a run at a wait that is never over, or once its recording is full."""


@dataclass
class Team:
    """Cores that run at the same time, and the signals under way between them."""

    blocks: int
    signals: Signals[None]
    coupled: CoupledMemories | None = None  # if a cube core has vector cores
    turns: Turns = field(default_factory=Turns)
    workspaces: dict[object, Memory] = field(default_factory=dict)


class Core(Machine):
    def __init__(self, chip: Chip, name: CoreId, team: Team, pipelined: bool) -> None:
        super().__init__(chip.program, chip.task, float64=chip.conditions.float64)
        self.chip = chip
        self.name = name
        self.team = team
        self.block, self.blocks = name.block, team.blocks
        if name.sub_block is not None:
            self.sub_block, self.sub_blocks = name.sub_block, 2
        self.open_loop_limit = chip.conditions.open_loop_limit
        self.scrambles = bool(chip.conditions.scrambled)
        self._noise = chip.conditions.noise
        if self._noise:
            self.observe = self._imitate_decomposition
        self._pipelined = self._has_flags = pipelined
        self._tape = chip.tape
        self._sees_all = bool(chip.tape) and name.kind != "host"
        self._locked = False
        self._memories: dict[str, Memory] = {}
        # The instruction last recorded, and its columns in the trace.
        self._last: tuple[Operation | None, object] = None, None
        self._columns = 0, 0, 0

    def call(self, function: Operation, arguments: Sequence[Any]) -> list[Any]:
        """Flags do not reach into a function; one that has none yet runs in order."""
        outer, is_inner = self._has_flags, bool(self.values)
        name = function.attributes["sym_name"]
        self._has_flags = self._pipelined and name in self.chip.conditions.pipelined
        try:
            if is_inner:
                self.order("ALL", "ALL", function)
            returned = super().call(function, arguments)
        except Fault as fault:
            op = fault.op or function
            hazard = Hazard(fault.breach, self.access(op), detail=fault.detail)
            self.chip.hazards.setdefault(op, hazard)
            raise
        if is_inner:
            self.order("ALL", "ALL", function)
        self._has_flags = outer
        return returned

    @property
    def current(self) -> CoreId:
        """Until it is lowered, a loop that is mapped to blocks stands for the cores."""
        for loop, trip in self.loops:
            mapping = loop.attributes.get("mapping")
            if mapping and getattr(mapping[0], "name", "") == "hivm.block":
                return self.name._replace(block=trip)
        return self.name

    def access(self, op: Operation, verb: str = "", source: Any = None) -> Access:
        place = source.addresses() if isinstance(source, Buffer) else None
        site = self.chip.site(op, self.current, self.loops)
        event = len(self.chip.writer) if self._tape else None
        return Access(site, verb, place, event=event)

    def round(self, values: Any, declared: Type) -> Array:
        if self._noise:
            values = self._noise.disturbed(values, declared.dtype)
        return Machine.round(self, values, declared)

    def _imitate_decomposition(self, op: Operation, results: tuple[Any, ...]) -> None:
        if self._noise and results and isinstance(results[0], np.ndarray):
            operands = [self.values[value] for value in op.operands]
            self.values[op.results[0]] = self._noise.changed(op, operands, results[0])

    # The trace

    def _begin(self, op: Operation) -> tuple[int, int, int]:
        """The core, the site and the instruction of the events of `op`."""
        last, loops = self._last
        if op is not last or self.loops is not loops:
            chip, core = self.chip, self._columns[0]
            if self.loops is not loops:
                core = chip.core_number(self.current, in_order=not self._pipelined)
            site = chip.sites.setdefault(op, len(chip.sites))
            self._last = op, self.loops
            self._columns = core, site, len(chip.instructions)
            chip.instructions.append(self._last)
        return self._columns

    def _record(
        self, op: Operation, kind: int, pipe: str, peer: int, flag: int
    ) -> None:
        row = kind, _PIPES[pipe], peer, *self._begin(op), flag, 0, 0
        self.chip.writer.rows += row

    def _record_access(
        self, op: Operation, kind: int, pipe: str, memory: Memory, tile: _Tile
    ) -> None:
        writer, (address, footprint) = self.chip.writer, tile
        shape = writer.footprints.setdefault(footprint, len(writer.footprints))
        number = _PIPES[pipe if self._has_flags == self._pipelined else "S"]
        target = self.chip.memory_number(memory)
        writer.rows += kind, number, 0, *self._begin(op), target, shape, address

    def _tape_access(self, buffer: Buffer, was_written: bool) -> None:
        assert self._tape
        self._tape.note(len(self.chip.writer) - 1, buffer, was_written)
        if len(self.chip.writer) >= MAX_RECORDED_EVENTS:
            raise Stuck

    def _tape_stray(self, buffer: Buffer, op: Operation, verb: str, pipe: str) -> None:
        assert self._tape
        start, _, _, footprint = buffer.layout()
        apart = Memory(buffer.memory.name, 0, shared=False)
        self._tape.strays[len(self.chip.writer)] = buffer.memory
        kind, pipe = _READ if verb == "reads" else _WRITE, pipe.replace("atomic", "S")
        self._record_access(op, kind, pipe, apart, (start, footprint))
        self._tape_access(buffer, False)

    # Memory

    def on_chip(self, space: str, coupling: int | None = None) -> Memory:
        chip, name, coupled = self.chip, ON_CHIP[space], self.team.coupled
        # Until the cores are ordered anew, a buffer between them shares its bytes with
        # others that nothing protects yet. So it is kept apart.
        key = None if chip.conditions.cores_ordered else coupling
        is_coupled = chip.conditions.cores_ordered or coupling is not None
        if coupled and is_coupled and name in chip.soc.coupled_memories:
            return coupled.get(self.name, name, chip.sizes[name], self.lanes, key)
        if space not in self._memories:
            self._memories[space] = self.chip.on_chip_memory(space, self.lanes)
        return self._memories[space]

    def allocate_coupled(self, space: str, size: int, coupling: int) -> Memory | None:
        if not (coupled := self.team.coupled):
            return None
        return coupled.allocate(self.name, ON_CHIP[space], size, self.lanes, coupling)

    def at_address(self, address: int, dtype: np.dtype[Any]) -> Buffer:
        for pointer in self.chip.conditions.pointers.values():
            memory = self.chip.storages[pointer.storage]
            if 0 <= (base := address - pointer.address) < memory.size:
                return Buffer(memory, dtype, (), (), (0, memory.size), base)
        if self.chip.storages:  # as for an entry of a table that is masked off
            return Buffer(Memory("no tensor", 0, shared=True), dtype, (), (), (0, 0))
        index, rest = divmod(address + (1 << ADDRESS_SHIFT - 1), 1 << ADDRESS_SHIFT)
        if index not in self.chip.addressed:
            raise UnsupportedError(
                f"the address {address:#x} is in no buffer that Opscope has; let it "
                "generate the argument that holds this address"
            )
        memory, base = self.chip.addressed[index], rest - (1 << ADDRESS_SHIFT - 1)
        return Buffer(memory, dtype, (), (), (0, memory.size), base)

    def address_of(self, memory: Memory) -> int:
        for pointer in self.chip.conditions.pointers.values():
            if self.chip.storages[pointer.storage] is memory:
                return pointer.address
        for index, known in self.chip.addressed.items():
            if known is memory:
                return index << ADDRESS_SHIFT
        raise UnsupportedError(f"{memory.name} has no address that Opscope knows")

    def workspace(self, op: Operation, size: int, offset: int | None) -> Buffer:
        byte = np.dtype(np.int8)
        if offset is None:
            return self.allocate("workspace", (size,), byte, shared=True)
        # Until the split, each of a block's two vector cores is its own cube core too.
        owner = self.name.block, self.name.kind == "core" and self.sub_block
        memory = self.team.workspaces.setdefault(
            owner, Memory("workspace", 0, shared=True, lanes=self.lanes)
        )
        if (missing := offset + size - memory.size) > 0:
            memory.extend(self.allocate("", (missing,), byte, shared=True).memory.data)
        return Buffer.at(memory, offset, (size,), byte)

    def is_unset(self, value: Any) -> bool:
        if not isinstance(value, Buffer) or not value.size:
            return is_undefined(value)
        value.check("reads")
        memory, (start, _, _, footprint) = value.memory, value.layout()
        return not (memory.given or memory.shadow.touches(start, footprint))

    def read(self, source: Any, op: Operation, pipe: str = "S") -> Array:
        if type(source) is not Buffer:
            if is_undefined(source) and source.size:
                return self._read_unwritten(source, op, None)
            return as_array(source)
        if not (tile := self._reach(source, op, "reads", pipe)):
            return _what_exists(source)
        memory, values = source.memory, source.load()
        is_atomic = pipe == "atomic" or (memory.shared and self._is_atomic(op))
        if not is_atomic and self._is_watched(memory):
            self._record_access(op, _READ, pipe, memory, tile)
            if self._tape:
                self._tape_access(source, False)
        address, footprint = tile
        if memory.given or memory.shadow.covers(address, footprint):
            return values
        if source.dtype.kind == "b" and memory.shadow.touches(address, footprint):
            return values  # a mask's span has gaps that are not part of it
        if pipe == "atomic" and memory.cleared:
            return np.where(_written(source), values, np.zeros((), values.dtype))
        return self._read_unwritten(values, op, source)

    def quotient(self, values: Array, divisor: Any, op: Operation) -> Array:
        """Only a script's own inputs say that a zero can really occur."""
        is_scrambled = op in self.chip.conditions.scrambled
        is_real = is_scrambled or (self.chip.is_source and self.chip.storages)
        if not is_real or np.all(getattr(divisor, "stack", divisor)):
            return values
        self.chip.suspects.setdefault(op, Hazard(Breach.ZERO_DIVISOR, self.access(op)))
        if not is_scrambled:
            return values
        return np.where(divisor == 0, np.ones((), values.dtype), values)

    def _read_unwritten(
        self, values: Array, op: Operation, source: Buffer | None
    ) -> Array:
        if op not in self.chip.suspects:
            access = self.access(op, "reads", source and _unwritten_part(source))
            self.chip.suspects[op] = Hazard(Breach.UNWRITTEN, access)
        if op not in self.chip.conditions.scrambled:
            return values
        # Unlike the NaN, -1 or true that unwritten memory normally holds.
        junk = np.array(0 if values.dtype.kind == "b" else 77).astype(values.dtype)
        return np.where(_written(source) if source else False, values, junk)

    def write(
        self,
        target: Buffer,
        values: Any,
        op: Operation,
        pipe: str = "S",
        *,
        atomic: bool = False,
    ) -> None:
        if not (tile := self._reach(target, op, "writes", pipe)):
            return
        memory, kind = target.memory, _WRITE
        address, footprint = tile
        if atomic or (memory.shared and self._is_atomic(op)):
            kind = _ATOMIC
        elif memory.shared and self._is_rewritten(target, tile, values):
            kind = _REWRITE
        target.store(values)
        memory.shadow.mark(address, footprint)
        if self._is_watched(memory):
            self._record_access(op, kind, pipe, memory, tile)
            if self._tape:
                self._tape_access(target, True)

    def _is_watched(self, memory: Memory) -> bool:
        return memory.shared or memory.coupled or self._has_flags or self._sees_all

    def _is_rewritten(self, target: Buffer, tile: _Tile, values: Any) -> bool:
        """Whether it was written before, and these values would change none of that."""
        if not target.memory.shadow.touches(*tile):
            return False
        before = target.load()
        after = before.copy()
        np.copyto(after, values, "unsafe", _written(target))
        return after.tobytes() == before.tobytes()

    def _is_atomic(self, op: Operation) -> bool:
        """Triton's atomics are plain loops over memory until they are converted."""
        return self._locked or "GenericAtomicRMW" in op.attributes

    def _reach(
        self, buffer: Buffer, op: Operation, verb: str, pipe: str = "S"
    ) -> _Tile | None:
        """None unless it has elements, all in memory."""
        if min(buffer.shape, default=1) <= 0:
            buffer.check(verb)
            return None
        memory, (low, high) = buffer.memory, buffer.bounds
        start, end, _, footprint = buffer.layout()
        if end > memory.reach:
            memory.reach = end
        if self._tape:
            self._tape.meet(memory)
            if (start < 0 or end > memory.size) and memory.pattern is None:
                self._tape_stray(buffer, op, verb, pipe)
        if start < low or end > high or start < 0 or end > memory.size:
            self._overrun(buffer, op, verb)
            if start < 0 or end > memory.size:
                return None
        return start, footprint

    def _overrun(self, buffer: Buffer, op: Operation, verb: str) -> None:
        """The run goes on, unless a store leaves the memory altogether."""
        memory, (start, end) = buffer.memory, buffer.span()
        # A store where the source has none is wrong at any length.
        is_fair = start >= 0 and (verb == "reads" or self.chip.is_source)
        pattern = memory.pattern if is_fair else None
        found = self.chip.hazards if pattern is None else self.chip.notes
        if op not in found:
            breach = Breach.OUTSIDE if pattern is None else Breach.GUESSED
            access = self.access(op, verb, buffer)
            found[op] = Hazard(breach, access, detail=buffer.limit_passed())
        if pattern is not None:
            _lengthen(memory, pattern, end)
            return
        is_lost = verb == "writes" or buffer.dtype.kind == "b" or not memory.shared
        if is_lost and (start < 0 or end > memory.size):
            buffer.check(verb)

    # Synchronisation

    def set_flag(self, source: str, target: str, event: int, op: Operation) -> None:
        if self._has_flags:
            self._record(op, _SET, source, _PIPES[target], event)

    def wait_flag(self, source: str, target: str, event: int, op: Operation) -> None:
        if self._has_flags:
            self._record(op, _WAIT, source, _PIPES[target], event)

    def order(self, earlier: str, later: str, op: Operation) -> None:
        if self._pipelined:
            self._record(op, _ORDER, earlier, _PIPES[later], 0)

    def hold_lock(self, held: bool) -> None:
        self._locked = held

    def signal_cores(self, scope: Scope, flag: int, pipe: str, op: Operation) -> None:
        self._record(op, _SIGNAL, pipe, scope, flag)
        self.team.signals.send(self.name, scope, flag, None)

    def await_cores(self, flag: int, op: Operation) -> None:
        signals, name = self.team.signals, self.name
        has_come = self.team.turns.wait(lambda: signals.has_come(name, flag))
        # In unsplit code, a wait may be written before its set.
        if has_come or name.kind != "core":
            self._record(op, _AWAIT, "S", 0, flag)
            if not signals.receive(name, flag):
                raise Stuck

    def meet_cores(self, mode: str, op: Operation) -> None:
        self.order("ALL", "ALL", op)
        if mode in _MEETINGS:
            scope, kinds = _MEETINGS[mode]
            if self.name.kind in (*kinds, "core"):
                self.signal_cores(scope, -1 - scope, "ALL", op)
                self.await_cores(-1 - scope, op)


def _written(buffer: Buffer) -> Array:
    """For each element, whether it was written. A mask is written or not as a whole."""
    memory, size = buffer.memory, buffer.dtype.itemsize
    start, _, steps, footprint = buffer.layout()
    if buffer.dtype.kind == "b":
        return np.array(memory.shadow.touches(start, footprint))
    first = buffer.base + buffer.offset * size
    return memory.shadow.elements(first, buffer.shape, steps, size)


def _unwritten_part(buffer: Buffer) -> Buffer:
    """From the first element that was never written to the last."""
    offsets = buffer.offsets()[~np.broadcast_to(_written(buffer), buffer.shape)]
    return buffer.shaped((int(np.ptp(offsets)) + 1,), (1,), int(offsets.min()))


def _what_exists(buffer: Buffer) -> Array:
    """The elements that lie in memory, and zeros for the rest."""
    values, size = np.zeros(buffer.shape, buffer.dtype), buffer.dtype.itemsize
    if values.size:
        before, start = divmod(buffer.base, size)
        count = (buffer.memory.size - start) // size
        whole = replace(buffer, shape=(count,), strides=(1,), base=start, offset=0)
        offsets = buffer.offsets() + before + buffer.offset
        inside = (offsets >= 0) & (offsets < count)
        values[inside] = whole.view()[offsets[inside]] if count else 0
    return values


def _lengthen(memory: Memory, pattern: Array, end: int) -> None:
    """By whole copies of what it began with, so that the data repeat."""
    if end > _MAX_GUESSED_BYTES:
        raise UnsupportedError(
            f"the kernel reaches byte {end:,} of {memory.name}, which is too far for a "
            "buffer of unstated length; give its scalars (--scalar) or its length "
            "(--buffer)"
        )
    if (missing := end - memory.size) > 0:
        copies = -(-max(missing, memory.size) // pattern.size)
        memory.extend(np.tile(pattern, copies))
