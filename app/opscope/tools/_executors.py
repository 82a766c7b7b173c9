"""Where many small jobs run: in local processes, or on a Dask cluster."""

import contextlib
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from opscope.base import (
    Cancelled,
    MissingToolError,
    OpscopeError,
    Task,
    ToolError,
    call_in_child,
)

T = TypeVar("T")
R = TypeVar("R")
Arrivals = Generator[list[tuple[int, R | OpscopeError]], None, None]

_TICK_SECONDS = 0.1
_MAX_PROCESSES = 8  # beyond this the disk is the limit
_ITEMS_WORTH_A_PROCESS = 64  # starting one takes about a second
_MAX_BATCH = 64
_CONNECT_SECONDS = 15


class Executor(Protocol):
    def map(
        self, function: Callable[[T], R], items: Sequence[T], *, task: Task
    ) -> Arrivals[R]:
        """Yield the (index, result) pairs that have arrived, a few times a second.

        An item that kills its worker gets an error as its result; the rest go on.
        """


class LocalExecutor:
    def map(
        self, function: Callable[[T], R], items: Sequence[T], *, task: Task
    ) -> Arrivals[R]:
        wanted = 1 + len(items) // _ITEMS_WORTH_A_PROCESS
        count = min(os.cpu_count() or 1, _MAX_PROCESSES, wanted)
        inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        # Dealt like cards, so that results arrive roughly in order.
        numbered = list(enumerate(items))
        workers = [_Worker(function, numbered[i::count], inbox) for i in range(count)]
        try:
            for worker in workers:
                worker.start()
            running = True
            while running:
                task.check()
                time.sleep(_TICK_SECONDS)
                running = any(worker.is_alive() for worker in workers)
                arrived = [inbox.get() for _ in range(inbox.qsize())]
                for bug in (item for item in arrived if isinstance(item, Exception)):
                    raise bug
                yield arrived
        finally:
            for worker in workers:
                worker.task.cancel()
            for worker in filter(threading.Thread.is_alive, workers):
                worker.join()


class _Worker(threading.Thread):
    """Keeps one child process going over its share, and replaces it if it dies."""

    def __init__(
        self,
        function: Callable[[Any], object],
        share: list[tuple[int, Any]],
        inbox: "queue.SimpleQueue[Any]",
    ) -> None:
        super().__init__()
        self.task = Task(on_partial=self._deliver)
        self._function = function
        self._share = deque(share)
        self._inbox = inbox

    def run(self) -> None:
        try:
            while self._share:
                try:
                    items = [item for _, item in self._share]
                    call_in_child(_publish_each, self._function, items, task=self.task)
                except ToolError as crash:
                    if self._share:
                        self._deliver(crash)
        except Cancelled:
            pass
        except Exception as bug:
            self._inbox.put(bug)

    def _deliver(self, result: object) -> None:
        self._inbox.put((self._share.popleft()[0], result))


def _publish_each(function: Callable[[T], R], items: list[T], *, task: Task) -> None:
    for item in items:
        task.check()
        task.publish(function(item))


@dataclass(frozen=True)
class DaskExecutor:
    """An existing cluster, whose workers have Opscope and see `folders` as we do."""

    address: str
    folders: tuple[Path, ...]

    def map(
        self, function: Callable[[T], R], items: Sequence[T], *, task: Task
    ) -> Arrivals[R]:
        with self.connected(task) as client:
            yield from _feed(client, function, items, task)

    @contextlib.contextmanager
    def connected(self, task: Task) -> Iterator[Any]:
        try:
            import distributed
        except ImportError:
            raise MissingToolError(
                "a scheduler needs Dask: pip install 'opscope[cluster]'"
            ) from None
        task.progress(0, None, f"Connecting to {self.address}")
        try:
            with distributed.Client(
                self.address, timeout=_CONNECT_SECONDS, set_as_default=False
            ) as client:
                self._require_ready(client, task)
                yield client
        except (OSError, ValueError, CancelledError, distributed.KilledWorker) as error:
            reason = str(error).partition("\n")[0] or "the connection was lost"
            raise ToolError(f"Dask scheduler {self.address}: {reason}") from None

    def _require_ready(self, client: Any, task: Task) -> None:
        deadline = time.monotonic() + _CONNECT_SECONDS
        while not client.nthreads():
            if time.monotonic() > deadline:
                raise ToolError(f"Dask scheduler {self.address} has no workers")
            task.check()
            time.sleep(_TICK_SECONDS)
        # Only functions of the standard library, as Opscope may be missing there.
        from importlib.util import find_spec

        for worker, spec in client.run(find_spec, "opscope").items():
            if spec is None:
                raise ToolError(f"Opscope is not installed on the Dask worker {worker}")
        for folder in self.folders:
            for worker, seen in client.run(os.path.isdir, str(folder)).items():
                if not seen:
                    raise ToolError(f"the Dask worker {worker} cannot see it", folder)


def _feed(
    client: Any, function: Callable[[T], R], items: Sequence[T], task: Task
) -> Arrivals[R]:
    """Keeps two batches per thread in flight, so the cluster holds few results."""
    from distributed import KilledWorker

    threads = max(1, sum(client.nthreads().values()))
    size = max(1, min(_MAX_BATCH, len(items) // (4 * threads)))
    indices = range(len(items))
    waiting = deque(indices[start : start + size] for start in indices[::size])
    running: dict[Any, range] = {}
    while waiting or running:
        while waiting and len(running) < 2 * threads:
            batch = waiting.popleft()
            share = [items[index] for index in batch]
            running[client.submit(_apply_each, function, share, pure=False)] = batch
        task.check()
        time.sleep(_TICK_SECONDS / 5)
        if client.status != "running":
            raise CancelledError
        arrived: list[tuple[int, R | OpscopeError]] = []
        for future in [future for future in running if future.done()]:
            batch = running.pop(future)
            try:
                arrived += zip(batch, future.result(), strict=True)
            except KilledWorker:
                if len(batch) > 1:
                    waiting.extendleft(range(index, index + 1) for index in batch)
                else:
                    arrived.append((batch[0], ToolError("it killed the Dask worker")))
        yield arrived


def _apply_each(function: Callable[[T], R], items: list[T]) -> list[R]:
    return [function(item) for item in items]
