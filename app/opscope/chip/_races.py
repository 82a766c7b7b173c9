"""The races and the misused flags of a trace."""

from collections.abc import Iterator

import numpy as np

from opscope.chip._clocks import Clocks, Misuse
from opscope.chip._events import PIPES, EventKind, Trace
from opscope.chip._hazards import Access, Breach, ByteRange, Hazard, Remedy
from opscope.chip._overlaps import by_piece, common_bytes
from opscope.tensors import Array

MAX_FINDINGS = 20
_ADDRESS_BITS = 40
_FIX = PIPES.index("FIX")
_VERBS = ("reads", "writes", "writes", "updates")


def find_hazards(trace: Trace) -> tuple[list[Hazard], list[Hazard]]:
    """The hazards, and what is harmless; each once for its places in the code."""
    events = trace.events
    if not events.size:
        return [], []
    is_access = events["kind"] < EventKind.SET
    memories = np.where(is_access, events["target"], -1)
    is_shared = np.array([*(shared for _, shared in trace.memories), False])[memories]
    clocks = Clocks(trace, is_shared)
    # Inputs are most of what is read, and cannot race.
    changed = np.zeros(len(trace.memories) + 1, bool)
    changed[memories[is_access & (events["kind"] != EventKind.READ)]] = True
    matters = np.where(is_shared, ~_idle_reads(trace, is_shared), ~clocks.is_repeat)
    chosen = np.flatnonzero(changed[memories] & matters)
    hazards: list[Hazard] = []
    notes: list[Hazard] = []
    sites = events["site"]
    misuses = {(m.breach, sites[m.event]): m for m in reversed(clocks.misuses)}
    for misuse in reversed(misuses.values()):
        is_harmless = misuse.breach is Breach.LEFT_SET
        (notes if is_harmless else hazards).append(_misused(trace, misuse))
    found = [np.zeros((3, 0), np.int64)]
    for pairs in _unordered(trace, clocks, chosen, is_shared[chosen]):
        found.append(_once_each(trace, pairs))
    for earlier, later, equal in _once_each(trace, np.hstack(found)).T.tolist():
        if len(findings := notes if equal else hazards) < MAX_FINDINGS:
            findings.append(_race(trace, earlier, later, equal))
    # Where cores write the same bytes, that they also read them follows.
    hazards.sort(key=lambda h: h.breach is Breach.CORES and h.access.verb == "reads")
    return hazards[:MAX_FINDINGS], notes[:MAX_FINDINGS]


def _idle_reads(trace: Trace, is_shared: Array) -> Array:
    """Where only a block's first vector core may store, the second still loads."""
    cores, is_read = trace.events["core"], trace.events["kind"] == EventKind.READ
    is_second = np.array([core.sub_block == 1 for core in trace.cores])
    if not is_second.any():
        return np.zeros(cores.size, bool)
    stores, last = np.flatnonzero(is_shared & ~is_read), np.full(is_second.size, -1)
    last[cores[stores]] = stores
    return np.asarray(
        is_read & is_second[cores] & (np.arange(cores.size) > last[cores])
    )


def _once_each(trace: Trace, pairs: Array) -> Array:
    """The first race of each two sites: within a core, and between cores.

    Of the races of one access the nearest counts, since its cure may end the others.
    """
    pairs = pairs[:, np.lexsort((-pairs[0], pairs[2], pairs[1]))]
    pairs = pairs[:, np.diff(pairs[1], prepend=-1) != 0]
    sites = np.sort(trace.events["site"][pairs[:2]], axis=0).astype(np.int64)
    apart = np.not_equal(*trace.events["core"][pairs[:2]])
    keys = sites[0] << 33 | sites[1] << 2 | apart << 1 | pairs[2]
    return pairs[:, np.sort(np.unique(keys, return_index=True)[1])]


