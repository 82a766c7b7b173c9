"""Folders in the user's cache that hold a run's dumps for as long as it is in use."""

import contextlib
import os
import shutil
import tempfile
import time
import uuid
import weakref
from pathlib import Path

import psutil

from opscope.base import InputError, user_dir

# A run on its way from one process to another has no holder for a moment.
_GRACE_SECONDS = 60


class RunFolder:
    """Removed with its last reference or, once pickled, by a later run's sweep.

    Each object marks the folder with its process id, so that a sweep spares the runs
    that other windows and commands still use, and removes those of dead processes.
    """

    def __init__(self, path: Path, shared: bool = False) -> None:
        self.path = path
        self._mark = path / f"held-{os.getpid()}-{uuid.uuid4().hex}"
        with contextlib.suppress(OSError):
            self._mark.touch()
        self._release: weakref.finalize[..., RunFolder] = weakref.finalize(
            self, shutil.rmtree, path, ignore_errors=True
        )
        if shared:
            self._share()

    @classmethod
    def create(cls) -> "RunFolder":
        runs = user_dir("cache") / "runs"
        try:
            runs.mkdir(parents=True, exist_ok=True)
            _sweep(runs)
            return cls(Path(tempfile.mkdtemp(dir=runs)))
        except OSError as error:
            raise InputError(f"cannot hold dumps: {error.strerror}", runs) from None

    def remove(self) -> None:
        self._release.detach()
        shutil.rmtree(self.path, ignore_errors=True)

    def _share(self) -> None:
        self._release.detach()
        self._release = weakref.finalize(self, self._mark.unlink, missing_ok=True)

    def __reduce__(self) -> tuple[type["RunFolder"], tuple[Path, bool]]:
        self._share()
        return RunFolder, (self.path, True)


def _sweep(runs: Path) -> None:
    for folder in runs.iterdir():
        with contextlib.suppress(OSError, ValueError):
            idle = time.time() - folder.stat().st_mtime > _GRACE_SECONDS
            holders = (int(mark.name.split("-")[1]) for mark in folder.glob("held-*"))
            if idle and not any(map(psutil.pid_exists, holders)):
                shutil.rmtree(folder)


def file_stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None
    return status.st_size, status.st_mtime_ns
