"""The open views."""

from collections.abc import Hashable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QTabWidget

from opscope.ui.shell._view import View
from opscope.ui.widgets import tooltip


class Tabs(QTabWidget):
    """Signals: `current_changed(View | None)`, `view_closed(View)`."""

    current_changed = Signal(object)
    view_closed = Signal(object)

    def __init__(self) -> None:
        super().__init__(tabsClosable=True, movable=True, documentMode=True)
        self.setAccessibleName("Open tabs")
        self.setElideMode(Qt.TextElideMode.ElideNone)
        self._by_key: dict[Hashable, View] = {}
        self.tabCloseRequested.connect(self._on_close_requested)
        self.currentChanged.connect(self._on_current_changed)

    def find(self, key: Hashable) -> View | None:  # type: ignore[override]
        return self._by_key.get(key)

    def current(self) -> View | None:
        view = self.currentWidget()
        return view if isinstance(view, View) else None

    def views(self) -> list[View]:
        return sorted(self._by_key.values(), key=self.indexOf)

    def add(self, key: Hashable, view: View) -> None:
        self._by_key[key] = view
        self.addTab(view, "")
        view.title_changed.connect(self._update_titles)
        self._update_titles()

    def close_view(self, view: View, confirm: bool = True) -> bool:
        if confirm and not self.confirm(view):
            return False
        self._by_key = {k: v for k, v in self._by_key.items() if v is not view}
        self.removeTab(self.indexOf(view))
        self.view_closed.emit(view)
        view.closed()
        view.deleteLater()
        self._update_titles()
        return True

    def confirm(self, view: View) -> bool:
        if view.is_modified():
            self.setCurrentWidget(view)
        return view.confirm_close()

    def step(self, by: int) -> None:
        if self.count():
            self.setCurrentIndex((self.currentIndex() + by) % self.count())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        index = self.tabBar().tabAt(
            self.tabBar().mapFrom(self, event.position().toPoint())
        )
        if event.button() == Qt.MouseButton.MiddleButton and index >= 0:
            self._on_close_requested(index)

    def _update_titles(self) -> None:
        views = self.views()
        titles = [view.title for view in views]
        for index, view in enumerate(views):
            title, path = view.title, view.source_path
            if path and titles.count(title) > 1:
                title = f"{title} ({path.parent.name})"
            shown = self.fontMetrics().elidedText(
                title, Qt.TextElideMode.ElideMiddle, 260
            )
            mark = " •" if view.is_modified() else ""
            self.setTabText(index, shown.replace("&", "&&") + mark)
            self.setTabToolTip(index, tooltip(str(path or title)))

    def _on_close_requested(self, index: int) -> None:
        self.close_view(self.views()[index])

    def _on_current_changed(self) -> None:
        self.current_changed.emit(self.current())
