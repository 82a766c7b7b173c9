"""Temporary files. They are named for their process, so that what a killed one leaves
is removed by the next process that puts a temporary file in the same folder."""

import contextlib
import functools
import os
import platform
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path

import psutil

from opscope.base._reuse import is_reusing, reused


@functools.cache
def _prefix() -> str:
    """A process id means something only on its own machine, and in its container."""
    space = os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]
    return f"opscope-{zlib.crc32(os.fsencode(platform.node() + space)):08x}-"


@functools.cache
def _sweep(folder: Path, prefix: str) -> None:
    for path in folder.glob(f"{prefix}*-*"):
        with contextlib.suppress(OSError, ValueError, OverflowError):
            if not psutil.pid_exists(int(path.name.split("-")[2])):
                (shutil.rmtree if path.is_dir() else os.unlink)(path)


def temporary_beside(target: Path) -> Path:
    _sweep(target.parent, f".{_prefix()}")
    return target.with_name(f".{_prefix()}{os.getpid()}-{uuid.uuid4().hex[:12]}.tmp")


def _new_folder() -> "tempfile.TemporaryDirectory[str]":
    _sweep(Path(tempfile.gettempdir()), _prefix())
    return tempfile.TemporaryDirectory(prefix=f"{_prefix()}{os.getpid()}-")


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder that is removed afterwards."""
    if not is_reusing():
        with _new_folder() as name:
            yield Path(name)
        return
    # Removing a folder can take a disk longer than a small run takes, so it is emptied.
    spare = reused(scratch_folder, list[Path])
    ending = reused(_new_folder, contextlib.ExitStack[None])
    folder = spare.pop() if spare else Path(ending.enter_context(_new_folder()))
    try:
        yield folder
    finally:
        for entry in list(os.scandir(folder)):
            is_folder = entry.is_dir(follow_symlinks=False)
            (shutil.rmtree if is_folder else os.unlink)(entry.path)
        spare.append(folder)
