"""A checked kernel, run once more and laid out in time."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from opscope.base import InputError, Task, UnsupportedError
from opscope.check import Compiles, Result, ScriptResult, as_recordable, record_run
from opscope.chip import MAX_RECORDED_EVENTS, PIPES, Hazard, Recording
from opscope.simulate import in_tritons_terms, program_name
from opscope.socs import Soc, find_soc, timing_tables
from opscope.tools.trace._advice import Advice, advice_for
from opscope.tools.trace._costs import costs_of
from opscope.tools.trace._estimate import Estimate, Launch
from opscope.tools.trace._replay import Replay
from opscope.tools.trace._schedule import schedule
from opscope.tools.trace._steps import Steps


class Execution:
    """`plan` has the launches one after another, and each block from its own start.

    Without figures for the SoC it is drawn with another's, and `has_times` is false.
    A Triton kernel has a `grid`.
    """

    def __init__(
        self,
        recording: Recording,
        soc: Soc,
        grid: tuple[int, int, int] | None = None,
        *,
        task: Task,
    ) -> None:
        self.recording, self.soc, self.grid = recording, soc, grid
        task.progress(0, None, "Scheduling the pipes")
        self.steps = steps = Steps(recording)
        self.replay = Replay(steps)
        fitting = [table for table in timing_tables() if soc.short_name in table.socs]
        self.timings = timings = (fitting or timing_tables())[0]
        self.costs = costs_of(steps, soc, timings)
        plan, cores = (
            schedule(steps, self.costs.cycles, timings, task=task),
            recording.trace.cores,
        )
        flagless = {cores[at].launch for at in recording.trace.in_order}
        self.has_times = bool(fitting) and not flagless - {0}
        self.estimates: list[Estimate] = []
        self.advice: dict[int, list[Advice]] = {}
        shifts = np.zeros(len(recording.launches) + 2)
        launches = np.array([core.launch for core in cores])[steps.core]
        for number in recording.launches:
            launch = Launch(steps, self.costs, timings, number)
            shifts[number + 1 :] += plan.end[launches == number].max(initial=0)
            if not fitting:
                why = f"There are no figures for {soc.name}, so there are no times."
            elif number in flagless:
                why = "This stage has no pipes or flags yet, so there are no times."
            elif plan.stuck or not (recording.finished or recording.is_cut):
                why = "The run does not reach its end, so there is no estimate."
            elif not launch.own.size:
                why = "No block that does anything was traced whole."
            else:
                self.estimates.append(launch.estimate(plan, tuple(self._notes(launch))))
                self.advice[number] = advice_for(launch, plan, task)
                continue
            self.estimates.append(launch.unestimated(why))
        shift = shifts[launches]
        self.plan = replace(
            plan,
            ready=plan.ready + shift,
            start=plan.start + shift,
            end=plan.end + shift,
        )
        pairs = ((h, self._steps_of(h)) for h in recording.hazards)
        self.hazards = dict(pairs)  # with their steps, of which their own is last

    def _notes(self, launch: Launch) -> Iterator[str]:
        if len(launch.traced) < launch.blocks:
            yield f"It is scaled up from {len(launch.traced)} whole blocks."
        if not self.soc.name.endswith(self.timings.name):
            yield f"The figures are a {self.timings.name}'s, with this SoC's cores."
        pipes = {PIPES[pipe] for pipe in np.unique(self.steps.pipe[launch.own])}
        if "FIX" in pipes and "M" not in pipes:
            yield "A library's multiplications are not in it, only their copies."
        if self.costs.unknown:
            yield f"The cost of {', '.join(sorted(self.costs.unknown))} is a guess."

    def _steps_of(self, hazard: Hazard) -> list[int]:
        sides = filter(None, (hazard.other, hazard.access))
        return [s for s in map(self.steps.of_access, sides) if s is not None]

    @property
    def limits(self) -> list[str]:
        """What the recording lacks."""
        recording, told = self.recording, []
        cores = recording.trace.cores
        traced = {
            cores[at][:2] for at in np.unique(self.steps.core) if cores[at].launch
        }
        whole = sum(blocks for _, blocks in recording.launches.values())
        if recording.is_sample:
            told.append(
                f"A sample of {len(traced)} of the {whole:,} blocks is traced; what "
                "the others write is missing."
            )
        if recording.is_cut:
            told.append(f"The trace is cut after {MAX_RECORDED_EVENTS:,} events.")
        writes = (recording.form_of >= 0) & (recording.trace.events["kind"] > 0)
        if (recording.tape_at[writes] == -1).any():
            told.append("The values of the later writes were too many to keep.")
        return told

    def core_name(self, number: int) -> str:
        return ", ".join(filter(None, self.core_words(number)))

    def core_words(self, number: int) -> tuple[str, str]:
        """Its block and, if that has several cores, which of them it is."""
        core = self.recording.trace.cores[number]
        if (
            self.grid
            and core.launch
            and self.recording.launches[core.launch][1] == np.prod(self.grid)
        ):
            half = "" if core.sub_block is None else f" {core.sub_block}"
            kind = f"{core.kind}{half}" * (core.kind == "cube" or bool(half))
            return program_name(core.block, self.grid), kind
        return str(core), ""

    def estimate_at(self, step: int) -> Estimate | None:
        """That of its launch; for the host, the first."""
        launch = self.recording.trace.cores[self.steps.core[step]].launch
        return self.estimates[max(launch - 1, 0)] if self.estimates else None

    def like(self, hazard: Hazard) -> Hazard | None:
        """The one that a check has reported, which was another run."""
        alike = [h for h, own in self.hazards.items() if own and h.kind == hazard.kind]
        same = [h for h in alike if h.site.place == hazard.site.place]
        return next(iter(same or alike), None)

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {
                **each.to_json(),
                "advice": [a.to_json() for a in self.advice.get(each.launch, ())],
                "hazards": [hazard.to_json() for hazard in self.hazards],
                "notes": [*self.limits, *each.notes],
            }
            for each in self.estimates
        ]

    def report(self) -> str:
        lines = []
        for each in self.estimates:
            blocks = f"{each.blocks:,} block{'s' * (each.blocks != 1)}"
            lines.append(f"{each.kernel}, {blocks} on {self.soc.name}: {each.summary}")
            if each.pipes:
                busy = ", ".join(f"{pipe} {x:.0%}" for pipe, x in each.pipes.items())
                lines.append(
                    f"  busy: {busy}; {each.bandwidth:.0%} of the bandwidth limit; "
                    f"the mean block takes {each.balance:.0%} of the slowest's time"
                )
            lines += (
                f"  {line.microseconds:8.2f} µs  {line.pipe:4}  "
                f"{line.site.place} {line.site.op}"
                for line in each.lines[:5]
            )
            lines += (
                f"  {a.site.place}: {a.text}" for a in self.advice.get(each.launch, ())
            )
            lines += (f"  note: {note}" for note in (*self.limits, *each.notes))
        lines += (f"  {h.kind}: {h.summary}" for h in self.hazards)
        return "\n".join(lines)


def trace_check(
    result: Result,
    stage: int | None = None,
    blocks: Collection[int] = (),
    *,
    task: Task,
) -> Execution:
    """Where only a sample is traced, it has `blocks` and those with a hazard."""
    kernel = result.kernel
    sides = (a for h in result.hazards for a in (h.access, h.other) if a)
    wanted = [*blocks, *(a.site.block for a in sides if a.site.block is not None)]
    task.progress(0, None, "Running it again, with every value kept")
    recording = record_run(result, stage, list(dict.fromkeys(wanted)), task=task)
    if not recording.trace.events.size:
        message = "touches no memory at this stage, so there is nothing to step through"
        raise UnsupportedError(message, result.case.source)
    grid = kernel.launch.grid if kernel.takes_buffers else None
    run = Execution(recording, find_soc(kernel.soc), grid, task=task)
    if grid and kernel.pointers:
        # Only in the source is a race one between statements.
        staged = {
            replace(h, stage=(h.other and recording.stage) or None): own
            for h, own in run.hazards.items()
        }
        run.hazards = {
            in_tritons_terms(h, kernel.pointers, grid): own for h, own in staged.items()
        }
    return run


def trace_launches(result: Result, *, task: Task) -> Iterator[Execution]:
    """Each launch of a script, or the one run of anything else."""
    if not isinstance(result, ScriptResult):
        yield trace_check(result, task=task)
        return
    if not result.launches:
        raise InputError(result.headline, result.case.source)
    compiles = Compiles(result.device.settings)
    known: dict[object, Execution] = {}
    for launch in result.launches:
        if launch.kernel not in known:
            own = as_recordable(result.case, launch, compiles, task)
            known = {launch.kernel: trace_check(own, task=task)}
        yield known[launch.kernel]
