"""From a stream of dumps to one stage per pass run.

A log may hold the IR before passes, after them, or both, and whole modules or single
functions. A pass's result is the first later dump that shows the op that it ran on.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from opscope.pipeline._dumps import Dump, Header
from opscope.pipeline._parts import ModuleParts, same_text
from opscope.pipeline._placing import Placer
from opscope.pipeline._run import Stage
from opscope.pipeline._snapshots import Snapshot, bare_text, module_text
from opscope.pipeline._syntax import inline_aliases, same_ir
from opscope.pipeline._units import Unit, cut, units_by_name

_MAX_WAITING_BYTES = 64 << 20


@dataclass(slots=True)
class _PassRun:
    header: Header
    unit: Unit | None
    before: Dump | None
    result: Dump | None = None
    settled: bool = False
    # A module pass with no After shows only in the next dump of each function.
    pieces: dict[Unit, Dump] | None = None


class StageIndex:
    """Collects `stages`, and the `snapshots` that their IR is read from."""

    def __init__(self) -> None:
        self.stages: list[Stage] = []
        self.snapshots: list[Snapshot] = []
        self.cut_dumps = 0
        self.saw_after = False
        self.unanswered = 0  # passes whose Before was not followed by their After
        self._waiting: deque[_PassRun] = deque()
        self._waiting_bytes = 0
        self._open: dict[Unit | None, _PassRun] = {}
        self._started: set[tuple[str, str]] = set()
        self._module: bytes | None = None  # the last whole module
        self._patched = False  # whether units have changed since
        self._inlined: str | None = None  # that module, if it was needed as text
        self._parts: ModuleParts | None = None  # made when a unit is dumped
        # Dumps of units with a name of their own, since the last snapshot.
        self._shown: dict[Unit | None, bytes] = {}
        self.placer = Placer(self._current_parts)

    def add(self, dump: Dump) -> None:
        header = dump.header
        if dump.body is None:
            self.cut_dumps += 1
            self._add_cut(dump)
            return
        self.saw_after |= header.after
        if header.after and not self._waiting:
            before, unit = len(self.snapshots) - 1, dump.unit
            changed = False
            if self._shown.get(unit) is not dump.body:  # else no need to look
                placed = self._place(dump)
                unit = placed.unit
                changed = self._apply(placed, unit)
                if unit and placed is dump:
                    self._shown[unit] = dump.body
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
            self._apply(dump, None)  # the next dump is placed by what this one holds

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
        self._module, self._patched, self._parts = None, False, None
        self._inlined = None
        self._shown.clear()

    def _add_cut(self, dump: Dump) -> None:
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

    def _place(self, dump: Dump) -> Dump:
        if dump.header.module_scope:
            return dump
        started: Sequence[Unit | None] = ()
        if self._open and dump.header.after:
            runs = self._open.items()
            started = [u for u, run in runs if _same_pass(run.header, dump.header)]
        unit = self.placer.unit(dump, started)
        return dump if unit is dump.unit else dump._replace(unit=unit)

    def _answer(self, run: _PassRun, dump: Dump) -> bool:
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
            self._apply(run.before, run.unit)
            if not self.stages:
                self.stages.append(Stage(0, None, "Input", True, after=0))
        before = len(self.snapshots) - 1
        changed = False
        if run.result:
            changed = self._apply(run.result, run.result.unit or run.unit)
        for unit, piece in (run.pieces or {}).items():
            changed |= self._apply(piece, unit)
        self._list(run.header, run.unit, before, changed, again=not run.before)

    def _list(
        self, header: Header, unit: Unit | None, before: int, changed: bool, again: bool
    ) -> None:
        """With `again`, the pass may have been listed already."""
        # A pass that runs a pipeline is listed where it starts; its end is a stage
        # only if something happened after the last pass inside it.
        listed = again and (header.pass_name, header.function) in self._started
        if listed and not changed and not header.failed:
            return
        self.stages.append(
            Stage(
                len(self.stages),
                header.pass_name,
                header.title,
                changed,
                (unit and unit.symbol) or header.function,
                header.failed,
                header.options,
                before,
                len(self.snapshots) - 1,
            )
        )

    def _apply(self, dump: Dump, unit: Unit | None) -> bool:
        """Make `dump` the current state of `unit`, and tell whether that changed it."""
        body = dump.body
        assert body is not None
        if unit is None:
            return self._apply_module(dump, body)
        in_module = dump.unit is None
        if in_module:
            text = bare_text(body)
            if not (place := units_by_name(text).get(unit)):
                return False
            body = cut(text, place).encode()
        changed = self._current_parts().update(unit, body)
        if changed:
            self.snapshots.append(Snapshot(dump.span, unit, in_module))
            self._shown.clear()
            self._patched = True
        return changed

    def _apply_module(self, dump: Dump, body: bytes) -> bool:
        inlined = None
        if self._patched:
            inlined = bare_text(body)
            changed = not same_text(self._current_parts().text(), inlined)
        elif body == self._module:
            return False
        else:
            changed = self._module is None or not same_ir(self._module, body)
        self.snapshots.append(Snapshot(dump.span))
        self._shown.clear()
        self._module, self._patched = body, False
        if changed:
            self._parts, self._inlined = None, inlined
        return changed

    def _current_parts(self) -> ModuleParts:
        if self._parts is None:
            if self._inlined:
                text = self._inlined
            elif self._module:
                text = bare_text(self._module)
            else:
                text = inline_aliases(
                    module_text(self.snapshots, len(self.snapshots) - 1)
                )
            self._parts = ModuleParts(text)
        return self._parts


def _concerns(started: Unit | None, dumped: Unit) -> bool:
    return started is None or started == dumped or not started.is_function


def _same_pass(before: Header, after: Header) -> bool:
    return before.pass_name == after.pass_name and before.function == after.function
