"""The result of a compile, or of reading a log: stages whose IR stays on disk."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from operator import attrgetter
from pathlib import Path
from typing import Literal, NamedTuple

from opscope.base import InputError, Problem
from opscope.case import CompileOptions
from opscope.pipeline._run_folder import RunFolder, file_stamp
from opscope.pipeline._snapshots import NOTHING, Snapshot, module_text
from opscope.pipeline._source_map import SourceMap

Status = Literal["running", "ok", "stopped", "failed", "timeout"]
# How a run went wrong. "cut" is a log that ends before its pipeline does, for reasons
# unknown. Its status is "failed" only if that is within a pass, which may have hung.
Ending = Literal["", "error", "crash", "hang", "cut"]


class Stage(NamedTuple):
    """One run of one pass. A tuple, since a large log has 100,000 of them."""

    index: int  # type: ignore[assignment]
    pass_name: str | None  # None for the input
    title: str
    changed: bool
    function: str = ""
    failed: bool = False
    pass_options: str = ""
    before: int = NOTHING  # numbers of snapshots
    after: int = NOTHING

    @property
    def label(self) -> str:
        return self.pass_name or "input"

    @property
    def has_input(self) -> bool:
        return self.before != NOTHING


@dataclass(frozen=True)
class ToolRun:
    """A tool's run, without the flags that make it print dumps."""

    tool: Path
    arguments: tuple[str, ...]
    input: Path
    first_stage: int


@dataclass(frozen=True)
class PassTime:
    """Summed over all runs of a pass."""

    title: str
    seconds: float


@dataclass(frozen=True, eq=False)
class PipelineRun:
    source: Path
    status: Status
    stages: tuple[Stage, ...] = field(repr=False)
    snapshots: tuple[Snapshot, ...] = field(repr=False)
    source_text: str = field(default="", repr=False)
    options: CompileOptions | None = None  # None for a log
    reader: str = ""
    as_is: bool = False  # no pass ran: the one stage is `source_text`, line for line
    synchronised: bool = False  # only the last stage's own flags order its pipes
    ending: Ending = ""
    message: str = ""
    notes: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
    pass_times: tuple[PassTime, ...] = field(default=(), repr=False)
    memory_reports: bytes = field(default=b"", repr=False)
    commands: tuple[ToolRun, ...] = ()
    folder: RunFolder | None = None
    stamps: Mapping[Path, tuple[int, int]] = field(default_factory=dict, repr=False)

    def __getstate__(self) -> dict[str, object]:
        """The fields alone: the window may fill a cache while a job pickles this."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @functools.cached_property
    def failed_stage(self) -> Stage | None:
        """The pass that failed, hung or crashed; of nested ones, the innermost."""
        if self.status not in ("failed", "timeout"):
            return None
        return next((stage for stage in self.stages if stage.failed), None)

    @property
    def shows_inputs(self) -> bool:
        """Else what a pass was given is only taken to be the dump before its own."""
        return bool(self.stages) and self.stages[0].pass_name is None

    @property
    def failed_pass(self) -> str | None:
        return self.failed_stage.pass_name if self.failed_stage else None

    @functools.cached_property
    def source_map(self) -> SourceMap:
        return SourceMap(self.source, self.source_text)

    @functools.cached_property
    def largest_dump(self) -> int:
        """In bytes."""
        return max((s.span.end - s.span.start for s in self.snapshots), default=0)

    def summary(self) -> str:
        if self.as_is:
            return "the IR is taken as it is, and no pass ran"
        passes = len(self.stages) - self.shows_inputs
        changed = sum(map(attrgetter("changed"), self.stages)) - self.shows_inputs
        counted = f"{changed:,} of {passes:,} passes changed the IR"
        if stage := self.failed_stage:
            verbs = {
                "hang": "ran into the time limit",
                "crash": "crashed",
                "cut": "did not finish",
            }
            return f"{stage.label} {verbs.get(self.ending, 'failed')}; {counted}"
        return f"the log is incomplete; {counted}" if self.ending == "cut" else counted

    def text(self, index: int) -> str:
        """The whole module after a stage, with its locations."""
        return self.snapshot_text(self.stages[index].after)

    def text_before(self, index: int) -> str:
        """The whole module that a pass was given; empty if the log does not show it."""
        return self.snapshot_text(self.stages[index].before)

    def snapshot_text(self, number: int) -> str:
        if number == NOTHING:
            return ""
        if self.as_is:
            return self.source_text
        path = self.snapshots[number].span.path
        if path in self.stamps and file_stamp(path) != self.stamps[path]:
            raise InputError("has changed since it was opened; open it again", path)
        return module_text(self.snapshots, number)

    def locate(self, file: Path | str | None, line: int | None) -> tuple[Path, int]:
        """The user's file and line for a location in a stage."""
        return self.source_map.locate(file, line)
