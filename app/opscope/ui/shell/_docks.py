"""The docks around the tabs. None takes room until it is asked for."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from opscope.ui.jobs import JobList, LogView
from opscope.ui.model import Services
from opscope.ui.shell._file_tree import FileTree
from opscope.ui.shell._navigator import Navigator
from opscope.ui.shell._outline import Outline
from opscope.ui.shell._problems import ProblemList
from opscope.ui.shell._tabs import Tabs

_Area = Qt.DockWidgetArea
_SIDE = ("Files", "Outline")


class Docks:
    def __init__(
        self, window: QMainWindow, services: Services, tabs: Tabs, nav: Navigator
    ) -> None:
        self._window, self._tabs = window, tabs
        self._put_away: list[QDockWidget] = []
        self.files = FileTree(services, nav)
        self.outline = Outline(tabs)
        self.problems = ProblemList(services, tabs, nav)
        self.jobs = JobList(services.jobs)
        self.log = LogView("What the tools print appears here.")
        self.log.follow(services.jobs)
        contents: dict[str, QWidget] = {
            "Files": self.files,
            "Outline": self.outline,
            "Problems": self.problems,
            "Jobs": self.jobs,
            "Log": self.log,
        }
        self.by_name: dict[str, QDockWidget] = {}
        for name, content in contents.items():
            dock = self.by_name[name] = QDockWidget(name, window)
            dock.setObjectName(name)
            dock.setWidget(content)
        window.setTabPosition(_Area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        window.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        self.reset()

    def reset(self) -> None:
        for name, dock in self.by_name.items():
            dock.setFloating(False)
            side = (
                _Area.LeftDockWidgetArea
                if name in _SIDE
                else _Area.BottomDockWidgetArea
            )
            self._window.addDockWidget(side, dock)
            dock.hide()

    def reveal(self, name: str, focus: bool = False) -> None:
        """The bottom has room for one dock, so the others there give way."""
        window, dock = self._window, self.by_name[name]
        bottom = window.dockWidgetArea(dock) == _Area.BottomDockWidgetArea
        for other in self.by_name.values():
            below = window.dockWidgetArea(other) == _Area.BottomDockWidgetArea
            if bottom and below and other is not dock and not other.isFloating():
                other.hide()
        if dock.isHidden():
            dock.show()
            way = Qt.Orientation.Vertical if bottom else Qt.Orientation.Horizontal
            window.resizeDocks([dock], [170 if bottom else 230], way)
        dock.raise_()
        if focus and (content := dock.widget()):
            content.setFocus()

    def toggle(self, name: str, at_once: bool = False) -> None:
        """Go to the dock; from inside it, or `at_once`, hide it."""
        dock, focused = self.by_name[name], self._window.focusWidget()
        if dock.isVisible() and (at_once or (focused and dock.isAncestorOf(focused))):
            dock.hide()
            self._tabs.step(0)
        else:
            self.reveal(name, focus=True)

    def put_away(self, away: bool) -> None:
        """Hide all, or bring back those that were hidden so."""
        if away:
            self._put_away += [d for d in self.by_name.values() if d.isVisible()]
        for dock in self._put_away:
            dock.setVisible(not away)
        if not away:
            self._put_away = []
