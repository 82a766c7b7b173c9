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


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder that is removed afterwards."""
    _sweep(Path(tempfile.gettempdir()), _prefix())
    with tempfile.TemporaryDirectory(prefix=f"{_prefix()}{os.getpid()}-") as name:
        yield Path(name)
