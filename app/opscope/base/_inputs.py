"""Which files a command or a window has read, so that no output replaces one.

Reads are seen through Python's audit hook for `open`, so no reader has to report them,
in any thread. A file is known by its inode too, so its links are the same file.
"""

import contextlib
import functools
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from opscope.base._errors import InputError
from opscope.base._files import user_dir

_REFUSAL = "is also an input, and would be overwritten; choose another name"


def _inode(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _version(status: os.stat_result) -> tuple[int, ...]:
    return *_inode(status), status.st_mtime_ns, status.st_size


class _Ledger:
    def __init__(self, on_read: Callable[[str], None] | None) -> None:
        self.on_read = on_read
        self.paths: set[str] = set()
        self.inodes: dict[tuple[int, int], str] = {}
        self.reserved: dict[tuple[int, ...], Path] = {}
        self.written: set[tuple[int, ...]] = set()


_ledgers: list[_Ledger] = []


@contextlib.contextmanager
def protect_inputs(
    known: Iterable[str] = (), on_read: Callable[[str], None] | None = None
) -> Iterator[None]:
    """Within this, the writer refuses to replace a file that the process has read."""
    _listen()
    _ledgers.append(ledger := _Ledger(None))
    try:
        for path in known:
            note_input(path)
        ledger.on_read = on_read
        yield
    finally:
        _ledgers.remove(ledger)


@functools.cache
def _listen() -> None:
    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and _ledgers and not isinstance(args[0], int):
            name = os.fsdecode(args[0])
            if not args[2] & (os.O_WRONLY | os.O_RDWR) and not name.endswith(".pyc"):
                note_input(name)

    sys.addaudithook(hook)


def note_input(path: str | Path) -> None:
    """For an input that this process does not open itself. Others are passed over."""
    try:
        ledger, status = _ledgers[-1], os.stat(path)  # noqa: PTH116
    except (IndexError, OSError, ValueError):
        return
    if not stat.S_ISREG(status.st_mode):
        return
    name = os.path.abspath(path)  # noqa: PTH100
    if ledger.on_read and name not in ledger.paths:
        ledger.on_read(name)
    ledger.paths.add(name)
    ledger.inodes[_inode(status)] = name
    if output := ledger.reserved.get(_version(status)):
        raise InputError(_REFUSAL, output)


def known_inputs() -> list[str]:
    return list(_ledgers[-1].paths) if _ledgers else []


def note_output(path: Path) -> None:
    """What the process wrote itself, it may write again even after reading it."""
    if _ledgers:
        _ledgers[-1].written.add(_version(path.stat()))


def check_output(path: Path, *, editing: bool = False) -> None:
    """Raise what the writer would. Check each of several files before writing any."""
    try:  # by the real path, as "new/../input" names nothing until new/ exists
        status = Path(os.path.realpath(path)).stat()
    except OSError:
        return
    if stat.S_ISDIR(status.st_mode):
        raise InputError("cannot be written: it is a folder", path)
    if not editing and _is_input(path, status):
        raise InputError(_REFUSAL, path)
    # By the mode too, as root has access to everything.
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise InputError("is read-only, and was left as it is", path)


def reserve_output(path: Path) -> None:
    """Before the work: refuse `path` now, or as soon as it is opened as an input."""
    check_output(path)
    if _ledgers and path.is_file():
        _ledgers[-1].reserved[_version(path.stat())] = path


def _is_input(path: Path, status: os.stat_result) -> bool:
    if not _ledgers or _version(status) in _ledgers[-1].written:
        return False
    ledger, real = _ledgers[-1], path.resolve()
    if any(real.is_relative_to(user_dir(k).resolve()) for k in ("cache", "state")):
        return False
    # By name too: an editor may have put a new file in the place of the one read.
    if {str(real), str(path.absolute())} & ledger.paths:
        return True
    try:  # the inode of a deleted input is used again
        return real.samefile(ledger.inodes[_inode(status)])
    except (KeyError, OSError):
        return False