def _unordered(
    trace: Trace, clocks: Clocks, chosen: Array, is_shared: Array
) -> Iterator[Array]:
    """Rows of the earlier event, the later one, and whether no value is at stake.

    Order is transitive, so an access is held only against its nearest neighbours.
    """
    if not chosen.size:
        return
    own, cores = trace.events.take(chosen), trace.events["core"]
    owners = np.where(is_shared, 0, own["core"].astype(np.int64) + 1)
    spaces = np.unique(owners << 32 | own["target"], return_inverse=True)[1]
    addresses = spaces << _ADDRESS_BITS | own["address"]
    for pieces, members in by_piece(addresses, own["footprint"], trace.footprints):
        events, kinds = chosen[members], own["kind"][members]
        reads, atomics = kinds == EventKind.READ, kinds == EventKind.ATOMIC
        writes = ~(reads | atomics)
        previous = _nearest(pieces, writes)
        repeats = (kinds == EventKind.REWRITE) & (previous >= 0)
        changes = writes & ~repeats
        # For the accesses of each mask, the earlier and the later ones that matter.
        here = np.arange(pieces.size)
        neighbours = [(previous, here, True), (here, _next(pieces, writes), ~writes)]
        if repeats.any():
            neighbours += [(here, _next(pieces, changes), ~changes)]
        if atomics.any() and reads.any():
            for one, other in ((reads, atomics), (atomics, reads)):
                neighbours += [(_nearest(pieces, other), here, one)]
                neighbours += [(here, _next(pieces, other), one)]
        for before, after, mask in neighbours:
            exists = (before >= 0) & (after >= 0) & mask
            before, after = before[exists], after[exists]
            racing = ~clocks.are_ordered(events[before], events[after])
            if not racing.any():
                continue
            before, after = before[racing], after[racing]
            # A read may get its value from the first of several equal writes.
            origins = events[_nearest(pieces, changes)[after]]
            has_value = reads[after] & clocks.are_ordered(origins, events[after])
            equal = (repeats[after] & ~atomics[before]) | (repeats[before] & has_value)
            earlier, later = events[before], events[after]
            # A cube core stores for both of the vector cores that it serves.
            pipes = own["pipe"][members]
            is_served = (pipes[before] == _FIX) & (pipes[after] == _FIX)
            equal &= (cores[earlier] != cores[later]) | is_served
            yield np.array([earlier, later, equal])


def _nearest(pieces: Array, mask: Array) -> Array:
    """For each place, the last one of `mask` before it in the same piece, or -1."""
    marks = np.where(mask, np.arange(mask.size), -1)
    found = np.r_[-1, np.maximum.accumulate(marks)[:-1]]
    return np.where(pieces[found] == pieces, found, -1)


def _next(pieces: Array, mask: Array) -> Array:
    found = _nearest(pieces[::-1], mask[::-1])[::-1]
    return np.where(found < 0, -1, mask.size - 1 - found)


def _race(trace: Trace, earlier: int, later: int, equal: bool) -> Hazard:
    pair = trace.events[[earlier, later]]
    tiles = [(e["address"], trace.footprints[e["footprint"]]) for e in pair]
    shared = ByteRange(trace.memories[pair[0]["target"]][0], *common_bytes(*tiles))
    sides = []
    for index, event in zip((earlier, later), pair, strict=True):
        pipe = PIPES[event["pipe"]]
        pipe = "" if pipe == "S" and event["core"] in trace.in_order else pipe
        verb = _VERBS[event["kind"]]
        sides.append(Access(trace.locate(index), verb, shared, pipe, index))
    first, second = sides
    if equal:
        return Hazard(Breach.EQUAL_BYTES, second, first)
    one, other = (trace.cores[core] for core in pair["core"])
    pipes = first.pipe, second.pipe
    if one == other:
        remedy = Remedy("barrier" if first.pipe == second.pipe else "flag", *pipes)
        return Hazard(Breach.PIPES, second, first, remedy)
    partners = one.block == other.block and one.kind != other.kind
    remedy = Remedy("signal" if partners else "partition", *pipes)
    return Hazard(Breach.CORES, second, first, remedy)


def _misused(trace: Trace, misuse: Misuse) -> Hazard:
    event = trace.events[misuse.event]
    source, target = PIPES[event["pipe"]], PIPES[event["peer"]]
    flag = f"flag {source} to {target}, event {event['target']}"
    if event["kind"] == EventKind.AWAIT:
        number = event["target"]
        flag = f"flag {number} on the other cores" if number >= 0 else "their barrier"
    pipe = source if event["kind"] == EventKind.SET else target
    this, other = (
        None if i is None else Access(trace.locate(i), pipe=pipe, event=int(i))
        for i in misuse[1:]
    )
    assert this
    return Hazard(misuse.breach, this, other, detail=flag)
