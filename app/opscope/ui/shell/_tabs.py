"""The open subjects."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon, QMouseEvent
from PySide6.QtWidgets import QTabWidget

from opscope.ui.shell._answer_bar import LEVELS
from opscope.ui.shell._subject_tab import SubjectTab
from opscope.ui.theme import icon
from opscope.ui.widgets import tooltip


class Tabs(QTabWidget):
    """Signals: `changed()` for the current tab or anything in one, `opened(path)`,
    and `closing(tab)`."""

    changed = Signal()
    opened = Signal(object)
    closing = Signal(object)

    def __init__(self) -> None:
        super().__init__(tabsClosable=True, movable=True, documentMode=True)
        self.setObjectName("subjects")
        self.setAccessibleName("Open tabs")
        self.setElideMode(Qt.TextElideMode.ElideNone)
        self._tabs: list[SubjectTab] = []  # the last one shown last
        self._labels: dict[SubjectTab, tuple[str, str]] = {}
        self.tabCloseRequested.connect(self._on_close_requested)
        self.currentChanged.connect(self._on_current_changed)

    def current(self) -> SubjectTab | None:
        tab = self.currentWidget()
        return tab if isinstance(tab, SubjectTab) else None

    def all(self) -> list[SubjectTab]:
        return sorted(self._tabs, key=self.indexOf)

    def by_recency(self) -> list[SubjectTab]:
        return self._tabs[::-1]

    def with_file(self, path: Path) -> SubjectTab | None:
        return next((tab for tab in self._tabs if tab.file(path)), None)

    def add(self, tab: SubjectTab) -> None:
        self._tabs.insert(0, tab)
        self.addTab(tab, "")
        tab.changed.connect(self._refresh)
        self._refresh()

    def activate(self, tab: SubjectTab) -> None:
        self.setCurrentWidget(tab)
        if tab.panes.current:
            tab.panes.current.setFocus()

    def follow_torn_off(self) -> None:
        """A command given in a torn-off window is meant for that window's page."""
        for tab in self.all():
            if page := tab.panes.active_torn_off():
                self.setCurrentWidget(tab)
                tab.panes.use(page)

    def close_tab(self, tab: SubjectTab, confirm: bool = True) -> bool:
        if confirm and not self.confirm(tab):
            return False
        self.closing.emit(tab)
        self._tabs.remove(tab)
        self._labels.pop(tab, None)
        if self._tabs and tab is self.current():
            self.activate(self._tabs[-1])
        self.removeTab(self.indexOf(tab))
        tab.closed()
        tab.deleteLater()
        self._refresh()
        return True

    def confirm(self, tab: SubjectTab) -> bool:
        if tab.is_modified():
            self.setCurrentWidget(tab)
        return tab.confirm_close()

    def step(self, by: int) -> None:
        if self.count():
            self.activate(self.all()[(self.currentIndex() + by) % self.count()])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        index = self.tabBar().tabAt(
            self.tabBar().mapFrom(self, event.position().toPoint())
        )
        if event.button() == Qt.MouseButton.MiddleButton and index >= 0:
            self._on_close_requested(index)

    def _refresh(self) -> None:
        titles = [tab.title for tab in self._tabs]
        for tab in self._tabs:
            title, subject = tab.title, tab.subject
            if titles.count(title) > 1:
                title = f"{title} ({subject.path.parent.name})"
            shown = self.fontMetrics().elidedText(
                title, Qt.TextElideMode.ElideMiddle, 260
            )
            shown = shown.replace("&", "&&") + " •" * tab.is_modified()
            fresh = (
                subject.answer and not subject.stale and LEVELS[subject.answer.level]
            )
            name = "run" if subject.job else fresh[2] if fresh else ""
            if self._labels.get(tab) != (shown, name):
                self._labels[tab], index = (shown, name), self.indexOf(tab)
                self.setTabText(index, shown)
                self.setTabIcon(index, icon(name) if name else QIcon())
                self.setTabToolTip(index, tooltip(str(subject.path).rstrip(".")))
        self.changed.emit()

    def _on_close_requested(self, index: int) -> None:
        self.close_tab(self.all()[index])

    def _on_current_changed(self) -> None:
        self._tabs.sort(key=lambda tab: tab is self.current())
        self.changed.emit()
