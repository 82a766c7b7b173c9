"""A schedule cut into lanes, so that any stretch of time is quick to paint."""

from dataclasses import dataclass

import numpy as np

from opscope.chip import PIPES
from opscope.tensors import Array
from opscope.tools.trace import Execution

_FLOW = ("MTE2", "MTE1", "M", "FIX", "V", "MTE3", "S")  # as data passes through a core
HUES = {"MTE2": 0, "V": 2, "MTE3": 4, "M": 6, "MTE1": 5, "FIX": 3, "S": 7}


@dataclass(frozen=True, eq=False)
class Lane:
    """Its `steps` follow one another. By each of `edges` it was `busy` for so long."""

    core: int
    pipe: str
    steps: Array
    ready: Array
    end: Array
    edges: Array
    busy: Array

    def within(self, start: float, stop: float) -> Array:
        return self.steps[
            self.end.searchsorted(start) : self.ready.searchsorted(stop, "right")
        ]

    def shares(self, times: Array) -> Array:
        """How busy it is between each two of these."""
        return np.asarray(
            np.diff(np.interp(times, self.edges, self.busy)) / np.diff(times)
        )


class Lanes:
    """`row` has the lane of each step, or -1 if it has nothing to show."""

    def __init__(self, run: Execution) -> None:
        steps, plan, cores = run.steps, run.plan, run.recording.trace.cores
        ranks = np.argsort(
            sorted(
                range(len(cores)),
                key=lambda at: (*cores[at][:3], cores[at].sub_block or 0),
            )
        )
        flow = np.array([_FLOW.index(pipe) for pipe in PIPES[: len(_FLOW)]])
        keys = ranks[steps.core] * len(PIPES) + flow[steps.pipe]
        shown = np.flatnonzero(~steps.is_hidden | (plan.end > plan.ready))
        order = shown[np.argsort(keys[shown], kind="stable")]
        self.all: list[Lane] = []
        self.row = np.full(len(steps), -1)
        self.duration = float(max(plan.end.max(initial=0), 1))
        for own in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
            if not own.size:
                continue
            self.row[own] = len(self.all)
            work = own[steps.is_access[own]]
            edges = np.r_[0, np.c_[plan.start[work], plan.end[work]].ravel()]
            lengths = np.c_[np.zeros(work.size), plan.end[work] - plan.start[work]]
            core, pipe = int(steps.core[own[0]]), PIPES[steps.pipe[own[0]]]
            times = plan.ready[own], plan.end[own], edges, np.r_[0, lengths.cumsum()]
            self.all.append(Lane(core, pipe, own, *times))

    def rows_of(self, core: int) -> list[int]:
        return [row for row, lane in enumerate(self.all) if lane.core == core]
