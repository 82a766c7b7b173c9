"""When each step starts and ends, if each pipe works in order and flags hold it up."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np

from opscope.base import Task
from opscope.chip import PIPES, EventKind, Signals
from opscope.socs import Timings
from opscope.tensors import Array
from opscope.tools.trace._steps import Steps

_S, _V, _ALL = map(PIPES.index, ("S", "V", "ALL"))
_SET, _WAIT, _ORDER, _SIGNAL, _AWAIT = map(int, list(EventKind)[EventKind.SET :])
_NOTHING, _NEVER = -1, -2  # as steps: what is over at once, and what never is


@dataclass(frozen=True, eq=False)
class Schedule:
    """In cycles from the start of each step's own block.

    A step stalls from when it is `ready` until its `start`, waiting for its `cause`;
    -1 is none. In a deadlock, the steps that `never` run are put after the others, and
    `stuck` has for each endless wait the one that holds up its cause, if any does.
    """

    ready: Array
    start: Array
    end: Array
    cause: Array
    never: Array
    stuck: dict[int, int | None]

    def cycle(self, step: int) -> list[int]:
        """The waits of a deadlock, each held up by the next."""
        waits: dict[int, None] = {}
        at: int | None = step
        while at is not None and at in self.stuck and at not in waits:
            waits[at], at = None, self.stuck[at]
        return list(waits)


class _Graph:
    """For each step, the one before it on its pipe and on its core, and its `needs`."""

    def __init__(self, steps: Steps, skipped: Array | None) -> None:
        trace = steps.recording.trace
        self.on_pipe: list[int] = []
        self.on_core: list[int] = []
        self.needs: dict[int, list[int]] = {}
        self.early: dict[int, int] = {}  # the waits that are issued before their sets
        self.drains: list[int] = []  # the barriers that empty the vector pipe
        lasts = [[_NOTHING] * len(PIPES) for _ in trace.cores]
        sets: defaultdict[object, deque[int]] = defaultdict(deque)
        waits: defaultdict[object, deque[int]] = defaultdict(deque)
        signals: Signals[int] = Signals(trace.cores)
        missing = [] if steps.recording.is_cut else [_NEVER]
        own = trace.events[steps.event]
        kinds = steps.kind if skipped is None else np.where(skipped, 0, steps.kind)
        columns = steps.core, steps.pipe, kinds, own["pipe"], own["peer"], own["target"]
        is_busy = [False] * len(trace.cores)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        for step, (core, pipe, kind, source, peer, number) in enumerate(rows):
            last, flag = lasts[core], (core, source, peer, number)
            self.on_pipe.append(last[_ALL if core in trace.in_order else pipe])
            self.on_core.append(last[_ALL])
            if kind < _SET:
                is_busy[core] |= pipe == _V and kind > 0
            elif source == _ALL and kind != _WAIT:
                self.needs[step] = last[:_ALL]
            elif kind == _ORDER and source != pipe:
                self.needs[step] = [last[source]]
            if kind == _ORDER and source in (_V, _ALL) and is_busy[core]:
                is_busy[core] = False
                self.drains.append(step)
            elif kind == _SET and waits[flag]:
                self.early[step] = waits[flag].popleft()
                self.needs[self.early[step]] = [step]
            elif kind == _SET:
                sets[flag].append(step)
            elif kind == _WAIT and sets[flag]:
                self.needs[step] = [sets[flag].popleft()]
            elif kind == _WAIT:
                self.needs[step] = missing
                waits[flag].append(step)
            elif kind == _SIGNAL:
                signals.send(trace.cores[core], peer, number, step)
            elif kind == _AWAIT:
                self.needs[step] = signals.receive(trace.cores[core], number) or missing
            last[pipe] = last[_ALL] = step


def schedule(
    steps: Steps,
    cycles: Array,
    timings: Timings,
    skipped: Array | None = None,
    *,
    task: Task,
) -> Schedule:
    """The barriers that are `skipped` count for nothing."""
    graph, count = _Graph(steps, skipped), len(steps)
    cycles = cycles.copy()
    cycles[graph.drains] = timings.vector_barrier
    costs, is_scalar = cycles.tolist(), [*(steps.pipe == _S).tolist(), False, False]
    is_free = steps.is_hidden if skipped is None else steps.is_hidden | skipped
    issuing = np.where(is_free, 0, timings.scalar).tolist()
    # What is not known yet is infinitely late.
    issued, ready, end = ([math.inf] * (count + 1) + [0.0] for _ in range(3))
    cause = [_NOTHING] * count

    def place(step: int, latest: float = math.inf) -> None:
        before = graph.on_core[step]
        at = issued[step] = (end if is_scalar[before] else issued)[before] + issuing[
            step
        ]
        at = ready[step] = max(at, end[graph.on_pipe[step]])
        if needs := graph.needs.get(step):
            need = cause[step] = max(needs, key=end.__getitem__)
            at = max(at, end[need] if end[need] < math.inf else latest)
        end[step] = at + costs[step]

    for step in range(count):
        place(step)
        freed = [step]
        while freed:
            if (at := freed.pop()) in graph.early and end[at] < math.inf:
                late = [s for s in range(graph.early[at], step) if end[s] == math.inf]
                for other in late:
                    place(other)
                freed += [other for other in late if end[other] < math.inf]
        if not step % 50_000:
            task.check()
    never = np.isinf(end[:count])

    def holder(step: int) -> int | None:
        while step >= 0 and ready[step] == math.inf:
            before = graph.on_pipe[step]
            step = before if end[before] == math.inf else graph.on_core[step]
            while step >= 0 and end[step] < math.inf:
                step = graph.on_core[step]
        if step >= 0 and steps.kind[step] not in (_WAIT, _AWAIT):
            return holder(cause[step])
        return step if step >= 0 else None

    endless = never & np.isfinite(ready[:count]) & np.isin(steps.kind, (_WAIT, _AWAIT))
    stuck = {step: holder(cause[step]) for step in np.flatnonzero(endless).tolist()}
    horizon = 1.15 * max((at for at in end if at < math.inf), default=0.0) + 100
    for step in np.flatnonzero(never).tolist():
        place(step, horizon)
    ends = np.array(end[:count])
    causes = np.maximum(np.array(cause, np.int64), _NOTHING)
    return Schedule(np.array(ready[:count]), ends - cycles, ends, causes, never, stuck)
