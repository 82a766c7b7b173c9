"""From a stream of dumps to one stage per pass run.

A log may hold the IR before passes, after them, or both, and whole modules or single
functions. A pass's result is the first later dump that shows the op that it ran on.
"""

import functools
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from opscope.mlir import Unit
from opscope.pipeline._run import Stage
from opscope.pipeline._snapshots import Snapshot
from opscope.pipeline.logs._module_states import ModuleStates
from opscope.pipeline.logs._namesakes import Namesakes
from opscope.pipeline.logs._scanner import DumpHeader, PassDump

_MAX_WAITING_BYTES = 64 << 20
_stage = functools.partial(tuple.__new__, Stage)  # Stage(*row), in half the time


@dataclass(slots=True)
class _PassRun:
    header: DumpHeader
    unit: Unit | None
    before: PassDump | None
    result: PassDump | None = None
    settled: bool = False
    # A module pass with no After shows only in the next dump of each function.
    pieces: dict[Unit, PassDump] | None = None


class SegmentIndex(NamedTuple):
    """What an index found that started within a log. Its snapshots count from 1."""

    columns: list[tuple[Any, ...]]  # of its stages; rows are slow to pickle
    snapshots: list[Snapshot]
    troubled: bool
    saw_after: tuple[bool, bool]  # as assumed at its start, and at its end
    unanswered: int
    started: set[tuple[str, str]]
    unstarted: set[tuple[str, str]]
    guessed: set[str]


