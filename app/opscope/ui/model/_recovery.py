"""Copies of unsaved text, which outlive a crash.

Each window has a locked folder. A folder whose lock is stale was left by a crash.
A copy is one line of JSON, then the text: escaping a large text would stall typing.
"""

import contextlib
import hashlib
import json
import os
import shutil
import threading
import uuid
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject

from opscope.base import OpscopeError, SavedText, Task, user_dir, write_atomically
from opscope.ui.jobs import JobManager

_FORMAT_VERSION = 1
_HALVES = "surrogatepass"  # Qt's text can hold half of a surrogate pair

_Copy = tuple[str, SavedText | None]


def _lock(folder: Path) -> QLockFile | None:
    lock = QLockFile(str(folder / "lock"))
    lock.setStaleLockTime(0)  # stale only once its process is gone
    return lock if lock.tryLock(0) else None


class Recovery(QObject):
    def __init__(self, jobs: JobManager, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self._root = user_dir("state") / "recovery"
        self._folder = self._root / uuid.uuid4().hex
        self._lock: QLockFile | None = None
        self._kept: set[Path] = set()
        self._pending: dict[Path, _Copy | None] = {}  # None: remove the copy
        self._writing = threading.Lock()

    def keep(self, path: Path, text: str, base: SavedText | None = None) -> None:
        """`base` is what the file held before the edits."""
        if self._lock is None:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = _lock(self._folder)
        self._kept.add(path)
        self._request(path, (text, base))

    def forget(self, path: Path) -> None:
        if path in self._kept:
            self._kept.remove(path)
            self._request(path, None)

    def flush(self, task: Task | None = None) -> None:
        with self._writing:
            while self._pending:
                path, kept = self._pending.popitem()
                name = hashlib.sha256(os.fsencode(path)).hexdigest()[:24]
                copy = self._folder / f"{name}.txt"
                if kept is None:
                    copy.unlink(missing_ok=True)
                else:
                    text, base = kept
                    facts = {"path": str(path), "base": base.digest if base else ""}
                    head = json.dumps({"version": _FORMAT_VERSION, **facts})
                    write_atomically(copy, f"{head}\n{text}".encode(errors=_HALVES))

    def close(self) -> None:
        with contextlib.suppress(OpscopeError):
            self.flush()
        if self._lock:
            self._lock.unlock()
            self._lock = None
        if not self._kept:
            shutil.rmtree(self._folder, ignore_errors=True)

    def orphans(self) -> Iterator[tuple[Path, str, str]]:
        """(path, text, base's digest) left by crashes. The caller must keep each."""
        for folder in sorted(self._root.glob("*")):
            if folder == self._folder or (lock := _lock(folder)) is None:
                continue
            for copy in folder.glob("*.txt"):
                try:
                    content = copy.read_bytes().decode(errors=_HALVES)
                    head, text = content.split("\n", 1)
                    facts = json.loads(head)
                    path = Path(facts["path"])
                except (OSError, ValueError, KeyError):
                    continue
                yield path, text, facts.get("base", "")
                self.flush()
                copy.unlink()
            lock.unlock()
            with contextlib.suppress(OSError):
                folder.rmdir()

    def _request(self, path: Path, copy: _Copy | None) -> None:
        self._pending[path] = copy
        self._jobs.start("Keep a recovery copy", self.flush, owner=self, quiet=True)
