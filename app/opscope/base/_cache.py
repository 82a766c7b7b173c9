"""Builds that are kept by their content."""

import contextlib
import fcntl
import hashlib
import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from opscope.base._files import user_dir
from opscope.base._task import Task

_MAX_ENTRIES = 1000  # about a gigabyte
_DONE = "done"


def digest(parts: Iterable[str]) -> str:
    joined = "\0".join(parts).encode("utf-8", "surrogateescape")
    return hashlib.sha256(joined).hexdigest()[:24]


def cached(key: str, build: Callable[[Path], None], task: Task) -> Path:
    """The folder that `build` has filled, now or earlier, in any process."""
    folder = user_dir("cache") / "builds" / key
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        while True:
            task.check()
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.02)
        if not (folder / _DONE).exists():
            build(folder)
            _prune(folder.parent)
        (folder / _DONE).touch()
    return folder


def _prune(root: Path) -> None:
    """Drops the half that has gone unused for longest."""
    entries = list(root.iterdir())
    if len(entries) > _MAX_ENTRIES:
        with contextlib.suppress(FileNotFoundError):  # another process is at it
            entries.sort(key=lambda entry: (entry / "lock").stat().st_mtime)
            for entry in entries[: _MAX_ENTRIES // 2]:
                (entry / _DONE).unlink(missing_ok=True)
                shutil.rmtree(entry, ignore_errors=True)
