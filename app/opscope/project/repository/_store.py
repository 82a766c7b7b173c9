"""Keeps each operator's row for as long as nothing that it rests on has changed."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import opscope
from opscope.base import (
    OpscopeError,
    read_text,
    resource_path,
    user_dir,
    write_atomically,
)
from opscope.project.repository._folders import OperatorFolder
from opscope.project.repository._rows import OperatorRow

Stamps = dict[str, int]  # 0 for a path that is not there

_OF_NO_ACCOUNT = ("tests", "docs", "examples", "op_api", "CMakeFiles", ".git")
_BUILD_LEVELS = 2  # down to autogen/
_CHECKING_CODE = ("ascendc", "cpp", "opinfo", "project")


def stamp(path: str) -> int:
    """The change time, which `cp -p` and `rsync -t` cannot set back."""
    try:
        return os.stat(path).st_ctime_ns  # noqa: PTH116
    except OSError:
        return 0


def stamps_of(folder: Path, others: Iterable[Path]) -> Stamps:
    """Of an operator's own files and folders, and of `others`."""
    return {path: stamp(path) for path in {*_tree(folder), *map(str, others)}}


def _tree(folder: Path) -> Iterator[str]:
    for place, folders, names in os.walk(folder):
        parts = Path(place).relative_to(folder).parts
        is_deep = len(parts) >= _BUILD_LEVELS and parts[0].startswith("build")
        folders[:] = [f for f in folders if f not in _OF_NO_ACCOUNT and not is_deep]
        yield place
        yield from (os.path.join(place, name) for name in names)  # noqa: PTH118


def _version() -> int:
    """Results go stale with the code and the tables that made them."""
    package = Path(opscope.__file__).parent
    files = [file for name in _CHECKING_CODE for file in (package / name).rglob("*.py")]
    files += resource_path("data").glob("*.toml")
    return max(stamp(str(file)) for file in files)


class RowStore:
    """A cache: one that is damaged, or cannot be written, only costs time."""

    def __init__(self, root: Path, soc: str) -> None:
        name = hashlib.sha256(os.fsencode(f"{root}\n{soc}")).hexdigest()[:24]
        self._path = user_dir("cache") / "repositories" / f"{name}.json"
        self._version, self._is_changed = _version(), False
        self._entries: dict[str, Any] = {}
        self._now: Stamps = {}
        with contextlib.suppress(OpscopeError, ValueError, LookupError, TypeError):
            stored = json.loads(read_text(self._path))
            if stored["version"] == self._version:
                self._entries = dict(stored["entries"])

    def get(self, found: OperatorFolder) -> OperatorRow | None:
        with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
            stamps, row = self._entries[_name(found)]
            self._now |= {
                path: stamp(path) for path in stamps.keys() - self._now.keys()
            }
            if stamps.items() <= self._now.items():
                return OperatorRow.restored(row)
        return None

    def put(self, found: OperatorFolder, row: OperatorRow, stamps: Stamps) -> None:
        self._entries[_name(found)] = stamps, row.stored()
        self._is_changed = True

    def save(self, present: Iterable[OperatorFolder]) -> None:
        names = self._entries.keys() & map(_name, present)
        if self._is_changed:
            entries = {name: self._entries[name] for name in names}
            text = json.dumps({"version": self._version, "entries": entries})
            with contextlib.suppress(OpscopeError, OSError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(self._path, text.encode())


def _name(found: OperatorFolder) -> str:
    return f"{found.path}\n{found.op_type}"
