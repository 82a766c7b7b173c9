"""The thing that a tab is about: its Case, its selection and the last answer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from opscope.base import OpscopeError, Task
from opscope.case import Case
from opscope.socs import DEFAULT_SOC, Soc, find_soc
from opscope.ui.jobs import Job
from opscope.ui.model._answer import Answer
from opscope.ui.model._selection import ArrayPair, Selection
from opscope.ui.model._services import Services

T = TypeVar("T")

NOTHING = Path()  # the source of a subject that has no file yet


class Subject(QObject):
    """Signals: `case_changed()`; `result_changed()`; `answer_changed()`, also for its
    staleness and the job's progress; `view_wanted(name)` and `evidence_wanted()`."""

    case_changed = Signal()
    result_changed = Signal()
    answer_changed = Signal()
    view_wanted = Signal(str)
    evidence_wanted = Signal()

    def __init__(self, services: Services, kind: str, case: Case) -> None:
        super().__init__()
        self.services, self.kind, self.case = services, kind, case
        self.selection = Selection(self)
        self.result: Any = None
        self.answer: Answer | None = None
        self.stale = ""  # why the answer may no longer hold
        self.job: Job | None = None
        self._named_soc: Soc | None = None

    @property
    def path(self) -> Path:
        """The file or folder that the tab is named after."""
        return self.case.source

    @property
    def soc(self) -> Soc:
        chosen = self.case.compile_options.soc
        return find_soc(chosen) if chosen else self._named_soc or DEFAULT_SOC

    def name_soc(self, soc: Soc) -> None:
        """Say which SoC the source names, for as long as the user chooses none."""
        if soc != self._named_soc:
            self._named_soc = soc
            self.case_changed.emit()

    def take(self, path: Path) -> bool:
        """Whether opening `path` means this subject, which then turns to it."""
        return path == self.path

    def holds(self, path: Path) -> bool:
        """Whether a file is a part of this subject."""
        return path == self.path

    def change(self, **choices: Any) -> None:
        self.set_case(self.case.changed(**choices))

    def set_case(self, case: Case) -> None:
        if (case := case.changed(unsaved={})) != self.case:
            self.case = case
            self.case_changed.emit()

    def current_case(self) -> Case:
        """With the source as it stands in its editor."""
        file = self.services.files.by_path.get(self.case.source)
        edits = {self.case.source: file.text()} if file and file.is_modified() else {}
        return self.case.changed(unsaved=edits)

    def show(self, view: str) -> None:
        self.view_wanted.emit(view)

    def show_pair(self, pair: ArrayPair | Case) -> None:
        self.selection.select_pair(pair)
        self.show("values")

    def show_result(self, result: Any) -> None:
        """Take a result, which may have been made elsewhere."""
        self.result = result
        self.result_changed.emit()

    def say(self, answer: Answer | None, stale: str = "") -> None:
        self.answer, self.stale = answer, stale
        self.answer_changed.emit()

    def start(
        self,
        title: str,
        work: Callable[[Task], T],
        on_done: Callable[[T], object],
        on_partial: Callable[[Any], object] | None = None,
        on_error: Callable[[OpscopeError], object] | None = None,
        on_cancelled: Callable[[], object] | None = None,
        quiet: bool = False,
    ) -> None:
        """The job that will replace the answer. It supersedes the one before it."""

        def finish() -> None:
            if job is self.job:
                self.job = None
                if job.state == "cancelled":
                    (on_cancelled or self._on_cancelled)()
            self.answer_changed.emit()

        job = self.job = self.services.jobs.start(
            title,
            work,
            owner=self,
            key="answer",
            on_done=on_done,
            on_partial=on_partial,
            on_error=on_error or self._on_error,
            on_finished=finish,
            quiet=quiet,
        )
        job.changed.connect(self.answer_changed)
        self.answer_changed.emit()

    def abandon(self) -> None:
        if self.job:
            self.job.abandon()
            self.job = None

    def close(self) -> None:
        self.services.runs.drop(self)
        self.result = self.selection.pair = self.selection.other_run = None

    def _on_error(self, error: OpscopeError) -> None:
        self.say(Answer.of_error(error))

    def _on_cancelled(self) -> None:
        if self.answer:
            self.say(self.answer, "The last job was cancelled")
        else:
            self.say(Answer("note", "Cancelled"))


class PairSubject(Subject):
    """Two tensor files. Either may be paired anew, so neither names the subject."""

    def take(self, path: Path) -> bool:
        return False


class FoldersSubject(Subject):
    """Two dump folders. The first to be opened is the golden, the next the actual."""

    def take(self, path: Path) -> bool:
        golden, actual = self.case.golden, self.case.source
        if (path / "golden").is_dir() and (path / "actual").is_dir():
            if actual in (NOTHING, path, path / "actual"):
                self.change(golden=path / "golden", source=path / "actual")
            return self.case.source == path / "actual"
        if golden is None:
            self.change(golden=path, source=NOTHING)
        elif actual == NOTHING and path != golden:
            self.change(source=path)
        return path in (self.case.golden, self.case.source)
