"""From a request to the space that is searched."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from opscope.accuracy import standard_of
from opscope.ascendc.cpu import keys_of, operator_source
from opscope.base import InputError, Settings, Task, note_input
from opscope.case import Case, case_from_table, case_to_table
from opscope.cpp import read_source
from opscope.project import SavedCase
from opscope.sources import is_operator, is_python
from opscope.tensors import dtype_named
from opscope.tools.sweep._naming import completed, host_of, used_names
from opscope.tools.sweep._options import operator_axes
from opscope.tools.sweep._request import MAX_NAMES, Range, Sweep, range_of, specs_of
from opscope.tools.sweep._space import Option, Space

_CONSTANT = re.compile(
    r"(?:=|#\s*define\s+\w+)\s*\(?(\d{1,8})[uUlL]*(?:\s*\*\s*(\d{1,8}))?"
)
_MAX_CONSTANTS = 8
_USUAL_TILES = (256, 1024, 4096)


def _absolute(case: Case) -> Case:
    """Workers have folders of their own."""
    if is_python(case):
        case = case.changed(directory=case.script_options.directory or Path.cwd())
    root, unsaved = Path("/"), {p.absolute(): t for p, t in case.unsaved.items()}
    return case_from_table(case_to_table(case, root), root).changed(unsaved=unsaved)


def _own_files(case: Case, task: Task) -> Iterator[Path]:
    if is_operator(case):
        source = operator_source(case)
        files = keys_of(source, task).files
        yield from (file for file in files if file.is_relative_to(source.folder))
    elif is_python(case):
        yield case.source


def _constants(case: Case, task: Task) -> tuple[int, ...]:
    texts = (
        case.unsaved.get(file) or read_source(file) for file in _own_files(case, task)
    )
    found = (int(a) * int(b or 1) for text in texts for a, b in _CONSTANT.findall(text))
    return tuple(sorted({n for n in found if 32 < n < 1 << 20})[-_MAX_CONSTANTS:])


def _dims(request: Sweep) -> tuple[str, ...]:
    """The names that are for an MLIR kernel's dynamic dimensions."""
    case, names = request.case, request.ranges
    if not 0 < len(names) <= MAX_NAMES:
        cause = f"over {MAX_NAMES} ranges" if names else "no size that can vary"
        advice = "name some as in --tensor 'x=float32[m,n]'"
        raise InputError(f"has {cause}; {advice}", case.source)
    unused = tuple(name for name in names if name not in used_names(case))
    if unused and specs_of(case) and (is_operator(case) or len(unused) < len(names)):
        message = f"nothing has the size {unused[0]}; name it in a --tensor's shape"
        raise InputError(message, case.source)
    return () if is_operator(case) else unused


def _notes(asked: Sweep, request: Sweep) -> tuple[str, ...]:
    given, specs = specs_of(asked.case), specs_of(request.case).items()
    chosen = [f"{name}={spec}" for name, spec in specs if spec != given.get(name)]
    chosen += (
        f"{n}={text}" for n, text in request.ranges.items() if n not in asked.ranges
    )
    return (f"Opscope chose {', '.join(chosen)} (--tensor, --range).",) * bool(chosen)


def space_of(asked: Sweep, settings: Settings, task: Task) -> tuple[Sweep, Space]:
    """With the request as it is completed."""
    standard_of(asked.case.criteria)
    case = _absolute(asked.case)
    for path in SavedCase("", case).paths:
        note_input(path)
    request = completed(replace(asked, case=case), settings=settings, task=task)
    case, dims = request.case, _dims(request)
    parsed = {name: range_of(name, text) for name, text in request.ranges.items()}
    lists = {name: each for name, each in parsed.items() if not isinstance(each, Range)}
    axes = [tuple(Option(f"{n}={v}", {n: v}) for v in lists[n]) for n in lists]
    if host := host_of(case, settings, task):
        axes += (axis for axis in operator_axes(case, host, lists) if len(axis) > 1)
    space = Space(
        case,
        tuple(each for each in parsed.values() if isinstance(each, Range)),
        tuple(axes),
        dims,
        host is not None,
        (*_constants(case, task), *_USUAL_TILES * (host is None)),
        _notes(asked, request),
    )
    for spec in specs_of(space.case_at(space.smallest)).values():
        dtype_named(spec.dtype)  # so that a slip is an error, and not a refusal
    return request, space
