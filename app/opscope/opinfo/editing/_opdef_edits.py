"""Makes a change of the dtype matrix in an OpDef's C++, inside its braced lists.

The edited source is evaluated again, and the change is refused unless it gives the
matrix that was asked for.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from opscope import cpp
from opscope.base import InputError, Task, TextEdit
from opscope.opinfo.editing._sheets import Change
from opscope.opinfo.ini import IniDocument, IniSection
from opscope.opinfo.ini._schema import dtype_enum
from opscope.opinfo.opdef import GeneratedInis, generate_ini
from opscope.opinfo.opdef._opbuild import LIST_METHODS
from opscope.socs import DATA_TYPES, FORMATS

_ITEM = re.compile(r"[^,\s](?:[^,]*[^,\s])?")
_SPELLINGS = {
    "float": "float32",
    "fp32": "float32",
    "fp16": "float16",
    "half": "float16",
    "bf16": "bfloat16",
}

_Key = tuple[str, str]  # a port's group and a field, as in input0 and dtype
_Matrix = dict[_Key, tuple[str, ...]]
_Splice = tuple[int, int, str]


class OpDefEdit(NamedTuple):
    """`also` names the other lists and configs that change, as they share the text."""

    edits: tuple[TextEdit, ...]
    also: tuple[str, ...]


def edit_opdef(
    text: str, path: Path, config: str, op_type: str, change: Change, *, task: Task
) -> OpDefEdit:
    before = generate_ini(text, path, task=task)
    source = _Source(text, before, op_type)
    if not (section := source.sections.get(config)):
        raise InputError("the text has changed; try again")
    lines = before.files[config].text.split("\n")
    for edit in sorted(change(section), key=lambda e: (e.line, e.column), reverse=True):
        head, tail = lines[edit.line - 1], lines[edit.end_line - 1]
        new = head[: edit.column - 1] + edit.text + tail[edit.end_column - 1 :]
        lines[edit.line - 1 : edit.end_line] = [new]
    (changed,) = (
        s for s in IniDocument("\n".join(lines)).sections if s.name == op_type
    )
    old, wanted = _matrix(section), _matrix(changed)
    wanted = {k: tuple(_SPELLINGS.get(v, v) for v in row) for k, row in wanted.items()}
    cells = [
        (key, column)
        for key in old
        for column, (was, now) in enumerate(zip(old[key], wanted[key], strict=False))
        if was != now
    ]
    is_cell = all(len(old[key]) == len(wanted[key]) for key in old)
    if is_cell:
        splices = {source.set_cell(config, k, c, wanted[k][c]) for k, c in cells}
    else:
        column = min((c for _, c in cells), default=None)
        splices = set(source.resize(config, old, wanted, column))
    edited = text
    for start, end, new in sorted(splices, reverse=True):
        edited = edited[:start] + new + edited[end:]
    after = _Source(edited, generate_ini(edited, path, task=task), op_type)
    got = _matrix(after.sections[config]) if config in after.sections else {}
    # A port that follows another gets that one's new column, whatever was asked.
    asked = (
        [k for k, _ in cells]
        if is_cell
        else [k for k in old if source.list_of(config, k)]
    )
    if (
        not asked
        or any(got.get(key) != wanted[key] for key in asked)
        or (after.errors() > source.errors() and not is_cell)
    ):
        raise InputError(
            "these lists are computed or combined; change them in the text"
        )
    also = [_title(section, key) for key in old if is_cell and got[key] != wanted[key]]
    also += (
        f"the config for {other}"
        for other, was in source.sections.items()
        if other != config and _matrix(was) != _matrix(after.sections.get(other, was))
    )
    return OpDefEdit(tuple(_placed(text, *s) for s in sorted(splices)), tuple(also))


def _matrix(section: IniSection) -> _Matrix:
    return {
        (group, field): tuple(entry.items)
        for group in section.ports
        for field, entry in section.groups[group].items()
        if field in LIST_METHODS
    }


def _title(section: IniSection, key: _Key) -> str:
    return f"the {key[1]} of {section.value(f'{key[0]}.name')}"


def _placed(text: str, start: int, end: int, new: str) -> TextEdit:
    def place(offset: int) -> tuple[int, int]:
        return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)

    return TextEdit(*place(start), *place(end), new)


class _Source:
    def __init__(self, text: str, generated: GeneratedInis, op_type: str) -> None:
        self._text, self._code, self._generated = text, cpp.masked(text), generated
        self._starts = [0, *(end.end() for end in re.finditer("\n", text)), len(text)]
        self.sections = {
            config: section
            for config, ini in generated.files.items()
            for section in IniDocument(ini.text).sections
            if section.name == op_type
        }

    def errors(self) -> int:
        return sum(problem.severity == "error" for problem in self._generated.problems)

    def _call(self, config: str, key: _Key) -> int | None:
        """The offset of the parenthesis of the call that sets that list."""
        section = self.sections[config]
        line = self._generated.files[config].source_lines[
            section.groups[key[0]][key[1]].line - 1
        ]
        start, end = self._starts[line - 1 : line + 1]
        side, name = key[0][:2].capitalize(), re.escape(section.value(f"{key[0]}.name"))
        if port := re.compile(rf'\b{side}t?put\s*\(\s*"{name}"').search(
            self._text, start, end
        ):
            start, end = (
                port.end(),
                min(end, self._code.find(";", port.end()) % (end + 1)),
            )
        call = re.compile(rf"\b{LIST_METHODS[key[1]]}\s*\(").search(
            self._code, start, end
        )
        return call.end() - 1 if call else None

    def list_of(self, config: str, key: _Key) -> tuple[tuple[int, int], ...]:
        """Where each item is written: in the call, or in the variable that it names."""
        code = self._code
        if (call := self._call(config, key)) is None:
            return ()
        argument = code[call + 1 : cpp.closing(code, call) - 1]
        start = code.find("{", call)
        if name := re.fullmatch(r"[\s{]*(\w+)[\s}]*", argument):
            if name[1] not in DATA_TYPES | FORMATS:
                declared = list(re.finditer(rf"\b{name[1]}\s*=?\s*\(?\{{", code))
                nearest = [d for d in declared if d.start() < call][-1:] or declared[:1]
                if not nearest:
                    return ()
                start = nearest[0].end() - 1
        elif "{" not in argument:
            return ()
        items = _ITEM.finditer(code, start + 1, cpp.closing(code, start) - 1)
        spans = tuple(item.span() for item in items)
        return spans if len(spans) == len(_matrix(self.sections[config])[key]) else ()

    def _spelled(self, key: _Key, value: str, like: tuple[int, int]) -> str:
        name = dtype_enum(value) if "dtype" in key[1] else f"FORMAT_{value}"
        if name not in DATA_TYPES and name not in FORMATS:
            raise InputError(f"CANN has no {name}")
        prefix = re.match(r"([\w:]*?)(?:DT|FORMAT)_", self._text[slice(*like)])
        return (prefix[1] if prefix else "ge::") + name

    def set_cell(self, config: str, key: _Key, column: int, value: str) -> _Splice:
        section = self.sections[config]
        if spans := self.list_of(config, key):
            return *spans[column], self._spelled(key, value, spans[column])
        types = self.list_of(config, (key[0], "dtype"))
        call = self._call(config, (key[0], "dtype"))
        if key[1] == "format" and types and call and self._call(config, key) is None:
            # The formats were left at their default.
            row = [*_matrix(section)[key]]
            row[column] = value
            listed = ", ".join(self._spelled(key, each, types[0]) for each in row)
            end = cpp.closing(self._code, call)
            return end, end, f".Format({{{listed}}})"
        raise InputError(
            f"{_title(section, key)} is not written out as a list in this file; "
            "change it in the text"
        )

    def resize(
        self, config: str, old: _Matrix, wanted: _Matrix, column: int | None
    ) -> Iterator[_Splice]:
        """Adds or removes a column, also in the configs that share any of its lists."""
        width = min(len(row) for row in (*old.values(), *wanted.values()))
        column = width if column is None else column
        grows = any(len(wanted[key]) > len(old[key]) for key in old)
        lists = {
            name: {key: s for key in _matrix(section) if (s := self.list_of(name, key))}
            for name, section in self.sections.items()
        }
        reached = {spans: key for key, spans in lists[config].items()}
        for _ in lists:
            for own in lists.values():
                if not reached.keys().isdisjoint(own.values()):
                    reached = {spans: key for key, spans in own.items()} | reached
        for spans, key in reached.items():
            if column > len(spans) - (not grows):
                raise InputError("the lists differ in length; change them in the text")
            if not grows:
                yield self._without(spans, column)
                continue
            left = spans[max(column - 1, 0)]
            new = self._text[slice(*left)]
            is_own = lists[config].get(key) == spans
            if is_own and wanted[key][column] != old[key][max(column - 1, 0)]:
                new = self._spelled(key, wanted[key][column], left)
            yield left[1], left[1], self._separator(spans) + new

    def _separator(self, spans: Sequence[tuple[int, int]]) -> str:
        between = self._text[spans[0][1] : spans[1][0]] if len(spans) > 1 else ""
        return "," if between == "," else ", "

    def _without(self, spans: Sequence[tuple[int, int]], column: int) -> _Splice:
        """A comment or a line break between the items stays where it is."""
        start, end = spans[column]
        between = self._text[spans[column - 1][1] : start] if column else ""
        if re.fullmatch(r"[ \t]*,[ \t]*", between):
            return start - len(between), end, ""
        if after := re.compile(r"[ \t]*,[ \t]*").match(self._text, end):
            return start, after.end(), ""
        return start - len(between) * (between.strip() == ","), end, ""
