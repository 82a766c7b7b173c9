"""Rules about inputs and outputs, and their dtype and format columns."""

import json
import re
from collections import Counter

from opscope.base import Severity
from opscope.opinfo._build_view import POSITIONAL_FIELDS
from opscope.opinfo.ini import (
    COLUMN_FIELDS,
    Edits,
    IniEntry,
    IniSection,
    remove_columns,
    renumber_ports,
    set_value,
    splice,
)
from opscope.opinfo.lint._subject import Problems, Subject, excerpt


def required_fields(op: Subject) -> Problems:
    section = op.section
    if not (section.ports or op.is_tbe):
        message = (
            f"{section.name} has no inputs and no outputs, so nothing can be built"
        )
        yield op.problem(section.line, "warning", "no-ports", message)
    for group in section.ports:
        fields = section.groups[group]
        if not section.value(f"{group}.name"):
            message = (
                f"{group} has no name; the JSON converter refuses it, and the kernel "
                "reader ignores it and all later ports"
            )
            yield op.problem(_first(section, group), "error", "missing-key", message)
        if "paramType" not in fields:
            message = (
                f"{group} has no paramType; the JSON converter refuses it, and the "
                "kernel reader gives it the next port's"
            )
            fix = (
                "Make it required",
                set_value(section, f"{group}.paramType", "required"),
            )
            yield op.problem(
                _first(section, group), "error", "missing-key", message, fix
            )


def numbering(op: Subject) -> Problems:
    """The kernel reader waits for each next number, and skips every other port."""
    section = op.section
    for side, groups in section.port_groups.items():
        gap = next((n for n, g in enumerate(groups) if g != f"{side}{n}"), None)
        if gap is not None:
            message = (
                f"there is no {side}{gap}, so the kernel reader ignores "
                f"{_some(groups[gap:])}"
            )
            fix = f"Renumber the {side}s", renumber_ports(section, groups)
            place = _first(section, groups[gap])
            yield op.problem(place, op.misread, "port-index", message, fix)
            continue
        lines = [_first(section, group).line for group in groups]
        for number in range(1, len(groups)):
            if lines[number] < lines[number - 1]:
                message = (
                    f"{groups[number]} comes before {groups[number - 1]}, so the "
                    f"kernel reader ignores {_some(groups[number:])}"
                )
                fix = "Put the ports in order", _sorted_ports(section, groups)
                yield op.problem(lines[number], op.misread, "port-index", message, fix)
                break


def field_order(op: Subject) -> Problems:
    section = op.section
    for groups in section.port_groups.values():
        names = [section.groups[group].get("name") for group in groups]
        edits: Edits = ()
        for name, following in zip(names, [*names[1:], None], strict=False):
            if name is None:
                continue
            in_order = following and following.line > name.line
            end = following.line if following and in_order else section.last_line
            for entry in section.groups[name.group].values():
                if name.line <= entry.line <= end or not (
                    entry.spec and entry.spec.built
                ):
                    continue
                where = (
                    "before its port's"
                    if entry.line < name.line
                    else "after the next port's"
                )
                message = (
                    f"{entry.key} comes {where} name, so the kernel reader drops it"
                )
                if entry.field in POSITIONAL_FIELDS and following:
                    message += f" and uses the {entry.field} of {following.group}"
                edits = edits or _sorted_ports(section, groups)
                fix = "Put the ports' lines in order", edits
                yield op.problem(entry, op.misread, "field-order", message, fix)


def missing_lists(op: Subject) -> Problems:
    """Ops that choose their formats at run time have no such lists at all."""
    section = op.section
    for field in ("dtype", "format"):
        have = {g for g in section.ports if section.value(f"{g}.{field}")}
        if len(have) == len(section.ports):
            continue
        if not have:
            if op.is_ascend_c and section.value("dynamicFormat.flag") != "true":
                message = (
                    f"no port has a {field} list, so the script that lists an Ascend "
                    "C op's binaries crashes"
                )
                yield op.problem(section.line, "warning", "missing-list", message)
            continue
        for groups in section.port_groups.values():
            donors = iter([group for group in groups if group in have])
            for group in groups:
                donor = next(donors, None)
                if group in have:
                    continue
                message = f"{group} has no {field} list"
                result = (
                    f"the kernel reader gives it that of {donor}"
                    if donor
                    else "the script that lists the binaries crashes"
                )
                place = _first(section, group)
                yield op.problem(
                    place, op.misread, "missing-list", message, result=result
                )


