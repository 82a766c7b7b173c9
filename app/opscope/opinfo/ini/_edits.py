"""The form's operations, as text edits that touch only the lines they are about."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from opscope.base import InputError
from opscope.opinfo.ini import _splice as splice
from opscope.opinfo.ini._ops import read_op
from opscope.opinfo.ini._schema import ATTR_PREFIX, COLUMN_FIELDS, PORT_GROUP
from opscope.opinfo.ini._splice import Edits
from opscope.opinfo.ini._syntax import (
    IniDocument,
    IniEntry,
    IniSection,
    bare,
    split_lines,
)

_NEW_COLUMN = {"dtype": "float16", "for_bin_dtype": "float16"}


def set_value(section: IniSection, key: str, value: str | None) -> Edits:
    """Change or add a key, or with None remove it."""
    if value is None:
        return _delete(section, (e for e in section.entries if e.key == key))
    if len(split_lines(value)) > 1:
        raise InputError("a value must be one line")
    if entry := section.get(key):
        return splice.replace_value(entry, value.strip())
    new = f"{key}={value.strip()}"
    group, _, field = key.partition(".")
    lines = [entry.line for entry in section.groups.get(group, {}).values()]
    if lines and field == "name":  # CANN drops what comes before a port's name
        return splice.replace(min(lines), 0, 0, new + "\n")
    return splice.insert_after(section.lines, max(lines or [_end(section)]), [new])


def set_cell(section: IniSection, key: str, column: int, value: str) -> Edits:
    """Change one item of a list. A missing or short list is filled up with it."""
    if not value:
        raise InputError("each variant needs a value here; Remove drops the variant")
    value = _word(value, "a dtype or format")
    entry = section.get(key)
    spans = list(entry.item_spans()) if entry else []
    if entry and column < len(spans):
        return splice.replace(entry.line, *spans[column], value)
    items = list(entry.items) if entry else []
    width = max(column + 1, 0 if items else column_count(section))
    return set_value(section, key, ",".join(items + [value] * (width - len(items))))


def column_count(section: IniSection) -> int:
    """The length of the longest list."""
    return max((len(entry.items) for entry in _column_lists(section)), default=0)


def add_column(section: IniSection) -> Edits:
    """Append a float16, ND variant to every port."""
    if not section.ports:
        raise InputError("add an input or an output first")
    width = column_count(section)
    edits: Edits = ()
    for entry in _column_lists(section):
        new = [_NEW_COLUMN.get(entry.field, "ND")] * (width + 1 - len(entry.items))
        edits += _insert_items(entry, entry.end, new)
    if width == 0:
        for group in section.ports:
            edits += _first_column(section, group)
    return edits


def _first_column(section: IniSection, group: str) -> Edits:
    fields = section.groups[group]
    first = {"dtype": "float16", "format": "ND"}
    edits: Edits = ()
    for field in [f for f in fields if f in first]:
        edits += splice.replace_value(fields[field], first.pop(field))
    last = max(entry.line for entry in fields.values())
    new = [f"{group}.{field}={value}" for field, value in first.items()]
    return splice.joined(edits + splice.insert_after(section.lines, last, new))


def duplicate_column(section: IniSection, column: int) -> Edits:
    edits: Edits = ()
    for entry in _column_lists(section):
        for start, end in list(entry.item_spans())[column : column + 1]:
            edits += _insert_items(entry, end, [entry.text[start:end]])
    return edits


def remove_columns(section: IniSection, columns: Collection[int]) -> Edits:
    if set(columns) >= set(range(column_count(section))):
        raise InputError("an op needs at least one variant")
    edits: Edits = ()
    for entry in _column_lists(section):
        parts = entry.value.split(",")
        kept = [part for index, part in enumerate(parts) if index not in columns]
        if kept != parts:
            edits += splice.replace_value(entry, ",".join(kept).strip())
    return edits


def add_port(section: IniSection, side: str) -> Edits:
    """Append an "input" or an "output", with the lists of the first port."""
    groups = section.port_groups[side]
    numbers = (int(re.sub(r"\D", "", group)) for group in groups)
    group = f"{side}{max(numbers, default=-1) + 1}"
    taken = {section.value(f"{port}.name") for port in section.ports}
    fields = {"name": _unused("x" if side == "input" else "y", taken)}
    if section.is_aicpu:
        fields["type"] = "DT_FLOAT"
    else:
        model = section.groups[section.ports[0]] if section.ports else {}
        copied = ("dtype", "format", "unknownshape_format")
        fields |= {f: ",".join(model[f].items) for f in copied if f in model}
        fields |= {"shape": "all", "paramType": "required"}
    before = groups or (section.port_groups["input"] if side == "output" else ())
    lines = [entry.line for entry in section.entries if entry.group in before]
    return splice.insert_after(
        section.lines,
        max(lines, default=section.line),
        (f"{group}.{field}={value}" for field, value in fields.items()),
    )


def remove_port(section: IniSection, group: str) -> Edits:
    """Later ports move up by one, since CANN stops reading at a gap."""
    groups = next(g for g in section.port_groups.values() if group in g)
    edits = _delete(section, (e for e in section.entries if e.group == group))
    return edits + renumber_ports(section, [g for g in groups if g != group])


def renumber_ports(section: IniSection, groups: Sequence[str]) -> Edits:
    """Number `groups` from 0, in this order."""
    names = {
        group: PORT_GROUP.sub(rf"\g<1>\g<2>{number}", group)
        for number, group in enumerate(groups)
    }
    edits: Edits = ()
    for entry in section.entries:
        if (name := names.get(entry.group, entry.group)) != entry.group:
            edits += splice.replace_key(entry, f"{name}.{entry.field}")
    return edits


def add_attribute(section: IniSection) -> Edits:
    name = _unused("alpha", {attr.name for attr in read_op(section).attrs})
    fields = ("type=int", "value=all", "paramType=optional", "defaultValue=0")
    new = [f"{ATTR_PREFIX}{name}.{field}" for field in fields]
    listed = section.get("attr.list")
    if listed is None:
        ports = [e.line for e in section.entries if e.group in section.ports]
        line = max(ports, default=_end(section))
        return splice.insert_after(section.lines, line, [f"attr.list={name}", *new])
    last = max(e.line for e in section.entries if e.group.startswith("attr"))
    edits = _insert_items(listed, listed.end, [name])
    return splice.joined(edits + splice.insert_after(section.lines, last, new))


def rename_attribute(section: IniSection, old: str, new: str) -> Edits:
    new = _word(new, "an attribute's name")
    listed = section.groups["attr"]["list"]
    if new in listed.items:
        raise InputError(f"there is already an attribute named {new}")
    span = list(listed.item_spans())[listed.items.index(old)]
    edits = splice.replace(listed.line, *span, new)
    for entry in section.entries:
        if entry.group == ATTR_PREFIX + old:
            edits += splice.replace_key(entry, f"{ATTR_PREFIX}{new}.{entry.field}")
    return edits


def remove_attribute(section: IniSection, name: str) -> Edits:
    listed = section.groups["attr"]["list"]
    own = [entry for entry in section.entries if entry.group == ATTR_PREFIX + name]
    kept = [part for part in listed.value.split(",") if part.strip() != name]
    if not kept:
        return _delete(section, [listed, *own])
    return splice.replace_value(listed, ",".join(kept).strip()) + _delete(section, own)


def rename_op(section: IniSection, name: str) -> Edits:
    start = section.header.index(section.name, section.header.index("[") + 1)
    end = start + len(section.name)
    return splice.replace(section.line, start, end, _word(name, "an op type"))


def remove_op(section: IniSection) -> Edits:
    """Comments after its last key are left, as they may introduce the next op."""
    return splice.delete(section.lines, range(section.line, _end(section) + 1))


def append_ops(document: IniDocument, text: str) -> Edits:
    last = document.lines[-1]
    text = "\n" * bool(bare(last)) + text
    return splice.replace(len(document.lines), len(last), len(last), text)


def _column_lists(section: IniSection) -> Iterator[IniEntry]:
    for group in section.ports:
        for field, entry in section.groups[group].items():
            if field in COLUMN_FIELDS and entry.value:
                yield entry


def _insert_items(entry: IniEntry, position: int, items: Iterable[str]) -> Edits:
    comma = ", " if ", " in entry.value else ","
    text = (comma if entry.value else "") + comma.join(items)
    return splice.replace(entry.line, position, position, text)


def _delete(section: IniSection, entries: Iterable[IniEntry]) -> Edits:
    return splice.delete(section.lines, (entry.line for entry in entries))


def _end(section: IniSection) -> int:
    return section.entries[-1].line if section.entries else section.line


def _unused(stem: str, taken: Collection[str]) -> str:
    names = (f"{stem}{n or ''}" for n in range(len(taken) + 1))
    return next(name for name in names if name not in taken)


def _word(text: str, what: str) -> str:
    if not re.fullmatch(r"\w+", text.strip(), re.ASCII):
        raise InputError(f"{what} is made of letters, digits and _, unlike {text!r}")
    return text.strip()
