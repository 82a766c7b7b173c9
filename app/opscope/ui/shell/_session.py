"""What the window remembers between runs: layout, open files and choices."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings

from opscope.base import user_dir
from opscope.ui.shell._run_bar import RunOptions
from opscope.ui.shell._text_view import TextView

if TYPE_CHECKING:
    from opscope.ui.shell._workbench import Workbench

_MAX_RECENT = 12


class Session:
    def __init__(self, workbench: "Workbench") -> None:
        self._workbench = workbench
        path = user_dir("state") / "window.ini"
        self._store = QSettings(str(path), QSettings.Format.IniFormat)

    def recent(self) -> list[Path]:
        return self._paths("recent")

    def add_recent(self, path: Path) -> None:
        others = [each for each in self.recent() if each != path]
        self._store.setValue("recent", [str(p) for p in (path, *others)][:_MAX_RECENT])

    def save(self) -> None:
        window, store = self._workbench, self._store
        store.setValue("geometry", window.saveGeometry())
        store.setValue("docks", window.saveState())
        root = window.docks.files.root
        store.setValue("folder", [str(root)] if root else [])
        texts = [view for view in window.tabs.views() if isinstance(view, TextView)]
        store.setValue("files", [str(view.path) for view in texts])
        current = window.tabs.current()
        store.setValue("current", [str(v.path) for v in texts if v is current])
        for name, value in dataclasses.asdict(window.run_bar.options()).items():
            store.setValue(f"run/{name}", value)
        store.sync()

    def restore_layout(self) -> None:
        window, store = self._workbench, self._store
        if isinstance(geometry := store.value("geometry"), QByteArray):
            window.restoreGeometry(geometry)
        if isinstance(docks := store.value("docks"), QByteArray):
            window.restoreState(docks)
        stored = {
            name: store.value(f"run/{name}", default, type(default))
            for name, default in dataclasses.asdict(RunOptions()).items()
        }
        window.run_bar.set_options(RunOptions(**stored))  # type: ignore[arg-type]

    def restore_files(self) -> None:
        for folder in self._paths("folder"):
            self._workbench.docks.files.set_root(folder)
        for path in (*self._paths("files"), *self._paths("current")):
            self._workbench.open_source(path)

    def _paths(self, key: str) -> list[Path]:
        names = self._store.value(key, [], list)
        paths = [Path(str(name)) for name in names] if isinstance(names, list) else []
        return [path for path in paths if path.exists()]
