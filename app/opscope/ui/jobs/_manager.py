"""Starts jobs, and delivers what they produce on the GUI thread."""

import sys
import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import shiboken6
from PySide6.QtCore import QObject, QTimer, Signal

from opscope.base import OpscopeError, Task
from opscope.ui.jobs._collector import Collector
from opscope.ui.jobs._job import Callbacks, Job, Worker

T = TypeVar("T")

_TICK_MS = 40
_TICKS_PER_PROGRESS = 3  # each repaint takes the GIL from the workers
_DELIVERY_SECONDS = 0.02


def is_within(child: QObject | None, ancestor: QObject) -> bool:
    child = child if shiboken6.isValid(child) else None
    while child is not None and child is not ancestor:
        child = child.parent()
    return child is ancestor


class JobManager(QObject):
    """Signals: `started(Job)`, `changed(Job)` and `logged(Job, lines)` for the docks,
    and `failed(OpscopeError)` for errors that the job's owner did not ask for."""

    started = Signal(object)
    changed = Signal(object)
    logged = Signal(object, object)
    failed = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        # One repaint enters Python hundreds of times, and would wait the default
        # 5 ms for a busy worker's GIL each time.
        sys.setswitchinterval(0.0001)
        self._running: list[Job] = []
        self._ticks = 0
        self._delivering: set[Job] = set()
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._on_tick)
        self._collector = Collector(self, lambda: self.idle)
        self._collector.take_over()

    @property
    def idle(self) -> bool:
        return not self._running

    def running(self) -> list[Job]:
        """The running jobs that the user sees."""
        return [job for job in self._running if not job.quiet]

    def start(
        self,
        title: str,
        work: Callable[[Task], T],
        *,
        owner: QObject,
        on_done: Callable[[T], object] | None = None,
        key: Hashable = None,
        on_partial: Callable[[Any], object] | None = None,
        on_error: Callable[[OpscopeError], object] | None = None,
        on_finished: Callable[[], object] | None = None,
        quiet: bool = False,
    ) -> Job:
        """Run `work` in a thread, and the callbacks on the GUI thread.

        A job with the same `owner` and `key` is superseded: it is cancelled and never
        heard from again. `on_finished` follows any other ending, Cancel included.
        """
        for old in self._running:
            if key is not None and old.owner is owner and old.key == key:
                old.abandon()
        callbacks = Callbacks(
            on_done, on_partial, on_error or self.failed.emit, on_finished
        )
        job = Job(title, Worker(work), owner, key, callbacks, quiet)
        job.worker.finished.connect(self._on_tick)
        self._running.append(job)
        self._collector.take_over()  # again, if this is after `shut_down`
        self._timer.start()
        job.worker.start()
        self.started.emit(job)
        return job

    def cancel_all(self) -> None:
        for job in self.running():
            job.cancel()

    def abandon(self, owner: QObject) -> None:
        """Abandon the jobs of `owner` and of its descendants."""
        for job in self._running:
            if is_within(job.owner, owner):
                job.abandon()

    def shut_down(self) -> None:
        """Return once no worker, and so no child process, is left."""
        for job in self._running:
            job.abandon()
        for job in self._running:
            job.worker.wait()
        self._on_tick()
        self._collector.hand_back()

    def _on_tick(self) -> None:
        self._ticks += 1
        for job in list(self._running):
            # A callback that opens a dialog runs the event loop, and so this, again.
            if job in self._running and job not in self._delivering:
                self._delivering.add(job)
                try:
                    self._deliver(job)
                finally:
                    self._delivering.remove(job)
        if self.idle:
            self._timer.stop()

    def _deliver(self, job: Job) -> None:
        worker = job.worker
        finished = worker.isFinished()  # first, so that no late output is missed
        if not shiboken6.isValid(job.owner):
            job.abandon()
        if lines := [worker.lines.popleft() for _ in range(len(worker.lines))]:
            job.log.extend(lines)
            self.logged.emit(job, lines)
        deadline = time.monotonic() + _DELIVERY_SECONDS
        while worker.partials and job.callbacks.partial:
            job.callbacks.partial(worker.partials.popleft())
            if time.monotonic() > deadline:
                QTimer.singleShot(0, self, self._on_tick)
                finished = False
                break
        if finished:
            self._finish(job)
        if finished or self._ticks % _TICKS_PER_PROGRESS == 0:
            job.changed.emit()
            self.changed.emit(job)

    def _finish(self, job: Job) -> None:
        worker, callbacks = job.worker, job.callbacks
        worker.wait()
        self._running.remove(job)
        job.end()
        result, error = worker.result, worker.error
        worker.release()
        job.owner, job.callbacks = None, Callbacks()
        if job.state == "done" and callbacks.done:
            callbacks.done(result)
        elif job.state == "failed" and error and callbacks.error:
            callbacks.error(error)
        if callbacks.finished:
            callbacks.finished()