def column_counts(op: Subject) -> Problems:
    section = op.section
    ports = [
        [e for f in COLUMN_FIELDS if (e := section.groups[group].get(f)) and e.value]
        for group in section.ports
    ]
    lists = [entry for port in ports for entry in port]
    if len({_width(entry) for entry in lists}) < 2:
        return
    # Blame the odd ones out. Of equally common widths, the longest is likelier meant.
    votes = Counter(_width(e) for e in lists if e.field in ("dtype", "format"))
    usual = max(votes or Counter(map(_width, lists)), key=lambda w: (votes[w], w))
    model = next(entry for entry in lists if _width(entry) == usual)
    for port in ports:
        own = {entry.field: _width(entry) for entry in port}
        refused = len({own[f] for f in ("dtype", "format") if f in own}) > 1
        for entry in port:
            width = _width(entry)
            if width == usual:
                continue
            if entry.field == "unknownshape_format":
                result = "dynamic shapes have no matching format"
            elif refused and entry.field in ("dtype", "format"):
                result = "the JSON converter refuses the port"
            elif port[0] is lists[0] and width < usual:
                result = f"only the first {width} get a binary"
            elif port[0] is lists[0] or width < usual:
                result = "the script that lists the binaries crashes"
            else:
                result = "the extra ones get no binary"
            fix = None
            if len(set(entry.items)) == 1 and "format" in entry.field:
                value = ",".join(entry.items[:1] * usual)
                fix = (
                    f"Use {entry.items[0]} in all {usual} columns",
                    splice.replace_value(entry, value),
                )
            message = (
                f"{entry.key} has {width} column{'s' * (width > 1)} but {model.key} "
                f"has {usual}"
            )
            is_mild = entry.field == "unknownshape_format" or (
                entry.field.startswith("for_bin") and width > usual
            )
            severity: Severity = "warning" if is_mild else "error"
            span = entry.start, entry.end
            yield op.problem(
                entry, severity, "column-count", message, fix, span, result
            )


def shadowed_columns(op: Subject) -> Problems:
    """Binaries are told apart by their required and dynamic ports only."""
    section = op.section
    if op.is_tbe:
        return
    lists = [
        (section.value(f"{group}.paramType") != "optional", entry)
        for group in section.ports
        for field in ("dtype", "format")
        if (entry := section.groups[group].get(field)) and entry.value
    ]
    if len({_width(entry) for _, entry in lists}) != 1:
        return
    rows = [entry.items for _, entry in lists]
    columns = list(zip(*rows, strict=True))
    deciding = [row for row, (decides, _) in zip(rows, lists, strict=True) if decides]
    signatures = list(zip(*deciding, strict=True)) or [()] * len(columns)
    first: dict[object, int] = {}
    twins = {c: first.setdefault(s, c) for c, s in enumerate(signatures)}
    if len(first) == len(columns):
        return
    seen: dict[object, int] = {}
    repeats = [c for c, column in enumerate(columns) if seen.setdefault(column, c) != c]
    if shadowed := sorted({c for c in twins if twins[c] != c} - set(repeats)):
        column, twin = shadowed[0], twins[shadowed[0]]
        entry = next(e for _, e in lists if e.items[column] != e.items[twin])
        message = (
            f"variant {column} differs from variant {twin} only in optional ports, so "
            "it gets no binary of its own"
        )
        if shadowed[1:]:
            message += f"; likewise {_some([str(c) for c in shadowed[1:]])}"
        span = list(entry.item_spans())[column]
        yield op.problem(entry, "warning", "optional-columns", message, None, span)
    if repeats:
        entry, column = lists[0][1], repeats[0]
        message = (
            f"variant {column} repeats variant {seen[columns[column]]}, and is built "
            "only once"
        )
        fix = "Remove the repeated variants", remove_columns(section, set(repeats))
        span = list(entry.item_spans())[column]
        yield op.problem(entry, "warning", "repeated-column", message, fix, span)


