"""The table of rules, and the checks of the file as a whole."""

import json
from collections.abc import Callable
from pathlib import Path

from opscope.base import InputError, Problem, Task, read_text
from opscope.opinfo import ini
from opscope.opinfo.lint import _aicpu, _attrs, _keys, _lines, _ports
from opscope.opinfo.lint._subject import Problems, Subject

Rule = Callable[[Subject], Problems]

# So many plain TBE ops make a file one of CANN's built-in libraries, in which the
# other TBE ops cannot be told from Ascend C ones.
_TBE_LIBRARY = 10

_LINE_RULES: tuple[Rule, ...] = (_lines.byte_order_mark, _lines.other_lines)
_COMMON_RULES: tuple[Rule, ...] = (
    *_LINE_RULES,
    _lines.header,
    _lines.spaces_and_comments,
    _keys.repeated_keys,
    _keys.unknown_keys,
    _keys.values,
)
_AICORE_RULES: tuple[Rule, ...] = (
    *_COMMON_RULES,
    _keys.equals_in_values,
    _keys.entry_function,
    _keys.quoted_names,
    _ports.required_fields,
    _ports.numbering,
    _ports.field_order,
    _ports.missing_lists,
    _ports.column_counts,
    _ports.shadowed_columns,
    _ports.names,
    _ports.special_fields,
    _attrs.listing,
    _attrs.names,
    _attrs.defaults,
)
_AICPU_RULES: tuple[Rule, ...] = (*_COMMON_RULES, _aicpu.required_keys, _aicpu.groups)


def lint(
    document: ini.IniDocument, path: Path | None, task: Task
) -> tuple[Problem, ...]:
    """In line order. `path` tells where the file lies; its text is not read."""
    problems = [*_preamble(document, path), *_repeated_ops(document, path)]
    tbe_file = (path is not None and ini.is_tbe_file(path)) or (
        sum(section.has_tbe_keys for section in document.sections) >= _TBE_LIBRARY
    )
    for section in document.sections:
        task.check()
        problems += lint_op(section, path, tbe_file=tbe_file)
    if path is not None:
        problems += _surroundings(path)
    return tuple(sorted(problems, key=lambda problem: problem.line or 0))


def lint_op(
    section: ini.IniSection,
    path: Path | None,
    *,
    tbe_file: bool = False,
    from_opdef: bool = False,
) -> Problems:
    subject = Subject(section, path, tbe_file=tbe_file, from_opdef=from_opdef)
    for rule in _AICPU_RULES if section.is_aicpu else _AICORE_RULES:
        yield from rule(subject)


def _preamble(document: ini.IniDocument, path: Path | None) -> Problems:
    subject = Subject(document.preamble, path, tbe_file=False)
    for rule in _LINE_RULES:
        yield from rule(subject)
    for entry in document.preamble.entries[:1]:
        result = "ignores the keys before the first one"
        message = "this key belongs to no op: an op starts with [OpType], and CANN " + (
            result if document.sections else "refuses a file without one"
        )
        yield subject.problem(entry, "error", "no-section", message)


def _repeated_ops(document: ini.IniDocument, path: Path | None) -> Problems:
    first: dict[str, int] = {}
    for section in document.sections:
        if (line := first.setdefault(section.name, section.line)) != section.line:
            message = (
                f"{section.name} is already declared on line {line}. The ops-info JSON "
                "keeps only the last, while kernels are built for both"
            )
            yield Problem("error", message, path, section.line, rule="repeated-op")


def _surroundings(path: Path) -> Problems:
    if ini.is_generated(path):
        message = (
            "the build regenerates the files under autogen/, so edits here will be "
            "overwritten; change the OpDef in op_host/ instead"
        )
        yield Problem("warning", message, path, 1, rule="generated-file")
    for output in ini.json_of(path):
        if _has_stale_tail(output):
            message = (
                f"{output} has text after its JSON. CANN's converter does not shorten "
                "an older, longer file; delete that file or export it again"
            )
            yield Problem("warning", message, path, 1, rule="stale-json")


def _has_stale_tail(path: Path) -> bool:
    try:
        text = read_text(path, max_bytes=64 << 20)
        return bool(text[json.JSONDecoder().raw_decode(text)[1] :].strip())
    except (InputError, ValueError, RecursionError):
        return False