class StageIndex:
    """Collects `stages`, and the `snapshots` that their IR is read from."""

    def __init__(self) -> None:
        self._states = ModuleStates()
        self.stages: list[Stage] = []
        self.snapshots = self._states.snapshots
        self.cut_dumps = 0
        self.saw_after = False
        self.unanswered = 0  # passes whose Before was not followed by their After
        self._waiting: deque[_PassRun] = deque()
        self._waiting_bytes = 0
        self._open: dict[Unit | None, _PassRun] = {}
        self._started: set[tuple[str, str]] = set()
        self._unstarted: set[tuple[str, str]] = set()  # listed as no start was seen
        self._assumed_after = False
        self.namesakes = Namesakes(self._states.parts)

    def add(self, dump: PassDump) -> None:
        header = dump.header
        if dump.body is None:
            self.cut_dumps += 1
            self._add_cut(dump)
            return
        self.saw_after |= header.after
        if header.after and not self._waiting:
            before, unit = self._states.last, dump.unit
            changed = False
            if self._states.shown.get(unit) is not dump.body:
                placed = self._place(dump)
                unit = placed.unit
                changed = self._states.apply(placed, unit)
                if unit and placed is dump and unit.is_function:  # has no namesake
                    self._states.shown[unit] = dump.body
            self._list(header, unit, before, changed, again=True)
            return
        dump = self._place(dump)
        unit = dump.unit
        answered = False
        if self._open:
            # A function's pass may still be running in another thread; a container's
            # has started the passes inside it.
            for key in [k for k in self._open if not unit or _concerns(k, unit)]:
                answered |= self._answer(self._open[key], dump)
        if not answered:
            run = _PassRun(header, unit, None if header.after else dump)
            if header.after:
                run.result, run.settled = dump, True
            else:
                self._open[unit] = run
            self._waiting.append(run)
            self._waiting_bytes += len(dump.body or b"")
        self._flush()
        if not unit and self._waiting and self._waiting[0].before is dump:
            self._states.apply(
                dump, None
            )  # the next dump is placed by what this one holds

    def finish(self) -> Stage | None:
        """End a tool's log. Returns the last pass if its end was never shown."""
        unfinished = bool(self._waiting) and not self._waiting[-1].settled
        for run in self._waiting:
            run.settled = True
        self._open.clear()
        self._flush()
        return self.stages[-1] if unfinished else None

    def rewind(self, stages: int) -> None:
        """Forget all but the first stages, for a compiler that starts over."""
        self.finish()
        del self.stages[stages:]
        del self.snapshots[self.stages[-1].after + 1 if self.stages else 0 :]
        self._states.reset(None)

    def rests_on(self, dump: PassDump) -> bool:
        """Whether `dump`, just added, is the whole module and no other is pending."""
        pending = [run.before for run in self._waiting]
        return (
            bool(self.stages)
            and self._states.is_at(dump.body)
            and pending == ([] if dump.header.after else [dump])
        )

    def restart_at(self, dump: PassDump) -> None:
        """Go on from a dump that this index, or the last one adopted, rests on."""
        assert dump.body is not None
        self._waiting.clear()
        self._waiting_bytes = 0
        self._open.clear()
        self._states.reset(dump.body)
        self.namesakes.restart_at(dump.body)
        if not dump.header.after:
            self.add(dump)

    def start_within(self, dump: PassDump, saw_after: bool) -> None:
        """Start at a dump on which another index will rest."""
        self.stages.append(Stage(0, None, "", False))
        self.snapshots.append(Snapshot(dump.span))
        self.saw_after = self._assumed_after = saw_after
        self.restart_at(dump)

    def findings(self) -> SegmentIndex:
        return SegmentIndex(
            [column[1:] for column in zip(*self.stages, strict=True)],
            self.snapshots[1:],
            bool(self.cut_dumps) or any(stage.failed for stage in self.stages),
            (self._assumed_after, self.saw_after),
            self.unanswered,
            self._started,
            self._unstarted,
            self.namesakes.guessed,
        )

    def adopt(self, found: SegmentIndex) -> bool:
        """Add what was found past the dump rested on, if this would find the same."""
        assumed, saw_after = found.saw_after
        if found.troubled or assumed != self.saw_after:
            return False
        if not self._started.isdisjoint(found.unstarted):
            return False
        base = len(self.snapshots) - 1
        shift = list(range(base, base + len(found.snapshots) + 1)).__getitem__
        _, *fields, before, after = found.columns
        numbers = range(len(self.stages), len(self.stages) + len(after))
        rows = zip(numbers, *fields, map(shift, before), map(shift, after), strict=True)
        self.stages += [_stage(row) for row in rows]  # map() would keep the GIL
        self.snapshots += found.snapshots
        self.saw_after = saw_after
        self.unanswered += found.unanswered
        self._started |= found.started
        self.namesakes.guessed |= found.guessed
        return True

    def _add_cut(self, dump: PassDump) -> None:
        """The pass did run, even if its IR is lost."""
        header = dump.header
        for key, run in self._open.items():
            if header.after and _same_pass(run.header, header):
                run.header, run.settled = header, True
                del self._open[key]
                break
        else:
            self._waiting.append(_PassRun(header, None, None, settled=True))
        self._flush()

    def _place(self, dump: PassDump) -> PassDump:
        if dump.header.module_scope:
            return dump
        started: Sequence[Unit | None] = ()
        if self._open and dump.header.after:
            runs = self._open.items()
            started = [u for u, run in runs if _same_pass(run.header, dump.header)]
        unit = self.namesakes.unit(dump, started)
        return dump if unit is dump.unit else replace(dump, unit=unit)

    def _answer(self, run: _PassRun, dump: PassDump) -> bool:
        """Show a started pass a later dump. True if that is the pass's own After."""
        if run.unit is None and dump.unit and not self.saw_after:
            run.pieces = run.pieces or {}
            run.pieces.setdefault(dump.unit, dump)
            return False
        del self._open[run.unit]
        run.settled = True
        own = dump.header.after and _same_pass(run.header, dump.header)
        if own and (run.unit in (None, dump.unit) or not run.unit.symbol):
            run.header, run.result = dump.header, dump
            return True
        self.unanswered += 1
        self._started.add((run.header.pass_name, run.header.function))
        if not dump.header.after and dump.unit in (None, run.unit) and not run.pieces:
            run.result = dump
        return False

    def _flush(self) -> None:
        waiting = self._waiting
        while waiting and (
            waiting[0].settled
            or (len(waiting) > 1 and self._waiting_bytes > _MAX_WAITING_BYTES)
        ):
            run = waiting.popleft()
            if not run.settled:
                del self._open[run.unit]
            if dump := run.before or run.result:
                self._waiting_bytes -= len(dump.body or b"")
            self._emit(run)

    def _emit(self, run: _PassRun) -> None:
        if run.before:
            self._states.apply(run.before, run.unit)
            if not self.stages:
                self.stages.append(Stage(0, None, "Input", True, after=0))
        before = self._states.last
        changed = False
        if run.result:
            changed = self._states.apply(run.result, run.result.unit or run.unit)
        for unit, piece in (run.pieces or {}).items():
            changed |= self._states.apply(piece, unit)
        self._list(run.header, run.unit, before, changed, again=not run.before)

    def _list(
        self,
        header: DumpHeader,
        unit: Unit | None,
        before: int,
        changed: bool,
        again: bool,
    ) -> None:
        """With `again`, the pass may have been listed already."""
        # A pass that runs a pipeline is listed where it starts; its end is a stage
        # only if something happened after the last pass inside it.
        if again and not changed and not header.failed:
            if (key := (header.pass_name, header.function)) in self._started:
                return
            self._unstarted.add(key)
        row = (
            len(self.stages),
            header.pass_name,
            header.title,
            changed,
            (unit and unit.symbol) or header.function,
            header.failed,
            header.options,
            before,
            self._states.last,
        )
        self.stages.append(_stage(row))


def _concerns(started: Unit | None, dumped: Unit) -> bool:
    return started is None or started == dumped or not started.is_function


def _same_pass(before: DumpHeader, after: DumpHeader) -> bool:
    return before.pass_name == after.pass_name and before.function == after.function
