"""The simulator as a device. Simulating holds the GIL, so a child does it."""

import contextlib
import itertools
import os
import queue
import time
from collections.abc import Callable, Collection, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar

from opscope.base import OpscopeError, Task, call_in_child, call_off_gil
from opscope.chip import Recording
from opscope.devices._interface import (
    Call,
    Run,
    Runs,
    StagedDevice,
    StageRun,
    compile_failure,
)
from opscope.devices.simulator._runner import record_one, run_each, run_one, same_bytes
from opscope.devices.simulator._stages import is_ascend
from opscope.pipeline import compile_source, pipeline_names
from opscope.socs import find_soc
from opscope.sources import Kernel
from opscope.tensors import Array

T = TypeVar("T")

_MAX_CHILDREN = 4  # each holds the kernel's tensors
_POLL_SECONDS = 0.02


def _next(inbox: "queue.SimpleQueue[T]", task: Task) -> T:
    while True:
        task.check()
        with contextlib.suppress(queue.Empty):
            return inbox.get(timeout=_POLL_SECONDS)


class SimulatorDevice(StagedDevice):
    name = "simulator"
    summary = "The compiler's stages, run on NumPy. No NPU is involved."

    def suits(self, kernel: Kernel) -> bool:
        pipeline = kernel.options.pipeline or pipeline_names(self.settings)[0]
        return bool(kernel.compiled or kernel.takes_buffers) or (
            pipeline == "ascend" and find_soc(kernel.soc).simulated
        )

    def toolchain(self, kernel: Kernel) -> str:
        return "ascend" if not kernel.compiled or is_ascend(kernel.compiled) else ""

    def label(self, kernel: Kernel) -> str:
        if not self.toolchain(kernel):
            return "interpreted on NumPy"
        is_log = kernel.compiled and not kernel.compiled.options
        return f"simulated {'Ascend NPU' if is_log else kernel.soc}"

    def run(self, kernel: Kernel, calls: Sequence[Call], *, task: Task) -> Runs:
        started = time.perf_counter()
        if not kernel.compiled:
            options = replace(
                kernel.options, pipeline=kernel.options.pipeline or "ascend"
            )
            compiled = compile_source(
                kernel.text,
                kernel.path,
                options,
                settings=self.settings,
                task=task.subtask(),
            )
            if failure := compile_failure(compiled):
                raise failure
            kernel = replace(kernel, compiled=compiled)
        seconds = time.perf_counter() - started
        return Runs(tuple(self._call(kernel, call, task) for call in calls), seconds)

    def _call(self, kernel: Kernel, call: Call, task: Task) -> Run:
        started = time.perf_counter()
        try:
            run = self._in_child(run_one, kernel, call, None, None, task=task)
        except OpscopeError as error:
            return Run(error=error)
        return replace(run, seconds=time.perf_counter() - started)

    def run_stage(
        self,
        kernel: Kernel,
        call: Call,
        index: int,
        edited: Kernel | None,
        *,
        task: Task,
    ) -> Run:
        return self._in_child(run_one, kernel, call, index, edited, task=task)

    def record(
        self,
        kernel: Kernel,
        call: Call,
        stage: int | None,
        blocks: Collection[int],
        *,
        task: Task,
    ) -> Recording:
        return self._in_child(record_one, kernel, call, stage, blocks, task=task)

    def run_stages(
        self,
        kernel: Kernel,
        call: Call,
        each: Callable[[StageRun], None],
        *,
        task: Task,
    ) -> None:
        last: tuple[Array, ...] = ()
        with contextlib.closing(self._shared_out(kernel, call, task)) as stages:
            for stage in stages:
                run = stage.run
                if not run.error:
                    last = last if same_bytes(last, run.outputs) else run.outputs
                    run = replace(run, outputs=last)
                each(replace(stage, run=run))

    def _shared_out(
        self, kernel: Kernel, call: Call, task: Task
    ) -> Generator[StageRun, None, None]:
        """The children take the stages in turn, so they arrive nearly in order."""
        count = min(os.cpu_count() or 1, _MAX_CHILDREN)
        inboxes = [queue.SimpleQueue[Any]() for _ in range(count)]
        tasks = [Task(on_log=task.log, on_partial=inbox.put) for inbox in inboxes]
        outputs: list[tuple[Array, ...]] = [()] * count

        def work(turn: int) -> None:
            try:
                share = slice(turn, None, count)
                call_in_child(
                    run_each,
                    kernel,
                    call,
                    share,
                    settings=self.settings,
                    task=tasks[turn],
                    label="the simulator",
                )
            finally:
                inboxes[turn].put(None)

        with ThreadPoolExecutor(count) as pool, contextlib.ExitStack() as ending:
            for own in tasks:
                ending.callback(own.cancel)
            ends = [pool.submit(work, turn) for turn in range(count)]
            for turn in itertools.cycle(range(count)):
                if not (stage := _next(inboxes[turn], task)):
                    ends[turn].result()  # raises the child's error
                    return
                outputs[turn] = stage.run.outputs or outputs[turn]
                kept = () if stage.run.error else outputs[turn]
                yield replace(stage, run=replace(stage.run, outputs=kept))

    def _in_child(self, work: Callable[..., T], *arguments: object, task: Task) -> T:
        return call_off_gil(work, *arguments, settings=self.settings, task=task)
