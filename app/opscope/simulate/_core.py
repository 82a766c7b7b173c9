"""One simulated core: a machine whose every memory access is checked and recorded."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from opscope.interpret import Buffer, Fault, Machine, Memory, is_undefined
from opscope.mlir.ir import Operation, Type
from opscope.simulate._chip import Chip
from opscope.simulate._hazards import Hazard
from opscope.simulate._pipes import Clock, Pipes
from opscope.simulate._scheduler import Turns
from opscope.simulate._shadow import (
    ANONYMOUS,
    UNWRITTEN,
    Access,
    CoreId,
    Shadow,
    addresses_where,
    distinct,
)
from opscope.tensors import Array

# A pipe that never waits for another would otherwise remember reads without end.
_MAX_OPEN_READS = 256
_MEETINGS = {
    "ALL": ("cube", "vector"),
    "ALL_CUBE": ("cube",),
    "ALL_VECTOR": ("vector",),
    "ALL_SUB_VECTOR": ("vector",),
}


@dataclass
class Team:
    """Cores that run at the same time, and the signals under way between them."""

    members: Sequence[CoreId]
    blocks: int
    turns: Turns = field(default_factory=Turns)
    workspaces: dict[int, Memory] = field(default_factory=dict)
    # By receiver and flag, then by all who must send, then by sender.
    signals: defaultdict[
        tuple[CoreId, object], dict[tuple[CoreId, ...], dict[CoreId, deque[Clock]]]
    ] = field(default_factory=lambda: defaultdict(dict))


class Core(Machine):
    def __init__(self, chip: Chip, name: CoreId, team: Team) -> None:
        super().__init__(chip.program, chip.task)
        self.chip = chip
        self.name = name
        self.team = team
        self.block, self.blocks = name.block, team.blocks
        if name.sub_block is not None:
            self.sub_block, self.sub_blocks = name.sub_block, 2
        self.open_loop_limit = chip.conditions.open_loop_limit
        if chip.conditions.noise is not None:
            self.observe = self._imitate_decomposition
        self._pipes = Pipes(name)
        self._pipelined = False
        self._locked = False
        self._memories: dict[str, Memory] = {}
        self._has_partner = len({member.kind for member in team.members}) > 1

    def call(self, function: Operation, arguments: Sequence[Any]) -> list[Any]:
        outer = self._pipelined
        self._pipelined = (
            function.attributes["sym_name"] in self.chip.conditions.pipelined
        )
        self.order("ALL", "ALL")
        try:
            returned = super().call(function, arguments)
        except Fault as fault:
            site = self.chip.site(fault.op or function, self.current, self.loops)
            self.chip.report(fault, fault.kind, fault.message, site, fault.addresses)
            raise
        finally:
            self._report_unanswered()
        self.order("ALL", "ALL")
        self._pipelined = outer
        return returned

    def _report_unanswered(self) -> None:
        for op, loops, (source, target, event), _ in self._pipes.unanswered():
            flag = f"flag {source} to {target}, event {event}"
            message = f"{op.name} waits for ever: nothing sets {flag}"
            site = self.chip.site(op, self.name, loops)
            self.chip.report(op, "deadlock", message, site, flag)

    @property
    def current(self) -> CoreId:
        """Until it is lowered, a loop that is mapped to blocks stands for the cores."""
        for loop, trip in self.loops:
            mapping = loop.attributes.get("mapping")
            if mapping and getattr(mapping[0], "name", "") == "hivm.block":
                return self.name._replace(block=trip)
        return self.name

    def round(self, values: Any, declared: Type) -> Array:
        if self.chip.conditions.noise is not None:
            values = self.chip.conditions.noise.disturbed(values, declared.dtype)
        return super().round(values, declared)

    def _imitate_decomposition(self, op: Operation, results: tuple[Any, ...]) -> None:
        noise = self.chip.conditions.noise
        if noise and results and isinstance(results[0], np.ndarray):
            operands = [self.values[value] for value in op.operands]
            self.values[op.results[0]] = noise.changed(op, operands, results[0])

    # Memory

    def on_chip(self, space: str) -> Memory:
        if space not in self._memories:
            self._memories[space] = self.chip.on_chip_memory(space)
        return self._memories[space]

    def workspace(self, op: Operation, size: int, offset: int | None) -> Buffer:
        byte = np.dtype(np.int8)
        if offset is None:
            return self.allocate("workspace", (size,), byte, shared=True)
        memory = self.team.workspaces.setdefault(
            self.block, Memory("workspace", 0, shared=True)
        )
        if (missing := offset + size - memory.data.size) > 0:
            more = self.allocate("", (missing,), byte, shared=True).memory.data
            memory.data = np.concatenate([memory.data, more])
        return Buffer.at(memory, offset, (size,), byte)

    def is_unset(self, value: Any) -> bool:
        if not isinstance(value, Buffer) or not value.size:
            return is_undefined(value)
        value.check("reads")
        shadow = self.chip.shadow(value)
        return not shadow.given and not shadow.of(value).any()

    def read(self, source: Any, op: Operation, pipe: str = "S") -> Array:
        if not isinstance(source, Buffer):
            if is_undefined(source) and source.size:
                return self._read_unwritten(source, np.True_, op, "an empty tensor")
            return np.asarray(source)
        self._check_bounds(source, op, "reads")
        values = source.load()
        if not values.size:
            return values
        shadow = self.chip.shadow(source)
        shadow.reach = max(shadow.reach, source.span()[1])
        if pipe != "atomic" and self._may_race(source):
            access = self._access(op, pipe, atomic=False)
            self._check_writers(source, shadow.of(source), access, None)
            reads = shadow.reads.setdefault(access.agent, {})
            reads.pop(source, None)
            reads[source] = access
            if len(reads) > _MAX_OPEN_READS:
                del reads[next(iter(reads))]
        if shadow.given or (cells := shadow.of(source)).all():
            return values
        if source.dtype.kind == "b":  # its span has gaps that are not part of it
            if cells.any():
                return values
            return self._read_unwritten(values, np.True_, op, source.addresses())
        missing = cells == UNWRITTEN
        if pipe == "atomic" and shadow.cleared:
            return np.where(missing.any(-1), np.zeros((), values.dtype), values)
        where = "" if op in self.chip.suspects else addresses_where(source, missing)
        return self._read_unwritten(values, missing.any(-1), op, where)

    def _check_bounds(self, buffer: Buffer, op: Operation, verb: str) -> None:
        """Running into a neighbour on the chip is a hazard, but the run can go on."""
        try:
            buffer.check(verb)
        except Fault as fault:
            start, end = buffer.span()
            if (
                start < 0
                or end > buffer.memory.data.size
                or min(buffer.shape, default=0) < 0
            ):
                raise
            site = self.chip.site(op, self.current, self.loops)
            message = f"{op.name} {fault.message}"
            self.chip.report(op, fault.kind, message, site, fault.addresses)

    def _read_unwritten(
        self, values: Array, missing: Any, op: Operation, where: str
    ) -> Array:
        if op not in self.chip.suspects:
            message = (
                f"{op.name} reads {where}, never written, and it reaches an output"
            )
            site = self.chip.site(op, self.current, self.loops)
            self.chip.suspects[op] = Hazard("uninitialized", message, site, where)
        if op in self.chip.conditions.scrambled:
            # Unlike the NaN, -1 or true that unwritten memory normally holds.
            junk = np.array(0 if values.dtype.kind == "b" else 77).astype(values.dtype)
            return np.where(missing, junk, values)
        return values

    def write(
        self,
        target: Buffer,
        values: Any,
        op: Operation,
        pipe: str = "S",
        *,
        atomic: bool = False,
    ) -> None:
        self._check_bounds(target, op, "writes")
        if not target.size:
            return
        shadow = self.chip.shadow(target)
        shadow.reach = max(shadow.reach, target.span()[1])
        cells, number = shadow.of(target), ANONYMOUS
        if target.memory.shared or self._pipelined:
            access = self._access(op, pipe, atomic=atomic)
            self._check_writers(target, cells, access, values)
            self._check_readers(target, shadow, access)
            number = len(self.chip.stores)
            self.chip.stores.append(access)
        cells[...] = number
        target.store(values)

    # Races

    def _may_race(self, buffer: Buffer) -> bool:
        return self._pipelined or (self._has_partner and buffer.memory.shared)

    def _access(self, op: Operation, pipe: str, *, atomic: bool) -> Access:
        pipe = pipe if self._pipelined else "S"
        stamp = self._pipes.tick(pipe)
        # Triton's atomics are plain loops over memory until they are converted.
        atomic = atomic or self._locked or "GenericAtomicRMW" in op.attributes
        return Access(op, self.current, self.loops, pipe, *stamp, atomic)

    def _check_writers(
        self, buffer: Buffer, cells: Array, access: Access, written: Any
    ) -> None:
        """`written` is what is about to be stored; None for a read."""
        for number in distinct(cells):
            earlier = self.chip.stores[number]
            if earlier is None or not self._races(earlier, access, written is not None):
                continue
            if not self.chip.has_room_for((earlier.op, access.op)):
                continue
            shared = cells == number
            twins = earlier.core._replace(sub_block=self.name.sub_block) == access.core
            if twins and earlier.core != access.core and buffer.dtype.kind != "b":
                # Both halves of a block run the same code, and may repeat a store.
                same = buffer.load() == written
                if same[shared.any(-1)].all():
                    continue
            verb = "reads" if written is None else "writes"
            self._race(access, verb, earlier, "writes", addresses_where(buffer, shared))

    def _check_readers(self, buffer: Buffer, shadow: Shadow, access: Access) -> None:
        for reads in shadow.reads.values():
            for source, earlier in reversed(reads.items()):
                if not self._races(earlier, access, both_write=False):
                    break  # nor do those before it
                if source.overlaps(buffer):
                    self._race(access, "writes", earlier, "reads", buffer.addresses())

    def _races(self, earlier: Access, access: Access, both_write: bool) -> bool:
        one, other = earlier.core, access.core
        if one.launch != other.launch or (earlier.atomic and access.atomic):
            return False
        if one != other:
            partners = one.block == other.block and one.kind != other.kind
            if not (both_write or partners):
                return False
            if earlier.agent[0] == self.name:  # two iterations of a mapped loop
                return True
        return not self._pipes.has_seen(access.pipe, earlier.agent, earlier.time)

    def _race(
        self, access: Access, verb: str, earlier: Access, did: str, addresses: str
    ) -> None:
        if earlier.core == access.core:
            message = (
                f"{access.op.name} on pipe {access.pipe} {verb} {addresses}, which "
                f"{earlier.op.name} {did} on pipe {earlier.pipe}, with no flag or "
                "barrier between them"
            )
        else:
            message = (
                f"{access.op.name} {verb} {addresses}, which {earlier.op.name} {did} "
                f"on {earlier.core}, and nothing orders the two cores"
            )
        site = self.chip.site(access.op, access.core, access.loops)
        self.chip.report((earlier.op, access.op), "race", message, site, addresses)

    # Synchronisation

    def set_flag(self, source: str, target: str, event: int) -> None:
        self._pipes.set_flag((source, target, event))

    def wait_flag(self, source: str, target: str, event: int, op: Operation) -> None:
        self._pipes.wait_flag((source, target, event), op, self.loops)

    def order(self, earlier: str, later: str) -> None:
        self._pipes.learn(later, self._pipes.snapshot(earlier))

    def hold_lock(self, held: bool) -> None:
        self._locked = held

    def _send(
        self,
        senders: Sequence[CoreId],
        receivers: Sequence[CoreId],
        flag: object,
        pipe: str,
    ) -> None:
        clock, group = self._pipes.snapshot(pipe), tuple(senders)
        for receiver in receivers:
            inbox = self.team.signals[receiver, flag]
            if group not in inbox:
                inbox[group] = {sender: deque() for sender in group}
            inbox[group][self.name].append(clock)

    def signal_cores(self, scope: str, flag: int, pipe: str) -> None:
        cores = self.team.members
        if scope != "INTER_BLOCK":
            cores = [core for core in cores if core.block == self.block]
        alike = [core for core in cores if core.kind == self.name.kind]
        others = [core for core in cores if core.kind != self.name.kind]
        # Before it is split, one core plays both the cube and the vector part.
        receivers = others if scope == "INTRA_BLOCK" and others else alike
        self._send(alike, receivers, flag, pipe)

    def await_cores(self, flag: object, op: Operation) -> None:
        inbox = self.team.signals[self.name, flag]
        if not self.team.turns.wait(
            lambda: any(all(g.values()) for g in inbox.values())
        ):
            if self.name.kind == "core":
                return  # in unsplit code, a wait may be written before its set
            message = f"waits for ever: no other core sets flag {flag}"
            raise Fault(message, "deadlock", f"flag {flag}")
        for queue in next(g for g in inbox.values() if all(g.values())).values():
            self._pipes.learn("S", queue.popleft())

    def meet_cores(self, mode: str, op: Operation) -> None:
        self.order("ALL", "ALL")
        kinds = (*_MEETINGS.get(mode, ()), "core")
        cores = [
            core
            for core in self.team.members
            if core.kind in kinds and (core.block == self.block or "SUB" not in mode)
        ]
        if mode in _MEETINGS and self.name in cores:
            self._send(cores, cores, mode, "ALL")
            self.await_cores(mode, op)
