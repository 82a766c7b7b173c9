"""Arguments that point into a storage, as tensors do. Several may share one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from opscope.chip import Access, Breach, ByteRange, EventKind, Hazard, Trace
from opscope.interpret import Memory
from opscope.tensors import Array, dtype_of

_BLANK = 0xFF
_STATEMENTS = {"reads": "a load", "writes": "a store", "updates": "an atomic"}


class Pointer(NamedTuple):
    """`offset`, `shape` and `strides` are the tensor's, in elements of `size` bytes."""

    name: str
    storage: int
    address: int  # of the storage, as the user's Python has it
    size: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def is_dense(self) -> bool:
        step = 1
        for count, stride in zip(self.shape[::-1], self.strides[::-1], strict=True):
            if count > 1 and stride != step:
                return False
            step *= count
        return True


def storage_name(pointers: Mapping[int, Pointer], storage: int) -> str:
    return "/".join(p.name for p in pointers.values() if p.storage == storage)


def beside_the_tensors(
    trace: Trace,
    pointers: Mapping[int, Pointer],
    storages: Mapping[int, Memory],
    inputs: Sequence[Array],
) -> Iterator[tuple[Hazard, bool]]:
    """For each storage, the first access to a part of it that is in no argument; or
    the first store there, and True, if that part has changed."""
    given = {pointer.storage: inputs[at] for at, pointer in pointers.items()}
    for storage, memory in storages.items():
        own = [pointer for pointer in pointers.values() if pointer.storage == storage]
        size = own[0].size
        count = memory.size // size
        is_whole = any(p.is_dense and np.prod(p.shape) == count for p in own)
        if is_whole or memory.number < 0 or any(p.size != size for p in own):
            continue
        foreign = np.ones(count, bool)
        for p in own:
            if 0 not in p.shape:
                np.ndarray(p.shape, bool, foreign, p.offset, p.strides)[...] = False
        before, events = np.r_[0, foreign.cumsum()], trace.events
        mine = (events["kind"] < EventKind.SET) & (events["target"] == memory.number)
        old = given[storage].reshape(-1).view(np.uint8)[: count * size]
        differs = (memory.data[: count * size] != old).reshape(count, size).any(1)
        if is_damaged := bool((differs & foreign).any()):
            mine &= events["kind"] != EventKind.READ
        found = []
        for number in np.unique(events["footprint"][mine]):
            shape = trace.footprints[number]
            chosen = np.flatnonzero(mine & (events["footprint"] == number))
            starts = np.add.outer(events["address"][chosen], shape.offsets())
            strays = before[(starts + shape.length) // size] > before[starts // size]
            for row, run in np.argwhere(strays)[:1].tolist():
                found.append((int(chosen[row]), int(starts[row, run]), shape.length))
        for index, start, length in sorted(found)[:1]:
            verb = "reads" if events["kind"][index] == EventKind.READ else "writes"
            span = ByteRange(memory.name, start, start + length)
            view = f"shape {list(own[0].shape)} and strides {list(own[0].strides)}"
            access = Access(trace.locate(index), verb, span, event=index)
            yield Hazard(Breach.BESIDE, access, detail=view), is_damaged


def blank_storages(
    pointers: Mapping[int, Pointer], inputs: Sequence[Array]
) -> set[int]:
    """Those from ``torch.empty``, which the stand-in fills with a NaN of its own."""
    return {
        pointer.storage
        for at, pointer in pointers.items()
        if inputs[at].size
        and dtype_of(inputs[at]).is_float
        and (raw := inputs[at].reshape(-1).view(np.uint8))[0] == _BLANK == raw.min()
    }


def added_to_blanks(
    trace: Trace,
    pointers: Mapping[int, Pointer],
    storages: Mapping[int, Memory],
    inputs: Sequence[Array],
) -> Iterator[Hazard]:
    """An atomic that comes first to such a storage, and leaves a NaN in it."""
    events = trace.events
    if not (events["kind"] == EventKind.ATOMIC).any():
        return
    for storage in sorted(blank_storages(pointers, inputs)):
        memory = storages[storage]
        is_store = (events["kind"] > EventKind.READ) & (events["kind"] < EventKind.SET)
        for index in np.flatnonzero(is_store & (events["target"] == memory.number))[:1]:
            at = next(at for at, p in pointers.items() if p.storage == storage)
            start, dtype = int(events["address"][index]), inputs[at].dtype
            left = memory.data[start : start + dtype.itemsize].view(dtype)
            if events["kind"][index] == EventKind.ATOMIC and np.isnan(left[0]):
                stop = start + trace.footprints[events["footprint"][index]].length
                span = ByteRange(memory.name, start, stop)
                access = Access(trace.locate(index), "updates", span, event=int(index))
                yield Hazard(Breach.UNWRITTEN_SCALAR, access)


def program_name(block: int, grid: tuple[int, int, int]) -> str:
    axes = 1 + max(np.flatnonzero(np.array(grid) > 1), default=0)
    ids = ", ".join(map(str, np.unravel_index(block, grid)[:axes]))
    return f"program ({ids})" if axes > 1 else f"program {ids}"


def in_tritons_terms(
    hazard: Hazard, pointers: Mapping[int, Pointer], grid: tuple[int, int, int]
) -> Hazard:
    """As the kernel's author counts: programs, and elements from where a pointer is."""
    by_name = {storage_name(pointers, p.storage): p for p in pointers.values()}
    found = by_name.get(hazard.access.bytes.memory) if hazard.access.bytes else None

    def reworded(access: Access) -> Access:
        span, site = access.bytes, access.site
        if span and found:
            origin = found.offset * found.size * (found.name == span.memory)
            span = span._replace(size=found.size, origin=origin)
        # Later, one program is several cores.
        if site.block is not None and hazard.stage is None:
            op = _STATEMENTS.get(access.verb, site.op) if found else site.op
            site = replace(site, op=op, core=program_name(site.block, grid))
        return replace(access, site=site, bytes=span)

    other = hazard.other and reworded(hazard.other)
    hazard = replace(hazard, access=reworded(hazard.access), other=other)
    if found and other and hazard.remedy and hazard.stage is None:
        verbs = {hazard.access.verb, other.verb}
        if verbs == {"reads", "updates"} and other.site.place == hazard.site.place:
            return replace(hazard, breach=Breach.OLD_VALUE, remedy=None)
        return replace(hazard, remedy=hazard.remedy._replace(kind="atomic"))
    if found and hazard.breach is Breach.OUTSIDE:
        count = int(np.prod(found.shape))
        has = f"{count:,} elements" if found.is_dense else f"shape {list(found.shape)}"
        return replace(hazard, detail=f"{found.name} has {has}")
    return hazard
