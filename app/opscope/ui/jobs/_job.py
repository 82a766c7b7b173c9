"""One piece of work: its thread, and its state as the GUI thread sees it."""

import collections
import time
import traceback
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Literal

from PySide6.QtCore import QObject, QThread, Signal

from opscope.base import Cancelled, OpscopeError, Task

State = Literal["running", "done", "failed", "cancelled"]

MAX_LOG_LINES = 5000


@dataclass(frozen=True)
class Callbacks:
    done: Callable[[Any], object] | None = None
    partial: Callable[[Any], object] | None = None
    error: Callable[[OpscopeError], object] | None = None
    finished: Callable[[], object] | None = None


class InternalError(OpscopeError):
    """A bug in Opscope, worded for the user. The traceback is in the log."""

    @classmethod
    def of(cls, error: BaseException) -> "InternalError":
        summary = (str(error).strip().splitlines() or [""])[-1]
        return cls(
            f"Opscope itself failed ({type(error).__name__}: {summary}). "
            "The Log has the details for a bug report."
        )


class Worker(QThread):
    """Leaves what it has to say in queues, which the GUI thread empties at its pace.

    A signal per event would let a busy worker flood the event loop.
    """

    def __init__(self, work: Callable[[Task], object]) -> None:
        super().__init__()
        self.setStackSize(16 << 20)  # parsers recurse; some platforms give 512 KB
        self._work = work
        self.progress: tuple[int, int | None, str] = (0, None, "")
        self.lines: collections.deque[str] = collections.deque(maxlen=MAX_LOG_LINES)
        self.partials: collections.deque[object] = collections.deque()
        self.task = Task(
            self._on_progress,
            self.lines.append,
            self.partials.append,
            beside_window=True,
        )
        self.result: object = None
        self.error: OpscopeError | None = None

    def _on_progress(self, done: int, total: int | None, text: str) -> None:
        self.progress = (done, total, text)

    def run(self) -> None:
        try:
            self.result = self._work(self.task)
        except Cancelled:
            self.task.cancel()
        except OpscopeError as error:
            self.error = error
        except OSError as error:
            self.error = OpscopeError(error.strerror or str(error), error.filename)
        except MemoryError:
            self.error = OpscopeError("this needs more memory than is free")
        except Exception as error:
            self.lines.append(traceback.format_exc())
            self.error = InternalError.of(error)

    def release(self) -> None:
        """Drop references on the GUI thread: they may be the last ones to widgets."""
        self.result = self.error = None
        self.partials.clear()
        del self._work


class Job(QObject):
    changed = Signal()

    def __init__(
        self,
        title: str,
        worker: Worker,
        owner: QObject | None,
        key: Hashable,
        callbacks: Callbacks,
        quiet: bool,
    ) -> None:
        super().__init__()
        self.title = title
        self.worker = worker
        self.owner = owner
        self.key = key
        self.callbacks = callbacks
        self.quiet = quiet
        self.state: State = "running"
        self.message = ""
        self.log: collections.deque[str] = collections.deque(maxlen=MAX_LOG_LINES)
        self._started = time.monotonic()
        self._ended: float | None = None

    @property
    def running(self) -> bool:
        return self.state == "running"

    @property
    def progress(self) -> tuple[int, int | None, str]:
        return self.worker.progress

    @property
    def elapsed(self) -> float:
        return (self._ended or time.monotonic()) - self._started

    def cancel(self) -> None:
        self.worker.task.cancel()

    def abandon(self) -> None:
        """Cancel, and call none of the callbacks any more."""
        self.cancel()
        self.callbacks = Callbacks()

    def end(self) -> None:
        self._ended = time.monotonic()
        if self.worker.task.cancelled:
            self.state = "cancelled"
        elif self.worker.error:
            self.state, self.message = "failed", str(self.worker.error)
        else:
            self.state = "done"
