"""A page about a whole run, which does its work only once somebody looks at it."""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtGui import QShowEvent

from opscope.base import Task, call_in_child
from opscope.pipeline import PipelineRun
from opscope.ui.model import (
    Services,
)
from opscope.ui.widgets import Compound

T = TypeVar("T")

_LARGE_DUMP = 1 << 20  # bytes, past which one regex call would stall the window


class RunPage(Compound):
    def __init__(self, services: Services) -> None:
        super().__init__()
        self.services = services
        self.run: PipelineRun | None = None
        self._stale = False

    def set_run(self, run: PipelineRun | None) -> None:
        """A finished run, or None while there is none."""
        self.services.jobs.abandon(self)
        self.run, self._stale = run, run is not None
        self.clear()
        if self.isVisible():
            self._load_if_stale()

    def clear(self) -> None:
        raise NotImplementedError

    def load(self, run: PipelineRun) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        self._load_if_stale()

    def _load_if_stale(self) -> None:
        if self._stale and self.run:
            self._stale = False
            self.load(self.run)


def over_runs(function: Callable[..., T], *arguments: Any) -> Callable[[Task], T]:
    """A job that reads many stages: in a child process, if single ones are large."""

    def work(task: Task) -> T:
        runs = [run for run in arguments if isinstance(run, PipelineRun)]
        if any(run.largest_dump > _LARGE_DUMP for run in runs):
            return call_in_child(function, *arguments, task=task)
        return function(*arguments, task=task)

    return work
