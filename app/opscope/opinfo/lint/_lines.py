"""Rules about how lines are written: headers, comments, spaces, stray text."""

import re

from opscope.base import Severity
from opscope.opinfo import ini
from opscope.opinfo._build_view import built_name, lacks_equals
from opscope.opinfo.lint._subject import Problems, Subject, excerpt

_COMMENTED_HEADER = re.compile(r"[#;/\s]+\[(\w+)\]")
_KEY_THEN_REST = re.compile(r"([\w.]+)\s*[:：＝]?\s*(.*)")


def byte_order_mark(op: Subject) -> Problems:
    """Also inside a file, where joining files leaves one."""
    section = op.section
    first = max(section.line, 1)
    for line, text in enumerate(section.lines[first - 1 : section.last_line], first):
        if text.startswith(ini.BOM):
            message = "CANN's readers take the byte-order mark for text" + (
                f", miss this header and lose {section.name}"
                if line == section.line
                else ", and lose an op whose header comes to stand behind it"
            )
            fix = "Remove the byte-order mark", ini.splice.replace(line, 0, 1, "")
            yield op.problem(line, "warning", "bom", message, fix)


def header(op: Subject) -> Problems:
    section = op.section
    text, clean = section.header.lstrip(ini.BOM).rstrip(), f"[{section.name}]"
    if not re.fullmatch(r"[\w.-]+", section.name, re.ASCII):
        message = f"{excerpt(section.name)} is not an op type"
        yield op.problem(section.line, "error", "header", message)
    elif text != clean:
        name = built_name(text) if text.lstrip().replace(" ", "") != clean else ""
        message = (
            f"the JSON converter names this op {excerpt(text[1:-1])}"
            if text.startswith("[") and text.endswith("]")
            else "the JSON converter skips this line, so the keys join the previous op"
        ) + (f", and the kernel reader names it {excerpt(name)}" if name else "")
        rest = text.partition("]")[2] or text.partition(section.name)[2]
        comment = rest.strip(" \t]")
        is_tidy = not comment or comment.startswith(ini.COMMENT_MARKS)
        end = len(section.header)
        start = end - len(section.header.lstrip(ini.BOM))
        edits = ini.splice.replace(section.line, start, end, _above(comment) + clean)
        fix = (f"Change to {clean}", edits) if is_tidy else None
        severity: Severity = "warning" if "]" in text and is_tidy else "error"
        yield op.problem(section.line, severity, "header", message, fix)


def other_lines(op: Subject) -> Problems:
    """The lines that hold no key."""
    section = op.section
    if len(section.entries) == section.last_line - section.line:
        return
    keyed = {entry.line for entry in section.entries}
    last_key = max(keyed, default=0)
    commented_keys: set[str] = set()
    spills: set[int] = set()
    for line, raw in section.body():
        text = ini.bare(raw)
        if line in keyed or (not raw and line == len(section.lines)):
            continue
        if text and not text.startswith(ini.COMMENT_MARKS):
            yield from _stray_text(op, line, text)
        elif "=" in text:
            yield from _comment_with_equals(op, line, commented_keys)
        elif section.is_aicpu:
            what = "comment" if text else "blank line"
            message = f"the AI CPU converter of CANN's samples crashes on a {what}"
            fix = f"Delete the {what}", ini.splice.delete(section.lines, [line])
            yield op.problem(line, "warning", "aicpu-line", message, fix)
        if (hidden := _COMMENTED_HEADER.match(text)) and line < last_key and not spills:
            spills.add(line)
            owner = f"join {section.name}" if section.line else "belong to no op"
            message = (
                f"only the header of {hidden[1]} is commented out: its keys {owner}"
            )
            yield op.problem(line, "warning", "commented-header", message)


def _stray_text(op: Subject, line: int, text: str) -> Problems:
    parts = _KEY_THEN_REST.match(text)
    if parts and (key := ini.find_key(parts[1], op.section.is_aicpu)):
        result = "the kernel reader crashes" if key.built else "CANN ignores the line"
        new = f"{parts[1]}={parts[2]}"
        edits = ini.splice.replace(line, 0, len(op.section.lines[line - 1]), new)
        fix = (f"Change to {new}", edits) if parts[2] else None
        message = f"{parts[1]} has no =, so {result}"
        yield op.problem(line, "error", "missing-equals", message, fix)
    elif not op.section.is_aicpu and lacks_equals(text):
        message = "this line has no =, so the kernel reader crashes"
        yield op.problem(line, "error", "missing-equals", message)
    else:
        result = "the converter crashes" if op.section.is_aicpu else "CANN ignores it"
        message = f"this is neither [OpType] nor key=value, and {result}"
        yield op.problem(line, "warning", "stray-text", message)


