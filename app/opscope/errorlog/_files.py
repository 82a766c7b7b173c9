"""Which files are logs, and making plain bytes of one that is packed or in UTF-16."""

import codecs
import contextlib
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from natsort import natsorted

from opscope.base import InputError, Task, scratch_folder
from opscope.errorlog._lines import clues_in, is_cann_line

MAX_FILES = 5000
MAX_UNPACKED_BYTES = 16 << 30

_HEAD_BYTES = 64 << 10
_NO_BREAK = "\N{NO-BREAK SPACE}".encode()  # as in text copied from a web page
_LOG_NAME = re.compile(r".*\.log(\.\d+)?(\.gz)?", re.IGNORECASE)
_MAYBE_SUFFIXES = ("", ".txt", ".out", ".err", ".jsonl", ".stderr", ".stdout")
_PLOG_PLACES = ("plog-*.log", "plog/plog-*.log", "debug/plog/plog-*.log")


def log_files(paths: Iterable[Path]) -> list[Path]:
    """With each folder replaced by the logs in and below it."""
    files: list[Path] = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        named = (
            f for f in path.rglob("*.[lL][oO][gG]*") if _LOG_NAME.fullmatch(f.name)
        )
        if not (found := natsorted(filter(Path.is_file, named))):
            raise InputError("holds no .log file", path)
        if len(found) > MAX_FILES:
            raise InputError(f"holds more than the limit of {MAX_FILES:,} logs", path)
        files += found
    return list(dict.fromkeys(files))


def is_error_log(path: Path) -> bool:
    """By its name; or, if that says nothing, by its beginning and its end."""
    if path.is_dir():
        return any(any(path.glob(place)) for place in _PLOG_PLACES)
    if not path.is_file() or _LOG_NAME.fullmatch(path.name):
        return path.is_file()
    if path.suffix.lower() not in _MAYBE_SUFFIXES or path.name == "CMakeLists.txt":
        return False
    with path.open("rb") as file:
        data = file.read(_HEAD_BYTES // 4)
        file.seek(max(file.tell(), path.stat().st_size - _HEAD_BYTES // 4))
        data += file.read()
    text = data.replace(b"\0", b"").decode(errors="replace")
    roles = (clue.pattern.role for line in text.split("\n") for clue in clues_in(line))
    return is_cann_line(text) or not {"cause", "message", "lead"}.isdisjoint(roles)


def _encoding(head: bytes) -> str:
    if head[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "utf-16"
    for name, zeros, others in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
        if len(head) > 8 and not any(head[zeros:40:2]) and all(head[others:40:2]):
            return name
    return ""


def _ends_lines_with_cr(head: bytes) -> bool:
    return b"\r" in head and b"\n" not in head


@contextlib.contextmanager
def opened_log(path: Path, notes: list[str], task: Task) -> Iterator[IO[bytes]]:
    """A seekable file whose lines end with LF: the log itself, or else a copy."""
    with contextlib.ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb", _HEAD_BYTES))
            head = file.peek(_HEAD_BYTES)  # type: ignore[attr-defined]
            is_packed = head.startswith(b"\x1f\x8b")
            is_odd = is_packed or _encoding(head) or _ends_lines_with_cr(head)
            if is_odd or _NO_BREAK in head or not path.is_file():
                folder = stack.enter_context(scratch_folder())
                source = gzip.GzipFile(fileobj=file) if is_packed else file
                file = stack.enter_context((folder / "log").open("w+b"))
                if not _copy(source, file, path, task):
                    notes.append(
                        f"{path.name} is damaged, and was read up to the damage"
                    )
            yield file
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", path) from None


def _copy(
    source: gzip.GzipFile | IO[bytes], copy: IO[bytes], path: Path, task: Task
) -> bool:
    """Whether all of it could be unpacked."""
    decoder, has_cr = None, False
    try:
        while block := source.read1(1 << 20):  # type: ignore[union-attr]
            if not copy.tell() and (encoding := _encoding(block)):
                decoder = codecs.getincrementaldecoder(encoding)("replace")
            if decoder:
                block = decoder.decode(block).encode(errors="replace")
            if not copy.tell():
                has_cr = _ends_lines_with_cr(block) and path.is_file()
            block = block.replace(_NO_BREAK, b" ")
            copy.write(block.replace(b"\r", b"\n") if has_cr else block)
            task.progress(copy.tell() >> 20, None, "MiB unpacked")
            if copy.tell() > MAX_UNPACKED_BYTES:
                limit = f"{MAX_UNPACKED_BYTES >> 30} GiB"
                raise InputError(f"unpacks to more than the limit of {limit}", path)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        return False
    return True
