"""The completion popup."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QCompleter

from opscope.ui.editor._text_area import TextArea, qt_length

_MAX_SHOWN = 200
_POPUP_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab, Qt.Key.Key_Escape)


@dataclass(frozen=True)
class Completion:
    """`prefix` is the text before the cursor that a chosen name replaces."""

    prefix: str
    names: Sequence[str]


class Completer(QCompleter):
    def __init__(self, area: TextArea) -> None:
        super().__init__(area)
        self._area = area
        self._prefix = ""
        self._names = QStringListModel(self)
        self.setModel(self._names)
        self.setWidget(area)
        self.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.activated[str].connect(self._insert)  # type: ignore[index]

    @property
    def list(self) -> QAbstractItemView:
        popup = self.popup()
        assert popup
        return popup

    def wants(self, event: QKeyEvent) -> bool:
        return self.list.isVisible() and event.key() in _POPUP_KEYS

    def offer(self, completion: Completion | None) -> None:
        """Names that start with the prefix come first, then those that hold it."""
        names = completion.names if completion else ()
        self._prefix = completion.prefix if completion else ""
        typed = self._prefix.casefold()
        holding = [name for name in names if typed in name.casefold()]
        holding.sort(
            key=lambda n: (n != self._prefix, not n.casefold().startswith(typed))
        )
        if holding in ([], [self._prefix]):
            self.list.hide()
            return
        self._names.setStringList(holding[:_MAX_SHOWN])
        self.list.setFont(self._area.font())
        metrics = self._area.fontMetrics()
        area = self._area.cursorRect().translated(self._area.viewport().pos())
        area.translate(-metrics.horizontalAdvance(self._prefix) - 4, 0)
        area.setWidth(
            metrics.horizontalAdvance(max(holding[:_MAX_SHOWN], key=len)) + 36
        )
        self.complete(area)
        self.list.setCurrentIndex(self.completionModel().index(0, 0))

    def _insert(self, name: str) -> None:
        end = self._area.textCursor().position()
        self._area.cursor_over(end - qt_length(self._prefix), end).insertText(name)
