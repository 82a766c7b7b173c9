"""Reading and editing ``opscope.toml``.

Every edit starts from the file as it is now and changes only its own keys, so comments
and a colleague's changes survive. A file that cannot be read is never written.
"""

import contextlib
import re
import threading
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Table

from opscope.base import InputError, read_text, write_atomically
from opscope.project._saved_case import SavedCase

FILE_NAME = "opscope.toml"
FORMAT_VERSION = 1
MAX_BYTES = 1 << 20

_HEADER = re.compile(r"[ \t]*\[\[[ \t]*case[ \t]*\]\]")
_NEW = f"""\
# An Opscope workspace. Paths are relative to this file.
version = {FORMAT_VERSION}
"""
_EDITING = threading.Lock()  # jobs that edit at once must not undo each other


@dataclass(frozen=True)
class Workspace:
    path: Path
    cases: tuple[SavedCase, ...]


def load_workspace(path: Path) -> Workspace:
    """`path` is the file or its folder. Nothing is run, and no other file is read."""
    path = (path / FILE_NAME if path.is_dir() else path).absolute()
    return _parse(read_text(path, max_bytes=MAX_BYTES), path)


def _parse(text: str, path: Path) -> Workspace:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        at = re.search(r"at line (\d+)", str(error))
        where = int(at[1]) if at else text.count("\n") + 1
        raise InputError(f"not valid TOML: {error}", path, where) from None
    version = document.pop("version", None)
    if type(version) is not int or version < 1:
        raise InputError(f"a workspace starts with version = {FORMAT_VERSION}", path)
    if version > FORMAT_VERSION:
        raise InputError(
            f"has format version {version}, but this Opscope reads up to "
            f"{FORMAT_VERSION}; update Opscope. The file was left as it is",
            path,
        )
    tables = document.pop("case", [])
    for key in document:
        raise InputError(f"unknown key {key}; each case starts with [[case]]", path)
    if not isinstance(tables, list) or not all(isinstance(t, dict) for t in tables):
        raise InputError("each case starts with [[case]]", path)
    lines = [n for n, line in enumerate(text.split("\n"), 1) if _HEADER.match(line)]
    folder = path.parent.resolve()
    cases: dict[str, SavedCase] = {}
    for index, table in enumerate(tables):
        try:
            case = SavedCase.from_table(table, folder)
            if case.name in cases:
                raise InputError("an earlier case has the same name")
        except InputError as error:
            name = table.get("name", index + 1)
            line = lines[index] if len(lines) == len(tables) else None
            raise InputError(f"case {name!r}: {error}", path, line) from None
        cases[case.name] = case
    return Workspace(path, tuple(cases.values()))


def create_workspace(path: Path) -> Workspace:
    """An existing workspace is opened instead."""
    if not path.exists():
        write_atomically(path, _NEW.encode())
    return load_workspace(path)


def add_case(path: Path, case: SavedCase) -> Workspace:
    """Append it, with a number after its name if that is taken."""
    with _editing(path) as (document, names):
        table = case.to_table(path.parent.resolve())
        numbered = (f"{case.name} {number}" for number in range(2, len(names) + 2))
        table["name"] = next(n for n in (case.name, *numbered) if n not in names)
        tables = document.setdefault("case", tomlkit.aot())
        tables.append({key: _item(value) for key, value in table.items()})
    return load_workspace(path)


def annotate_case(path: Path, name: str, /, **texts: str) -> Workspace:
    """Set its `status` or `notes`."""
    with _editing(path) as (document, names):
        position = _position(names, name, path)
        table = document["case"][position]
        below = _take_comments_below(table)
        for key, text in texts.items():
            if text:
                table[key] = _item(text)
            else:
                table.pop(key, None)
        table.value.body.extend(below)
    return load_workspace(path)


def remove_case(path: Path, name: str) -> Workspace:
    with _editing(path) as (document, names):
        position = _position(names, name, path)
        tables = document["case"]
        below = _take_comments_below(tables[position])
        del tables[position]
        if position < len(tables) and below:
            text = "".join(item.as_string() for _, item in below).lstrip("\n")
            tables[position].trivia.indent += text
        else:
            document.body.extend(below)
    return load_workspace(path)


def _take_comments_below(table: Any) -> list[Any]:
    """tomlkit counts the comment above a case as the end of the case before it."""
    taken: list[Any] = []
    while isinstance(table, Table) and table.value.body[-1][0] is None:
        taken.insert(0, table.value.body.pop())
    return taken


def _position(names: list[str], name: str, path: Path) -> int:
    if name not in names:
        raise InputError(f"no longer has the case {name!r}", path)
    return names.index(name)


def _item(value: Any) -> Any:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    # A newline right after the opening quotes is not part of a TOML string.
    if (
        isinstance(value, str)
        and "\n" in value[1:]
        and value[0] != "\n"
        and "\r" not in value
    ):
        return tomlkit.string(value, multiline=True)
    return value


@contextlib.contextmanager
def _editing(path: Path) -> Iterator[tuple[Any, list[str]]]:
    """The document and the names of its cases. The file keeps its BOM and line ends."""
    with _EDITING:
        stored = read_text(path, max_bytes=MAX_BYTES, verbatim=True)
        text = stored.removeprefix("\ufeff").replace("\r\n", "\n")
        names = [case.name for case in _parse(text, path).cases]
        document = tomlkit.parse(text.removesuffix("\n") + "\n")
        yield document, names
        text = tomlkit.dumps(document)
        _parse(text, path)
        if "\r\n" in stored:
            text = text.replace("\n", "\r\n")
        data = ("\ufeff" * stored.startswith("\ufeff") + text).encode()
        if len(data) > MAX_BYTES:
            raise InputError(f"would pass the limit of {MAX_BYTES:,} bytes", path)
        write_atomically(path, data, editing=True)
