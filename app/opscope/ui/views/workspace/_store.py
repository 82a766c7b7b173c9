"""A workspace file as the window holds it: followed on disk, and saved as you type."""

import dataclasses
import functools
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, Signal

from opscope.base import InputError, OpscopeError, Task
from opscope.project import SavedCase, annotate_case, fingerprint, load_workspace
from opscope.ui.jobs import Job, JobManager
from opscope.ui.widgets import Debounce

_PAUSE_MS = 400

_Edits = Mapping[str, Mapping[str, str]]  # case name: {"status" or "notes": text}
_Bases = dict[tuple[str, str], str]  # (case name, key): the text that was edited


def _merge(base: str, mine: str, theirs: str, key: str) -> str:
    """Keep both texts, if someone else changed the same one meanwhile."""
    added = theirs.removeprefix(base).strip()
    if theirs == base or added in mine:
        return mine
    return (" / " if key == "status" else "\n\n").join(filter(None, (mine, added)))


def _write_and_read(
    path: Path, edits: _Edits, bases: _Bases, task: Task
) -> tuple[SavedCase, ...]:
    workspace = load_workspace(path)
    for case in workspace.cases:
        if mine := edits.get(case.name):
            texts = {
                key: _merge(
                    bases.get((case.name, key), ""), text, getattr(case, key), key
                )
                for key, text in mine.items()
            }
            workspace = annotate_case(path, case.name, **texts)
            bases.update({(case.name, key): text for key, text in mine.items()})
    return workspace.cases


class WorkspaceStore(QObject):
    """Signals: `changed()` when `cases` has been read, and `failed(OpscopeError)`.

    An edit stays here until it is in the file. Only one job is under way at a time, so
    an older text never overwrites a newer one.
    """

    changed = Signal()
    failed = Signal(object)

    def __init__(self, jobs: JobManager, path: Path, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs, self._path = jobs, path
        self._cases: tuple[SavedCase, ...] = ()
        self._edits: dict[str, Mapping[str, str]] = {}
        self._bases: _Bases = {}
        self._job: Job | None = None
        self._stamp = 0
        self._pause = Debounce(self, _PAUSE_MS, self.refresh)
        # The folder too: saving by renaming ends a watch on the file.
        self._watcher = QFileSystemWatcher([str(path.parent)], self)
        self._watcher.fileChanged.connect(self._on_disk)
        self._watcher.directoryChanged.connect(self._on_disk)

    @property
    def cases(self) -> list[SavedCase]:
        return [self.edited(case) for case in self._cases]

    @property
    def unsaved(self) -> bool:
        return bool(self._edits)

    def edited(self, case: SavedCase) -> SavedCase:
        texts = {"status": case.status, "notes": case.notes}
        texts.update(self._edits.get(case.name, {}))
        return dataclasses.replace(case, status=texts["status"], notes=texts["notes"])

    def edit(self, name: str, key: str, text: str) -> None:
        if key not in self._edits.get(name, {}):
            shown = (getattr(case, key) for case in self._cases if case.name == name)
            self._bases[name, key] = next(shown, "")
        self._edits[name] = {**self._edits.get(name, {}), key: text}
        self._pause.poke()

    def unsaved_text(self) -> str:
        return "\n\n".join(
            f"{name}, {key}:\n{text}"
            for name, texts in self._edits.items()
            for key, text in texts.items()
        )

    def take_unsaved(self) -> str:
        """Give up the edits that could not be written, as text."""
        text, self._edits = self.unsaved_text(), {}
        self.refresh()
        return text

    def refresh(self) -> None:
        if self._job and self._job.running:
            self._pause.poke()
            return
        edits, self._stamp = dict(self._edits), fingerprint([self._path])
        self._watcher.addPath(str(self._path))
        self._job = self._jobs.start(
            f"Reading {self._path.name}",
            functools.partial(_write_and_read, self._path, edits, self._bases),
            owner=self,
            on_done=functools.partial(self._on_read, edits),
            on_error=self.failed.emit,
            quiet=True,
        )

    def flush(self) -> None:
        """Write the edits before this returns."""
        if not self._edits:
            return
        if self._job and self._job.running:
            self._job.abandon()
            self._job.worker.wait()
        edits = dict(self._edits)
        try:
            self._on_read(
                edits, _write_and_read(self._path, edits, self._bases, Task())
            )
        except OpscopeError as error:
            self.failed.emit(error)

    def _on_read(self, written: _Edits, cases: tuple[SavedCase, ...]) -> None:
        self._cases = cases
        names = {case.name for case in cases}
        for name in names & written.keys():
            if self._edits.get(name) is written[name]:
                del self._edits[name]
        self.changed.emit()
        if gone := [name for name in self._edits if name not in names]:
            self.failed.emit(
                InputError(f"no longer has the case {gone[0]!r}", self._path)
            )

    def _on_disk(self) -> None:
        if fingerprint([self._path]) != self._stamp:
            self._pause.poke()
