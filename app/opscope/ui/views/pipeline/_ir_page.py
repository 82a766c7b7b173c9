"""A code view with its captions and buttons, and the job that fills it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QCheckBox, QWidget

from opscope.base import OpscopeError, Task
from opscope.pipeline import NO_LINE
from opscope.ui.model import (
    Services,
)
from opscope.ui.views.pipeline._code_view import CodeView
from opscope.ui.views.pipeline._document import CodeDocument, load_document
from opscope.ui.views.pipeline._short_types import shortened
from opscope.ui.widgets import (
    Compound,
    ElidedLabel,
    button,
    column,
    label,
    row,
    tooltip,
)

_NARROWEST_PANE = 90  # characters


@dataclass(frozen=True)
class DiffSide:
    """`read` is called in a job, since the text may be on disk."""

    caption: str
    read: Callable[[], str]


class IrPage(Compound):
    """Signal: `loaded()` once the view shows what `show_sides` asked for."""

    loaded = Signal()

    def __init__(self, services: Services, name: str) -> None:
        super().__init__()
        self._services = services
        self._changes: list[range] = []
        self._captions = "", ""
        self.view = CodeView(name)
        self.view.empty_text = "Select a stage to see its IR."
        self.left_caption, self.right_caption = ElidedLabel(), ElidedLabel()
        self.summary = label(role="muted")
        self.previous = button("", self._previous, "up", "Previous change (Alt+Up)")
        self.next = button("", self._next, "down", "Next change (Alt+Down)")
        self.stacked = QCheckBox("Stack")
        self.stacked.setToolTip(tooltip("Put new lines under old ones, at full width"))
        self.stacked.toggled.connect(self._on_layout)
        self.stacked.clicked.connect(self._on_stacked_chosen)
        self._stacked_chosen = False  # else it follows the width
        self.short_types = QCheckBox("Short types")
        self.short_types.setChecked(True)
        self.short_types.setToolTip(
            tooltip("Leave out layouts and attributes, unless they have changed")
        )
        self.short_types.toggled.connect(self.view.set_short_types)
        self.fold = QCheckBox("Fold")
        self.fold.setChecked(True)
        self.fold.setToolTip(tooltip("Fold away the unchanged lines"))
        self.fold.toggled.connect(self._on_layout)
        for each in (self.previous, self.next):
            each.setFlat(True)
            each.setFixedWidth(26)
        right = row(
            self.right_caption,
            self.summary,
            self.short_types,
            self.stacked,
            self.fold,
            self.previous,
            self.next,
            spacing=4,
        )
        right.setStretch(0, 1)
        bar = row(self.left_caption, right, spacing=12)
        bar.setContentsMargins(6, 2, 2, 2)
        bar.setStretch(0, 1)
        bar.setStretch(1, 1)
        self.left_caption.setMinimumWidth(60)
        self.setLayout(column(bar, self.view, spacing=0))
        self.setFocusProxy(self.view)
        self._show_controls()

    def add_shortcuts(self, scope: QWidget) -> None:
        """Step through the changes from anywhere in `scope`."""
        for keys, slot in (("Alt+Up", self._previous), ("Alt+Down", self._next)):
            shortcut = QShortcut(QKeySequence(keys), scope)
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            shortcut.activated.connect(slot)

    def clear(self, hint: str) -> None:
        self._services.jobs.abandon(self)
        self._show_nothing(hint)

    def show_sides(
        self,
        left: DiffSide | None,
        right: DiffSide,
        function: str = "",
        same: str = "no change",
    ) -> None:
        """`same` is said in place of a diff that would be empty."""

        def work(task: Task) -> tuple[CodeDocument, str]:
            before, after = left.read() if left else "", right.read()
            document = load_document(before or None, after, function, task)
            if left is None or document.diff:
                return document, ""
            return document, same if before else "the log lacks the IR before it"

        self._services.jobs.start(
            "Reading a stage",
            work,
            owner=self,
            key="load",
            on_done=lambda result: self._on_loaded(*result, left, right, function),
            on_error=self._on_error,
            quiet=True,
        )

    def go_to_match(self, pattern: re.Pattern[str]) -> None:
        """The first match in a changed row, or else the first of all."""
        document = self.view.document
        changed = [row for change in self._changes for row in change]
        for rows in (changed, range(len(document.rows[0]))):
            for pane in reversed(range(len(document.listings))):
                lines, numbers = document.listings[pane].lines, document.rows[pane]
                for row_number in rows:
                    number = numbers[row_number]
                    if number != NO_LINE and (hit := pattern.search(lines[number])):
                        self.view.go_to_line(pane, number, hit.start())
                        return

    def _on_loaded(
        self,
        document: CodeDocument,
        note: str,
        left: DiffSide | None,
        right: DiffSide,
        function: str,
    ) -> None:
        diff = document.diff
        self._changes = diff.changes if diff else []
        self.view.empty_text = (
            f"This stage has no function @{function}."
            if function
            else "The log does not show the IR of this stage."
        )
        self.view.set_document(
            document, self.fold.isChecked(), self.stacked.isChecked()
        )
        self._captions = left.caption if left else "", right.caption
        if diff:
            note = "−{:,} +{:,}".format(*diff.counts())
        self.summary.setText(note or f"{len(document.rows[0]):,} lines")
        self._show_controls()
        if diff:
            self._go_to_change(self._changes[0], sideways=len(self._changes[0]) == 1)
        self.loaded.emit()

    def _on_error(self, error: OpscopeError) -> None:
        self._show_nothing(str(error))

    def _show_nothing(self, hint: str) -> None:
        self._changes = []
        self.view.empty_text = hint
        self.view.set_document(CodeDocument.of_plain_text(""))
        self._captions = "", ""
        self.summary.setText("")
        self._show_controls()

    def _show_controls(self) -> None:
        left, right = self._captions
        if self._changes and self.stacked.isChecked():
            left, right = f"− {left}    + {right}", ""
        self.left_caption.setText(left)
        self.right_caption.setText(right)
        for widget in (
            self.left_caption,
            self.previous,
            self.next,
            self.fold,
            self.stacked,
        ):
            widget.setVisible(bool(self._changes))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not self._stacked_chosen:
            room = self.width() / self.view.metrics.character
            self.stacked.setChecked(room < 2 * _NARROWEST_PANE)

    def _on_stacked_chosen(self) -> None:
        self._stacked_chosen = True

    def _on_layout(self) -> None:
        view = self.view
        current, lit = view.current_row, view.lit
        view.set_document(
            view.document, self.fold.isChecked(), self.stacked.isChecked()
        )
        view.light(lit)
        self._show_controls()
        if current is not None:
            view.go_to_row(current)

    def _next(self) -> None:
        at = -1 if self.view.current_row is None else self.view.current_row
        later = [change for change in self._changes if change.start > at]
        for change in (later or self._changes)[:1]:
            self._go_to_change(change)

    def _previous(self) -> None:
        at = self.view.current_row or 0
        earlier = [change for change in self._changes if change.start < at]
        for change in (earlier or self._changes)[-1:]:
            self._go_to_change(change)

    def _go_to_change(self, change: range, sideways: bool = True) -> None:
        """In a line longer than the screen, the changed words may be out of sight."""
        diff = self.view.document.diff
        assert diff
        starts = []
        for pane, marks in enumerate(diff.marks(change.start) if sideways else ()):
            if marks and self.view.is_brief:
                number = self.view.document.rows[pane][change.start]
                line = self.view.document.listings[pane].lines[number]
                marks = shortened(line, marks)[1]
            starts += [start for start, _ in marks[:1]]
        self.view.go_to_row(change.start, min(starts, default=0))
