"""A file in an editor: saving, recovery and changes on disk."""

import functools
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, Signal
from PySide6.QtWidgets import QWidget

from opscope.base import (
    InputError,
    OpscopeError,
    Problem,
    SavedText,
    read_text,
    write_atomically,
)
from opscope.ui.editor import CPP, CodeEditor, EditorPane, Language, language_for
from opscope.ui.model import Subject
from opscope.ui.views._binaries import binary_kind
from opscope.ui.views._table import load
from opscope.ui.views._view import View
from opscope.ui.widgets import Banner, Debounce, ask, column

MAX_LINES = 2_000_000
_PAUSE_MS = 350


def _read(path: Path) -> SavedText:
    if kind := binary_kind(path):
        raise InputError(kind, path)
    saved = SavedText(read_text(path, verbatim=True))
    if saved.text.count("\n") > MAX_LINES:
        raise InputError(f"more than the editor's limit of {MAX_LINES:,} lines", path)
    return saved


def _stamp(path: Path) -> tuple[int, int, int] | None:
    """With the change time, which `cp -p` and `rsync -t` cannot set back."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size, status.st_ino


class TextView(View):
    """`edited` fires at each pause in typing, and once after opening."""

    edited = Signal()

    def __init__(
        self,
        subject: Subject,
        path: Path,
        language: Language | None = None,
        read_only: bool = False,
    ) -> None:
        stamp, saved = _stamp(path), _read(path)
        super().__init__(subject)
        self.path, self.title = path, path.name
        self.outline: tuple[tuple[str, int], ...] = ()
        self._stamp, self._saved = stamp, saved
        self._without_bom = self._following = False
        self._reported: tuple[str, Sequence[Problem]] = "", ()
        self.banner = Banner()
        self._disk_banner, self.dim_note = Banner(), Banner()
        self.editor = CodeEditor(language or language_for(path), read_only)
        self.pane = EditorPane(self.editor)
        self._body: QWidget = self.pane
        self._layout = column(
            self._disk_banner, self.banner, self.pane, self.dim_note, spacing=0
        )
        self.setLayout(self._layout)
        self.setFocusProxy(self.editor)

        self._pause = Debounce(self, _PAUSE_MS, self._on_pause)
        self.editor.set_text(saved.text)
        self.editor.content_changed.connect(self._pause.poke)
        self.editor.modificationChanged.connect(self._on_modification_changed)
        self.editor.line_changed.connect(self._on_line_changed)
        self.services.files.by_path[path] = self
        self.services.problems.reported.connect(self._on_problems)
        self.selection.line_changed.connect(self._on_line_selected)
        self.selection.dimming_changed.connect(self._on_dimming)
        self.editor.content_changed.connect(self._undim)
        self.editor.loaded.connect(self._on_dimming)
        self._on_dimming()
        if self.editor.language is CPP:
            load("cpp._support:CppSupport")(self, outlines=type(self) is TextView)
        self._on_problems({path})
        self._pause.poke()

        # The folder too: editors save by renaming, which ends a watch on the file.
        self._watcher = QFileSystemWatcher([str(path), str(path.parent)], self)
        on_disk = Debounce(self, 150, self._check_disk)
        self._watcher.fileChanged.connect(on_disk.poke)
        self._watcher.directoryChanged.connect(on_disk.poke)

    def set_body(self, widget: QWidget) -> None:
        """Show `widget`, which should hold `pane`, in place of the bare editor."""
        self._layout.removeWidget(self._body)
        self._body = widget
        self._layout.insertWidget(self._layout.indexOf(self.dim_note), widget, 1)

    def move_to(self, subject: Subject) -> None:
        self.selection.line_changed.disconnect(self._on_line_selected)
        self.selection.dimming_changed.disconnect(self._on_dimming)
        self.subject, self.selection = subject, subject.selection
        self.selection.dimming_changed.connect(self._on_dimming)
        self.selection.line_changed.connect(self._on_line_selected)

    def set_outline(self, entries: Sequence[tuple[str, int]]) -> None:
        """(label, line) pairs for the Outline dock."""
        if tuple(entries) != self.outline:
            self.outline = tuple(entries)
            self.title_changed.emit()

    def report_on(self, text: str, problems: Sequence[Problem]) -> None:
        """Problems beside the file's own, listed for as long as it has that `text`."""
        self._reported = text, problems
        self._list_reported()

    def _list_reported(self) -> None:
        text, problems = self._reported
        fits = problems and self.text() == text
        self.services.problems.set(self.banner, problems if fits else ())

    def text(self) -> str:
        return self.editor.text()

    def file_text(self) -> str:
        """The text as it would be saved, with the file's BOM and line ends."""
        verbatim = self._saved.with_text(self.text()).verbatim
        return verbatim.removeprefix("\ufeff") if self._without_bom else verbatim

    def drop_bom(self) -> None:
        """Leave the byte-order mark out of the next save."""
        self.editor.finish_loading()
        self._without_bom = True
        self.editor.document().setModified(True)
        self._pause.poke()

    def go_to(self, line: int, column: int | None = None) -> None:
        self.editor.go_to(line, column)
        self.editor.setFocus()

    def is_modified(self) -> bool:
        return not self.editor.loading and self.editor.document().isModified()

    def save(self) -> bool:
        if not self.is_modified() and _stamp(self.path):
            return True
        self._stamp = None  # a coarse clock can hide a change, so compare the text
        if self._differs_on_disk() and not ask(
            self,
            f"{self.path.name} has changed on disk.",
            "Saving replaces that version with yours.",
            "Replace",
        ):
            return False
        saved = SavedText(self.file_text())
        try:
            write_atomically(self.path, saved.verbatim.encode(), editing=True)
        except OpscopeError as error:
            self._disk_banner.show_message(f"Not saved: {error}", "error")
            return False
        self._adopt(saved, _stamp(self.path))
        return True

    def keep_recoverable(self) -> None:
        recovery = self.services.recovery
        if self.is_modified():
            recovery.keep(self.path, self.text(), self._saved)
        else:
            recovery.forget(self.path)

    def recover(self, text: str, base: str) -> bool:
        """Take edits back, unless the file is no longer the one that they changed."""
        if self.text() != text:
            if self.is_modified() or base != self._saved.digest:
                return False
            self.editor.replace_text(text)
            self.keep_recoverable()
            self.banner.show_message(
                "Recovered your unsaved edits. Save to keep them; "
                "Undo shows the file as it is on disk.",
                "warning",
            )
        return True

    def reload(self) -> None:
        """Take the text on disk. Undo brings the present text back."""
        stamp, saved = _stamp(self.path), _read(self.path)
        line, scrolled = self.editor.line(), self.editor.verticalScrollBar().value()
        self.editor.replace_text(saved.text)
        self.editor.go_to(line)
        self.editor.verticalScrollBar().setValue(scrolled)
        self._adopt(saved, stamp)

    def offer_original(self, original: str) -> None:
        """For the user's copy of an example."""

        def restore() -> None:
            self.editor.replace_text(original)
            self.banner.hide()

        if self.text() != original and not self.editor.isReadOnly():
            message = "This is your edited copy of the example."
            self.banner.show_message(
                message, "note", [("Restore the original", restore)]
            )

    def closed(self) -> None:
        if self.services.files.by_path.get(self.path) is self:
            del self.services.files.by_path[self.path]
        self.services.files.edited.emit(self.path)
        self.services.recovery.forget(self.path)

    def _adopt(self, saved: SavedText, stamp: tuple[int, int, int] | None) -> None:
        self._saved, self._stamp, self._without_bom = saved, stamp, False
        self.editor.document().setModified(False)
        self._disk_banner.hide()
        self._pause.poke()
        self.services.recovery.forget(self.path)

    def _differs_on_disk(self) -> bool:
        if _stamp(self.path) in (None, self._stamp):
            return False
        try:
            return _read(self.path) != self._saved
        except OpscopeError:
            return True

    def _check_disk(self) -> None:
        name = self.path.name
        if _stamp(self.path) is None:
            self.editor.finish_loading()
            self._hold_on(f"{name} is gone from disk. Save to put it back.")
            return
        self._watcher.addPath(str(self.path))
        if not self._differs_on_disk():
            self._disk_banner.hide()
            if self.is_modified() and self.file_text() == self._saved.verbatim:
                self.editor.document().setModified(False)
        elif self.is_modified() and self.text() != self._saved.text:
            self._disk_banner.show_message(
                f"{name} has changed on disk, and you have unsaved edits.",
                "warning",
                [("Reload", self.reload), ("Keep mine", self._disk_banner.hide)],
            )
        else:
            try:
                self.reload()
                self.services.notify(f"{name} changed on disk and was reloaded")
            except OpscopeError as error:
                self._hold_on(f"Changed on disk, and not reloaded: {error}")

    def _hold_on(self, message: str) -> None:
        """This tab now has the only copy of its text."""
        self._disk_banner.show_message(message, "warning")
        if not self.editor.isReadOnly():
            self.editor.document().setModified(True)
            self.keep_recoverable()

    def _on_pause(self) -> None:
        self.keep_recoverable()
        self._list_reported()
        self.edited.emit()
        self.services.files.edited.emit(self.path)

    def _on_modification_changed(self) -> None:
        self.title_changed.emit()

    def _on_problems(self, paths: set[Path]) -> None:
        if self.path in paths:
            self.editor.set_problems(self.services.problems.in_file(self.path))

    def _on_dimming(self) -> None:
        dimming = self.selection.dimming
        self.editor.dim_lines(dimming.lines.get(self.path, ()) if dimming else ())
        if dimming and self.editor.dimmed:
            undo = "Show all", functools.partial(self.selection.dim, None)
            self.dim_note.show_message(f"Dimmed: {dimming.reason}.", "note", [undo])
        else:
            self.dim_note.hide()

    def _undim(self) -> None:
        """The lines may have moved."""
        if self.editor.dimmed:
            self.editor.dim_lines(())
            self.dim_note.hide()

    def _on_line_changed(self, line: int) -> None:
        if not self._following:
            self.selection.select_line(self.path, line, self)

    def _on_line_selected(self, origin: object) -> None:
        """Light the line up, unless the cursor chose it, and leave the focus alone."""
        path, line = self.selection.line or (None, 0)
        mine = origin is not self and path and path.resolve() == self.path
        self.editor.mark_lines("selection", [line] if mine else [])
        if mine and not self.editor.hasFocus():
            self._following = True
            self.editor.go_to(line)
            self._following = False
