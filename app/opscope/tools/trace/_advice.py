"""The plain conclusions from a launch's schedule, each at its line."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from opscope.base import Task
from opscope.chip import PIPES, EventKind, Site, find_hazards
from opscope.tensors import Array
from opscope.tools.trace._estimate import Launch
from opscope.tools.trace._schedule import Schedule, schedule

_COPIES = [PIPES.index(name) for name in ("MTE2", "MTE3", "FIX")]
_UNITS = [PIPES.index(name) for name in ("V", "M")]
_TRIED_BARRIERS = 4
_MAX_TRIED_EVENTS = 200_000


class Advice(NamedTuple):
    kind: Literal["no-overlap", "small-tiles", "tail", "idle-cores", "barrier"]
    text: str
    site: Site
    step: int

    def to_json(self) -> dict[str, Any]:
        file = self.site.path and str(self.site.path)
        place = {"file": file, "line": self.site.line}
        return {"kind": self.kind, "summary": self.text, **place}


def advice_for(launch: Launch, plan: Schedule, task: Task) -> list[Advice]:
    rules = _overlap, _tiles, _balance
    found = [each for rule in rules for each in rule(launch, plan)]
    return [*found, *_barriers(launch, plan, task)]


def _busy(plan: Schedule, steps: Array) -> float:
    """For how long any of them runs."""
    order = np.argsort(plan.start[steps])
    starts, ends = plan.start[steps][order], plan.end[steps][order]
    before = np.r_[0, np.maximum.accumulate(ends)[:-1]]
    return float(np.maximum(ends - np.maximum(starts, before), 0).sum())


def _slowest_block(launch: Launch, plan: Schedule) -> Array:
    """Its instructions."""
    own = launch.own[launch.steps.is_access[launch.own]]
    slowest = launch.traced[int(launch.block_cycles(plan).argmax())]
    return np.asarray(own[launch.block[own] == slowest])


def _overlap(launch: Launch, plan: Schedule) -> Iterator[Advice]:
    steps, own = launch.steps, _slowest_block(launch, plan)
    loads = own[steps.pipe[own] == _COPIES[0]]
    units = own[np.isin(steps.pipe[own], _UNITS)]
    if not (loads.size and units.size):
        return
    sites, counts = np.unique(steps.site[loads], return_counts=True)
    loading, computing = _busy(plan, loads), _busy(plan, units)
    together = loading + computing - _busy(plan, np.r_[loads, units])
    share = min(loading, computing) / plan.end[own].max()
    if counts.max() > 1 and together < 0.1 * min(loading, computing) and share > 0.03:
        step = int(loads[steps.site[loads] == sites[counts.argmax()]][1])
        is_near = steps.core[launch.own] == steps.core[step]
        lane = launch.own[is_near & (steps.pipe[launch.own] == _COPIES[0])]
        cure = "MTE2 waits for its buffer to be freed; a second one would let it go on"
        if (plan.start - plan.ready)[lane].sum() < 0.25 * computing:
            cure = "The scalar pipe waits before it issues the next; copy that in first"
        text = f"Copies in never overlap compute. {cure}."
        yield Advice("no-overlap", text, steps.place(step), step)


def _tiles(launch: Launch, plan: Schedule) -> Iterator[Advice]:
    steps, costs, own = launch.steps, launch.costs, _slowest_block(launch, plan)
    copies = own[np.isin(steps.pipe[own], _COPIES)]
    waves = launch.blocks / launch.slots
    for site in np.unique(steps.site[copies]):
        mine = copies[steps.site[copies] == site]
        start, whole = costs.start[mine].sum(), costs.cycles[mine].sum()
        is_heavy = start > 0.5 * whole and start > 0.1 * plan.end[own].max()
        if is_heavy and mine.size * waves >= 4:
            text = (
                f"Tiles are too small: each copy moves {costs.moves[mine].mean():,.0f} "
                f"bytes, and {start / whole:.0%} of its time goes to starting it."
            )
            yield Advice("small-tiles", text, steps.place(mine[0]), int(mine[0]))
            return


def _balance(launch: Launch, plan: Schedule) -> Iterator[Advice]:
    steps, own = launch.steps, _slowest_block(launch, plan)
    if not own.size:
        return
    times, cores = launch.block_cycles(plan), launch.costs.slots[launch.number]
    step = int(own[np.argmax(launch.costs.cycles[own])])
    site, ratio = steps.place(step), times.max() / np.median(times)
    if ratio > 1.3 and launch.blocks <= cores:
        text = (
            f"{site.core.capitalize()} takes {ratio:.1f} times as long as the median "
            "one, and the others wait for it. Share the work out more evenly."
        )
        yield Advice("tail", text, site, step)
    elif 2 * launch.blocks <= cores and times.max() > 50 * launch.timings.program_start:
        text = f"Only {launch.blocks} of the {cores} cores get work."
        yield Advice("idle-cores", text, site, step)


def _barriers(launch: Launch, plan: Schedule, task: Task) -> Iterator[Advice]:
    """Each is taken out in turn. It is needless if the chip model finds no race."""
    steps, trace = launch.steps, launch.steps.recording.trace
    if steps.recording.stage:
        return  # they are the compiler's
    if steps.recording.hazards or trace.events.size > _MAX_TRIED_EVENTS:
        return
    own = launch.own[((steps.kind == EventKind.ORDER) & ~steps.is_hidden)[launch.own]]
    stalls = np.bincount(steps.site[own], (plan.end - plan.ready)[own])
    skipped, before = np.zeros(len(steps), bool), launch.cycles(plan)
    for site in np.argsort(-stalls)[:_TRIED_BARRIERS]:
        if stalls[site] * launch.scale < 0.02 * before:
            return
        mine = own[steps.site[own] == site]
        without = skipped.copy()
        without[mine] = True
        events = np.delete(trace.events, steps.event[without])
        if find_hazards(replace(trace, events=events))[0]:
            continue
        costs, timings = launch.costs.cycles, launch.timings
        after = launch.cycles(schedule(steps, costs, timings, without, task=task))
        if after < 0.98 * before:
            text = (
                "This barrier is needless for these inputs: without it nothing races, "
                f"and the estimate falls by {1 - after / before:.0%}."
            )
            yield Advice("barrier", text, steps.place(mine[0]), int(mine[0]))
            skipped, before = without, after
