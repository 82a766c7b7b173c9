"""An Ascend C operator's own tiling and kernel on this CPU, under the sanitizer."""

import time
from collections.abc import Sequence

from opscope.ascendc.cpu import (
    auto_sync,
    build_kernel,
    direct_launch,
    launch,
    platform_of,
    tile,
)
from opscope.base import Task
from opscope.chip import Access, Breach, Hazard, Site
from opscope.devices._interface import Call, Run, Runs, WatchedDevice
from opscope.sources import Kernel, OperatorKernel


class AscendCDevice(WatchedDevice):
    name = "ascendc"
    summary = "An Ascend C operator's own code, on this CPU. No NPU is involved."
    takes = OperatorKernel

    def suits(self, kernel: Kernel) -> bool:
        return True

    def label(self, kernel: Kernel) -> str:
        return f"{kernel.soc} simulated on the CPU"

    def run(self, kernel: Kernel, calls: Sequence[Call], *, task: Task) -> Runs:
        assert isinstance(kernel, OperatorKernel)
        assert kernel.call
        started, host, source = time.perf_counter(), kernel.host, kernel.source
        if host:
            tiling = tile(host, kernel.call, task=task)
        else:
            assert kernel.keys
            tiling = direct_launch(kernel.call, source, kernel.keys)
        if problem := tiling.missing_key:
            site = Site(kernel.call.definition.name, "", (), problem.path, problem.line)
            hazard = Hazard(Breach.MISSING_KEY, Access(site), detail=problem.message)
            return Runs(
                (Run(hazards=(hazard,), finished=False, tiling=tiling),) * len(calls)
            )
        built = build_kernel(
            tiling, host.structs if host else {}, settings=self.settings, task=task
        )
        seconds = time.perf_counter() - started
        is_synced, says = auto_sync(source, kernel.call.definition.name)
        remarks = [*tiling.notes]
        remarks += [f"Automatic synchronisation is off ({says})."] * (not is_synced)

        def run(call: Call) -> Run:
            started = time.perf_counter()
            found = launch(
                built,
                tiling,
                platform_of(source),
                call.inputs,
                auto_sync=is_synced,
                timeout=kernel.options.timeout or self.settings.time_limit,
                task=task,
            )
            return Run(
                found.outputs,
                time.perf_counter() - started,
                hazards=found.hazards,
                notes=found.harmless,
                provenance=found.provenance,
                finished=found.finished,
                tiling=tiling,
                printed=found.printed,
                remarks=(*remarks, *found.notes),
                unchecked=found.unchecked,
            )

        return Runs(tuple(map(run, calls)), seconds)
