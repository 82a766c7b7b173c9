"""The one way to write a user's file."""

import contextlib
import os
import re
import shutil
import stat
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from opscope.base._errors import InputError
from opscope.base._inputs import check_output, note_output
from opscope.base._scratch import temporary_beside

_SURROGATE = re.compile("[\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Text that UTF-8 can hold: a file name's stray byte is shown as ``\xff``."""

    def escape(match: re.Match[str]) -> str:
        byte = ord(match[0]) - 0xDC00
        return f"\\x{byte:02x}" if 0x80 <= byte <= 0xFF else "\ufffd"

    return _SURROGATE.sub(escape, text)


def write_atomically(
    path: Path, *parts: bytes | memoryview, editing: bool = False
) -> None:
    """As `open_output`, for content that is at hand."""
    with open_output(path, editing=editing) as file:
        file.writelines(parts)


@contextlib.contextmanager
def open_output(path: Path, *, editing: bool = False) -> Iterator[BinaryIO]:
    """A stream whose content replaces `path` once the block has ended without error.

    The file keeps its links, owner, mode and attributes. A read-only file is refused,
    and so is an input, unless the caller is `editing`: it means to save what it read.
    """
    check_output(path, editing=editing)
    try:
        if path.exists() and not path.is_file():  # /dev/stdout, or a named pipe
            with path.open("wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = temporary_beside(target)
        unnamed = _open_unnamed(target.parent)
        try:
            with unnamed or temporary.open("xb") as file:
                can_replace = _take_identity(file.fileno(), target)
                yield file
                file.flush()
                os.fsync(fd := file.fileno())
                check_output(path, editing=editing)  # the block may have read it
                if unnamed:
                    # Without a dir_fd, Python calls link(), which follows no symlink.
                    os.link(f"/proc/self/fd/{fd}", temporary, src_dir_fd=fd)
            if can_replace:
                temporary.replace(target)
            else:
                _copy_into(target, temporary)
        finally:
            temporary.unlink(missing_ok=True)
        if not editing:
            note_output(target)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None


def _open_unnamed(folder: Path) -> BinaryIO | None:
    """A file that even SIGKILL cannot leave behind. NFS, for one, has no such files."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _take_identity(fd: int, target: Path) -> bool:
    """Make the new file like the old. False if it cannot stand in for it."""
    try:
        old, new = target.stat(), os.fstat(fd)
    except FileNotFoundError:
        return True
    owned = (old.st_uid, old.st_gid) == (new.st_uid, new.st_gid)
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.fchown(fd, old.st_uid, old.st_gid)
            owned = True
        with contextlib.suppress(OSError):  # FAT has no modes
            os.fchmod(fd, stat.S_IMODE(old.st_mode))
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            for name in os.listxattr(target):  # access control lists are among them
                with contextlib.suppress(OSError):
                    os.setxattr(fd, name, os.getxattr(target, name))
    return owned and old.st_nlink == 1


def _copy_into(target: Path, temporary: Path) -> None:
    """This cannot be atomic, so a whole copy lies beside the file until it is done."""
    name = f"{target.name[:40]}.{uuid.uuid4().hex[:8]}.new"
    with target.open("r+b") as file:
        whole = temporary.rename(target.with_name(name))
        try:
            with whole.open("rb") as source:
                shutil.copyfileobj(source, file)
            file.truncate()
            os.fsync(file.fileno())
        except OSError as error:
            raise InputError(
                f"was written in part: {error.strerror}; the whole is in {name}", target
            ) from None
    whole.unlink()
