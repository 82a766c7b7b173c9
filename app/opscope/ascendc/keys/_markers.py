"""The markers that CANN's macros leave in preprocessed text, read as CANN does."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from opscope.ascendc._kernel_types import KernelType
from opscope.cpp import ExpandedLine, SourceLine

_LINE_MARKER = re.compile(r'#\s*(?:line\s+)?(\d{1,9})\s+"(.*)"')
_TOOLKIT_FILE = re.compile(
    r"\b(bisheng_compiler|ccec_compiler|tikcpp/tikcfw|gnu/bits|include/c\+\+"
    r"|include/kernel_tiling/kernel_tiling\.h)\b"
)
_WORTH_READING = re.compile(
    r"g_tilingKey|__enable_|@@|KfcServer|__opscope|SyncAll|__global__|cce_kernel"
)
_KEY = re.compile(r"g_tilingKey\s+(==)\s+\(")
_TYPE = re.compile(
    r"__enable_feature_for_compile_([^=;]{1,200}?)\s*=\s*([\w:]*)\s*(;?)"
)
_STRUCT = re.compile(
    r'__enable_custom_tiling\s+([^=;]{1,400}?)\s*=\s*(default\b|"[^;]*"|[^;]*)'
)
_KFC = re.compile(r"AscendC::KfcServer|__opscope_kfc_server\[ASCENDC_CUBE_ONLY\]")
_SYNC = re.compile(r"SyncAll\s*(<\w+>)?\s*\(\s*\)\s*;")
_ENTRY = re.compile(
    r"(?:__global__|cce_kernel)([^;{]{0,400}?)\bvoid\b[^;{(]{0,200}?(\w+)\s*\(([^)]*)"
)


class KeyTest(NamedTuple):
    """The arguments of one ``TILING_KEY_IS``, or of a ``TILING_KEY_LIST``."""

    arguments: tuple[str, ...]
    grouped: bool
    place: SourceLine


class TypeMacro(NamedTuple):
    key: str  # as written, or "default"
    name: str
    place: SourceLine
    ignored: str  # why CANN does not read it, if it does not
    entry: str  # the entry function that was seen last


class StructMacro(NamedTuple):
    name: str
    condition: str | None  # None for the default; else with its quotes
    place: SourceLine
    crowded_by: "StructMacro | None" = None  # the one that CANN reads on this line


@dataclass(frozen=True)
class EntryFunction:
    name: str
    parameters: tuple[str, ...]
    qualifiers: str
    place: SourceLine
    kind: KernelType | None = None  # declared in a direct-launch source
    defaults: int = 0  # how many parameters have a default argument


@dataclass
class Markers:
    keys: list[KeyTest] = field(default_factory=list)
    types: list[TypeMacro] = field(default_factory=list)
    structs: list[StructMacro] = field(default_factory=list)
    entries: dict[str, EntryFunction] = field(default_factory=dict)
    declaration: ExpandedLine | None = None
    selection: ExpandedLine | None = None
    deterministic: bool = False
    kfc_server: SourceLine | None = None
    hard_sync: SourceLine | None = None


def read_markers(lines: Iterable[ExpandedLine]) -> Markers:
    markers, current = Markers(), ""
    for line in lines:
        text = line.text
        if "@@" in text:
            if "@@ASCENDC_TPL_ARGS_DECL" in text:
                markers.declaration = markers.declaration or line
            if "@@ASCENDC_TPL_LISTS" in text:
                markers.selection = markers.selection or line
        if "g_tilingKey" in text:
            markers.keys += _key_tests(line)
        if match := _KFC.search(text):
            markers.kfc_server = markers.kfc_server or line.place_of(match.start())
        if match := _SYNC.search(text):
            markers.hard_sync = markers.hard_sync or line.place_of(match.start())
        for match in _ENTRY.finditer(text):
            names = re.findall(r"(\w+)\s*(?:=[^,]*)?(?:,|$)", match[3].strip())
            qualifiers = text[max(match.start() - 80, 0) : match.end(1)]
            place = line.place_of(match.start(2))
            entry = EntryFunction(
                match[2], tuple(names), qualifiers, place, None, match[3].count("=")
            )
            markers.entries.setdefault(entry.name, entry)
            current = entry.name
        if "__enable_" in text:
            _read_features(line, markers, current)
    return markers


def _key_tests(line: ExpandedLine) -> Iterator[KeyTest]:
    tests = [
        (_parenthesized(line.text, match.end()), line.place_of(match.start(1)))
        for match in _KEY.finditer(line.text)
    ]
    if tests and "TILING_KEY_LIST" in line.text:
        # CANN takes every key on such a line as one list.
        arguments = (part.strip() for text, _ in tests for part in text.split(","))
        yield KeyTest(tuple(arguments), True, tests[0][1])
    else:
        yield from (KeyTest((text,), False, place) for text, place in tests)


def _parenthesized(text: str, start: int) -> str:
    depth, inside = 1, text[start : start + 400]
    for match in re.finditer("[()]", inside):
        depth += 1 if match.group() == "(" else -1
        if not depth:
            return inside[: match.start()].strip()
    return inside.strip()


def _read_features(line: ExpandedLine, markers: Markers, entry: str) -> None:
    structs = []
    for match in _STRUCT.finditer(line.text):
        condition = None if match[2] == "default" else match[2].strip()
        name = re.sub(r"\s+", "", match[1])
        place = line.place_of(match.start())
        structs.append(StructMacro(name, condition, place))
    structs.sort(key=lambda macro: macro.condition is not None)
    markers.structs += structs[:1]
    markers.structs += (macro._replace(crowded_by=structs[0]) for macro in structs[1:])
    types = []
    for match in _TYPE.finditer(line.text):
        if match[1] == "deterministic":
            markers.deterministic |= match[2] + match[3] == "1;"
        else:
            place = line.place_of(match.start())
            types.append(TypeMacro(match[1], match[2], place, _flaw(match), entry))
    readable = [macro for macro in types if not macro.ignored]
    readable.sort(key=lambda macro: macro.key != "default")
    crowded = "it reads one type from each line, and a macro's expansion is one line"
    markers.types += (macro for macro in types if macro.ignored)
    markers.types += readable[:1]
    markers.types += (
        macro._replace(ignored=crowded)
        for macro in readable
        if macro[:2] != readable[0][:2]
    )


def _flaw(type_macro: re.Match[str]) -> str:
    key, name, semicolon = type_macro.groups()
    if not re.fullmatch("default|[0-9]{1,40}[a-zA-Z]*", key):
        return f"{key} is not a decimal number"
    if not name.isidentifier():
        return "only a type's bare name is read"
    return "" if semicolon else "the macro needs a semicolon on the same line"


def preprocessed_lines(text: str, path: Path) -> Iterator[ExpandedLine]:
    """The operator's own lines of a ``.i`` file that may hold markers.

    They are placed in the original source if that is still there, else in the ``.i``.
    """
    own, source, number = True, None, 0
    held: tuple[str, SourceLine] | None = None
    for index, line in enumerate(text.split("\n"), 1):
        number += 1
        if line.startswith("#"):
            if marker := _LINE_MARKER.match(line):
                own = not _TOOLKIT_FILE.search(marker[2])
                named = path.parent / marker[2]
                source = named if own and _is_file(named) else None
                number = int(marker[1]) - 1
        elif own and (held or _WORTH_READING.search(line)):
            place = SourceLine(source, number) if source else SourceLine(path, index)
            held = (f"{held[0]} {line}", held[1]) if held else (line, place)
            if not _is_cut_short(held[0]):
                yield ExpandedLine(held[0], [0], [held[1]])
                held = None
    if held:
        yield ExpandedLine(held[0], [0], [held[1]])


def _is_cut_short(text: str) -> bool:
    """A function's head spans lines, and gcc also breaks lines inside a macro call."""
    if len(text) > 2000:
        return False
    head = ("__global__" in text or "cce_kernel" in text) and not re.search(
        "[{;]", text
    )
    unended = "__enable_" in text and not text.rstrip().endswith((";", "}"))
    return head or unended or text.rstrip().endswith(("g_tilingKey", "==", "== (", "="))


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False
