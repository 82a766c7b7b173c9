"""Runs a workspace's cases one by one, and again when their files change."""

import dataclasses
import functools
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from opscope.base import Settings, Task
from opscope.project import POLL_SECONDS, SavedCase, Watcher
from opscope.reports import CaseSummary
from opscope.tools.run_workspace import CaseResult, run_case
from opscope.ui.jobs import Job
from opscope.ui.model import (
    Services,
)

_KEPT_RESULTS = 8  # with their tensors; older cases run again when they are opened
_POLL_SHARE = 0.1  # of the time, however many files there are


@dataclass(eq=False)
class CaseRow:
    """A row. `stamp` is the fingerprint of its files at its last run.

    A `stale` result is from before a restart, or before a run that did not end.
    """

    case: SavedCase
    last: CaseSummary | None = None
    stamp: int = 0
    activity: str = ""  # "queued" or "running"
    stale: bool = False

    @property
    def summary(self) -> CaseSummary:
        if self.last is None:
            return CaseSummary(self.case)
        message = "Stale: " * self.stale + self.last.message
        return dataclasses.replace(self.last, case=self.case, message=message)


def _run(
    case: SavedCase, path: Path, settings: Settings, task: Task
) -> tuple[CaseResult, CaseSummary]:
    result = run_case(case, path, settings=settings, task=task)
    return result, CaseSummary.of(result, plots=True, task=task)


class CaseRunner(QObject):
    """Signal: `changed()` when an entry's activity or result has."""

    changed = Signal()

    def __init__(self, services: Services, parent: QObject) -> None:
        super().__init__(parent)
        self._services = services
        self.entries: list[CaseRow] = []
        self._adopted: dict[str, CaseRow] = {}
        self._queue: deque[CaseRow] = deque()
        self._results: deque[CaseResult] = deque(maxlen=_KEPT_RESULTS)
        self._job: Job | None = None
        self._watcher = Watcher()
        self._watching = True
        self.path = Path()
        self._poll_timer = QTimer(self, singleShot=True)
        self._poll_timer.timeout.connect(self._poll)

    def set_cases(self, cases: Iterable[SavedCase]) -> None:
        """A result is kept only while its case asks for the same thing."""
        known = {entry.case.name: entry for entry in self.entries}
        self.entries = []
        for case in cases:
            entry = self._adopted.pop(case.name, None) or known.get(case.name)
            if entry is None or entry.case.request != case.request:
                entry = CaseRow(case)
            entry.case = case
            self.entries.append(entry)
        kept = set(self.entries)
        self._queue = deque(entry for entry in self._queue if entry in kept)

    def adopt(self, entry: CaseRow, result: CaseResult | None = None) -> None:
        """A result from elsewhere, which shows once the file is read with its case."""
        self._adopted[entry.case.name] = entry
        if result:
            self._results.append(result)
            self._schedule_poll(time.monotonic())

    def result_of(self, entry: CaseRow) -> CaseResult | None:
        newest_first = reversed(self._results) if entry.last and not entry.stale else ()
        return next((r for r in newest_first if r.case.name == entry.case.name), None)

    def run(self, entries: Iterable[CaseRow]) -> None:
        for entry in entries:
            if not entry.activity:
                entry.activity = "queued"
                self._queue.append(entry)
        self._next()

    def set_watching(self, watching: bool) -> None:
        self._watching = watching
        self._schedule_poll(time.monotonic())

    def _next(self) -> None:
        if self._queue and self._job is None:
            entry = self._queue.popleft()
            entry.activity = "running"
            self._job = self._services.jobs.start(
                f"Case {entry.case.name}",
                functools.partial(_run, entry.case, self.path, self._services.settings),
                owner=self,
                on_done=functools.partial(self._on_done, entry),
                on_finished=functools.partial(self._on_finished, entry),
            )
        self.changed.emit()

    def _on_done(self, entry: CaseRow, done: tuple[CaseResult, CaseSummary]) -> None:
        result, entry.last = done
        entry.stamp, entry.stale = result.stamp, False
        self._results.append(result)

    def _on_finished(self, entry: CaseRow) -> None:
        job, self._job = self._job, None
        entry.activity = ""
        if job and job.state != "done":
            entry.stale = bool(entry.last)  # its files may have changed since
        while job and job.state == "cancelled" and self._queue:
            waiting = self._queue.pop()
            waiting.activity, waiting.stale = "", bool(waiting.last)
        self._next()
        self._schedule_poll(time.monotonic())

    def _schedule_poll(self, started: float) -> None:
        seconds = max(POLL_SECONDS, (time.monotonic() - started) / _POLL_SHARE)
        self._poll_timer.start(int(seconds * 1000))

    def _poll(self) -> None:
        """Only cases that the user has run are watched: opening a file runs nothing."""
        idle = (e for e in self.entries if e.last and not (e.activity or e.stale))
        runs = [(entry.case, entry.stamp) for entry in idle]
        if runs and self._watching:
            watcher = self._watcher
            self._services.jobs.start(
                "Watching files",
                lambda _: watcher.poll(runs),
                owner=self,
                key="poll",
                on_done=self._on_stale,
                on_finished=functools.partial(self._schedule_poll, time.monotonic()),
                quiet=True,
            )

    def _on_stale(self, cases: list[SavedCase]) -> None:
        if names := {case.name for case in cases}:
            self.run(e for e in self.entries if e.last and e.case.name in names)
