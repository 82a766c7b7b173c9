"""The Files dock."""

import functools
from pathlib import Path
from typing import Any

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, Qt
from PySide6.QtWidgets import (
    QApplication,
    QFileSystemModel,
    QMenu,
    QStackedWidget,
    QTreeView,
    QWidget,
)

from opscope.ui.model import Services
from opscope.ui.shell._navigator import Navigator
from opscope.ui.theme import icon
from opscope.ui.views import openers_for
from opscope.ui.widgets import ElidedLabel, EmptyState, column, tooltip

Index = QModelIndex | QPersistentModelIndex


class _FileModel(QFileSystemModel):
    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DecorationRole:
            return icon("folder" if self.isDir(index) else "file")
        return super().data(index, role)


class FileTree(QStackedWidget):
    def __init__(self, services: Services, nav: Navigator) -> None:
        super().__init__()
        self._nav = nav
        self.root: Path | None = None
        self.model = _FileModel(self)
        self.tree = QTreeView(headerHidden=True, indentation=12, uniformRowHeights=True)
        self.tree.setAccessibleName("Files")
        self.tree.setFrameShape(QTreeView.Shape.NoFrame)
        self.tree.setModel(self.model)
        for index in range(1, self.model.columnCount()):
            self.tree.hideColumn(index)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.customContextMenuRequested.connect(self._on_menu)
        self.tree.activated.connect(self._on_activated)
        self._name = ElidedLabel(role="heading")
        self._name.setContentsMargins(8, 4, 4, 4)
        page = QWidget()
        page.setLayout(column(self._name, self.tree, spacing=0))
        page.setFocusProxy(self.tree)
        choose = functools.partial(services.commands.trigger, "file.folder")
        self.addWidget(EmptyState("No folder", "", [("Open folder…", choose)]))
        self.addWidget(page)

    def set_root(self, folder: Path) -> None:
        self.root = folder
        self.tree.setRootIndex(self.model.setRootPath(str(folder)))
        self._name.setText(folder.name or str(folder))
        self._name.setToolTip(tooltip(str(folder)))
        self.setCurrentIndex(1)
        self.setFocusProxy(self.tree)

    def _on_activated(self, index: QModelIndex) -> None:
        if not self.model.isDir(index):
            self._nav.open_path(Path(self.model.filePath(index)))

    def _on_menu(self, at: QPoint) -> None:
        index = self.tree.indexAt(at)
        path = Path(self.model.filePath(index)) if index.isValid() else self.root
        if path is None:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for opener in openers_for(path):
            open_ = functools.partial(self._nav.open_path, path, opener=opener)
            menu.addAction(f"Open with: {opener.title}", open_)
        menu.addSeparator()
        copy = functools.partial(QApplication.clipboard().setText, str(path))
        menu.addAction("Copy path", copy)
        menu.popup(self.tree.viewport().mapToGlobal(at))
