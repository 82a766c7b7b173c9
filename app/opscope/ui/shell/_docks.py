"""The docks around the tabs, and where they start."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from opscope.ui.jobs import JobList, LogView
from opscope.ui.shell._file_tree import FileTree
from opscope.ui.shell._gallery import ExampleList
from opscope.ui.shell._side_panels import Inspector, Outline
from opscope.ui.widgets import Debounce

if TYPE_CHECKING:
    from opscope.ui.shell._workbench import Workbench

_Area = Qt.DockWidgetArea

_WIDE_SCREEN = 1600
_WIDE = {
    _Area.LeftDockWidgetArea: [["Examples", "Files"], ["Outline"]],
    _Area.RightDockWidgetArea: [["Inspector"]],
    _Area.BottomDockWidgetArea: [["Problems", "Jobs", "Log"]],
}
# On a laptop's screen, a second column of docks would leave a diff too little room.
_NARROW = {
    _Area.LeftDockWidgetArea: [["Examples", "Files"], ["Inspector", "Outline"]],
    _Area.BottomDockWidgetArea: [["Problems", "Jobs", "Log"]],
}


class Docks:
    def __init__(self, workbench: "Workbench") -> None:
        self._workbench = workbench
        self._before_hiding = QByteArray()
        self.files = FileTree(workbench)
        self.inspector = Inspector(workbench.tabs)
        self.outline = Outline(workbench.tabs)
        self.jobs = JobList(workbench.jobs)
        self.log = LogView("What the tools print appears here.")
        self.log.follow(workbench.jobs)
        contents: dict[str, QWidget] = {
            "Files": self.files,
            "Examples": ExampleList(workbench),
            "Outline": self.outline,
            "Inspector": self.inspector,
            "Problems": workbench.problems,
            "Jobs": self.jobs,
            "Log": self.log,
        }
        self.by_name: dict[str, QDockWidget] = {}
        self._moved = Debounce(workbench, 0, self._fit_title_bars)
        for name, content in contents.items():
            dock = QDockWidget(name, workbench)
            dock.setObjectName(name)
            dock.setWidget(content)
            self.by_name[name] = dock
            self._watch(dock)
        workbench.setTabPosition(_Area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        workbench.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        workbench.setDockOptions(
            workbench.dockOptions() | QMainWindow.DockOption.GroupedDragging
        )
        self.reset()

    def reset(self) -> None:
        window, docks = self._workbench, self.by_name
        wide = window.screen().availableSize().width() >= _WIDE_SCREEN
        for area, groups in (_WIDE if wide else _NARROW).items():
            for first, *others in groups:
                for name in (first, *others):
                    window.removeDockWidget(docks[name])
                    docks[name].setFloating(False)
                    window.addDockWidget(area, docks[name])
                    if name != first:
                        window.tabifyDockWidget(docks[first], docks[name])
                    docks[name].show()
                docks[first].raise_()
        sides = [docks["Examples"], docks["Inspector"]]
        window.resizeDocks(
            sides, [240, 280 if wide else 240], Qt.Orientation.Horizontal
        )
        lower = docks["Outline" if wide else "Inspector"]
        stacked = [docks["Examples"], lower, docks["Problems"]]
        heights = [600, 250, 140] if wide else [320, 320, 90]
        window.resizeDocks(stacked, heights, Qt.Orientation.Vertical)

    def add_beside(self, name: str, dock: QDockWidget) -> None:
        """Make a panel's own dock a tab beside one of ours."""
        self._workbench.addDockWidget(_Area.LeftDockWidgetArea, dock)
        if self.by_name[name].isVisible() and not self.by_name[name].isFloating():
            self._workbench.tabifyDockWidget(self.by_name[name], dock)
        self._watch(dock)

    def reveal(self, name: str, focus: bool = False) -> None:
        dock = self.by_name[name]
        dock.show()
        dock.raise_()
        if focus and (content := dock.widget()):
            content.setFocus()

    def hides(self, widget: QWidget) -> bool:
        """Whether the widget is in a dock behind another's tab."""
        return any(
            dock.isAncestorOf(widget) and dock.visibleRegion().isEmpty()
            for dock in self._workbench.findChildren(QDockWidget)
        )

    def toggle(self, name: str) -> None:
        """Go to the dock; from inside it, hide it."""
        dock = self.by_name[name]
        focused = self._workbench.focusWidget()
        if dock.isVisible() and focused and dock.isAncestorOf(focused):
            dock.hide()
            if view := self._workbench.tabs.current():
                view.setFocus()
        else:
            self.reveal(name, focus=True)

    def toggle_all(self) -> None:
        """Give the current tab the whole window, or bring the docks back."""
        shown = [dock for dock in self.by_name.values() if dock.isVisible()]
        if shown:
            self._before_hiding = self._workbench.saveState()
            for dock in shown:
                dock.hide()
        elif not self._workbench.restoreState(self._before_hiding):
            self.reset()

    def _watch(self, dock: QDockWidget) -> None:
        dock.visibilityChanged.connect(self._moved.poke)
        dock.topLevelChanged.connect(self._moved.poke)

    def _fit_title_bars(self) -> None:
        """A dock with a tab needs no title bar too; it is dragged by the tab."""
        for dock in self._workbench.findChildren(QDockWidget):
            others = self._workbench.tabifiedDockWidgets(dock)
            tabbed = not dock.isFloating() and any(o.isVisible() for o in others)
            blank = dock.titleBarWidget()
            if tabbed and blank is None:
                dock.setTitleBarWidget(QWidget())
            elif not tabbed and blank is not None:
                dock.setTitleBarWidget(None)  # type: ignore[arg-type]
                blank.deleteLater()
