"""Rules that hold each key and value against the schema."""

import difflib
import functools
import keyword
import re

from opscope.opinfo import ini
from opscope.opinfo._build_view import POSITIONAL_FIELDS, built_prefix
from opscope.opinfo.lint._subject import Problems, Subject, excerpt

_CHECKED_FLAGS = {
    key.name.partition(".")[0]
    for key in ini.SCOPES["op"].values()
    if key.check == "reject"
}
_OTHER_SEPARATORS = re.compile(r"\s*[，、;；]\s*|\s+")


def repeated_keys(op: Subject) -> Problems:
    section = op.section
    first: dict[str, ini.IniEntry] = {}
    for entry in section.entries:
        if (earlier := first.setdefault(entry.key, entry)) is entry:
            continue
        message = f"{entry.key} is already set on line {earlier.line}; " + (
            "the converter keeps the last"
            if section.is_aicpu
            else "the JSON converter refuses that"
        )
        if entry.field in POSITIONAL_FIELDS and entry.group in section.ports:
            message += ", and the kernel reader gives the second to the next port"
        fix = "Delete the repeat", ini.splice.delete(section.lines, [entry.line])
        yield op.problem(
            entry,
            "warning" if section.is_aicpu else "error",
            "repeated-key",
            message,
            fix if entry.value == earlier.value else None,
        )


def unknown_keys(op: Subject) -> Problems:
    section = op.section
    for entry in section.entries:
        if entry.spec is not None:
            continue
        scope, name = ini.scope_of(entry.key, aicpu=section.is_aicpu)
        meant = _nearest_key(entry.key, section.is_aicpu)
        is_free = meant and not section.get(meant)
        fix = (
            (f"Change to {meant}", ini.splice.replace_key(entry, meant))
            if is_free
            else None
        )
        hint = f"; did you mean {meant}?" if meant else ""
        span = entry.key_start, len(entry.text.partition("=")[0].rstrip())
        if entry.key.count(".") != 1:
            if section.is_aicpu and entry.group == "attr":
                continue  # DVPP's own form, which the AI CPU rules speak of
            message = (
                f"the JSON converter crashes on a key that is not group.field{hint}"
            )
            yield op.problem(entry, "error", "key-shape", message, fix, span)
        elif taken := built_prefix(scope, name):
            result = (
                f"the kernel reader matches keys by prefix and takes {entry.key} for "
                f"{taken}"
            )
            if scope == "port" and taken in POSITIONAL_FIELDS and not is_free:
                result += f", which shifts the {taken} of every later port"
            yield op.problem(entry, op.misread, "key-prefix", result, fix, span)
        elif refusal := _refusal(op, entry, scope):
            yield op.problem(entry, "error", "unknown-key", refusal + hint, fix, span)
        elif meant or scope in ("port", "attr"):
            message = (
                f"{entry.key} is not a known key: it is copied to the JSON and has no "
                f"effect{hint}"
            )
            yield op.problem(entry, "warning", "unknown-key", message, fix, span)


def _refusal(op: Subject, entry: ini.IniEntry, scope: str) -> str:
    if scope == "cpu_port":
        return (
            "the converter allows only name, type and format on a port, and writes "
            "nothing"
        )
    if scope == "op" and entry.group.startswith(("input", "output")):
        return (
            f"the JSON converter takes {entry.group} for a port and refuses it; ports "
            "are input0, output0 and so on"
        )
    if entry.group in _CHECKED_FLAGS and not op.section.get(f"{entry.group}.flag"):
        return f"the JSON converter crashes on {entry.group} without .flag"
    return ""


@functools.lru_cache(maxsize=1024)
def _nearest_key(key: str, aicpu: bool) -> str:
    if len(key) > 100:
        return ""
    group, _, field = key.partition(".")
    if port := re.fullmatch(r"(in|out)put[s_]?([0-9]{1,9})", group.lower()):
        group = f"{port[1]}put{port[2]}"
    scope, _ = ini.scope_of(f"{group}.{field}", aicpu=aicpu)
    prefix = "" if scope in ("op", "cpu") else group + "."
    known = {name.lower(): prefix + name for name in ini.SCOPES[scope]}
    typed = (field if prefix else key).lower()
    same_group = [name for name in known if name.startswith(group.lower() + ".")]
    if scope == "op" and len(same_group) == 1 and field in ("flag", "value", "name"):
        return known[same_group[0]]
    cutoff = 0.75 if prefix else 0.9
    close = difflib.get_close_matches(typed, known, 1, cutoff)
    return known[close[0]] if close else ""


def values(op: Subject) -> Problems:
    for entry in op.section.entries:
        key = entry.spec
        if key is None or _is_legal(entry.key, entry.value, op.section.is_aicpu):
            continue
        if key.integer:
            message = f"{entry.key} must be a whole number"
            yield op.problem(entry, "warning", "value", message)
        elif key.list:
            yield from _list_items(op, entry, key)
        else:
            yield from _illegal(op, entry, key, [(entry.start, entry.end)])


