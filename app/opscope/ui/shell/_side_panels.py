"""The Inspector and the Outline, which follow the current tab."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import (
    QFrame,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QStackedWidget,
    QWidget,
)

from opscope.ui.shell._tabs import Tabs
from opscope.ui.shell._view import View
from opscope.ui.widgets import Details, DetailsView, EmptyState

_MAX_OUTLINE = 5000


class _Follower(QStackedWidget):
    def __init__(self, tabs: Tabs, empty: EmptyState) -> None:
        super().__init__()
        self._tabs = tabs
        self._empty = empty
        self.addWidget(empty)
        self.currentChanged.connect(self._pass_focus_on)

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 60)

    def _pass_focus_on(self) -> None:
        """Never to a hidden page, which Tab could not get past."""
        self.setFocusProxy(self.currentWidget() or self._empty)


class Inspector(_Follower):
    def __init__(self, tabs: Tabs) -> None:
        hint = "Select an op, stage, key, element or buffer to see its details."
        super().__init__(tabs, EmptyState("Nothing selected", hint))
        self.details = DetailsView()
        self._holder = QScrollArea(widgetResizable=True)
        self._holder.setFrameShape(QFrame.Shape.NoFrame)
        self._lender: View | None = None
        self.addWidget(self.details)
        self.addWidget(self._holder)
        tabs.current_changed.connect(self.refresh)

    def refresh(self) -> None:
        view = self._tabs.current()
        content = view.inspected if view else None
        if (held := self._holder.widget()) and held is not content:
            # A view's widget goes back to it, to be deleted with it.
            self._holder.takeWidget()
            held.setParent(self._lender)
            held.hide()
        if isinstance(content, Details):
            self.details.show_details(content)
            self.setCurrentWidget(self.details)
        elif isinstance(content, QWidget):
            self._holder.setWidget(content)
            self.setCurrentWidget(self._holder)
        else:
            self.setCurrentWidget(self._empty)
        if not isinstance(content, Details):
            self.details.show_details(Details(""))
        self._lender = view


class Outline(_Follower):
    def __init__(self, tabs: Tabs) -> None:
        hint = "The functions or ops of the open file are listed here."
        super().__init__(tabs, EmptyState("No outline", hint))
        self.list = QListWidget()
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.list.setUniformItemSizes(True)
        self.list.setAccessibleName("Outline")
        self.addWidget(self.list)
        self.list.itemClicked.connect(self._jump)
        self.list.itemActivated.connect(self._jump)
        tabs.current_changed.connect(self.refresh)

    def refresh(self) -> None:
        view = self._tabs.current()
        self.list.clear()
        if view:
            self.list.addItems([title for title, _ in view.outline[:_MAX_OUTLINE]])
        self.setCurrentWidget(self.list if self.list.count() else self._empty)

    def _jump(self, item: QListWidgetItem) -> None:
        if view := self._tabs.current():
            view.go_to(view.outline[self.list.row(item)][1])
