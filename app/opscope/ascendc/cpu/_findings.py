"""The runtime's record of a launch, as the chip model's trace and hazards."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from opscope.ascendc.cpu._invocation import Operand
from opscope.ascendc.cpu._kernel_build import KernelBuild
from opscope.ascendc.cpu._platform import CUBE_MEMORIES
from opscope.chip import (
    MAX_FINDINGS,
    PIPES,
    Access,
    Breach,
    ByteRange,
    EventKind,
    Footprint,
    Hazard,
    Provenance,
    Scope,
    Site,
    Trace,
    find_hazards,
    find_writers,
)
from opscope.tensors import Array

_ASYNCHRONOUS = ("IterateAll", "IterateBatch", "IterateNBatch")


class Findings:
    def __init__(
        self,
        kernel: KernelBuild,
        reply: Any,
        events: Array,
        tensors: Sequence[str],
        timeout: float,
    ) -> None:
        self._kernel, self._reply, self._record = kernel, reply, reply["record"]
        self._timeout = timeout
        self.site = functools.cache(self._site)
        self._place = functools.cache(
            lambda site: kernel.program.place(self._record["sites"][site]["frames"])
        )
        memories = [("UB", False)]
        for name in tensors:
            memories += [(name, True), (f"the 64-byte cache lines of {name},", True)]
        memories += [(name, False) for name in CUBE_MEMORIES]
        blocks = range(reply["cores"] // sum(kernel.ratio))
        self._cores = cores = [core for block in blocks for core in kernel.cores(block)]
        sites, numbers = events["site"], events["core"]
        self.trace = Trace(
            events,
            cores,
            memories,
            self._footprints(events),
            lambda at: self.site(int(sites[at]), int(numbers[at])),
        )

    def _footprints(self, events: Array) -> list[Footprint]:
        """Numbers the single runs too, which the runtime gives by their length."""
        listed = [
            Footprint.of((repeats, count), (outer, inner), length)
            for length, repeats, count, outer, inner in self._record["footprints"]
        ]
        runs = events["footprint"] < 0
        lengths, numbers = np.unique(-events["footprint"][runs], return_inverse=True)
        events["footprint"][runs] = len(listed) + numbers
        return listed + [Footprint(length) for length in lengths.tolist()]

    def _site(self, site: int, core: int) -> Site:
        name = self._record["sites"][site]["name"]
        own = self._cores[core]
        return Site(name, str(own), (), *self._place(site), own.block)

    def _hazard(self, found: Any) -> Hazard:
        core, verb = found["core"], found["verb"]
        span = ByteRange(found["memory"], found["start"], found["stop"])
        pipe = PIPES[found["pipe"]] if verb in ("reads", "writes") else ""
        site = self.site(found["site"], core)
        access = Access(site, verb, span if verb else None, pipe, found["event"])
        other = None
        if found["other_site"] >= 0:
            other = Access(self.site(found["other_site"], core))
        return Hazard(Breach[found["rule"]], access, other, detail=found["detail"])

    @functools.cached_property
    def _races(self) -> tuple[list[Hazard], list[Hazard]]:
        """An endless run has millions of events, which would only bury its finding."""
        if self._reply["stop"] == "endless":
            return [], []
        races, harmless = find_hazards(self.trace)
        if self.polling:
            races = [race for race in races if race.breach is not Breach.CORES]
        return [*map(self._with_wait, races)], harmless

    def _with_wait(self, race: Hazard) -> Hazard:
        """A client cannot set a flag on the cube core that serves it."""
        is_served = race.other and race.other.site.op in _ASYNCHRONOUS
        if (
            is_served
            and race.remedy
            and race.remedy.kind == "signal"
            and self._is_served
        ):
            return replace(race, remedy=race.remedy._replace(kind="wait"))
        return race

    @functools.cached_property
    def _is_served(self) -> bool:
        events = self.trace.events
        scopes = events["peer"][events["kind"] == EventKind.SIGNAL]
        return bool((scopes >= Scope.FIRST_PAIR).any())

    @property
    def polling(self) -> Site | None:
        """Where a core waited for another's write, an order that the model lacks."""
        site = self._reply["polled_at"]
        return self.site(site, 0) if site >= 0 else None

    def hazards(self) -> list[Hazard]:
        found = [*map(self._hazard, self._record["hazards"]), *self._races[0]]
        if self._reply["stop"] == "endless":
            site = self.site(self._reply["stop_site"], self._reply["stop_core"])
            words = f"is still running after {self._timeout:g} s"
            found.append(Hazard(Breach.ENDLESS, Access(site), detail=words))
        return _once_a_line(found)

    def harmless(self) -> list[Hazard]:
        races = self._races[1] if not self._reply["stop"] else []
        return _once_a_line([*map(self._hazard, self._record["notes"]), *races])

    def memory_of(self, tensor: int) -> int:
        return 1 + 2 * tensor

    def writers(self, tensor: int, output: Operand) -> Provenance | None:
        if output.dtype.bits < 8 or not output.nbytes:
            return None
        return find_writers(
            self.trace, self.memory_of(tensor), output.shape, output.dtype.bits // 8
        )

    def never_stored(
        self, output: Operand, edges: Sequence[int], writers: Provenance | None
    ) -> Hazard:
        """At the store of the element before the first gap, which stopped short."""
        first, stop = (8 * edge // output.dtype.bits for edge in edges[:2])
        total, site, verb = math.prod(output.shape), None, ""
        missing = np.zeros((), bool)
        if writers:
            missing = writers.writers == 0
            near = first - 1 if first else min(stop, total - 1)
            site = writers.writer([*map(int, np.unravel_index(near, output.shape))])
        count = int(missing.sum()) or stop - first
        words = f"{output.name}: {_gap(missing, count, total, first)} never written"
        if site is None:
            site = Site(self._kernel.entry.name, "", (), *self._kernel.entry.place)
        else:
            words += f"; the nearest store is this {site.op}"
        span = ByteRange(f"GM {output.name}", *edges[:2])
        return Hazard(Breach.NEVER_STORED, Access(site, verb, span), detail=words)


def _gap(missing: Array, count: int, total: int, first: int) -> str:
    if count == total:
        return f"all {total:,} elements were" if total > 1 else "its one element was"
    if missing.ndim > 1:
        columns = missing.reshape(-1, missing.shape[-1])
        last = int(columns[0].sum())
        if last and count == last * len(columns) and columns[:, -last:].all():
            return f"the last {last:,} of {missing.shape[-1]:,} columns were"
    were = "was" if count == 1 else "were"
    if first + count == total:
        return f"the last {count:,} of {total:,} elements {were}"
    return f"{count:,} of {total:,} elements, from number {first:,} on, {were}"


def _once_a_line(hazards: Iterable[Hazard]) -> list[Hazard]:
    """A line is reached by several stacks, and each is a site of its own."""
    distinct: dict[object, Hazard] = {}
    for hazard in hazards:
        distinct.setdefault((hazard.kind, hazard.site.path, hazard.site.line), hazard)
    return list(distinct.values())[:MAX_FINDINGS]
