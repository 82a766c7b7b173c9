"""The timeline in Chrome's trace format, which Perfetto opens."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from opscope.base import Task, open_output
from opscope.chip import PIPES
from opscope.tools.trace._execution import Execution


def write_perfetto(path: Path, executions: Sequence[Execution], task: Task) -> None:
    """A process for each core and a thread for each pipe; runs follow one another."""
    with open_output(path) as file:
        file.write(b'{"displayTimeUnit": "ns", "traceEvents": [\n')
        for count, event in enumerate(_events(executions)):
            file.write(b",\n" * bool(count) + json.dumps(event).encode())
            task.check()
        file.write(b"\n]}\n")


def _events(executions: Sequence[Execution]) -> Iterator[dict[str, Any]]:
    first_core, first_step, offset = 1, 0, 0.0
    for run in executions:
        steps, plan, unit = run.steps, run.plan, run.timings.microseconds(1)
        label = "estimated times" if run.has_times else "order only, no times"
        for at, core in enumerate(run.recording.trace.cores):
            kernel = run.recording.launches.get(core.launch, ("",))[0]
            name = {"name": f"{kernel} {run.core_name(at)} ({label})"}
            yield {
                "ph": "M",
                "name": "process_name",
                "pid": first_core + at,
                "args": name,
            }
        for lane in np.unique(steps.core * len(PIPES) + steps.pipe).tolist():
            core, pipe = divmod(lane, len(PIPES))
            where = {"pid": first_core + core, "tid": pipe + 1}
            yield {
                "ph": "M",
                "name": "thread_name",
                **where,
                "args": {"name": PIPES[pipe]},
            }
        ready, start, end = (
            (t * unit + offset).tolist() for t in (plan.ready, plan.start, plan.end)
        )
        pids, tids = (steps.core + first_core).tolist(), (steps.pipe + 1).tolist()
        for step in np.flatnonzero(
            ~plan.never & (~steps.is_hidden | (plan.end > plan.ready))
        ).tolist():
            site, cause = run.recording.sites[steps.site[step]], int(plan.cause[step])
            is_work = steps.is_access[step]
            where = {"pid": pids[step], "tid": tids[step]}
            begin = start[step] if is_work else ready[step]
            yield {
                "ph": "X",
                "name": steps.op(step) if is_work else steps.flag(step),
                "cat": "instruction" if is_work else "flag",
                **where,
                "ts": begin,
                "dur": end[step] - begin,
                "args": {"source": site.place},
            }
            if cause >= 0 and not steps.is_hidden[step]:
                flow = {"name": "flag", "cat": "flag", "id": first_step + step}
                origin = {"pid": pids[cause], "tid": tids[cause], "ts": end[cause]}
                yield {"ph": "s", **flow, **origin}
                yield {"ph": "f", "bp": "e", **flow, **where, "ts": end[step]}
        first_core += len(run.recording.trace.cores)
        first_step, offset = first_step + len(steps), max(end, default=offset)