def _comment_with_equals(op: Subject, line: int, seen: set[str]) -> Problems:
    text = op.section.lines[line - 1]
    key = text.partition("=")[0]
    edits = ini.splice.replace(line, 0, len(text), text.replace("=", ":"))
    fix = "Write : for = in the comment", edits
    lead = "the JSON converter knows no comments and takes this for a key"
    if key.count(".") != 1:
        message = f"{lead}, then crashes because it is not group.field"
        yield op.problem(line, "error", "comment", message, fix)
    elif key in seen:
        message = f"{lead}, which it refuses as repeated"
        yield op.problem(line, "error", "comment", message, fix)
    elif op.section.line:
        message = f"{lead}: the JSON gains the group {excerpt(key.partition('.')[0])}"
        yield op.problem(line, "warning", "comment", message, fix)
    seen.add(key)


def spaces_and_comments(op: Subject) -> Problems:
    """Spaces and comments on the lines of keys."""
    spaced = []
    for entry in op.section.entries:
        value = entry.value
        if len(entry.text) == len(entry.key) + 1 + len(value) and (
            value.isprintable() and " " not in value
        ):
            continue
        if entry.comment:
            yield from _trailing_comment(op, entry)
        if trouble := _space_trouble(entry):
            spaced.append((entry, trouble))
        elif _loses_spaces(op, entry):
            message = (
                "most releases of the kernel reader delete spaces, which gives "
                + excerpt(value.replace(" ", ""))
            )
            yield op.problem(entry, "warning", "spaces", message, None, _span(entry))
    edits = tuple(edit for entry, _ in spaced for edit in _tighten(entry))
    title = "Remove the spaces" + " in this op" * (len(spaced) > 1)
    for entry, message in spaced:
        yield op.problem(entry, "warning", "spaces", message, (title, edits))


def _trailing_comment(op: Subject, entry: ini.IniEntry) -> Problems:
    message = "CANN knows no comments, so the value becomes " + excerpt(
        entry.text[entry.start :].strip()
    )
    if entry.spec and entry.spec.check == "reject":
        message += ", which the JSON converter refuses"
    start = len(entry.text) - len(entry.text.lstrip(ini.BOM))
    new = _above(entry.comment) + entry.text[start : entry.end]
    edits = ini.splice.replace(entry.line, start, len(entry.text), new)
    fix = "Move the comment to its own line", edits
    span = entry.text.index(entry.comment, entry.end), len(entry.text)
    yield op.problem(entry, "warning", "comment", message, fix, span)


def _space_trouble(entry: ini.IniEntry) -> str:
    key, _, value = entry.text[: entry.end].lstrip(ini.BOM).partition("=")
    if key != entry.key:
        message = f"the JSON converter keeps spaces, so it sees the key {excerpt(key)}"
        spec = entry.spec
        if spec and (spec.required or (spec.check, entry.field) == ("reject", "flag")):
            message += f", and refuses the op for want of {entry.key}"
        return message
    if value != entry.value:
        return f"the JSON converter keeps spaces, so it sees the value {excerpt(value)}"
    if entry.spec and entry.spec.list and entry.spec.built:
        for item in entry.value.split(","):
            if item != item.strip():
                return (
                    "recent releases of the kernel reader keep spaces in a list, "
                    f"read {excerpt(item)} and fail on it"
                )
    return ""


def _loses_spaces(op: Subject, entry: ini.IniEntry) -> bool:
    is_text = op.section.value(f"{entry.group}.type") == "str"
    return entry.field == "defaultValue" and is_text and " " in entry.value


def _tighten(entry: ini.IniEntry) -> ini.Edits:
    value = ",".join(entry.items) if entry.spec and entry.spec.list else entry.value
    start = len(entry.text) - len(entry.text.lstrip(ini.BOM))
    return ini.splice.replace(entry.line, start, entry.end, f"{entry.key}={value}")


def _above(comment: str) -> str:
    """A comment as a line that CANN ignores."""
    return comment.replace("=", ":") + "\n" if comment else ""


def _span(entry: ini.IniEntry) -> tuple[int, int]:
    return entry.start, entry.end