def names(op: Subject) -> Problems:
    for side, groups in op.section.port_groups.items():
        seen: dict[str, IniEntry] = {}
        for group in groups:
            entry = op.section.groups[group].get("name")
            if entry is None or not entry.value or "=" in entry.value:
                continue
            earlier = seen.setdefault(entry.value.upper(), entry)
            if " " in entry.value:
                read = excerpt(entry.value.replace(" ", ""))
                message = (
                    f"the kernel reader makes this {read} or, in recent releases, "
                    "invalid Python"
                )
                yield op.problem(entry, "warning", "spaces", message)
            elif not entry.value.isidentifier():
                message = (
                    f"{excerpt(entry.value)} cannot name an argument, so the "
                    "generated wrapper is invalid Python"
                )
                yield op.problem(entry, op.misread, "wrapper", message)
            elif earlier is not entry and earlier.value == entry.value:
                message = (
                    f"two {side}s are named {entry.value}, so the generated wrapper "
                    "is invalid Python"
                )
                yield op.problem(entry, op.misread, "wrapper", message)
            elif earlier is not entry:
                message = (
                    f"{earlier.value} and {entry.value} both define "
                    f"DTYPE_{entry.value.upper()}"
                )
                yield op.problem(entry, "warning", "define-clash", message)


def special_fields(op: Subject) -> Problems:
    section = op.section
    for side, groups in section.port_groups.items():
        for entry in (e for g in groups for e in section.groups[g].values()):
            if entry.field == "dtype" and op.is_ascend_c:
                yield from _plain_float(op, entry)
            if not (entry.spec and entry.spec.only):
                continue
            fix = "Delete the line", splice.delete(section.lines, [entry.line])
            if entry.field == "initValue" and side == "input":
                message = "the kernel reader aborts on an input's initValue"
                yield op.problem(entry, "error", "wrong-side", message, fix)
            elif entry.spec.only != side:
                message = f"{entry.field} is ignored on an {side}"
                yield op.problem(entry, "warning", "wrong-side", message, fix)
            elif entry.field == "virtual" and entry.value.lower() != "true":
                message = (
                    f"any value makes the input virtual, {excerpt(entry.value)} too"
                )
                yield op.problem(entry, op.misread, "virtual-flag", message, fix)
            elif entry.field == "initValue" and not _is_init_value(entry.value):
                message = "initValue must be an integer, or JSON with is_list"
                yield op.problem(entry, op.misread, "value", message)


def _plain_float(op: Subject, entry: IniEntry) -> Problems:
    if "float" in entry.items:
        pairs = zip(entry.items, entry.item_spans(), strict=True)
        spans = [span for item, span in pairs if item == "float"]
        edits = (
            e for span in spans for e in splice.replace(entry.line, *span, "float32")
        )
        message = (
            "the wrapper of an Ascend C kernel knows float32 but not float, and "
            "fails on it"
        )
        fix = "Change to float32", tuple(edits)
        yield op.problem(entry, "warning", "plain-float", message, fix, spans[0])


def _is_init_value(value: str) -> bool:
    try:
        return bool(re.fullmatch(r"-?[0-9]+", value)) or "is_list" in json.loads(value)
    except (ValueError, TypeError, RecursionError):
        return False


def _sorted_ports(section: IniSection, groups: tuple[str, ...]) -> Edits:
    rank = {group: number for number, group in enumerate(groups)}
    entries = [entry for entry in section.entries if entry.group in rank]
    return splice.reorder(
        sorted(entries, key=lambda e: (rank[e.group], e.field != "name"))
    )


def _first(section: IniSection, group: str) -> IniEntry:
    fields = section.groups[group]
    return fields.get("name") or next(iter(fields.values()))


def _width(entry: IniEntry) -> int:
    return entry.value.count(",") + 1


def _some(names: tuple[str, ...] | list[str]) -> str:
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return ", ".join(names[:5]) + more
