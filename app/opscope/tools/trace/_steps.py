"""A recording's events, grouped into the instructions that a user steps through."""

import re

import numpy as np

from opscope.chip import PIPES, Access, EventKind, Form, Recording, Site
from opscope.tensors import Array

STEP_UNITS = ("instruction", "line", "loop turn")

_S, _ALL = PIPES.index("S"), PIPES.index("ALL")
_NEAR = 64  # events, within which a finding's own is looked for


def plain_name(op: str) -> str:
    """The same for an Ascend C call and for its HIVM op."""
    return re.sub(r"^hivm\.hir\.v|^.*\.", "", op).lower()


class Steps:
    """A step is a flag's event, or the accesses of one instruction on one pipe.

    Each array has an entry for each step, in the order of issue. `kind` is WRITE for
    accesses, `pipe` is the one that it holds up, and `event` its last. A step that
    `is_hidden` is an ordering that the kernel's text does not have.
    """

    def __init__(self, recording: Recording) -> None:
        self.recording, events = recording, recording.trace.events
        is_access = events["kind"] < EventKind.SET
        kept = np.flatnonzero(~is_access | (recording.form_of >= 0))
        own = events["instruction"].astype(np.int64) * len(PIPES) + events["pipe"]
        keys = np.where(is_access, own, -1 - np.arange(events.size))[kept]
        _, lasts, groups = np.unique(keys[::-1], True, True)
        self.event = np.sort(kept[::-1][lasts])
        numbers = self.event.searchsorted(kept[::-1][lasts])[groups[::-1]]
        self._members = kept[np.argsort(numbers, kind="stable")]
        self._starts = np.r_[0, np.bincount(numbers).cumsum()]
        # An event of no step counts with the one before it.
        self.of_event = numbers[kept.searchsorted(np.arange(events.size), "right") - 1]
        last = events[self.event]
        self.core, self.site = last["core"].copy(), last["site"].copy()
        self.is_access = is_access[self.event]
        self.kind = np.where(self.is_access, EventKind.WRITE, last["kind"])
        waits = np.isin(self.kind, (EventKind.WAIT, EventKind.ORDER))
        self.pipe = np.where(waits, last["peer"], last["pipe"])
        self.pipe[self.pipe == _ALL] = _S
        working = {recording.sites[at] for at in np.unique(self.site[self.is_access])}
        inner = [s in working or s.op == "func.func" for s in recording.sites]
        implied = np.array(inner, bool)
        self.is_hidden = (self.kind == EventKind.ORDER) & implied[self.site]
        self._places: dict[object, int] = {}
        places = ((site.path, site.line) for site in recording.sites)
        lines = [self._places.setdefault(p, len(self._places)) for p in places]
        self._line = np.array(lines, np.int32)[self.site]

    def __len__(self) -> int:
        return len(self.event)

    def events_of(self, step: int) -> list[int]:
        return list(self._members[self._starts[step] : self._starts[step + 1]].tolist())

    def summed(self, by_event: Array) -> Array:
        return np.add.reduceat(by_event[self._members], self._starts[:-1])

    def accesses(self, step: int) -> list[tuple[int, bool, Form]]:
        """Each one's event, whether it writes, and its form."""
        found, kinds = self.recording, self.recording.trace.events["kind"]
        return [
            (at, bool(kinds[at] != EventKind.READ), found.forms[found.form_of[at]])
            for at in (self.events_of(step) if self.is_access[step] else ())
        ]

    def place(self, step: int) -> Site:
        return self.recording.trace.locate(int(self.event[step]))

    def op(self, step: int) -> str:
        return self.recording.sites[int(self.site[step])].op.removeprefix("hivm.hir.")

    def pipe_name(self, step: int) -> str:
        return PIPES[int(self.pipe[step])]

    def flag(self, step: int) -> str:
        """What a step that is no access does."""
        event = self.recording.trace.events[self.event[step]]
        source, target, number = PIPES[event["pipe"]], event["peer"], event["target"]
        flag = f"flag {source} → {PIPES[target]} number {number}"
        return {
            EventKind.SET: f"sets the {flag}",
            EventKind.WAIT: f"waits for the {flag}",
            EventKind.ORDER: f"makes {PIPES[target]} wait for {source}",
            EventKind.SIGNAL: f"signals other cores after {source}",
            EventKind.AWAIT: "waits for other cores",
        }[event["kind"]]

    def of_access(self, access: Access) -> int | None:
        """A finding's event may be only near its own, or past the end of the trace."""
        if access.event is None or access.event > len(self.of_event) or not len(self):
            return None
        last = len(self.of_event) - 1
        near = sorted(range(-_NEAR, _NEAR), key=abs)
        steps = self.of_event[np.clip(access.event + np.array(near), 0, last)].tolist()
        sites = ((step, self.place(step)) for step in steps if not self.is_hidden[step])
        own = (step for step, site in sites if site == access.site)
        return int(next(own, self.of_event[min(max(access.event - 1, 0), last)]))

    def at_line(self, place: object) -> Array:
        """The steps of a path and a line."""
        is_there = self._line == self._places.get(place, -1)
        return np.flatnonzero(is_there & ~self.is_hidden)

    def after(self, step: int, unit: str, way: int) -> int | None:
        """The next step of this core by one of `STEP_UNITS`, forwards or backwards."""
        fits = (self.core == self.core[step]) & ~self.is_hidden
        if unit == "line":
            fits &= self._line != self._line[step]
        elif unit == "loop turn":
            fits &= (self.site == self.site[step]) & (self.kind == self.kind[step])
        return next_of(np.flatnonzero(fits), step, way)


def next_of(steps: Array, step: int, way: int) -> int | None:
    at = int(steps.searchsorted(step, "right" if way > 0 else "left")) - (way < 0)
    return int(steps[at]) if 0 <= at < len(steps) else None
