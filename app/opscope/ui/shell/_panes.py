"""A tab's pages, side by side or torn off. A page makes its view when it is needed."""

import functools
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QMenu,
    QSplitter,
    QTabBar,
    QTabWidget,
    QWidget,
)

from opscope.ui.views import View
from opscope.ui.widgets import column, icon_button, row, tooltip

_DETAILS_WIDTH = 230


class Page(QWidget):
    """`key` is a file's path, or a view's name. `rank` orders the tabs of a pane."""

    title_changed = Signal()

    def __init__(
        self,
        key: Path | str,
        title: str,
        make: Callable[[], View],
        rank: int,
        closable: bool,
    ) -> None:
        super().__init__()
        self.key, self.rank, self.closable = key, rank, closable
        self._title, self._make = title, make
        self.built: View | None = None
        self.setLayout(column(spacing=0))

    @property
    def title(self) -> str:
        view = self.built
        mark = " •" * bool(view and view.is_modified())
        return (view.title if view and view.title else self._title) + mark

    def build(self) -> View:
        if self.built is None:
            view = self.built = self._make()
            holder: QWidget = view
            if view.details.parent() is None:
                holder = _with_details(view)
                view.details.setVisible(view.inspected is not None)
            self.layout().addWidget(holder)  # type: ignore[union-attr]
            holder.show()
            self.setFocusProxy(view)
            view.title_changed.connect(self.title_changed)
            self.title_changed.emit()
        return self.built

    def showEvent(self, event: QShowEvent) -> None:
        self.build()


def _with_details(view: View) -> QWidget:
    if not view.details_beside:
        holder = QWidget()
        holder.setLayout(layout := column(view, view.details, spacing=1))
        layout.setStretch(0, 1)
        return holder
    splitter = QSplitter(childrenCollapsible=False)
    splitter.addWidget(view)
    splitter.addWidget(view.details)
    splitter.setStretchFactor(0, 1)
    splitter.setSizes([1, _DETAILS_WIDTH])
    return splitter


