"""From a request to its space: names for open sizes, and what else is worth varying."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from opscope.accuracy import standard_of
from opscope.ascendc.cpu import (
    Definition,
    Host,
    build_host,
    dtype_columns,
    has_host,
    keys_of,
    operator_source,
)
from opscope.base import CompileError, InputError, Settings, Task, note_input
from opscope.case import Case, case_from_table, case_to_table
from opscope.cpp import read_source
from opscope.golden import signature_of
from opscope.project import SavedCase
from opscope.socs import SOCS
from opscope.sources import is_operator, read_kernel
from opscope.tensors import dtype_named, names_a_tensor
from opscope.tools.sweep._request import (
    MAX_NAMES,
    Range,
    Spec,
    Sweep,
    names_in,
    range_of,
)
from opscope.tools.sweep._space import Option, Space

_LETTERS = "abcdefghijkl"
_LONGEST, _ROWS, _OUTER = 20_000, 200, 16  # default ends of ranges
_FLOATS = (0.0, -1.5, 2.5)
_CONSTANT = re.compile(
    r"(?:=|#\s*define\s+\w+)\s*\(?(\d{1,8})[uUlL]*(?:\s*\*\s*(\d{1,8}))?"
)
_MAX_CONSTANTS = 8


def _names(count: int) -> list[str]:
    return [*_LETTERS[: max(count - 2, 0)], *"mn"[-count:][:count]]


def _specs(case: Case) -> dict[str, Spec]:
    given = case.golden_options.tensors.items()
    return {name: spec for name, text in given if (spec := Spec.of(text))}


def _used_names(case: Case) -> set[str]:
    texts = [
        *map(str, _specs(case).values()),
        *case.operator_options.attributes.values(),
    ]
    return {name for text in texts for name in names_in(text)}


def _default_ranges(case: Case, seen: Mapping[str, int]) -> dict[str, str]:
    """The last axis is the long one. `seen` are sizes that a range must pass."""
    ranges: dict[str, str] = {}
    for dims in (spec.dims for spec in _specs(case).values()):
        for at, dim in enumerate(dims, 1):
            end = _LONGEST if at == len(dims) else _ROWS if len(dims) < 3 else _OUTER
            for name in names_in(dim):
                ranges.setdefault(name, f"0..{max(end, 2 * seen.get(name, 0))}")
    return ranges


def _named(case: Case) -> tuple[Case, dict[str, int]]:
    """Equal sizes are taken to go together, and a size of 1 to be meant."""
    specs = {n: spec for n, spec in _specs(case).items() if spec.values is None}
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


def _host_of(case: Case, settings: Settings, task: Task) -> Host | None:
    """One that does not compile is a failure, which the first run will show."""
    with contextlib.suppress(CompileError):
        if is_operator(case) and has_host(source := operator_source(case)):
            return build_host(source, settings=settings, task=task)
    return None


def _for_operator(request: Sweep, definition: Definition | None) -> Sweep:
    case, seen = request.case, dict[str, int]()
    known = {a.name for a in definition.attributes} if definition else set()
    if own := (known & request.ranges.keys()) - _used_names(case):
        attributes = {**case.operator_options.attributes, **{n: n for n in sorted(own)}}
        case = case.changed(attributes=attributes)
    unused = [name for name in request.ranges if name not in _used_names(case)]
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


def _for_mlir(request: Sweep, settings: Settings, task: Task) -> Sweep:
    case = request.case
    if ranges := _default_ranges(case, {}) | dict(request.ranges):
        return replace(request, ranges=ranges)
    kernel = read_kernel(case, settings=settings, task=task)
    parameters = signature_of(kernel, settings=settings, task=task).parameters
    shapes = (p.shape or () for p in parameters if not p.is_buffer)
    names = _names(min(max((s.count(None) for s in shapes), default=0), len(_LETTERS)))
    like = case.changed(tensors={"x": str(Spec("float32", tuple(names)))})
    return replace(request, ranges=_default_ranges(like, {}))


def _completed(
    request: Sweep, host: Host | None, settings: Settings, task: Task
) -> Sweep:
    if is_operator(request.case):
        return _for_operator(request, host.definition if host else None)
    return _for_mlir(request, settings, task)


def completed(request: Sweep, *, settings: Settings, task: Task) -> Sweep:
    """With a name for each size that can vary, and a range for each name."""
    return _completed(request, _host_of(request.case, settings, task), settings, task)


def _dtype_options(
    case: Case, definition: Definition, lists: Sequence[str]
) -> Iterator[Option]:
    specs = _specs(case)
    if case.build_options.variant is not None or {s.dtype for s in specs.values()} & {
        *lists
    }:
        return
    own = {name: dtype_named(spec.dtype) for name, spec in specs.items()}
    limits = {
        n: v for n in ("rtol", "atol") if (v := getattr(case.criteria, n)) is not None
    }
    coarsest = max((d.epsilon for d in own.values() if d.is_float), default=0.0)
    others = (column for column in dtype_columns(definition, own) if column != own)
    for column in (own, *others) if own else ():
        epsilon = max((d.epsilon for d in column.values() if d.is_float), default=0.0)
        # A tolerance that was chosen for one dtype cannot hold a coarser one.
        wider = {
            n: max(v, 4 * epsilon) for n, v in limits.items() if epsilon > coarsest
        }
        yield Option(
            "/".join(dict.fromkeys(map(str, column.values()))),
            dtypes={name: dtype.name for name, dtype in column.items()},
            choices=wider,
        )


def _attribute_axes(case: Case, definition: Definition) -> Iterator[list[Option]]:
    """Only those that the user left open, and that every reference follows."""
    options = case.golden_options
    for each in definition.attributes:
        name, texts = each.name, options.expect.values()
        is_followed = not options.golden_script and all(
            name in names_in(text) and not names_a_tensor(text) for text in texts
        )
        if name in case.operator_options.attributes or each.default is None:
            continue
        # Other types are axes, modes and counts, of which few values are valid.
        if is_followed and each.type in ("bool", "float"):
            values = (not each.default,) if each.type == "bool" else _FLOATS
            others = (json.dumps(v) for v in values if v != float(each.default))
            yield [
                Option(""),
                *(Option(f"{name}={v}", attributes={name: v}) for v in others),
            ]


def _core_options(case: Case, host: Host) -> Iterator[Option]:
    yield Option("")
    family = {host.source.soc.short_name, *host.definition.socs}
    kin = (
        s for s in SOCS if s.short_name in family and s.split == host.source.soc.split
    )
    counts = {
        soc.vector_cores for soc in kin if soc.system_workspace and soc.vector_cores
    }
    for cores in sorted(counts - {host.platform.cores}):
        if not case.operator_options.cores:
            yield Option(f"{cores} cores", choices={"cores": cores})


def _constants(case: Case, task: Task) -> tuple[int, ...]:
    source = operator_source(case)
    files = (f for f in keys_of(source, task).files if f.is_relative_to(source.folder))
    texts = (case.unsaved.get(file) or read_source(file) for file in files)
    found = (int(a) * int(b or 1) for text in texts for a, b in _CONSTANT.findall(text))
    return tuple(sorted({n for n in found if 32 < n < 1 << 20})[-_MAX_CONSTANTS:])


def space_of(request: Sweep, settings: Settings, task: Task) -> tuple[Sweep, Space]:
    """The request as it is completed. Its paths are absolute, for the workers."""
    standard_of(request.case.criteria)
    root, asked = Path("/"), request
    case = case_from_table(case_to_table(request.case, root), root)
    case = case.changed(
        unsaved={p.absolute(): t for p, t in request.case.unsaved.items()}
    )
    for path in SavedCase("", case).paths:
        note_input(path)
    host = _host_of(case, settings, task)
    request = _completed(replace(request, case=case), host, settings, task)
    case, names = request.case, list(request.ranges)
    unused = tuple(name for name in names if name not in _used_names(case))
    if (
        unused
        and (is_operator(case) or len(unused) < len(names))
        and (host or _specs(case))
    ):
        message = f"nothing has the size {unused[0]}; name it in a --tensor's shape"
        raise InputError(message, case.source)
    if not 0 < len(names) <= MAX_NAMES:
        cause = f"over {MAX_NAMES} ranges" if names else "no size that can vary"
        raise InputError(
            f"has {cause}; name some as in --tensor 'x=float32[m,n]'", case.source
        )
    parsed = {name: range_of(name, text) for name, text in request.ranges.items()}
    lists = {name: r for name, r in parsed.items() if not isinstance(r, Range)}
    axes = [[Option(f"{n}={v}", {n: v}) for v in values] for n, values in lists.items()]
    if host:
        axes.append([*_dtype_options(case, host.definition, [*lists])])
        axes += [*_attribute_axes(case, host.definition), [*_core_options(case, host)]]
    chosen = [
        f"{n}={s}" for n, s in _specs(case).items() if s != _specs(asked.case).get(n)
    ]
    chosen += (
        f"{n}={text}" for n, text in request.ranges.items() if n not in asked.ranges
    )
    space = Space(
        case,
        tuple(r for r in parsed.values() if isinstance(r, Range)),
        tuple(
            tuple(axis) for axis in axes if len(axis) > 1 or any(o.words for o in axis)
        ),
        () if is_operator(case) else unused,
        host is not None,
        _constants(case, task) if is_operator(case) else (),
        (f"Opscope chose {', '.join(chosen)} (--tensor, --range).",) * bool(chosen),
    )
    for text in space.case_at(space.smallest).golden_options.tensors.values():
        if spec := Spec.of(text):
            dtype_named(spec.dtype)
    return request, space
