"""Workers on this machine's cores, or on the threads of a Dask cluster."""

import contextlib
import os
import pickle
import sys
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from dataclasses import dataclass

from opscope.base import Cancelled, Resident, Settings, Task
from opscope.tools._executors import DaskExecutor
from opscope.tools.sweep._records import (
    Cause,
    Fault,
    Outcome,
    Question,
    Reply,
    Tiled,
    decoded,
    encoded,
)
from opscope.tools.sweep._space import Space

_SERVE = "from opscope.tools.sweep._worker import serve; serve()"
_ISOLATION = "-I" if sys.flags.isolated else "-P"
_TICK_SECONDS = 0.05
_LIMITS_EACH = 8  # a question may take this many time limits: builds, runs and scripts


@dataclass(frozen=True)
class _Job:
    name: str
    greeting: bytes
    timeout: float


class _Workers:
    """Those of one sweep in this process. Each serves one thread at a time."""

    def __init__(self) -> None:
        self.task = Task()
        self.idle: list[Resident] = []


_workers: dict[str, _Workers] = {}
_lock = threading.Lock()


def _workers_of(name: str) -> _Workers:
    with _lock:
        return _workers.setdefault(name, _Workers())


def _ask(job: _Job, question: Question) -> Reply:
    workers = _workers_of(job.name)
    with _lock:
        command = sys.executable, _ISOLATION, "-c", _SERVE
        worker = workers.idle.pop() if workers.idle else Resident(command, job.greeting)
    try:
        ended = worker.ask(encoded(question), timeout=job.timeout, task=workers.task)
    except Cancelled:
        return Reply()
    finally:
        with _lock:
            workers.idle.append(worker)
        if workers.task.cancelled:
            _release(job.name)
    if ended.ok:
        return decoded(ended.stdout, Reply)
    if not (ended.crashed or ended.timed_out):
        return Reply(bug=ended.stderr)
    kind = "hang" if ended.timed_out else "crash"
    words = f"the run {ended.describe().partition(' ')[2]}"
    lost = Outcome("fail", (Fault(kind, Cause(kind), words),))
    return Reply([Tiled()] * len(question.points), [lost] * len(question.points))


def _release(name: str) -> None:
    workers = _workers_of(name)
    workers.task.cancel()
    with _lock:
        idle, workers.idle = workers.idle, []
    for worker in idle:
        worker.__exit__()


@dataclass(frozen=True)
class Pool:
    size: int
    executor: futures.Executor
    job: _Job
    is_connected: Callable[[], bool] = lambda: True

    def answers(
        self, questions: Sequence[Question], go_on: Callable[[], bool]
    ) -> Iterator[tuple[int, Reply]]:
        """As they come. No more are asked once `go_on` is false; it is called often."""
        waiting = list(enumerate(questions))[::-1]
        asked: dict[futures.Future[Reply], int] = {}
        while (may_ask := go_on() and bool(waiting)) or asked:
            if not self.is_connected():
                raise futures.CancelledError
            while may_ask and waiting and len(asked) <= self.size:
                at, question = waiting.pop()
                asked[self.executor.submit(_ask, self.job, question)] = at
            for future in futures.wait(
                asked, _TICK_SECONDS, futures.FIRST_COMPLETED
            ).done:
                if (reply := future.result()).bug:
                    raise RuntimeError(f"in a worker of the sweep:\n{reply.bug}")
                yield asked.pop(future), reply


@contextlib.contextmanager
def open_pool(
    space: Space, scheduler: str, settings: Settings, task: Task
) -> Iterator[Pool]:
    greeting = pickle.dumps((space, settings)).hex().encode() + b"\n"
    limit = max(settings.time_limit, space.case.compile_options.timeout or 0)
    job = _Job(uuid.uuid4().hex, greeting, _LIMITS_EACH * limit)
    with contextlib.ExitStack() as stack:
        if scheduler:
            cluster = DaskExecutor(scheduler, (space.case.source.parent,))
            client = stack.enter_context(cluster.connected(task))
            stack.callback(client.run, _release, job.name)
            size = sum(client.nthreads().values())
            yield Pool(
                size,
                client.get_executor(pure=False),
                job,
                lambda: client.status == "running",
            )
        else:
            size = len(os.sched_getaffinity(0))
            threads = stack.enter_context(futures.ThreadPoolExecutor(size))
            stack.callback(_release, job.name)
            yield Pool(size, threads, job)
