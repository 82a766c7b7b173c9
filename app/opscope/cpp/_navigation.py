"""A file's outline, where a name is defined, and text in a folder's files."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from opscope.base import InputError, Task
from opscope.cpp._definitions import definitions, masked
from opscope.cpp._headers import HeaderSearch, operator_folder
from opscope.cpp._source import read_source

MAX_MATCHES = 5_000

_MAX_FILE_BYTES = 4 << 20
_MAX_HEADERS = 2_000
_SOURCES = (".h", ".hpp", ".cpp", ".cc", ".cxx", ".cce", ".asc")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.MULTILINE)
_LANDMARK = re.compile(
    r"^[ \t]*(?:#[ \t]*define[ \t]+(?P<macro>\w+)(?:\(|[ \t]+\S)"
    r"|BEGIN_TILING_DATA_DEF\s*\(\s*(?P<struct>\w+))",
    re.MULTILINE,
)
_KEY_TEST = re.compile(r"\bTILING_KEY_IS\s*\(\s*(\w+)")
_NOT_TYPES = "return|else|case|goto|new|delete|throw|sizeof|namespace|class|struct"
_DECLARATION = (
    rf"(?:\b(?!(?:{_NOT_TYPES})\b)\w+(?:\s+|[*&]+\s+|\s+[*&]+)|\w[*&]?>+[*&]*\s+[*&]*)"
    r"(NAME)\s*(?:=(?!=)|[;,)\[{(]|:(?!:))"
)
_BY_MACRO = (
    r"(?m)^[ \t]*#[ \t]*define[ \t]+(NAME)\b",
    r"\bBEGIN_TILING_DATA_DEF\s*\(\s*(NAME)\b",
    r"\bTILING_DATA_FIELD_DEF\w*\s*\([^()]*,\s*(NAME)\s*\)",
)
_BUILD_FOLDER = re.compile(r"\..*|build(_out)?|third_party|__pycache__|node_modules")


class Match(NamedTuple):
    path: Path
    line: int
    column: int
    text: str  # of the line


def file_outline(text: str) -> list[tuple[str, int]]:
    """Classes, functions, macros and key tests, each with its line."""
    code = masked(text)
    marks = [
        (d.offset, d.label + "()" if d.kind == "function" else f"{d.kind} {d.label}")
        for d in definitions(code)
    ]
    marks += (
        (m.start(), f"#define {m['macro']}" if m["macro"] else f"struct {m['struct']}")
        for m in _LANDMARK.finditer(text)
    )
    marks += ((test.start(), f"    key {test[1]}") for test in _KEY_TEST.finditer(code))
    entries, line, start = [], 1, 0
    for offset, label in sorted(marks):
        line, start = line + text.count("\n", start, offset), offset
        entries.append((label, line))
    return entries


def find_definitions(
    path: Path, line: int, column: int, texts: Mapping[Path, str], *, task: Task
) -> tuple[str, list[Match]]:
    """The name at that place, and the nearest places that define it.

    `texts` holds files that are being edited. Every branch of an ``#if`` counts.
    """
    text = _text(path, texts)
    row = "".join(text.split("\n")[line - 1 : line])
    if included := _INCLUDE.match(row):
        header = HeaderSearch(path, ()).find(included[1], path)
        return included[1], [Match(header, 1, 1, "")] if header else []
    words = (
        w
        for w in re.finditer(r"[A-Za-z_]\w*", row)
        if w.start() < column <= w.end() + 1
    )
    if not (word := next(words, None)):
        return "", []
    name = word.group()
    here = (
        sum(len(earlier) + 1 for earlier in text.split("\n")[: line - 1]) + word.start()
    )
    is_member = row[: word.start()].rstrip().endswith((".", "->", "::"))
    if not is_member and (local := _local(text, name, here)) is not None:
        return name, [_match(path, text, local)]
    for files in (_included(path, texts), _of_operator(path)):
        found: list[Match] = []
        for file in files:
            task.check()
            other = _text(file, texts)
            found += (
                _match(file, other, at) for at in sorted({*_defined(other, name)})
            )
        if found:
            return name, found
    return name, []


def _text(path: Path, texts: Mapping[Path, str]) -> str:
    try:
        return texts[path] if path in texts else read_source(path, _MAX_FILE_BYTES)
    except InputError:
        return ""


def _match(path: Path, text: str, offset: int) -> Match:
    start = text.rfind("\n", 0, offset) + 1
    row = text[start : offset + 300].partition("\n")[0]
    return Match(path, text.count("\n", 0, offset) + 1, offset - start + 1, row.strip())


def _local(text: str, name: str, here: int) -> int | None:
    """A variable or a parameter of the function around `here`."""
    code = masked(text)
    for function in definitions(code):
        start = function.start - len(function.head)
        if function.kind == "function" and start <= here < function.end:
            pattern = re.compile(
                _DECLARATION.replace("(NAME)\\s*(?:", f"({name})\\s*(?:>|")
            )
            found = [m.start(1) for m in pattern.finditer(code, start, function.end)]
            return max((a for a in found if function.offset != a <= here), default=None)
    return None


def _defined(text: str, name: str) -> Iterator[int]:
    field = re.sub("^[gs]et_", "", name)  # the accessors of a tiling struct
    if field not in text:
        return
    for pattern in _BY_MACRO:
        own = pattern.replace("NAME", field if "FIELD" in pattern else name)
        yield from (match.start(1) for match in re.finditer(own, text))
    code = masked(text)
    found = definitions(code)
    classes = [d for d in found if d.kind != "function" and d.name == name]
    yield from (
        d.offset for d in classes or found if d.name == name and d.owner != name
    )
    for enum in (d for d in found if d.kind == "enum"):
        members = re.compile(rf"[{{,]\s*({name})\b").finditer(
            code, enum.start, enum.end
        )
        yield from (member.start(1) for member in members)
    bodies = [range(d.offset, d.end) for d in found if d.kind == "function"]
    for match in re.finditer(_DECLARATION.replace("NAME", name), code):
        is_function = (
            code[match.end() - 1] in "(),"
            and "(" in match.string[code.rfind(";", 0, match.start()) + 1 : match.end()]
        )
        if not is_function and not any(match.start(1) in body for body in bodies):
            yield match.start(1)


def _included(path: Path, texts: Mapping[Path, str]) -> Iterator[Path]:
    search, files = HeaderSearch(path, ()), [path]
    for file in files:
        yield file
        for name in _INCLUDE.findall(_text(file, texts)):
            header = search.find(name, file)
            if header and header not in files and len(files) < _MAX_HEADERS:
                files.append(header)


def _of_operator(path: Path) -> Iterable[Path]:
    home = operator_folder(path)
    parts = ("op_kernel", "op_host")
    files = (
        (f for p in parts for f in _files(home / p)) if home else path.parent.iterdir()
    )
    return (file for file in files if file.suffix in _SOURCES)


def _files(folder: Path) -> Iterator[Path]:
    for place, folders, names in os.walk(folder):
        folders[:] = sorted(
            name for name in folders if not _BUILD_FOLDER.fullmatch(name)
        )
        yield from (Path(place, name) for name in sorted(names))


def find_in_files(
    folder: Path, pattern: re.Pattern[str], texts: Mapping[Path, str], *, task: Task
) -> int:
    """Publishes each file's matching lines, up to `MAX_MATCHES`; returns how many."""
    count = 0
    for done, path in enumerate(_files(folder)):
        if not done % 200:
            task.progress(done, None, path.name)
        text, matches = _text(path, texts), []
        position, line, start = 0, 1, 0
        while (
            text and count < MAX_MATCHES and (found := pattern.search(text, position))
        ):
            line += text.count("\n", start, found.start())
            start = text.rfind("\n", 0, found.start()) + 1
            row = text[start : found.end() + 300].partition("\n")[0]
            column = found.start() - start
            matches.append(
                Match(path, line, column + 1, row[max(column - 120, 0) :].strip())
            )
            count, position = count + 1, text.find("\n", found.start()) + 1
            if not position:
                break
        if matches:
            task.publish(matches)
        if count == MAX_MATCHES:
            break
    return count
