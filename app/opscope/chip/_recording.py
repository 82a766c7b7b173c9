"""A trace with the values that were written, so that a run can be stepped through."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from opscope.chip._events import CoreId, Trace
from opscope.chip._hazards import Hazard, Site
from opscope.tensors import Array

MAX_RECORDED_EVENTS = 1 << 20
MAX_TAPE_BYTES = 1 << 29
MAX_RECORDED_BLOCKS = 64  # of more, a sample is recorded
NEVER_DONE = -2  # as the place on the tape of a write that left its memory
_SAMPLE = 24


class Repeats(NamedTuple):
    """How a vector instruction was told to go through an operand.

    `length` elements of each repeat lie in its form, and `mask` has a bit for each.
    """

    length: int
    mask: int
    block_stride: int
    repeat_stride: int


class Form(NamedTuple):
    """The elements of an access. All but `shape` counts bytes.

    `bounds` are its buffer's, and element 0 lies `first` past the event's address.
    """

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    bounds: tuple[int, int]
    first: int = 0
    repeats: Repeats | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def span(self) -> int:
        steps = zip(self.shape, self.strides, strict=True)
        return sum((n - 1) * abs(stride) for n, stride in steps) + self.dtype.itemsize

    def offsets(self) -> Array:
        """Of each element from the event's address, in their own order."""
        starts = np.array([self.first])
        for count, stride in zip(self.shape, self.strides, strict=True):
            starts = np.add.outer(starts, np.arange(count) * stride).ravel()
        return starts

    def taken(self) -> Array | None:
        """Which elements its mask leaves in; None if all."""
        if not self.repeats or self.repeats.mask == (1 << self.repeats.length) - 1:
            return None
        bits = [bool(self.repeats.mask >> at & 1) for at in range(self.repeats.length)]
        return np.resize(bits, self.size)


class GlobalTensor(NamedTuple):
    """An argument, whose element 0 is at `form.first` of the memory."""

    name: str
    memory: int
    form: Form


class QueueChange(NamedTuple):
    """A buffer's state before the event with that index. `queue` is -1 for none."""

    event: int
    core: int
    memory: int
    start: int
    stop: int
    queue: int
    state: str
    site: int  # of its InitBuffer


@dataclass(frozen=True, eq=False)
class Sites:
    """A trace's `locate` that holds nothing of the run, and so can leave a process.

    `turns` gives each event its entry of `iterations`.
    """

    events: Array
    cores: Sequence[CoreId]
    sites: Sequence[Site]
    iterations: Sequence[tuple[int, ...]] = ((),)
    turns: Array | None = None

    def __call__(self, index: int) -> Site:
        event = self.events[index]
        core = self.cores[event["core"]]
        return replace(
            self.sites[int(event["site"])],
            core=str(core),
            block=core.block,
            iteration=self.iterations[0 if self.turns is None else self.turns[index]],
        )


@dataclass(frozen=True, eq=False)
class Recording:
    """For each event, `form_of` indexes `forms` and `tape_at` the `tape`; -1 is none.

    The tape has the elements of each write, until it is full. `initial` has what each
    memory was given. `launches` has, by number, a kernel's name and all its blocks,
    of which a sample has only some. If it `is_cut`, its last block is unfinished.
    """

    trace: Trace
    sites: Sequence[Site]
    forms: Sequence[Form]
    form_of: Array
    tape: Array
    tape_at: Array
    initial: Mapping[int, Array]
    tensors: Sequence[GlobalTensor]
    outputs: Sequence[GlobalTensor | None]
    launches: Mapping[int, tuple[str, int]]
    hazards: Sequence[Hazard] = ()
    queues: Sequence[QueueChange] = ()
    facts: Mapping[str, str] = field(default_factory=dict)  # tiling fields, scalars
    finished: bool = True
    is_cut: bool = False
    is_sample: bool = False
    stage: int | None = None


def sample_blocks(
    blocks: int, wanted: Collection[int], count: int = _SAMPLE
) -> list[int]:
    """The most telling first: those asked for, both ends, then ever finer steps."""
    chosen = dict.fromkeys(at for at in (*wanted, 0, blocks - 1) if at < blocks)
    parts = 2
    while len(chosen) < min(count, blocks):
        chosen |= dict.fromkeys(blocks * at // parts for at in range(1, parts))
        parts *= 2
    return list(chosen)[: max(count, len(wanted))]