class _TornOff(QWidget):
    closed = Signal(object)

    def __init__(self, page: Page, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.page = page
        self.resize(parent.size() * 0.7)
        self.setLayout(column(page))
        page.show()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit(self.page)


class Panes(QSplitter):
    """Signals: `changed()` when the page in use or a title has, `arranged()` when the
    user has, and `close_wanted(page)`. An empty pane takes no room."""

    changed = Signal()
    arranged = Signal()
    close_wanted = Signal(object)

    def __init__(self, actions: dict[str, QAction], shortcuts: list[QAction]) -> None:
        """`actions` are the corner's buttons by icon."""
        super().__init__(childrenCollapsible=False)
        self._actions, self._shortcuts = actions, shortcuts
        self.pages: dict[Path | str, Page] = {}
        self._torn: dict[Page, _TornOff] = {}
        self._used: list[Page] = []  # the last one last
        self._alone: QTabWidget | None = None
        self._name = ""
        self._awaited_left: set[str] = set()
        self.left, self.right = self._pane(), self._pane()

    @property
    def current(self) -> Page | None:
        return self._used[-1] if self._used else None

    @property
    def is_split(self) -> bool:
        return bool(self.left.count() and self.right.count())

    @property
    def on_left(self) -> list[str]:
        here = (str(k) for k, p in self.pages.items() if self.pane_of(p) is self.left)
        return sorted({*here, *self._awaited_left})

    def restore(self, on_left: list[str], sizes: list[int]) -> None:
        """A page that is not here yet takes its side when it comes."""
        self.split([page for key, page in self.pages.items() if str(key) in on_left])
        self._awaited_left = {*on_left} - {*map(str, self.pages)}
        if len(sizes) == 2 and all(sizes):
            self.setSizes(sizes)

    def set_name(self, name: str) -> None:
        """What the pages are about, for the titles of those that are torn off."""
        self._name = name
        self._refresh()

    def active_torn_off(self) -> Page | None:
        active = QApplication.activeWindow()
        return next((p for p, window in self._torn.items() if window is active), None)

    def last_file(self) -> Page | None:
        order = (*self.pages.values(), *self._used)
        return next((p for p in reversed(order) if isinstance(p.key, Path)), None)

    def last_view(self) -> Page | None:
        order = (*reversed(self._used), *self.pages.values())
        return next((page for page in order if isinstance(page.key, str)), None)

    def add(self, page: Page) -> None:
        self.pages[page.key] = page
        page.title_changed.connect(self._refresh)
        file = self.last_file() if isinstance(page.key, Path) else None
        beside = (file and self.is_split) or str(page.key) in self._awaited_left
        self._awaited_left.discard(str(page.key))
        self._put(page, self.left if beside else self.right)

    def remove(self, page: Page) -> None:
        del self.pages[page.key]
        self._lift(page)
        self._used = [each for each in self._used if each is not page]
        shown = (self.right.currentWidget(), self.left.currentWidget())
        if other := self.current or next(filter(None, shown), None):
            assert isinstance(other, Page)
            self.bring_up(other)
        self._refresh()

    def bring_up(self, page: Page) -> None:
        if pane := self.pane_of(page):
            pane.setCurrentWidget(page)
            if self._alone not in (None, pane):
                self._alone = None
        else:
            self._torn[page].raise_()
        self.use(page)
        self._refresh()

    def use(self, page: Page) -> None:
        if page is not self.current:
            self._used = [*(each for each in self._used if each is not page), page]
            self.changed.emit()

    def pane_of(self, page: Page) -> QTabWidget | None:
        return next((p for p in (self.left, self.right) if p.indexOf(page) >= 0), None)

    def step(self, by: int) -> None:
        pages = sorted(self.pages.values(), key=lambda page: page.rank)
        if self.current:
            self.bring_up(pages[(pages.index(self.current) + by) % len(pages)])

    def split(self, pages: list[Page]) -> None:
        """Put these on the left, and all others on the right."""
        used, was_split = list(self._used), self.is_split
        self._alone, self._awaited_left = None, set()
        for page in self.pages.values():
            pane = self.left if page in pages else self.right
            if self.pane_of(page) not in (None, pane):
                self._put(page, pane)
        for page in used:
            self.bring_up(page)
        if not was_split:
            self.setSizes([3600, 6400])

    def move_across(self, page: Page) -> None:
        on_left = [p for p in self.pages.values() if self.pane_of(p) is self.left]
        self.split([*{*on_left} ^ {page}])
        self.bring_up(page)
        self.arranged.emit()

    def maximise(self, wanted: bool) -> None:
        self._alone = self.pane_of(self.current) if wanted and self.current else None
        self._refresh()

    def tear_off(self, page: Page) -> None:
        if page in self._torn:
            self._put_back(page)
            return
        self._lift(page)
        window = self._torn[page] = _TornOff(page, self)
        window.addActions(self._shortcuts)
        window.closed.connect(self._put_back)
        window.show()
        self._refresh()

    def _put_back(self, page: Page) -> None:
        if page in self._torn:
            self._put(page, self.right)
            self.bring_up(page)

    def _pane(self) -> QTabWidget:
        pane = QTabWidget(documentMode=True, tabsClosable=True)
        pane.setAccessibleName("Views")
        corner = QWidget()
        buttons = (
            icon_button(icon, functools.partial(self._act, pane, a), a.statusTip())
            for icon, a in self._actions.items()
        )
        corner.setLayout(row(*buttons, margin=2, spacing=0))
        pane.setCornerWidget(corner)
        bar = pane.tabBar()
        bar.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        bar.customContextMenuRequested.connect(self._on_menu)
        pane.currentChanged.connect(self._on_chosen)
        pane.tabBarClicked.connect(self._on_chosen)
        pane.tabCloseRequested.connect(self._on_close_requested)
        self.addWidget(pane)
        return pane

    def _lift(self, page: Page) -> None:
        """Out of its pane or window. Its neighbours are not made by being uncovered."""
        if pane := self.pane_of(page):
            pane.hide()
            pane.blockSignals(True)
            pane.removeTab(pane.indexOf(page))
            for other in self._used:
                if pane.indexOf(other) >= 0:
                    pane.setCurrentWidget(other)
            pane.blockSignals(False)
        elif window := self._torn.pop(page, None):
            page.setParent(self.right)
            window.hide()
            window.deleteLater()

    def _put(self, page: Page, pane: QTabWidget) -> None:
        self._lift(page)
        before = (p for p in self.pages.values() if pane.indexOf(p) >= 0)
        pane.blockSignals(True)
        index = pane.insertTab(sum(p.rank <= page.rank for p in before), page, "")
        pane.blockSignals(False)
        if not page.closable:
            bar, side = pane.tabBar(), QTabBar.ButtonPosition.RightSide
            if cross := bar.tabButton(index, side):
                bar.setTabButton(index, side, None)
                cross.deleteLater()
        self._refresh()

    def _refresh(self) -> None:
        for page in self.pages.values():
            if pane := self.pane_of(page):
                pane.setTabText(pane.indexOf(page), page.title.replace("&", "&&"))
                pane.setTabToolTip(pane.indexOf(page), tooltip(page.accessibleName()))
            elif window := self._torn.get(page):
                own = page.title.startswith(self._name)
                title = page.title if own else f"{page.title} – {self._name}"
                window.setWindowTitle(title.replace("[*]", "[*][*]"))
        for pane in (self.left, self.right):
            pane.setVisible(bool(pane.count()) and self._alone in (None, pane))
            several, policies = len(self.pages) > 1, Qt.FocusPolicy
            pane.tabBar().setVisible(several)
            pane.cornerWidget().setVisible(several)
            # The Tab key would stick at a bar that is hidden.
            pane.setFocusPolicy(policies.TabFocus if several else policies.NoFocus)
        self.changed.emit()

    def _act(self, pane: QTabWidget, action: QAction) -> None:
        if isinstance(page := pane.currentWidget(), Page):
            self.use(page)
            action.trigger()

    def _page_at(self, index: int) -> Page | None:
        pane = self.sender()
        assert isinstance(pane, QTabWidget)
        page = pane.widget(index)
        return page if isinstance(page, Page) else None

    def _on_chosen(self, index: int) -> None:
        if page := self._page_at(index):
            self.use(page)

    def _on_close_requested(self, index: int) -> None:
        self.close_wanted.emit(self._page_at(index))

    def _on_menu(self, at: QPoint) -> None:
        pane = self.left if self.sender() is self.left.tabBar() else self.right
        if isinstance(page := pane.widget(pane.tabBar().tabAt(at)), Page):
            self.bring_up(page)
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addActions(
                [a for a in self._shortcuts if a.objectName()[:5] == "page."]
            )
            menu.popup(pane.tabBar().mapToGlobal(at))
