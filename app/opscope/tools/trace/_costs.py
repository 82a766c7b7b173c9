"""The estimated cycles of each step, from a SoC's table."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from opscope.chip import PIPES, EventKind, Footprint
from opscope.socs import Soc, Timings
from opscope.tensors import Array
from opscope.tools.trace._steps import Steps, plain_name

_BLOCK, _REPEAT = 32, 256  # bytes
_UNKNOWN = 4.0  # cycles for a repeat
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Costs:
    """By step: its `cycles`, those of them that it takes to `start`, and the bytes
    that it `moves` to or from global memory. By launch: how many blocks run at once.
    """

    cycles: Array
    start: Array
    moves: Array
    slots: dict[int, int]
    unknown: set[str]  # the instructions that the table lacks


def costs_of(steps: Steps, soc: Soc, timings: Timings) -> Costs:
    recording, trace = steps.recording, steps.recording.trace
    slots, sharers = {}, {0: 1}
    for launch, (_, blocks) in recording.launches.items():
        kinds = Counter(c.kind for c in trace.cores if c.launch == launch)
        slots[launch] = (soc.cube_cores if "cube" in kinds else soc.vector_cores) or 1
        sharers[launch] = min(blocks, slots[launch])
    launches = np.array([core.launch for core in trace.cores])[steps.core]
    # Loops repeat few kinds of step, and each is worked out once.
    events = trace.events
    shared = np.array([is_shared for _, is_shared in trace.memories] or [False])
    is_global = shared[np.where(events["kind"] < EventKind.SET, events["target"], 0)]
    parts = ((recording.form_of + 1) * 32 + events["kind"] * 2 + is_global).astype("u8")
    keys = steps.summed(parts * parts * _MIXER >> np.uint64(7))
    keys ^= (
        (steps.site * 8 + steps.pipe).astype("u8") << 20 | launches.astype("u8")
    ) * _MIXER
    _, firsts, kinds_of = np.unique(keys, True, True)
    unknown: set[str] = set()
    table = [
        _cost(steps, step, timings, sharers[launches[step]], unknown)
        for step in firsts.tolist()
    ]
    start, work, moves = np.array(table).reshape(-1, 3)[kinds_of].T
    return Costs((start + work) * (launches > 0), start, moves, slots, unknown)


def _cost(
    steps: Steps, step: int, timings: Timings, sharers: int, unknown: set[str]
) -> tuple[float, float, float]:
    """Cycles to start, cycles of work, and bytes of global memory."""
    trace, pipe = steps.recording.trace, PIPES[steps.pipe[step]]
    own = trace.events[[event for event, _, _ in steps.accesses(step)]]
    if not own.size:
        return 0, 0, 0
    shapes = [trace.footprints[number] for number in own["footprint"]]
    memories = [trace.memories[number] for number in own["target"]]
    sizes = [_rounded(shape, _BLOCK) for shape in shapes]
    moved = sum(n for n, (_, shared) in zip(sizes, memories, strict=True) if shared)
    if pipe == "S":  # element by element
        count = max(form.size for _, _, form in steps.accesses(step))
        return 0, timings.scalar * count, 0
    if pipe == "M":
        return timings.cube_start, _multiplying(steps, step, timings), moved
    if pipe == "V":
        name = plain_name(steps.recording.sites[steps.site[step]].op)
        if name not in timings.vector:
            unknown.add(steps.op(step))
        return 0, timings.vector.get(name, _UNKNOWN) * -(-max(sizes) // _REPEAT), 0
    is_cubes = pipe == "MTE2" and any(name == "L1" for name, _ in memories)
    start, rate = timings.copies["L1" if is_cubes else pipe]
    if moved:
        return start, moved / min(rate, timings.global_bytes / sharers), moved
    read = [n for n, kind in zip(sizes, own["kind"], strict=True) if not kind]
    return start, (sum(read) or max(sizes)) / rate, 0


def _rounded(shape: Footprint, unit: int) -> int:
    return -(-shape.length // unit) * unit * math.prod(shape.counts)


def _multiplying(steps: Steps, step: int, timings: Timings) -> float:
    """The depth follows from how much of the two factors the instruction reads."""
    events, last = steps.recording.trace.events, steps.event[step]
    product = [form for _, writes, form in steps.accesses(step) if writes]
    factors: Counter[int] = Counter()
    size = 2
    # A macro loads them on another pipe, in an earlier step.
    for other in range(max(step - 8, 0), step + 1):
        for event, writes, form in steps.accesses(other):
            is_own = events["instruction"][event] == events["instruction"][last]
            if (
                is_own
                and not writes
                and events["target"][event] != events["target"][last]
            ):
                size = size if factors else min(form.dtype.itemsize, 4)
                factors[events["target"][event]] += form.size
    if not (count := sum(form.size for form in product)):
        return 0
    if len(factors) > 1:
        depth = math.sqrt(math.prod(n for _, n in factors.most_common(2)) / count)
    else:
        rows = product[0].shape[0]
        depth = factors.total() / (rows + count / rows)
    return count * depth / timings.cube_products[str(size)]
