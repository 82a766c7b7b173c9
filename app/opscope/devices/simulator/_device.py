"""The simulator as a device: it runs the last readable stage of an Ascend compile."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from opscope.base import OpscopeError, Task
from opscope.devices._interface import (
    Call,
    CallResult,
    CompileError,
    Device,
    DeviceRun,
    Kernel,
)
from opscope.devices.simulator import simulate_stage
from opscope.pipeline import PipelineRun, compile_source
from opscope.socs import DEFAULT_SOC


class SimulatorDevice(Device):
    name = "simulator"

    def label(self, kernel: Kernel) -> str:
        return f"simulated {kernel.options.soc or DEFAULT_SOC.name}"

    def run(self, kernel: Kernel, calls: Sequence[Call], *, task: Task) -> DeviceRun:
        started = time.perf_counter()
        compiled = kernel.compiled or compile_source(
            kernel.text,
            kernel.path or Path("kernel.mlir"),
            replace(kernel.options, pipeline=kernel.options.pipeline or "ascend"),
            settings=self.settings,
            task=task.subtask(),
        )
        if compiled.status in ("failed", "timeout"):
            line = next((p.line for p in compiled.problems if p.line), None)
            raise CompileError(compiled.message, kernel.path, line)
        seconds = time.perf_counter() - started
        results = [self._call(compiled, kernel, call, task) for call in calls]
        return DeviceRun(tuple(results), seconds)

    def _call(
        self, compiled: PipelineRun, kernel: Kernel, call: Call, task: Task
    ) -> CallResult:
        started = time.perf_counter()
        try:
            result = simulate_stage(
                compiled,
                call.inputs,
                launch=kernel.launch,
                entry=call.function,
                settings=self.settings,
                task=task,
            )
        except OpscopeError as error:
            return CallResult(error=error)
        return CallResult(result.outputs, time.perf_counter() - started, details=result)
