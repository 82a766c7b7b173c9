"""What the window remembers between runs: layout, open files and choices."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings

from opscope.base import user_dir
from opscope.ui.shell._run_bar import RunOptions
from opscope.ui.shell._text_view import TextView
from opscope.ui.shell._view import View

if TYPE_CHECKING:
    from opscope.ui.shell._workbench import Workbench

_MAX_RECENT = 12


class WindowState:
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
        views = window.tabs.views()
        store.setValue("tabs", [entry for view in views if (entry := _entry(view))])
        current = window.tabs.current()
        store.setValue("current", _entry(current) if current else "")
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
        views = {entry: self._reopen(entry) for entry in self._texts("tabs")}
        if current := views.get(str(self._store.value("current"))):
            self._workbench.activate(current)

    def _reopen(self, entry: str) -> View | None:
        kind, _, name = entry.partition(":")
        window, path = self._workbench, Path(name)
        if not path.exists():
            return None
        if kind == "text":
            return window.open_source(path)
        openers = window.openers.accepting(path)
        return window.open_path(path, opener=openers[0]) if openers else None

    def _texts(self, key: str) -> list[str]:
        texts = self._store.value(key, [], list)
        return [str(text) for text in texts] if isinstance(texts, list) else []

    def _paths(self, key: str) -> list[Path]:
        return [path for path in map(Path, self._texts(key)) if path.exists()]


def _entry(view: View) -> str:
    """One file can be open both as text and in its panel."""
    if isinstance(view, TextView):
        return f"text:{view.path}"
    return f"panel:{view.backing_path}" if view.backing_path else ""
