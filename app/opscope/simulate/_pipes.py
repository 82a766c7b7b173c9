"""Happens-before among the pipes of one core, kept as vector clocks.

The scalar pipe, S, issues every instruction. So whatever it has waited for comes
before all later instructions, on whichever pipe they run.
"""

from collections import defaultdict, deque
from collections.abc import Hashable
from typing import NamedTuple

from opscope.mlir.ir import Operation

# A pipe of a core.
Agent = tuple[Hashable, str]
Clock = dict[Agent, int]
Flag = tuple[str, str, int]


class Wait(NamedTuple):
    op: Operation
    loops: tuple[tuple[Operation, int], ...]
    flag: Flag
    time: int


def merge(clock: Clock, other: Clock) -> None:
    for agent, time in other.items():
        if time > clock.get(agent, 0):
            clock[agent] = time


class Pipes:
    def __init__(self, core: Hashable) -> None:
        self._core = core
        self._clocks: defaultdict[str, Clock] = defaultdict(dict)
        self._raised: defaultdict[Flag, deque[Clock]] = defaultdict(deque)
        self._waiting: defaultdict[Flag, deque[Wait]] = defaultdict(deque)

    def tick(self, pipe: str) -> tuple[Agent, int]:
        agent, clock = (self._core, pipe), self._clocks[pipe]
        clock[agent] = time = clock.get(agent, 0) + 1
        return agent, time

    def has_seen(self, pipe: str, agent: Agent, time: int) -> bool:
        clocks = self._clocks
        return max(clocks[pipe].get(agent, 0), clocks["S"].get(agent, 0)) >= time

    def snapshot(self, pipe: str) -> Clock:
        """All that has ended once the instructions so far on `pipe` have."""
        known = dict(self._clocks["S"])
        for clock in self._clocks.values() if pipe == "ALL" else [self._clocks[pipe]]:
            merge(known, clock)
        return known

    def learn(self, pipe: str, clock: Clock) -> None:
        merge(self._clocks["S" if pipe == "ALL" else pipe], clock)

    def set_flag(self, flag: Flag) -> None:
        source, target, _ = flag
        waiting = self._waiting[flag]
        # A wait may be issued before its set, unless the set is itself behind the wait.
        if waiting and not self.has_seen(source, (self._core, target), waiting[0].time):
            waiting.popleft()
        else:
            self._raised[flag].append(self.snapshot(source))

    def wait_flag(
        self, flag: Flag, op: Operation, loops: tuple[tuple[Operation, int], ...]
    ) -> None:
        source, target, _ = flag
        if self._raised[flag]:
            self.learn(target, self._raised[flag].popleft())
        else:
            # Go on as if it had come, so that one lost flag is not also many races.
            self.learn(target, self.snapshot(source))
            self._waiting[flag].append(Wait(op, loops, flag, self.tick(target)[1]))

    def unanswered(self) -> list[Wait]:
        return [waits[0] for waits in self._waiting.values() if waits]
