"""Where the Ascend compiler put each buffer in on-chip memory, and for how long."""

import functools
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from opscope.base import Task
from opscope.mlir import LocationReader
from opscope.pipeline._run import PipelineRun, Stage
from opscope.pipeline.diff._listing import make_listing
from opscope.pipeline.memory._buffers import PlannedBuffer, buffers_in, first_fit
from opscope.socs import find_soc

# The compiler's name for a memory, and the hardware's, which its size goes by.
MEMORIES = {"ub": "UB", "cbuf": "L1", "ca": "L0A", "cb": "L0B", "cc": "L0C"}
PLANNING_PASS = "hivm-plan-memory"

_LOADS = ("hivm.hir.load", "hivm.hir.nd2nz")
_SIZE = re.compile(r'"(\w+)_SIZE", (\d{1,18})')
_OVERFLOW = re.compile(
    r"(\w+) overflow, requires (\d{1,18}) bits while (\d{1,18}) bits available"
)

# Who gave the addresses and lifetimes: the compiler's report; the planned IR; or, where
# planning failed and left neither, Opscope's own first fit. With "error", the peak at
# least is from the compiler's error.
Basis = Literal["report", "ir", "error", "estimate"]


@dataclass(frozen=True)
class MemoryPlan:
    """One memory in one function. Sizes are in bytes."""

    function: str
    scope: str
    required: int
    capacity: int | None
    buffers: tuple[PlannedBuffer, ...]
    basis: Basis
    scheduled: bool = False  # whether the compiler chose the tiles, not the user

    @property
    def name(self) -> str:
        return MEMORIES.get(self.scope, self.scope)

    @property
    def overflows(self) -> bool:
        return self.capacity is not None and self.required > self.capacity

    @functools.cached_property
    def at_peak(self) -> tuple[PlannedBuffer, ...]:
        """The buffers in use when most bytes are, largest first.

        Of those that share an address, being computed in place, only the first.
        """
        fullest: dict[tuple[int, ...], PlannedBuffer] = {}
        alive: list[PlannedBuffer] = []
        for buffer in self.buffers:
            alive = [other for other in alive if other.last >= buffer.first] + [buffer]
            held: dict[tuple[int, ...], PlannedBuffer] = {}
            for other in sorted(alive, key=lambda other: -other.size):
                held.setdefault(other.offsets, other)
            fullest = max(fullest, held, key=lambda h: sum(b.total for b in h.values()))
        return tuple(sorted(fullest.values(), key=lambda b: (-b.total, b.first)))

    @property
    def fitting_share(self) -> float | None:
        """An estimate of what all buffers must shrink to; None unless it overflows."""
        return (
            self.capacity / self.required if self.capacity and self.overflows else None
        )

    def advice(self) -> str:
        """What would fit, estimated from the plan and not compiled."""
        if not (share := self.fitting_share):
            return ""
        text = f"Estimate: buffers of at most {int(share * 100)}% the size would fit"
        copies = sum(buffer.total - buffer.size for buffer in self.at_peak)
        if self.required - copies <= (self.capacity or 0):
            text += f", as would these without multi-buffering ({copies:,} bytes)"
        how = "; a larger --hfusion-max-buffer-count-tuning shrinks them"
        return f"{text}{how * self.scheduled}."

    def describe(self) -> str:
        needs = f"{self.name} needs {self.required:,}"
        if self.basis == "estimate":
            return f"Planning failed; {self.name} needs about {self.required:,} bytes"
        if not self.capacity:
            return f"{needs} bytes"
        excess = self.required - self.capacity
        share = f"{self.required / self.capacity:.0%}"
        verdict = f"{excess:,} too many" if self.overflows else share
        return f"{needs} of {self.capacity:,} bytes ({verdict})"


