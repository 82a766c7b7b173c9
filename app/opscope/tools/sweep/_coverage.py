"""The statements of an operator's kernel and tiling function that never ran."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path

from opscope.ascendc.cpu import keys_of, operator_source, statements_run
from opscope.base import Task
from opscope.case import Case
from opscope.cpp import read_source
from opscope.tools.sweep._result import FileCoverage

_OWN_FOLDERS = {"op_host", "op_kernel"}


def file_coverage(
    case: Case, lines: Mapping[tuple[str, int], bool], task: Task
) -> Iterator[FileCoverage]:
    """Shared helpers are left out, but not a kernel that a neighbour lends."""
    source = operator_source(case)
    built: dict[Path, dict[int, bool]] = {}
    for (file, line), has_run in lines.items():
        built.setdefault(Path(file).resolve(), {})[line] = has_run
    folder = source.folder.resolve()
    # The code of a key that was not reached has not even been built.
    unbuilt = {file.resolve() for file in keys_of(source, task).files}
    edited = {path.resolve(): text for path, text in case.unsaved.items()}
    for path in sorted(built.keys() | unbuilt):
        own = built.get(path, {})
        is_lent = (
            any(own.values())
            and _OWN_FOLDERS & {*path.parts}
            and "common" not in path.parts[-4:]
        )
        if not (path.is_relative_to(folder) or is_lent):
            continue
        text = edited.get(path) or read_source(path)
        found = statements_run(text, own, [line for line in own if own[line]])
        stretches = (
            [*group]
            for ran, group in itertools.groupby(found, lambda s: s[2])
            if not ran
        )
        unrun = tuple((group[0][0], group[-1][1]) for group in stretches)
        if found:
            yield FileCoverage(path, len(found), sum(s[2] for s in found), unrun)
