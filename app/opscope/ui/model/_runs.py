"""The last compiles and logs of all tabs, so that any two can be compared."""

import shlex
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opscope.pipeline import PipelineRun

MAX_RUNS = 8  # dropping a run removes its dumps from the disk


class RecentRuns:
    def __init__(self) -> None:
        self._runs: dict[PipelineRun, tuple[int, object]] = {}  # newest first
        self._count = 0

    def add(self, run: "PipelineRun", owner: object) -> None:
        if run not in self._runs:
            self._count += 1
            kept = list(self._runs.items())[: MAX_RUNS - 1]
            self._runs = dict([(run, (self._count, owner)), *kept])

    def drop(self, owner: object) -> None:
        self._runs = {r: kept for r, kept in self._runs.items() if kept[1] is not owner}

    def of(self, owner: object = None) -> "list[PipelineRun]":
        return [run for run, kept in self._runs.items() if owner in (None, kept[1])]

    def number_of(self, run: "PipelineRun") -> int:
        return self._runs.get(run, (0,))[0]

    def name_of(self, run: "PipelineRun") -> str:
        parts = [run.source.name]
        if options := run.options:
            if options.pipeline == "ascend":
                parts += [options.soc, f"{options.block_dim} blocks"]
            else:
                parts.append(options.pipeline)
            parts.append(shlex.join(options.flags))
        return f"{self.number_of(run)}. {', '.join(filter(None, parts))}"