@functools.lru_cache(maxsize=4096)
def _is_legal(name: str, value: str, aicpu: bool) -> bool:
    key = ini.find_key(name, aicpu)
    assert key
    if key.integer:
        return bool(re.fullmatch(r"-?[0-9]+", value))
    if not key.check or (key.list and not value):
        return True
    items = map(str.strip, value.split(",")) if key.list else [value]
    return set(key.values).issuperset(items)


def _list_items(op: Subject, entry: ini.IniEntry, key: ini.Key) -> Problems:
    """One finding per wrong spelling, however many columns have it."""
    wrong: dict[str, list[tuple[int, int]]] = {}
    for item, span in zip(entry.items, entry.item_spans(), strict=True):
        if item not in key.values:
            wrong.setdefault(item, []).append(span)
    for spans in list(wrong.values())[:10]:
        yield from _illegal(op, entry, key, spans)


def _illegal(
    op: Subject, entry: ini.IniEntry, key: ini.Key, spans: list[tuple[int, int]]
) -> Problems:
    value = entry.text[slice(*spans[0])]
    if value in ini.RECENT_VALUES:
        message = f"{value} is refused by some releases of the JSON converter"
        yield op.problem(entry, "warning", "recent-value", message, None, spans[0])
        return
    meant = ini.respell(value, key)
    parts = _OTHER_SEPARATORS.split(value)
    if key.list and len(parts) > 1 and set(parts) <= set(key.values):
        meant = ",".join(parts)
    fix = None
    if meant:
        edits = (
            edit for s in spans for edit in ini.splice.replace(entry.line, *s, meant)
        )
        fix = f"Change to {meant}", tuple(edits)
    elif key.list and not value and entry.value.endswith(",") and len(spans) == 1:
        fix = "Remove the last comma", ini.splice.replace_value(entry, entry.value[:-1])
    what = f"{entry.key} cannot be {excerpt(value) if value else 'empty'}"
    if meant or len(key.values) <= 13:
        what += f"; use {meant or ', '.join(key.values)}"
    if key.check == "reject" and not _is_unlisted(op, entry):
        message = f"{what}. The JSON converter refuses it"
        yield op.problem(entry, "error", "value", message, fix, spans[0])
    elif "true" in key.values and key.built:
        message = f"{what}. Only lower-case true is true, so this is read as false"
        severity = op.misread if meant == "true" else "warning"
        yield op.problem(entry, severity, "flag-case", message, fix, spans[0])
    else:
        message = f"{what}. The converter does not check it"
        yield op.problem(entry, "warning", "value", message, fix, spans[0])


def _is_unlisted(op: Subject, entry: ini.IniEntry) -> bool:
    """Whether it belongs to an attribute that the converter never looks at."""
    name = entry.group.removeprefix(ini.ATTR_PREFIX)
    return name != entry.group and name not in ini.split_list(
        op.section.value("attr.list")
    )


def equals_in_values(op: Subject) -> Problems:
    for entry in op.section.entries:
        if "=" in entry.value and entry.spec and entry.spec.built:
            cut = excerpt(entry.value.partition("=")[0])
            message = (
                f"the kernel reader cuts the value at its = and uses {cut}, while the "
                "JSON keeps it whole"
            )
            span = entry.start, entry.end
            yield op.problem(entry, op.misread, "equals-in-value", message, None, span)


def entry_function(op: Subject) -> Problems:
    section = op.section
    entry = section.get("opInterface.value")
    if entry and entry.value:
        name = entry.value.partition("=")[0]
        if not name.isidentifier() or keyword.iskeyword(name):
            message = (
                f"{excerpt(entry.value)} cannot name a function, so the generated "
                "wrapper is invalid Python"
            )
            yield op.problem(entry, op.misread, "wrapper", message)
    elif not op.is_tbe and section.entries:
        name = section.value("opFile.value") or ini.snake_case(section.name)
        message = (
            "without opInterface.value the wrapper generated for an Ascend C kernel "
            "is invalid Python (a TBE operator does not need it)"
        )
        edits = ini.set_value(section, "opInterface.value", name)
        fix = f"Add opInterface.value={name}", edits
        yield op.problem(entry or section.line, "warning", "wrapper", message, fix)


def quoted_names(op: Subject) -> Problems:
    for entry in map(op.section.get, ("opFile.value", "kernel.name", "mc2.ctx")):
        if entry and ('"' in entry.value or entry.value.endswith("\\")):
            message = (
                f"{excerpt(entry.value)} is pasted between quotes, so the generated "
                "wrapper is invalid Python"
            )
            name = entry.value.strip('"')
            fix = f"Change to {name}", ini.splice.replace_value(entry, name)
            is_certain = name.isidentifier()
            yield op.problem(
                entry, op.misread, "wrapper", message, fix if is_certain else None
            )
