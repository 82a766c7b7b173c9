"""Rules about attributes, which become arguments of a generated Python function."""

import ast
import keyword
import re

from opscope.base import Severity
from opscope.opinfo.ini import (
    ATTR_PREFIX,
    RESERVED_NAMES,
    Edits,
    IniEntry,
    set_value,
    splice,
    split_list,
)
from opscope.opinfo.lint._subject import Problems, Subject, excerpt

_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_INVALID = "invalid Python"


def listing(op: Subject) -> Problems:
    section = op.section
    listed = section.get("attr.list")
    names = dict.fromkeys(listed.items if listed else ())
    if listed is None and "attr" in section.groups:
        entry = next(iter(section.groups["attr"].values()))
        message = "the JSON converter refuses the group attr without attr.list"
        yield op.problem(entry, "error", "missing-key", message)
    moved: Edits = ()
    for group, fields in section.groups.items():
        if not group.startswith(ATTR_PREFIX):
            continue
        name, entry = group.removeprefix(ATTR_PREFIX), next(iter(fields.values()))
        if listed is None or name not in names:
            message = f"{name} is not in attr.list, so the build ignores it"
            yield op.problem(
                entry, "warning", "attr-unlisted", message, _enlist(op, entry)
            )
        elif early := [e for e in fields.values() if e.line < listed.line]:
            if not moved:
                ahead = [e for e in section.entries if e.line < listed.line]
                start = next(
                    i for i, e in enumerate(ahead) if e.group.startswith(ATTR_PREFIX)
                )
                moved = splice.reorder([listed, *ahead[start:]])
            message = (
                f"{entry.key} comes before attr.list, so the kernel reader drops it"
            )
            if any(e.field == "type" for e in early):
                message += " and the wrapper's generator crashes"
            fix = "Move attr.list up", moved
            yield op.problem(entry, op.misread, "attr-order", message, fix)
    if listed:
        yield from _incomplete(op, listed)


def _enlist(op: Subject, entry: IniEntry) -> tuple[str, Edits] | None:
    """Only for a whole attribute; a lone line is more likely a misspelling."""
    section, name = op.section, entry.group.removeprefix(ATTR_PREFIX)
    if not section.groups[entry.group].keys() >= {"type", "value"}:
        return None
    if listed := section.get("attr.list"):
        edits = splice.replace_value(listed, f"{listed.value},{name}".lstrip(","))
    else:
        edits = splice.replace(entry.line, 0, 0, f"attr.list={name}\n")
    return f"Add {name} to attr.list", edits


def _incomplete(op: Subject, listed: IniEntry) -> Problems:
    section = op.section
    if "" in (listed.items or [""]):
        kept = ",".join(filter(None, listed.items))
        fix = "Remove it", set_value(section, listed.key, kept or None)
        message = "the JSON converter refuses an empty name in attr.list"
        yield op.problem(listed, "error", "missing-key", message, fix)
    for name, span in zip(listed.items, listed.item_spans(), strict=True):
        group = ATTR_PREFIX + name
        fields = section.groups.get(group, {})
        missing = [field for field in ("type", "value") if field not in fields]
        if not name or not missing:
            continue
        keys = " or ".join(f"{group}.{field}" for field in missing)
        message = f"there is no {keys}, so the JSON converter refuses the op"
        if missing == ["value"]:
            fix = f"Add {group}.value=all", set_value(section, f"{group}.value", "all")
            yield op.problem(fields["type"], "error", "missing-key", message, fix)
        elif fields:
            yield op.problem(min(fields.values()), "error", "missing-key", message)
        else:
            yield op.problem(listed, "error", "missing-key", message, None, span)


def names(op: Subject) -> Problems:
    listed = op.section.get("attr.list")
    if listed is None:
        return
    seen = set()
    for name, span in zip(listed.items, listed.item_spans(), strict=True):
        if name in RESERVED_NAMES:
            message = (
                f"the kernel reader aborts on an attribute named {name}, which the "
                "generated wrapper reserves"
            )
            severity: Severity = "warning" if op.is_tbe else "error"
            yield op.problem(listed, severity, "reserved-name", message, None, span)
        elif name in seen:
            message = (
                f"{name} is listed twice, so the generated wrapper is invalid Python"
            )
            yield op.problem(listed, op.misread, "wrapper", message, None, span)
        elif name and (
            not name.isidentifier() or keyword.iskeyword(name) or name == "kernel_name"
        ):
            message = (
                f"an attribute named {excerpt(name)} makes the generated wrapper "
                "invalid Python"
            )
            yield op.problem(listed, op.misread, "wrapper", message, None, span)
        if name:
            seen.add(name)


def defaults(op: Subject) -> Problems:
    """A default is pasted into the signature of the wrapper's functions."""
    section = op.section
    if op.is_tbe:
        return
    for name in dict.fromkeys(split_list(section.value("attr.list"))):
        entry = section.get(f"{ATTR_PREFIX}{name}.defaultValue")
        if entry is None or "=" in entry.value:
            continue
        result, meant = _pasted(entry.value, section.value(f"{entry.group}.type"))
        if not result:
            continue
        message = (
            f"the default {excerpt(entry.value)} is pasted into the generated wrapper, "
            f"where it is {result}"
        )
        fix = f"Change to {meant}", splice.replace_value(entry, meant)
        severity = op.misread if result == _INVALID else "warning"
        span = entry.start, entry.end
        yield op.problem(
            entry, severity, "wrapper", message, fix if meant else None, span
        )


def _pasted(value: str, kind: str) -> tuple[str, str]:
    """What is wrong with a default in the wrapper, and what it was meant to be."""
    if kind == "str":  # goes between double quotes
        if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
            quoted = "a text that includes the quotes"
            return quoted if value[0] == "'" else _INVALID, value[1:-1]
        return _INVALID * ('"' in value or value.endswith("\\")), ""
    if kind == "bool":
        return _python_trouble(value.capitalize()), ""
    if kind == "listBool":
        items = (item.strip().capitalize() for item in value.strip("[]").split(","))
        return _python_trouble(f"[{','.join(items)}]"), ""
    if kind.startswith("list") and not value.startswith(("[", "(", "None")):
        result = "a number, not a list" if _NUMBER.fullmatch(value) else _INVALID
        return result, f"[{value.strip('{}')}]"
    has_suffix = value.endswith(("f", "F")) and _NUMBER.fullmatch(value[:-1])
    return _python_trouble(value), value[:-1] if has_suffix else ""


def _python_trouble(value: str) -> str:
    """The text is parsed only, never evaluated."""
    if _NUMBER.fullmatch(value) and not re.fullmatch(r"[-+]?0[0-9]+", value):
        return ""
    try:
        tree = ast.parse(f"f(a={value}, b=0)", mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return _INVALID
    _, *names = (node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
    return f"a use of the undefined name {names[0]}" if names else ""
