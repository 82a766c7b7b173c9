"""Where the time of one launch goes, by its schedule."""

import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from opscope.chip import PIPES, Site
from opscope.socs import Timings
from opscope.tensors import Array
from opscope.tools.trace._costs import Costs
from opscope.tools.trace._schedule import Schedule
from opscope.tools.trace._steps import Steps


class LineTime(NamedTuple):
    """For how long one line keeps one pipe of a core busy, over the whole launch."""

    site: Site
    pipe: str
    count: int  # type: ignore[assignment]
    microseconds: float
    step: int  # its first


@dataclass(frozen=True, eq=False)
class Estimate:
    """`microseconds` is None if there is nothing to base it on, as `notes` then say.

    Of its `blocks`, those in `block_times` were traced whole. `pipes` and `starting`
    are shares of its time, and `bandwidth` is one of the most that GM can give.
    """

    launch: int
    kernel: str
    blocks: int
    events: int
    microseconds: float | None
    block_times: Mapping[int, float]
    pipes: Mapping[str, float]
    starting: float = 0.0
    bandwidth: float = 0.0
    lines: tuple[LineTime, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def bound_by(self) -> str | None:
        shares = {**self.pipes, "launch": self.starting}
        return max(shares, key=shares.__getitem__) if self.pipes else None

    @property
    def balance(self) -> float | None:
        """The mean block's time over the slowest one's."""
        times = list(self.block_times.values())
        return sum(times) / len(times) / max(times) if any(times) else None

    @property
    def summary(self) -> str:
        if self.microseconds is None:
            return "no estimate"
        cause = "starting its programs" if self.bound_by == "launch" else self.bound_by
        return f"about {self.microseconds:,.1f} µs (estimated), bound by {cause}"

    def to_json(self) -> dict[str, Any]:
        return {
            "kernel": self.kernel,
            "events": self.events,
            "estimated_us": self.microseconds,
            "bound_by": self.bound_by,
            "pipes": dict(self.pipes),
            "blocks": self.blocks,
            "traced_blocks": sorted(self.block_times),
            "balance": self.balance,
            "bandwidth_share": self.bandwidth,
            "lines": [
                {
                    "file": line.site.path and str(line.site.path),
                    "line": line.site.line,
                    "op": line.site.op,
                    "pipe": line.pipe,
                    "estimated_us": line.microseconds,
                }
                for line in self.lines
            ],
            "notes": list(self.notes),
        }


class Launch:
    """The steps of a launch's wholly traced blocks."""

    def __init__(self, steps: Steps, costs: Costs, timings: Timings, number: int):
        recording, cores = steps.recording, steps.recording.trace.cores
        self.steps, self.costs, self.timings, self.number = (
            steps,
            costs,
            timings,
            number,
        )
        self.kernel, self.blocks = recording.launches[number]
        self.slots = min(costs.slots[number], self.blocks)
        self.block = np.array([core.block for core in cores])[steps.core]
        is_own = np.array([core.launch == number for core in cores])[steps.core]
        self.events = int(is_own[steps.of_event].sum())
        if recording.is_cut and is_own[-1]:
            is_own &= self.block != self.block[-1]
        self.own = np.flatnonzero(is_own)
        # A block with no step has run too, unless it is not in the sample.
        is_whole = not (recording.is_sample or recording.is_cut)
        ran = np.arange(self.blocks) if is_whole else np.unique(self.block[is_own])
        self.traced: list[int] = ran.tolist()
        # From the traced blocks' sum to what falls to one core.
        self.scale = self.blocks / max(len(self.traced), 1) / self.slots

    def block_cycles(self, plan: Schedule) -> Array:
        ends = np.zeros(self.blocks)
        np.maximum.at(ends, self.block[self.own], plan.end[self.own])
        return np.asarray(ends[self.traced] + self.timings.program_start)

    @property
    def least_cycles(self) -> float:
        """What the bandwidth of global memory allows."""
        moved = self.costs.moves[self.own].sum() * self.scale * self.slots
        return float(moved / self.timings.global_bytes)

    def cycles(self, plan: Schedule) -> float:
        """Each block goes to the core that is free first."""
        each = self.block_cycles(plan)
        if len(each) < self.blocks:
            longest = max(each.mean() * -(-self.blocks // self.slots), each.max())
            return max(float(longest), self.least_cycles)
        cores = [0.0] * self.slots
        for cycles in each.tolist():
            heapq.heapreplace(cores, cores[0] + cycles)
        return max(*cores, self.least_cycles)

    def estimate(self, plan: Schedule, notes: tuple[str, ...]) -> Estimate:
        steps, timings, total = self.steps, self.timings, self.cycles(plan)
        own = self.own[(plan.end > plan.start)[self.own]]
        kinds = [core.kind for core in steps.recording.trace.cores]
        halves = [core.sub_block is not None for core in steps.recording.trace.cores]
        # A block's two vector cores work side by side.
        busy = (plan.end - plan.start)[own] * self.scale
        busy /= 1 + np.array(halves)[steps.core[own]]
        lanes = steps.pipe[own] * 2 + (np.array(kinds) == "cube")[steps.core[own]]
        shares = np.bincount(lanes, busy, 2 * len(PIPES)).reshape(-1, 2).max(1) / total
        lines: dict[object, LineTime] = {}
        keys = steps.site[own] * len(PIPES) + steps.pipe[own]
        _, firsts, groups, counts = np.unique(keys, True, True, True)
        times = np.bincount(groups, busy).tolist()
        for step, count, cycles in zip(own[firsts], counts, times, strict=True):
            site, pipe = (
                steps.recording.sites[steps.site[step]],
                PIPES[steps.pipe[step]],
            )
            key = site.path, site.line, site.op, pipe
            old = lines.get(key, LineTime(site, pipe, 0, 0.0, int(step)))
            lines[key] = old._replace(
                count=old.count + int(count),
                microseconds=old.microseconds + timings.microseconds(cycles),
            )
        each = map(timings.microseconds, self.block_cycles(plan))
        return Estimate(
            self.number,
            self.kernel,
            self.blocks,
            self.events,
            timings.microseconds(total),
            dict(zip(self.traced, each, strict=True)),
            {pipe: float(x) for pipe, x in zip(PIPES, shares, strict=True) if x},
            timings.program_start * self.blocks / self.slots / total,
            self.least_cycles / total,
            tuple(sorted(lines.values(), key=lambda line: -line.microseconds)),
            notes,
        )

    def unestimated(self, why: str) -> Estimate:
        facts = self.number, self.kernel, self.blocks, self.events
        return Estimate(*facts, None, {}, {}, notes=(why,))
