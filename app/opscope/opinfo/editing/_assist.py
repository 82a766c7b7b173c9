"""Completion and hover help, from the schema."""

import re
from collections.abc import Collection, Iterator

from opscope.opinfo import ini
from opscope.socs import SOCS

Offer = tuple[str, list[str]]  # the text typed so far, and all that may stand there

_OPTION_FIELDS = (
    "The op type, spelt exactly, or ALL for every op.",
    "Full SoC names such as Ascend910B1, separated by ;. Empty means every SoC.",
    "Compiler options, separated by ;. They cannot hold a comma.",
)


def complete(document: ini.IniDocument, line: int, before: str) -> Offer:
    """Keys or values for the text `before` the cursor."""
    section = document.section_at(line)
    if section is None or ini.bare(before).startswith(("[", *ini.COMMENT_MARKS)):
        return "", []
    key, equals, value = before.partition("=")
    if not equals:
        return key.lstrip(), list(_absent_keys(section, line))
    spec = ini.find_key(key.strip(), section.is_aicpu)
    typed = (value.rpartition(",")[2] if spec and spec.list else value).lstrip()
    return typed, list(spec.values if spec else ())


def _absent_keys(section: ini.IniSection, line: int) -> Iterator[str]:
    present = {entry.key for entry in section.entries if entry.line != line}
    keys: list[str] = []
    for side, groups in section.port_groups.items():
        fields = ini.SCOPES["cpu_port" if section.is_aicpu else "port"].values()
        for group in dict.fromkeys([*groups, f"{side}{len(groups)}"]):
            keys += (f"{group}.{f.name}" for f in fields if f.only in ("", side))
    for name in ini.split_list(section.value("attr.list")):
        keys += (f"{ini.ATTR_PREFIX}{name}.{field}" for field in ini.SCOPES["attr"])
    keys += ini.SCOPES["cpu" if section.is_aicpu else "op"]
    if not present and not section.is_aicpu:
        keys += ini.SCOPES["cpu"]
    return (f"{key}=" for key in keys if key not in present)


def explain_at(document: ini.IniDocument, line: int, column: int) -> str | None:
    """What the key on a line means; over a dtype or format, its variant's defines."""
    section = document.section_at(line)
    entries = section.entries if section else ()
    entry = next((entry for entry in entries if entry.line == line), None)
    if section is None or entry is None or entry.spec is None:
        return None
    if entry.spec.columns and entry.start < column <= entry.end + 1:
        index = entry.text.count(",", entry.start, column - 1)
        op = ini.read_op(section)
        if index < op.variant_count:
            defines = ini.tensor_defines(op.variant(index))
            flags = (f"-D{name}={value}" for name, value in defines.items())
            shown = [flag for flag in flags if not flag.startswith("-DORIG_")]
            return "\n".join([f"Variant {index}", *shown])
    return explain_key(entry.key, aicpu=section.is_aicpu)


def explain_key(key: str, *, aicpu: bool) -> str:
    scope, name = ini.scope_of(key, aicpu=aicpu)
    spec = ini.SCOPES[scope].get(name)
    if spec is None:
        return f"{key}: not a known key; it is copied to the ops-info JSON."
    values = f"\nValues: {', '.join(spec.values)}" if 0 < len(spec.values) <= 13 else ""
    return f"{key}: {spec.help}{values}"


def complete_option(before: str, op_types: Collection[str]) -> Offer:
    typed = re.split(r"[,;]", before)[-1]
    fields = (["ALL", *op_types], [soc.name for soc in SOCS])
    index = before.count(",")
    return typed, fields[index] if index < 2 else []


def explain_option(before: str) -> str:
    return _OPTION_FIELDS[min(before.count(","), 2)]
