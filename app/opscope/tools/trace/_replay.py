"""What memory holds after any step.

No state is kept. Of the writes to the bytes asked for, only the last to each tile is
played again from the tape, so the end of a long loop costs no more than its start.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from opscope.chip import NEVER_DONE, PIPES, EventKind, Form, QueueChange
from opscope.tensors import Array
from opscope.tools.trace._steps import Steps

UNWRITTEN, GIVEN = -1, -2  # in place of the event that wrote a byte
_MAX_BUFFERS = 200  # before memory is planned, each loop turn allocates its own


class Region(NamedTuple):
    """A buffer or an argument, whose element 0 is at `form.first` of the memory."""

    name: str
    memory: int
    form: Form
    queue: QueueChange | None = None
    is_matrix: bool = False  # whose form has two axes for the rows, and two across

    @property
    def shape(self) -> tuple[int, ...]:
        own = self.form.shape
        return (own[0] * own[1], own[2] * own[3]) if self.is_matrix else own

    def holds(self, memory: int, address: int) -> bool:
        return memory == self.memory and 0 <= address - self.form.first < self.form.span

    def address(self, element: int) -> int:
        index = np.unravel_index(element, self.form.shape)
        return self.form.first + int(np.dot(index, self.form.strides))


class Values(NamedTuple):
    """`writers` has each element's event. One is `lost` if the tape was full."""

    values: Array
    writers: Array
    lost: Array