def memory_plans(run: PipelineRun, *, task: Task) -> tuple[MemoryPlan, ...]:
    """Fullest first; empty if the run never planned memory."""
    planning = [s for s in run.stages if (s.pass_name or "").startswith(PLANNING_PASS)]
    effective = [stage for stage in planning if stage.changed or stage.failed]
    effective = list(run.stages) if run.synchronised else effective
    if not effective:
        return ()
    task.check()
    stage = effective[-1]
    text = run.text(stage.index)
    sizes = {name: int(bits) // 8 for name, bits in _SIZE.findall(text)}
    if not sizes and run.options:  # a dump of one function lacks the module's figures
        sizes = dict(find_soc(run.options.soc).memory)
    reported = _reported(run.memory_reports)
    found = [_with_writers(plan, run, effective) for plan in reported]
    found = found or _read_from_ir(text, stage)
    scheduled = any(s.label == "hfusion-auto-schedule" for s in run.stages)
    plans = [
        replace(
            plan,
            capacity=sizes.get(plan.name),
            buffers=_with_values(plan, run),
            scheduled=scheduled,
        )
        for plan in found
    ]
    if stage.failed:
        plans = _with_overflows(plans, run, stage)
    return tuple(sorted(plans, key=lambda p: -p.required / (p.capacity or 1 << 60)))


def _plan(
    function: str, scope: str, buffers: list[PlannedBuffer], basis: Basis
) -> MemoryPlan:
    top = max((buffer.end for buffer in buffers), default=0)
    ordered = sorted(buffers, key=lambda buffer: (buffer.first, buffer.offsets))
    return MemoryPlan(function, scope, top, None, tuple(ordered), basis)


def _reported(reports: bytes) -> list[MemoryPlan]:
    """From ``--enable-memory-display``. A retry's report replaces the earlier one."""
    plans = {}
    try:
        for report in _documents(reports.decode("utf-8", "replace")):
            function = report["Header"]["KernelName"]
            for record in report["Record"]:
                buffers = [_buffer(entry) for entry in record["memory_info_array"]]
                scope = record["scope"]
                plans[function, scope] = _plan(function, scope, buffers, "report")
    except (ValueError, LookupError, TypeError):
        return []  # another release's format, or cut short: the IR still tells
    return list(plans.values())


def _documents(text: str) -> Iterator[Any]:
    while text := text.lstrip():
        document, end = json.JSONDecoder().raw_decode(text)
        yield document
        text = text[end:]


def _buffer(entry: dict[str, Any]) -> PlannedBuffer:
    locations = LocationReader().read(entry["source_location"])
    first, last = entry["life_time_in_ir"]
    return PlannedBuffer(
        name=entry["buffer"].partition(" = ")[0],
        offsets=tuple(entry["offset"]),
        size=entry["extent"] // 8,
        first=first,
        last=last,
        location=locations[0] if locations else None,
        temporary=entry["is_tmpbuf"],
    )


def _with_writers(
    plan: MemoryPlan, run: PipelineRun, stages: list[Stage]
) -> MemoryPlan:
    """The report names buffers as they were in the planning pass's input."""
    own = [stage for stage in stages if stage.function in ("", plan.function)]
    text = run.text_before(own[-1].index) if own else ""
    allocated = buffers_in(make_listing(text, plan.function))
    known = {b.name: b for b in allocated.get((plan.function, plan.scope), ())}
    buffers = (
        replace(
            buffer,
            writer=seen.writer,
            location=seen.location,
            shape=seen.shape,
            dtype=seen.dtype,
        )
        if (seen := known.get(buffer.name)) and seen.size <= buffer.size
        else buffer
        for buffer in plan.buffers
    )
    return replace(plan, buffers=tuple(buffers))


def _with_values(plan: MemoryPlan, run: PipelineRun) -> tuple[PlannedBuffer, ...]:
    """The compiler gives one location to many ops, so a name must be beyond doubt."""
    computed = {b for b in plan.buffers if not (b.temporary or b.writer in _LOADS)}
    claims = Counter(buffer.location for buffer in computed)
    loaded: dict[str, str] = {}  # per argument, the dtype of its first load

    def named(buffer: PlannedBuffer) -> PlannedBuffer:
        if not buffer.location:
            return buffer
        name, is_argument = run.source_map.value_at(buffer.location)
        if is_argument:
            is_load = buffer.writer in _LOADS
            if is_load and loaded.setdefault(name, buffer.dtype) == buffer.dtype:
                return replace(buffer, value=name)
            return replace(buffer, location=None)  # a signature computes nothing
        alone = buffer in computed and claims[buffer.location] == 1
        return replace(buffer, value=name) if alone else buffer

    return tuple(map(named, plan.buffers))


def _read_from_ir(text: str, stage: Stage) -> list[MemoryPlan]:
    plans = []
    for (function, scope), buffers in buffers_in(make_listing(text)).items():
        if scope not in MEMORIES:
            continue
        if all(buffer.offsets for buffer in buffers):
            plans.append(_plan(function, scope, buffers, "ir"))
        elif stage.failed and stage.function in ("", function):
            plans.append(_plan(function, scope, first_fit(buffers), "estimate"))
    return plans


def _with_overflows(
    plans: list[MemoryPlan], run: PipelineRun, stage: Stage
) -> list[MemoryPlan]:
    """The figures in the compiler's error win over those worked out from buffers."""
    for problem in run.problems:
        for scope, required, available in _OVERFLOW.findall(problem.message):
            candidates = [
                plan
                for plan in plans
                if plan.scope == scope and stage.function in ("", plan.function)
            ]
            plan = max(
                candidates,
                key=lambda plan: plan.required,
                default=_plan(stage.function, scope, [], "estimate"),
            )
            plans = [other for other in plans if other is not plan]
            plans.append(
                replace(
                    plan,
                    required=int(required) // 8,
                    capacity=int(available) // 8,
                    basis="error" if plan.basis == "estimate" else plan.basis,
                )
            )
    return plans
