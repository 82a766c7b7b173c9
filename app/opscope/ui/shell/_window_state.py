"""What the window remembers of itself between runs: its layout and recent files."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QObject, QSettings
from PySide6.QtWidgets import QMainWindow

from opscope.base import user_dir

_MAX_RECENT = 12
_LAYOUT_VERSION = 2


class WindowState(QObject):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        path = user_dir("state") / "window.ini"
        self._store = QSettings(str(path), QSettings.Format.IniFormat)

    def paths(self, key: str) -> list[Path]:
        texts = self._store.value(key, [], list)
        paths = [Path(str(text)) for text in texts] if isinstance(texts, list) else []
        return [path for path in paths if path.exists()]

    def add_recent(self, path: Path) -> None:
        others = [each for each in self.paths("recent") if each != path]
        self._store.setValue("recent", [str(p) for p in (path, *others)][:_MAX_RECENT])

    def save(self, folder: Path | None) -> None:
        self._store.setValue("geometry", self._window.saveGeometry())
        self._store.setValue("docks", self._window.saveState(_LAYOUT_VERSION))
        self._store.setValue("folder", [str(folder)] if folder else [])
        self._store.sync()

    def restore(self) -> None:
        if isinstance(geometry := self._store.value("geometry"), QByteArray):
            self._window.restoreGeometry(geometry)
        if isinstance(docks := self._store.value("docks"), QByteArray):
            self._window.restoreState(docks, _LAYOUT_VERSION)
