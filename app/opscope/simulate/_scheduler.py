"""Lets cores that wait for one another take turns, in a fixed order.

Each has a thread only to keep its place in the program. One runs at a time, so the
result does not depend on timing.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable


class _Abandoned(BaseException):
    """Unwinds a waiting core after another one has failed."""


class _Player:
    def __init__(self, work: Callable[[], None], done: threading.Semaphore) -> None:
        self.go = threading.Semaphore(0)
        self.is_ready: Callable[[], bool] | None = None
        self.abandoned = False
        self.error: BaseException | None = None
        self.thread = threading.Thread(target=self._play, args=(work, done))

    def _play(self, work: Callable[[], None], done: threading.Semaphore) -> None:
        self.go.acquire()
        try:
            work()
        except BaseException as error:
            self.error = error
        finally:
            done.release()


class Turns:
    def __init__(self) -> None:
        self._done = threading.Semaphore(0)
        self._current: _Player | None = None

    def run(self, works: Iterable[Callable[[], None]]) -> None:
        """Run each until it ends or waits. The first error ends them all."""
        fresh = deque(works)
        waiting: list[_Player] = []
        try:
            while fresh or waiting:
                player = next((p for p in waiting if p.is_ready and p.is_ready()), None)
                if player is None and fresh:
                    player = _Player(fresh.popleft(), self._done)
                    player.thread.start()
                else:
                    player = player or waiting[0]  # which then learns that it is stuck
                    waiting.remove(player)
                self._resume(player)
                if player.is_ready:
                    waiting.append(player)
                elif player.error:
                    raise player.error
        finally:
            for player in waiting:
                player.abandoned = True
                self._resume(player)
            self._current = None

    def _resume(self, player: _Player) -> None:
        self._current, player.is_ready = player, None
        player.go.release()
        self._done.acquire()
        if player.is_ready is None:
            player.thread.join()

    def wait(self, is_ready: Callable[[], bool]) -> bool:
        """Let the others run until `is_ready()`. False if that can never be."""
        player = self._current
        if player and not is_ready():
            player.is_ready = is_ready
            self._done.release()
            player.go.acquire()
            if player.abandoned:
                raise _Abandoned
        return is_ready()
