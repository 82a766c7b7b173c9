"""How slow core functions report progress and learn that they should stop."""

import threading
from collections.abc import Callable
from typing import Any


class Cancelled(BaseException):
    """Not an ``Exception``, so that per-item error handling cannot swallow it."""


class Task:
    """A cancel token with callbacks. ``Task()`` reports to nobody.

    One that is `beside_window` shares its process, and so the GIL, with a window.
    """

    def __init__(
        self,
        on_progress: Callable[[int, int | None, str], None] | None = None,
        on_log: Callable[[str], None] | None = None,
        on_partial: Callable[[object], None] | None = None,
        *,
        beside_window: bool = False,
    ) -> None:
        self.beside_window = beside_window
        self._on_progress = on_progress
        self._on_log = on_log
        self._on_partial = on_partial
        self._cancel = threading.Event()

    def cancel(self) -> None:
        """May be called from any thread."""
        self._cancel.set()

    @property
    def cancelled(self) -> bool:
        return self._cancel.is_set()

    def check(self) -> None:
        """Raise `Cancelled` if the work should stop."""
        if self.cancelled:
            raise Cancelled

    def progress(self, done: int, total: int | None = None, text: str = "") -> None:
        """Report progress, and `check`."""
        self.check()
        if self._on_progress:
            self._on_progress(done, total, text)

    def log(self, text: str) -> None:
        if self._on_log:
            self._on_log(text)

    def publish(self, partial: object) -> None:
        """Hand over part of the result early. It must not be changed afterwards."""
        if self._on_partial:
            self._on_partial(partial)

    def subtask(
        self,
        on_partial: Callable[[Any], None] | None = None,
        on_progress: Callable[[int, int | None, str], None] | None = None,
    ) -> "Task":
        """For an inner step: same cancel token and log, but no progress or results."""
        inner = Task(
            on_progress, self._on_log, on_partial, beside_window=self.beside_window
        )
        inner._cancel = self._cancel
        return inner
