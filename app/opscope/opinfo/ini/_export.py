"""The ops-info JSON that CANN's converter makes of an .ini."""

import json
from collections.abc import Iterable

from opscope.base import InputError, Problem
from opscope.opinfo.ini._syntax import IniEntry, IniSection


def require_exportable(problems: Iterable[Problem]) -> None:
    """A wrong op is not exported, nor one that was only partly evaluated."""
    for problem in problems:
        if problem.severity == "error" or problem.rule == "not-evaluated":
            message = f"not exported: {problem.message}"
            raise InputError(message, problem.path, problem.line)


def ops_info_json(sections: Iterable[IniSection]) -> bytes:
    """Byte for byte the converter's, except where it would misread the text."""
    ops = {}
    for section in sections:
        groups = {
            group: {field: _value(entry) for field, entry in fields.items()}
            for group, fields in section.groups.items()
        }
        if section.value("opInfo.opKernelLib") == "CUSTAICPUKernel":
            groups["opInfo"]["userDefined"] = "True"
        ops[section.name] = groups
    return json.dumps(ops, sort_keys=True, indent=4, separators=(",", ":")).encode()


def _value(entry: IniEntry) -> str:
    # The converter copies spaces after commas, so they stay, unless the line is one
    # that it could not have read anyway.
    if (
        entry.spec
        and entry.spec.list
        and not entry.text.startswith(f"{entry.key}={entry.value}")
    ):
        return ",".join(entry.items)
    return entry.value
