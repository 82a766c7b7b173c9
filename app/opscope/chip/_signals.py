"""Flags between cores. Unlike those between pipes, they count their sets."""

from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Generic, TypeVar

from opscope.chip._events import CoreId, Scope

T = TypeVar("T")
WIDE = (Scope.ALIKE, Scope.ALL)


class Signals(Generic[T]):
    """The signals under way among `cores`, each with a message."""

    def __init__(self, cores: Iterable[CoreId]) -> None:
        self._teams: defaultdict[object, list[CoreId]] = defaultdict(list)
        for core in cores:
            self._teams[core.launch].append(core)
            self._teams[core.launch, core.block].append(core)
        # By receiver and flag, then by all who must send, then by sender.
        self._inboxes: defaultdict[
            tuple[CoreId, int], dict[tuple[CoreId, ...], dict[CoreId, deque[T]]]
        ] = defaultdict(dict)

    def send(self, sender: CoreId, scope: int, flag: int, message: T) -> None:
        team = self._teams[sender.launch if scope in WIDE else sender[:2]]
        if (half := scope - Scope.FIRST_PAIR) >= 0:
            team = [c for c in team if c.kind == "cube" or (c.sub_block or 0) == half]
            scope = Scope.PARTNERS
        alike = tuple([c for c in team if c.kind == sender.kind or scope == Scope.ALL])
        others = [c for c in team if c.kind != sender.kind]
        if scope == Scope.PARTNERS and not others:
            alike = (sender,)  # until it is split, one core plays both parts
        for receiver in others if scope == Scope.PARTNERS and others else alike:
            inbox = self._inboxes[receiver, flag]
            if alike not in inbox:
                inbox[alike] = {core: deque() for core in alike}
            inbox[alike][sender].append(message)

    def has_come(self, receiver: CoreId, flag: int) -> bool:
        return any(all(q.values()) for q in self._inboxes[receiver, flag].values())

    def receive(self, receiver: CoreId, flag: int) -> list[T]:
        """A message of each sender; none unless all have sent."""
        for queues in self._inboxes[receiver, flag].values():
            if all(queues.values()):
                return [queue.popleft() for queue in queues.values()]
        return []
