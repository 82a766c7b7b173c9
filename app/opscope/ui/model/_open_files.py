"""The files that are in editors, whose text wins over what is on disk."""

import hashlib
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import QObject, Signal

from opscope.base import read_text, user_dir, write_atomically


class OpenFile(Protocol):
    def text(self) -> str: ...
    def file_text(self) -> str: ...
    def is_modified(self) -> bool: ...


class OpenFiles(QObject):
    """Signal: `edited(path)` at each pause in typing, and after opening or closing."""

    edited = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.by_path: dict[Path, OpenFile] = {}

    def text_of(self, path: Path) -> str:
        file = self.by_path.get(path)
        return file.text() if file else read_text(path)

    def unsaved(self) -> dict[Path, str]:
        return {
            p: file.text() for p, file in self.by_path.items() if file.is_modified()
        }


def scratch_file(name: str, text: str, kept: bool = False) -> Path:
    """Generated text as a file to edit and compile; one that is not `kept` is cache."""
    data = text.encode(errors="replace")
    parent = user_dir("data") / "recovered" if kept else user_dir("cache") / "scratch"
    path = (parent / hashlib.sha256(data).hexdigest()[:8] / Path(name).name).resolve()
    if not path.exists():
        write_atomically(path, data)
    return path
