"""An Ascend C operator's own tiling and kernel on this CPU, under the sanitizer."""

import functools
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from opscope.ascendc.cpu import (
    Launched,
    OperatorTiling,
    auto_sync,
    build_kernel,
    direct_launch,
    launch,
    platform_of,
    tile,
)
from opscope.base import Task
from opscope.chip import (
    MAX_RECORDED_BLOCKS,
    Access,
    Breach,
    EventKind,
    Hazard,
    Recording,
    Site,
    sample_blocks,
)
from opscope.devices._interface import Call, Run, Runs, WatchedDevice
from opscope.sources import Kernel, OperatorKernel


def _tiling(kernel: OperatorKernel, task: Task) -> OperatorTiling:
    assert kernel.call
    if kernel.host:
        return tile(kernel.host, kernel.call, task=task)
    assert kernel.keys
    return direct_launch(kernel.call, kernel.source, kernel.keys)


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
        started, tiling = time.perf_counter(), _tiling(kernel, task)
        name = tiling.call.definition.name
        if problem := tiling.missing_key:
            site = Site(name, "", (), problem.path, problem.line)
            hazard = Hazard(Breach.MISSING_KEY, Access(site), detail=problem.message)
            return Runs(
                (Run(hazards=(hazard,), finished=False, tiling=tiling),) * len(calls)
            )
        tiling, launcher = self._launcher(kernel, tiling, task)
        seconds = time.perf_counter() - started
        is_synced, says = auto_sync(kernel.source, name)
        remarks = [*tiling.notes]
        remarks += [f"Automatic synchronisation is off ({says})."] * (not is_synced)

        def run(call: Call) -> Run:
            started = time.perf_counter()
            found = launcher(call.inputs)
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

    def record(
        self,
        kernel: Kernel,
        call: Call,
        stage: int | None,
        blocks: Collection[int],
        *,
        task: Task,
    ) -> Recording:
        assert isinstance(kernel, OperatorKernel)
        tiling, launcher = self._launcher(kernel, _tiling(kernel, task), task)
        total = tiling.block_dim
        whole = launcher(call.inputs, recorded=()).recording
        assert whole
        events = whole.trace.events
        meet = (events["kind"] >= EventKind.SIGNAL).any()
        if meet or not (whole.is_cut or total > MAX_RECORDED_BLOCKS) or total == 1:
            return whole
        # As many blocks as have fitted, but the most telling.
        count = whole.trace.cores[events["core"][-1]].block - 1
        sample = sample_blocks(total, blocks, max(min(count, MAX_RECORDED_BLOCKS), 1))
        return launcher(call.inputs, recorded=sample).recording or whole

    def _launcher(
        self, kernel: OperatorKernel, tiling: OperatorTiling, task: Task
    ) -> tuple[OperatorTiling, Callable[..., Launched]]:
        structs = kernel.host.structs if kernel.host else {}
        built = build_kernel(tiling, structs, settings=self.settings, task=task)
        tiling = replace(tiling, built_as=built.kind)
        return tiling, functools.partial(
            launch,
            built,
            tiling,
            platform_of(kernel.source),
            auto_sync=auto_sync(kernel.source, tiling.call.definition.name)[0],
            timeout=kernel.options.timeout or self.settings.time_limit,
            task=task,
        )
