"""Runs blocks that execute the same instructions as one core, with a lane for each.

It is only a shortcut. A run that meets a hazard, or anything that lanes cannot do, is
made again core by core, so every finding comes from that one way of running.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opscope.chip import CoreId, EventKind, Footprint
from opscope.interpret import Buffer, Diverged, Lanes
from opscope.mlir.ir import Operation
from opscope.simulate._chip import Chip
from opscope.simulate._core import Core, Team
from opscope.tensors import Array

# In the trace, the lanes of a global memory that each block has for itself.
_LANE_SHIFT = 31


class Gang(Core):
    """`names` are the cores that it stands for. It records the events of the first."""

    def __init__(
        self, chip: Chip, names: Sequence[CoreId], team: Team, pipelined: bool
    ) -> None:
        super().__init__(chip, names[0], team, pipelined)
        self.lanes = len(names)
        self.block = Lanes(np.array([name.block for name in names]))  # type: ignore[assignment]
        self._names = names
        chip.lanes |= {name: lane for lane, name in enumerate(names)}
        self._own = np.arange(self.lanes) << _LANE_SHIFT

    @property
    def current(self) -> CoreId:
        if super().current != self.name:
            raise Diverged
        return self.name

    def read(self, source: Any, op: Operation, pipe: str = "S") -> Any:
        if type(source) is not Buffer:
            return super().read(source, op, pipe)
        first, shifts = self._split(source, op, pipe == "atomic")
        if shifts is None:
            return super().read(first, op, pipe)
        memory, tile = first.memory, self._reach_all(first, shifts, op, "reads")
        if not memory.given and not all(
            memory.shadow.covers(*part) for part in _together(*tile, shifts)
        ):
            raise Diverged
        self._record_lanes(op, EventKind.READ, pipe, first, tile, shifts)
        windows, chosen = _windows(first, shifts)
        return Lanes(windows[chosen])

    def write(
        self,
        target: Buffer,
        values: Any,
        op: Operation,
        pipe: str = "S",
        *,
        atomic: bool = False,
    ) -> None:
        first, shifts = self._split(target, op, atomic)
        if shifts is None:
            if first.size and not first.memory.lanes:  # all write the same bytes
                raise Diverged
            super().write(first, values, op, pipe, atomic=atomic)
            return
        tile = self._reach_all(first, shifts, op, "writes")
        windows, chosen = _windows(first, shifts)
        spread = np.broadcast_to(values, first.shape)
        windows[chosen] = getattr(spread, "stack", spread)
        for part in _together(*tile, shifts):
            first.memory.shadow.mark(*part)
        self._record_lanes(op, EventKind.WRITE, pipe, first, tile, shifts)

    def _split(
        self, buffer: Buffer, op: Operation, atomic: bool
    ) -> tuple[Buffer, Array | None]:
        """The first lane's buffer, and how many bytes further each lane's lies."""
        memory = buffer.memory
        if memory.shared and (atomic or self._is_atomic(op)):
            raise Diverged
        base: Any = buffer.base
        offset: Any = buffer.offset
        if type(base) is not Lanes and type(offset) is not Lanes:
            return buffer, None
        if memory.lanes or buffer.dtype.kind == "b":
            return replace(buffer, base=int(base), offset=int(offset)), None
        starts = getattr(offset, "stack", offset) * buffer.dtype.itemsize
        starts = starts + getattr(base, "stack", base)
        start = int(starts[0])
        first = Buffer(
            memory, buffer.dtype, buffer.shape, buffer.strides, buffer.bounds, start
        )
        return first, starts - start if min(first.shape, default=1) > 0 else None

    def _reach_all(
        self, first: Buffer, shifts: Array, op: Operation, verb: str
    ) -> tuple[int, Footprint]:
        size = first.dtype.itemsize
        for lane in (int(shifts.argmin()), int(shifts.argmax())):
            self.name = self._names[lane]
            shift, rest = divmod(int(shifts[lane]), size)
            furthest = first.shaped(first.shape, first.strides, shift)
            if rest or not self._reach(furthest, op, verb):
                raise Diverged
        self.name = self._names[0]
        start, _, _, footprint = first.layout()
        return start, footprint

    def _overrun(self, buffer: Buffer, op: Operation, verb: str) -> None:
        super()._overrun(buffer, op, verb)
        if self.chip.hazards:
            raise Diverged

    def _record_lanes(
        self,
        op: Operation,
        kind: int,
        pipe: str,
        first: Buffer,
        tile: tuple[int, Footprint],
        shifts: Array,
    ) -> None:
        self.chip.shifts[len(self.chip.writer)] = shifts
        self._record_access(op, kind, pipe, first.memory, tile)

    def _record_access(
        self, op: Operation, kind: int, pipe: str, memory: Any, tile: Any
    ) -> None:
        if (memory.shared or memory.coupled) and memory.lanes:
            self.chip.shifts[len(self.chip.writer)] = self._own
        super()._record_access(op, kind, pipe, memory, tile)

    def _is_rewritten(self, target: Buffer, tile: Any, values: Any) -> bool:
        return False  # which matters only where blocks race


def _windows(first: Buffer, shifts: Array) -> tuple[Array, Array]:
    """The buffer at every place from the lowest lane's on, and the lanes' places."""
    size, low = first.dtype.itemsize, int(shifts.min())
    chosen = (shifts - low) // size
    shape, steps = (int(chosen.max()) + 1, *first.shape), (size, *first.layout()[2])
    data = first.memory.data
    return np.ndarray(shape, first.dtype, data, first.base + low, steps), chosen


def _together(
    address: int, footprint: Footprint, shifts: Array
) -> list[tuple[int, Footprint]]:
    """The lanes' accesses; as one, if they lie at equal steps."""
    places = shifts.tolist()
    if (step := places[1]) > 0 and places == list(range(0, step * len(places), step)):
        length, counts, strides = footprint
        return [(address, Footprint(length, (len(places), *counts), (step, *strides)))]
    return [(address + shift, footprint) for shift in places]


def joined(argument_lists: Sequence[Sequence[Any]]) -> list[Any]:
    """One list for all blocks, whose lists differ only in scalars."""
    return [
        values[0]
        if all(value is values[0] for value in values) or len(set(values)) == 1
        else Lanes(np.array(values))
        for values in zip(*argument_lists, strict=True)
    ]


def require_common(results: Sequence[Any]) -> None:
    """What a kernel returns goes to the host, which has no lanes."""
    for value in results:
        parts = (value.base, value.offset) if type(value) is Buffer else (value,)
        if Lanes in map(type, parts) or (type(value) is Buffer and value.memory.lanes):
            raise Diverged


def spread_events(chip: Chip, teams: Sequence[Sequence[CoreId]]) -> None:
    """Give each block the events that were recorded for the first, at its addresses."""
    own = chip.writer.take()
    events = np.empty((len(teams), own.size), own.dtype)
    events.view(np.uint8)[:] = own.view(np.uint8)
    numbers = np.array([[chip.cores[name] for name in team] for team in teams])
    events["core"] = numbers[:, numbers[0].searchsorted(own["core"])]
    if chip.shifts:
        events["address"][:, list(chip.shifts)] += np.array([*chip.shifts.values()]).T
    chip.shifts.clear()
    chip.writer.done.append(events.ravel())
