"""Completes a request: a name for each size that can vary, and a range for each."""

import ast
import contextlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from opscope.ascendc.cpu import (
    Definition,
    Host,
    build_host,
    dtype_columns,
    has_host,
    operator_source,
)
from opscope.base import CompileError, InputError, Settings, Task, read_text
from opscope.case import Case
from opscope.golden import signature_of
from opscope.sources import is_operator, is_python, read_kernel
from opscope.tools.sweep._request import Spec, Sweep, names_in, specs_of

_LETTERS = "abcdefghijkl"
_LONGEST, _ROWS, _OUTER = 20_000, 200, 16  # default ends of ranges


def _names(count: int) -> list[str]:
    return [*_LETTERS[: max(count - 2, 0)], *"mn"[-count:][:count]]


def used_names(case: Case) -> set[str]:
    texts = [
        *map(str, specs_of(case).values()),
        *case.operator_options.attributes.values(),
    ]
    return {name for text in texts for name in names_in(text)}


def _default_ranges(case: Case, seen: Mapping[str, int]) -> dict[str, str]:
    """The last axis is the long one. `seen` are sizes that a range must pass."""
    ranges: dict[str, str] = {}
    for dims in (spec.dims for spec in specs_of(case).values()):
        for at, dim in enumerate(dims, 1):
            end = _LONGEST if at == len(dims) else _ROWS if len(dims) < 3 else _OUTER
            for name in names_in(dim):
                ranges.setdefault(name, f"0..{max(end, 2 * seen.get(name, 0))}")
    return ranges


def _named(case: Case) -> tuple[Case, dict[str, int]]:
    """Equal sizes are taken to go together, and a size of 1 to be meant."""
    specs = {n: spec for n, spec in specs_of(case).items() if spec.values is None}
    dims = [d for spec in specs.values() for d in spec.dims if d.isdecimal()]
    sizes = [*dict.fromkeys(d for d in dims if int(d) > 1)][: len(_LETTERS)]
    names = dict(zip(sizes, _names(len(sizes)), strict=True))
    tensors = {
        tensor: str(spec._replace(dims=tuple(names.get(d, d) for d in spec.dims)))
        for tensor, spec in specs.items()
    }
    return (
        case.changed(tensors={**case.golden_options.tensors, **tensors}),
        {name: int(size) for size, name in names.items()},
    )


def host_of(case: Case, settings: Settings, task: Task) -> Host | None:
    """One that does not compile is a failure, which the first run will show."""
    try:
        if is_operator(case) and has_host(source := operator_source(case)):
            return build_host(source, settings=settings, task=task)
    except CompileError:
        if not specs_of(case):  # without its OpDef, there is no run to make
            raise
    return None


def _for_operator(request: Sweep, definition: Definition | None) -> Sweep:
    case, seen = request.case, dict[str, int]()
    known = {a.name for a in definition.attributes} if definition else set()
    if own := (known & request.ranges.keys()) - used_names(case):
        attributes = {**case.operator_options.attributes, **{n: n for n in sorted(own)}}
        case = case.changed(attributes=attributes)
    unused = [name for name in request.ranges if name not in used_names(case)]
    options = case.golden_options
    if definition and definition.inputs and not (options.tensors or options.inputs):
        port = definition.inputs[0]
        dtypes = next(dtype_columns(definition, {port.name: None}), {})
        spec = Spec(str(dtypes.get(port.name, "float32")), tuple(unused or _names(2)))
        case = case.changed(tensors={port.name: str(spec)})
    elif not (request.ranges or _default_ranges(case, {})):
        case, seen = _named(case)
    return replace(
        request, case=case, ranges=_default_ranges(case, seen) | dict(request.ranges)
    )


def _open_ranges(names: list[str], low: int) -> dict[str, str]:
    like = Case(Path()).changed(tensors={"x": str(Spec("float32", tuple(names)))})
    return {n: f"{low}{text[1:]}" for n, text in _default_ranges(like, {}).items()}


def _for_mlir(request: Sweep, settings: Settings, task: Task) -> Sweep:
    """Names that no tensor has are for the dynamic dimensions, in order."""
    case = request.case
    if ranges := _default_ranges(case, {}):
        return replace(request, ranges=ranges | dict(request.ranges))
    kernel = read_kernel(case, settings=settings, task=task)
    parameters = signature_of(kernel, settings=settings, task=task).parameters
    shapes = [() if p.is_buffer else p.shape or () for p in parameters]
    options = case.golden_options
    given = {name.lstrip("%") for name in options.tensors}
    for at, (each, shape) in enumerate(zip(parameters, shapes, strict=True)):
        name = each.name.lstrip("%")
        if None in shape and (given & {name, str(at)} or any(options.inputs[at:][:1])):
            message = f"the sizes of {name} are given, so they cannot vary; name them"
            raise InputError(message, case.source)
    count = min(max((shape.count(None) for shape in shapes), default=0), len(_LETTERS))
    ranges = dict(request.ranges) or _open_ranges(_names(count), 0)
    return replace(request, ranges=ranges if count else {})


def _parameters(case: Case) -> list[str]:
    """Those of the function that have no default."""
    with contextlib.suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.parse(case.text or read_text(case.source)).body:
            if (
                isinstance(node, ast.FunctionDef)
                and node.name == case.golden_options.entry
            ):
                plain = node.args.args[: len(node.args.args) - len(node.args.defaults)]
                named = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
                return [
                    a.arg for a in (*plain, *(a for a, value in named if not value))
                ]
    return []


def _for_python(request: Sweep) -> Sweep:
    """A function gets each name as a keyword; a module's tensors have theirs."""
    case, given = request.case, request.case.operator_options.attributes
    if ranges := _default_ranges(case, {}):
        return replace(request, ranges=ranges | dict(request.ranges))
    if not case.golden_options.entry:
        raise InputError(
            f"name a function that takes the sizes, as in {case.source.name}:run, or "
            "a module's sizes, as in --tensor 'x=float32[m,n]'",
            case.source,
        )
    known = {*given, *request.ranges}
    ranges = _open_ranges([name for name in _parameters(case) if name not in known], 1)
    ranges |= request.ranges
    keywords = {name: name for name in ranges if name not in used_names(case)}
    return replace(
        request, case=case.changed(attributes=keywords | dict(given)), ranges=ranges
    )


def completed(request: Sweep, *, settings: Settings, task: Task) -> Sweep:
    if is_operator(request.case):
        host = host_of(request.case, settings, task)
        return _for_operator(request, host.definition if host else None)
    if is_python(request.case):
        return _for_python(request)
    return _for_mlir(request, settings, task)
