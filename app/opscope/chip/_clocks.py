"""Which events end before which others start, kept as vector clocks.

The rules are those of the vendor's sync solver. Pipes run side by side, and each but S
and M overlaps its own instructions. S issues every instruction, so whatever it has
waited for comes before all later ones; its own accesses need flags like any others.
"""

from collections import defaultdict, deque
from typing import NamedTuple

import numpy as np

from opscope.chip._events import PIPES, EventKind, Trace
from opscope.chip._hazards import Breach
from opscope.chip._signals import WIDE, Signals
from opscope.tensors import Array

_S, _ALL = map(PIPES.index, ("S", "ALL"))
_FLAG_FIELDS = ("kind", "pipe", "peer", "target")
_CORES_OF_A_BLOCK = 3

# For each pipe, the position in its core's events before which it has ended all.
_Clock = tuple[int, ...]


class Misuse(NamedTuple):
    """Of a flag, by the event with that index."""

    breach: Breach
    event: int
    earlier: int | None = None


class Clocks:
    """Cores that do the same, but for their global addresses, are worked out once."""

    def __init__(self, trace: Trace, is_shared: Array) -> None:
        events = trace.events
        self._trace = trace
        self._cores, self._pipes = events["core"].copy(), events["pipe"].copy()
        self._in_order = np.isin(range(len(trace.cores)), list(trace.in_order))
        self._is_ordered = np.isin(PIPES, trace.ordered_pipes)
        self._launches = np.array([core.launch for core in trace.cores])
        self.misuses: list[Misuse] = []
        # Whether an event is of a core that only repeats another.
        self.is_repeat = np.zeros(events.size, bool)
        order = np.argsort(self._cores, kind="stable")
        ends = np.bincount(self._cores, minlength=len(trace.cores)).cumsum()
        starts = np.r_[0, ends[:-1]]
        self._positions = np.empty(events.size, np.int32)
        self._positions[order] = np.arange(events.size) - starts[self._cores[order]]
        self._rows = np.zeros(events.size, np.int32)
        clocks: list[_Clock] = [(0,) * _ALL]
        known: dict[bytes, Array] = {}
        for core in np.flatnonzero(~self._in_order):
            mine = order[starts[core] : ends[core]]
            own, shared = events.take(mine), is_shared[mine]
            key = _likeness(own, shared)
            if key in known:
                self.is_repeat[mine] = True
            else:
                known[key] = self._follow_flags(own, mine, clocks)
            self._rows[mine] = known[key]
        self._clocks = np.array(clocks, np.int32)
        self._follow_signals(order)

    def _follow_flags(self, own: Array, indices: Array, clocks: list[_Clock]) -> Array:
        """For each event of one core, the row of `clocks` with which it starts."""
        rows, now = [], [0] * (_ALL + 1)
        raised: defaultdict[object, deque[tuple[int, _Clock]]] = defaultdict(deque)
        waiting: defaultdict[object, deque[int]] = defaultdict(deque)

        def ended(pipe: int) -> _Clock:
            if pipe == _ALL:
                return (position,) * _ALL
            clock = clocks[now[pipe]]
            return (*clock[:pipe], position, *clock[pipe + 1 :])

        def learn(pipe: int, clock: _Clock) -> None:
            for learner in range(_ALL) if pipe in (_S, _ALL) else (pipe,):
                clocks.append(tuple(map(max, clocks[now[learner]], clock)))
                now[learner] = len(clocks) - 1

        columns = zip(*[own[name].tolist() for name in _FLAG_FIELDS], strict=True)
        set_, wait, order = map(int, (EventKind.SET, EventKind.WAIT, EventKind.ORDER))
        for position, (kind, pipe, peer, number) in enumerate(columns):
            rows.append(now[pipe])
            if kind < set_:
                continue
            flag = pipe, peer, number
            if kind == order:
                learn(peer, ended(pipe))
            elif kind == wait and raised[flag]:
                learn(peer, raised[flag].popleft()[1])
            elif kind == wait:
                # Go on as if it had come, so that one lost flag is not also many races.
                learn(peer, ended(pipe))
                waiting[flag].append(position)
            elif kind == set_:
                # A wait may be issued before its set, unless that is behind the wait.
                early = waiting[flag] and peer not in (_S, _ALL)
                if early and ended(pipe)[peer] <= waiting[flag][0]:
                    waiting[flag].popleft()
                    continue
                if raised[flag]:
                    pair = indices[[position, raised[flag][-1][0]]].tolist()
                    self.misuses.append(Misuse(Breach.SET_TWICE, *pair))
                raised[flag].append((position, ended(pipe)))
        self.misuses[:0] = (
            Misuse(Breach.NEVER_SET, indices[w[0]]) for w in waiting.values() if w
        )
        self.misuses += (
            Misuse(Breach.LEFT_SET, indices[r[0][0]]) for r in raised.values() if r
        )
        return np.array(rows, np.int32)

    def _follow_signals(self, order: Array) -> None:
        """A wait for another core holds up S, so it begins an epoch of its core."""
        events, cores = self._trace.events, self._trace.cores
        chosen = np.flatnonzero(events["kind"] >= EventKind.SIGNAL)
        own = events.take(chosen)
        wide = np.isin(own["peer"][own["kind"] == EventKind.SIGNAL], WIDE).any()
        blocks = np.array([core.block for core in cores])
        self._teams = np.zeros_like(blocks) if wide else blocks
        within = [0 if c.kind == "cube" else 1 + (c.sub_block or 0) for c in cores]
        self._slots = (blocks - self._teams) * _CORES_OF_A_BLOCK + within
        heard = [np.zeros((self._slots.max() + 1, _ALL), np.int32)]
        sent = self._clocks[self._rows[chosen]]
        whole = (own["pipe"] == _ALL) | self._in_order[own["core"]]
        done = whole[:, None] | (own["pipe"][:, None] == range(_ALL))
        sent = np.where(done, self._positions[chosen, None], sent)
        signals: Signals[Array] = Signals(cores if chosen.size else ())
        now, epochs = [0] * len(cores), np.zeros(events.size, np.int64)
        rows = own[["kind", "core", "peer", "target"]].tolist()
        for index, (kind, core, scope, flag), clock in zip(
            chosen, rows, sent, strict=True
        ):
            if kind == EventKind.SIGNAL:
                message = heard[now[core]].copy()
                slot = message[self._slots[core]]
                np.maximum(slot, clock, out=slot)
                signals.send(cores[core], scope, flag, message)
            elif messages := signals.receive(cores[core], flag):
                heard.append(np.maximum.reduce([heard[now[core]], *messages]))
                epochs[index] = now[core] = len(heard) - 1
            else:
                self.misuses.append(Misuse(Breach.NEVER_SET, int(index)))
        if len(heard) > 1:  # each event takes the latest epoch of its core
            floors = self._cores[order].astype(np.int64) * len(heard)
            epochs[order] = np.maximum.accumulate(floors + epochs[order]) - floors
        self._heard, self._epochs = np.array(heard), epochs

    def are_ordered(self, earlier: Array, later: Array) -> Array:
        """For pairs of accesses, whether the first ends before the second starts."""
        one, other = self._cores[earlier], self._cores[later]
        pipes, positions = self._pipes[earlier], self._positions[earlier]
        instructions = self._trace.events["instruction"]
        ordered = (one == other) & (
            self._in_order[one]
            | (self._clocks[self._rows[later], pipes] > positions)
            | ((pipes == self._pipes[later]) & self._is_ordered[pipes])
            | (instructions[earlier] == instructions[later])
        )
        heard = self._heard[self._epochs[later], self._slots[one], pipes] > positions
        ordered |= heard & (self._teams[one] == self._teams[other])
        return np.asarray(ordered | (self._launches[one] != self._launches[other]))


def _likeness(own: Array, is_shared: Array) -> bytes:
    """All of a core's events that bears on its flags and on its own memories."""
    columns = [own[name] for name in (*_FLAG_FIELDS, "site")]
    columns += [np.where(is_shared, 0, own[name]) for name in ("address", "footprint")]
    columns.append(np.diff(own["instruction"]) == 0)
    return b"".join(column.tobytes() for column in columns)