class Replay:
    def __init__(self, steps: Steps) -> None:
        self.steps, self.recording = steps, steps.recording
        self._events = self.recording.trace.events
        spans = np.array([*(form.span for form in self.recording.forms), 0])
        self._stops = self._events["address"] + spans[self.recording.form_of]
        self._accesses = functools.cache(self._find_accesses)
        self._uses = functools.cache(self._find_uses)
        self._typed = functools.cache(self._find_types)
        self._flags = functools.cache(self._find_flags)
        table = np.array([change[:4] for change in self.recording.queues], np.int64)
        events, cores, memories, starts = table.reshape(-1, 4).T
        buffers = np.unique(starts << 16 | memories, return_inverse=True)[1]
        self._queues = cores, events, buffers

    def _find_accesses(self, memory: int, core: int, only_writes: bool) -> Array:
        events = self._events
        mine = (self.recording.form_of >= 0) & (events["target"] == memory)
        if only_writes:
            mine &= events["kind"] != EventKind.READ
            mine &= self.recording.tape_at != NEVER_DONE
        return np.flatnonzero(mine if core < 0 else mine & (events["core"] == core))

    def _touching(
        self, memory: int, core: int, start: int, stop: int, only_writes: bool = True
    ) -> Array:
        is_shared = self.recording.trace.memories[memory][1]
        found = self._accesses(memory, -1 if is_shared else core, only_writes)
        touch = (self._events["address"][found] < stop) & (self._stops[found] > start)
        return np.asarray(found[touch])

    def read(
        self, memory: int, core: int, addresses: Array, dtype: np.dtype[Any], until: int
    ) -> Values:
        """The elements at `addresses`, once the events before `until` have happened."""
        recording, size = self.recording, dtype.itemsize
        wanted = np.add.outer(addresses, np.arange(size)).ravel()
        cells, order = np.unique(wanted, return_inverse=True)
        data, writers = (
            np.full(cells.size, 0xFF, np.uint8),
            np.full(cells.size, UNWRITTEN),
        )
        if (given := recording.initial.get(memory)) is not None:
            inside = (cells >= 0) & (cells < given.size)
            data[inside], writers[inside] = given[cells[inside]], GIVEN
        writes = self._touching(memory, core, cells[0], cells[-1] + 1)
        writes = writes[: writes.searchsorted(until)][::-1]
        tiles = self._events["address"][writes] << 20 ^ recording.form_of[writes]
        for event in np.sort(writes[np.unique(tiles, True)[1]]).tolist():
            hit, places = self.places(event, cells)
            writers[hit] = event
            if (start := recording.tape_at[event]) >= 0:
                data[hit] = recording.tape[start + places]
        latest = writers[order].reshape(-1, size)
        newest = np.where((latest == UNWRITTEN).any(1), UNWRITTEN, latest.max(1))
        lost = (newest >= 0) & (recording.tape_at[newest] < 0)
        return Values(data[order].view(dtype), newest, lost)

    def form(self, event: int) -> Form:
        return self.recording.forms[int(self.recording.form_of[event])]

    def addresses(self, event: int, ordinals: Array) -> Array:
        form = self.form(event)
        index = np.unravel_index(ordinals, form.shape or (1,))
        start = self._events["address"][event] + form.first
        return np.asarray(start + np.dot(form.strides or (0,), index))

    def operand(self, event: int, ordinals: Array) -> Values:
        """Those of an access's elements, as it found them."""
        own, addresses = self._events[event], self.addresses(event, ordinals)
        dtype = self.form(event).dtype
        return self.read(own["target"], own["core"], addresses, dtype, event)

    def places(self, event: int, cells: Array) -> tuple[Array, Array]:
        """Which of these sorted bytes an access touches, and where among its own."""
        form = self.form(event)
        address, size = int(self._events["address"][event]), form.dtype.itemsize
        near = np.arange(*cells.searchsorted([address, address + form.span]))
        starts, ordinals = _sorted_offsets(form)
        if starts is None:
            return near, cells[near] - address
        at = starts.searchsorted(cells[near] - address, "right") - 1
        within = cells[near] - address - starts[at]
        fits = (at >= 0) & (within < size)
        return near[fits], (ordinals[at] * size + within)[fits]

    def region(self, region: Region, step: int, start: int, count: int) -> Values:
        """So many of its elements, after `step`."""
        form = region.form
        index = np.unravel_index(np.arange(start, start + count), form.shape or (1,))
        addresses = form.first + np.dot(form.strides or (0,), index)
        core, until = self.steps.core[step], self.steps.event[step] + 1
        return self.read(region.memory, core, addresses, form.dtype, until)

    def next_write(
        self, region: Region, element: int, step: int, way: int
    ) -> int | None:
        """The step that writes an element next, or that last did."""
        cell = np.array([region.address(element)])
        near = self._touching(
            region.memory, self.steps.core[step], cell[0], cell[0] + 1
        )
        events = near[near.searchsorted(self.steps.event[step], "right") :]
        if way < 0:
            events = near[self.steps.of_event[near] < step][::-1]
        own = (event for event in events.tolist() if self.places(event, cell)[0].size)
        return next((int(self.steps.of_event[event]) for event in own), None)

    def regions(self, step: int) -> list[Region]:
        """This core's buffers so far, typed as they were last used; then arguments."""
        recording, core = self.recording, int(self.steps.core[step])
        until, memories = self.steps.event[step] + 1, recording.trace.memories
        named = {(t.memory, t.form.first): Region(*t) for t in recording.tensors[::-1]}
        arguments = {memory for memory, _ in named}
        buffers: dict[tuple[int, int, int], QueueChange | None] = {}
        used: dict[object, Form] = {}
        own, keys = self._uses(core)
        count = own.searchsorted(until)
        for event in _last_of_each(own[:count], keys[:count])[-_MAX_BUFFERS:]:
            form = recording.forms[recording.form_of[event]]
            key = int(self._events["target"][event]), form.bounds[0], form.bounds[1]
            if key[0] not in arguments:
                buffers[key], used[key] = None, form
        owners, events, keys = self._queues
        changes = np.flatnonzero((owners == core) & (events <= until))
        for at in _last_of_each(changes, keys[changes]):
            change = recording.queues[at]
            buffers[change.memory, change.start, change.stop] = change
        found = []
        for (memory, low, high), queue in sorted(buffers.items()):
            key = memory, low, high
            form = _whole(used.get(key) or self._typed(core).get(key), low, high)
            name = memories[memory][0] + f" at {low:,}" * (not memories[memory][1])
            found += [Region(name, memory, form, queue)] * (form.size > 0)
        return [*self._matrices(step), *found, *reversed(named.values())]

    def _matrices(self, step: int) -> list[Region]:
        """The operands of a multiplication, out of their fractals."""
        found: dict[str, Region] = {}
        is_cubes = self.steps.pipe_name(step) == "M"
        for event, _, form in self.steps.accesses(step) if is_cubes else ():
            memory, address = self._events[["target", "address"]][event].item()
            name = self.recording.trace.memories[memory][0]
            if matrix := _as_matrix(name, form):
                title, matrix = f"Matrix {name[-1]}", matrix._replace(first=address)
                found.setdefault(name, Region(title, memory, matrix, is_matrix=True))
        return list(found.values())

    def raised_flags(self, step: int) -> list[str]:
        """Those of its core that the kernel has set by then, and not waited for."""
        events = self._flags(int(self.steps.core[step]))
        own = self._events[events[: events.searchsorted(self.steps.event[step] + 1)]]
        keys = own["target"].astype(np.int64) << 8 | own["pipe"] << 4 | own["peer"]
        flags, groups = np.unique(keys, return_inverse=True)
        levels = np.bincount(groups, np.where(own["kind"] == EventKind.SET, 1, -1))
        return [
            f"{PIPES[flag >> 4 & 15]} → {PIPES[flag & 15]} number {flag >> 8}"
            for flag in flags[levels > 0].tolist()
        ]

    def _find_types(self, core: int) -> dict[object, Form]:
        """For a buffer that is yet to be used."""
        events = _last_of_each(*self._uses(core))
        forms = [
            self.recording.forms[number] for number in self.recording.form_of[events]
        ]
        memories = self._events["target"][events].tolist()
        return {
            (at, *form.bounds): form for at, form in zip(memories, forms, strict=True)
        }

    def _find_flags(self, core: int) -> Array:
        is_flag = np.isin(self._events["kind"], (EventKind.SET, EventKind.WAIT))
        return np.flatnonzero(is_flag & (self._events["core"] == core))

    def _find_uses(self, core: int) -> tuple[Array, Array]:
        """A core's accesses, and for each a small number for its memory and form."""
        forms = self.recording.form_of
        own = np.flatnonzero((forms >= 0) & (self._events["core"] == core))
        keys = forms[own] << 32 | self._events["target"][own]
        return own, np.unique(keys, return_inverse=True)[1]


def _as_matrix(memory: str, form: Form) -> Form | None:
    """Ascend C gives runs of whole fractals, and HIVM rows of their pieces."""
    size = form.dtype.itemsize
    if len(form.shape) == 3 and memory == "L0C":
        return form._replace(shape=(1, *form.shape), strides=(0, *form.strides))
    runs, length = (1, *form.shape)[-2:]
    pitch, width = (0, *form.strides)[-2], 32 // size
    if len(form.shape) > 2 or length % (16 * width):
        return None
    layouts = {
        "L0A": ((runs, 16, length // (16 * width), width), (pitch, 32, 512, size)),
        "L0B": ((runs, width, 1, length // width), (pitch, size, 0, 32)),
        "L0C": ((1, length // 16, runs, 16), (0, 16 * size, pitch, size)),
    }
    return (
        Form(form.dtype, *layouts[memory], form.bounds) if memory in layouts else None
    )


def _whole(used: Form | None, low: int, high: int) -> Form:
    """A buffer, in the shape of its last access if that took in all of it."""
    dtype = used.dtype if used else np.dtype(np.uint8)
    if used and used.shape and used.span == used.size * dtype.itemsize == high - low:
        return used._replace(first=low + used.first, repeats=None)
    shape = ((high - low) // dtype.itemsize,)
    return Form(dtype, shape, (dtype.itemsize,), (low, high), low)


def _last_of_each(items: Array, keys: Array) -> list[int]:
    """In order. `keys` are small numbers."""
    last = np.full(keys.max(initial=0) + 1, -1)
    last[keys] = items
    return sorted(last[last >= 0].tolist())


@functools.lru_cache(64)
def _sorted_offsets(form: Form) -> tuple[Array | None, Array]:
    """Of the elements that it takes, with their ordinals. None if they are one run."""
    taken, size = form.taken(), form.dtype.itemsize
    dense = tuple(
        size * math.prod(form.shape[at + 1 :]) for at in range(len(form.shape))
    )
    if taken is None and form.strides == dense:
        return None, np.zeros(0)
    ordinals = np.arange(form.size) if taken is None else np.flatnonzero(taken)
    offsets = form.offsets()[ordinals]
    order = np.argsort(offsets, kind="stable")
    return offsets[order], ordinals[order]
