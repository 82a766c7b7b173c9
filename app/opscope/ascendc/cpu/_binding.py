"""Makes a call of what the user gave, and of what follows from that."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from opscope.ascendc.cpu._attributes import attribute_values, parse_value
from opscope.ascendc.cpu._definition import Definition, Port
from opscope.ascendc.cpu._host import Host
from opscope.ascendc.cpu._invocation import BY_NUMBER, Invocation, Operand, in_column
from opscope.ascendc.cpu._program import MAX_BYTES
from opscope.base import CompileError, InputError, Task, UnsupportedError
from opscope.case import OUTPUT_MARK, Case
from opscope.socs import DATA_TYPES, FORMATS
from opscope.tensors import (
    DType,
    dtype_of,
    generated_spec,
    load_array,
)

DEFAULT_SHAPE = (37, 1001)  # several cores, several tiles, and a tail of each
MAX_TENSOR_BYTES = 1 << 32


class RefusedError(CompileError):
    """The operator's own host code says that it does not take this call."""


def _operand(name: str, port: int, spec: str, known: Port, path: Path) -> Operand:
    if generated := generated_spec(spec):
        operand = Operand(name, port, *generated)
    else:
        only = BY_NUMBER.get(known.dtypes[0]) if len(set(known.dtypes)) == 1 else None
        array = np.array(load_array(spec, dtype=only), order="C")
        operand = Operand(name, port, dtype_of(array), array.shape, array, spec)
    if operand.dtype.cann not in DATA_TYPES:
        raise InputError(f"{name} is {operand.dtype}, which CANN does not have", path)
    return _limited(operand, path)


def _limited(operand: Operand, path: Path) -> Operand:
    if len(operand.shape) > 25 or max(operand.shape, default=0) >= 2**63:
        raise InputError(f"{operand} is beyond what a shape can hold", path)
    return operand


def _given(
    ports: Sequence[Port], specs: dict[str, str], path: Path, mark: str = ""
) -> list[Operand]:
    """Takes the specs of these ports out of `specs`."""
    operands = []
    for at, port in enumerate(ports):
        number = r"\d{0,4}" * port.dynamic
        pattern = f"({re.escape(port.name)}({number}))(?:{re.escape(mark)})?"
        others = {each.name for each in ports if each is not port}
        found = [
            m for n in specs if (m := re.fullmatch(pattern, n)) and n not in others
        ]
        found.sort(key=lambda match: int(match[2] or 0))
        operands += [_operand(m[1], at, specs.pop(m[0]), port, path) for m in found]
    return operands


def _column(host: Host, call: Invocation, wanted: Sequence[Operand] = ()) -> int:
    """The first that has these dtypes; if several do, one with `wanted` and plain."""
    definition = call.definition
    ports = (*definition.inputs, *definition.outputs)
    count = max((len(p.dtypes) for p in ports if not p.any_dtype), default=1) or 1

    def holds(port: Port, column: int, operand: Operand) -> bool:
        number = DATA_TYPES[operand.dtype.cann]
        if port.any_dtype or not port.dtypes:
            return number in port.dtypes or not port.dtypes
        return in_column(port.dtypes, column, -1) == number

    def rank(column: int) -> tuple[int, int]:
        unlike = sum(not holds(definition.outputs[y.port], column, y) for y in wanted)
        formats = (replace(call, column=column).format_of(port) for port in ports)
        return unlike, sum(number != FORMATS["FORMAT_ND"] for number in formats)

    chosen = host.source.case.build_options.variant
    columns = [
        column
        for column in range(count)
        if all(holds(p, column, x) for p in ports for x in call.operands_of(p))
        and chosen in (None, column)
    ]
    if not columns:
        given = [p for p in ports if call.operands_of(p)]
        rows = dict.fromkeys(
            ", ".join(
                str(BY_NUMBER.get(in_column(p.dtypes, c, -1), "?")) for p in given
            )
            for c in range(count)
        )
        asked = ", ".join(f"{p.name} {call.dtype_of(p)}" for p in given)
        which = "no column" if chosen is None else f"no column {chosen} (--variant)"
        raise InputError(
            f"{which} of the OpDef has {asked}; it has {'; '.join(list(rows)[:12])}",
            host.source.folder,
        )
    return min(columns, key=rank)


def _with_inputs(host: Host, call: Invocation) -> Invocation:
    """A required input that was left out is like the first that was given."""
    inputs, guessed = list(call.inputs), []
    first = [x for x in inputs if x.port == inputs[0].port]
    for at, port in enumerate(call.definition.inputs):
        if not (port.optional or port.virtual or call.operands_of(port)):
            shapes = [x.shape for x in first] or [DEFAULT_SHAPE]
            for number, shape in enumerate(shapes if port.dynamic else shapes[:1]):
                name = port.name + str(number) * (len(shapes) > 1 and port.dynamic)
                inputs.append(Operand(name, at, _dtype(host, call, port), shape))
                guessed.append(name)
    inputs.sort(key=lambda operand: operand.port)
    return replace(call, inputs=tuple(inputs), guessed=tuple(guessed))


def _dtype(host: Host, call: Invocation, port: Port) -> DType:
    followed = (x.dtype for x in call.inputs if x.name == port.follows_dtype)
    if dtype := next(followed, None) or call.dtype_of(port):
        return dtype
    message = f"the dtype of {port.name} is not known; give it with --tensor"
    raise InputError(message, host.source.folder)


def _open_outputs(host: Host, call: Invocation) -> list[Operand]:
    """Those that were not given, shaped like the input that each follows, if any."""
    outputs = []
    lists = (
        x for p in call.definition.inputs if p.dynamic for x in call.operands_of(p)
    )
    members = list(lists)
    count = sum(x.port == members[0].port for x in members) or 1
    for at, port in enumerate(call.definition.outputs):
        if not (port.virtual or call.operands_of(port)):
            for number in range(count if port.dynamic else 1):
                name = port.name + str(number) * (port.dynamic and count > 1)
                like = (x for x in call.inputs if x.name in (name, port.follows_shape))
                shape = next((x.shape for x in like), (-1,))
                outputs.append(Operand(name, at, _dtype(host, call, port), shape))
    return outputs


def refusal(
    what: str, host: Host, call: Invocation, errors: Sequence[Any]
) -> Exception:
    """The operator's own first message; that of a shape we chose asks for another."""
    words, place = "and gives no reason", (host.source.folder, None)
    if errors:
        words, place = f"saying: {errors[0].message}", (errors[0].path, errors[0].line)
    shapes = ", ".join(map(str, call.inputs[:8]))
    if call.guessed:
        names = ", ".join(call.guessed)
        advice = f"Opscope chose the shape of {names}; give it with --tensor"
        return InputError(f"{what} refuses {shapes}, {words}. {advice}", *place)
    error = RefusedError(f"{what} refuses {shapes}, {words}", *place)
    error.others = tuple(CompileError(e.message, e.path, e.line) for e in errors[1:])
    return error


def _with_outputs(host: Host, call: Invocation, task: Task) -> Invocation:
    case, given = host.source.case, call.outputs
    outputs = sorted([*given, *_open_outputs(host, call)], key=lambda y: y.port)
    if len(outputs) > len(given) and call.definition.infers_shape:
        blank = [y if -1 not in y.shape else replace(y, shape=()) for y in outputs]
        request = replace(call, outputs=tuple(blank)).request(case.golden_options)
        reply = host.step("infer", request, task)
        if reply.result is None:
            raise refusal("shape inference", host, call, reply.errors)
        found = [
            replace(
                y, dtype=BY_NUMBER.get(r["dtype"], y.dtype), shape=tuple(r["shape"])
            )
            for y, r in zip(outputs, reply.result, strict=True)
        ]
        call = replace(call, column=_column(host, call, found))
        ports = call.definition.outputs
        outputs = [
            y if y in given else replace(new, dtype=_dtype(host, call, ports[y.port]))
            for y, new in zip(outputs, found, strict=True)
        ]
    for output in (y for y in outputs if min(y.shape, default=0) < 0):
        message = f"nothing infers the shape of {output.name}; give it with --tensor"
        raise (host.unbuilt or [InputError(message, host.source.folder)])[0]
    return replace(call, outputs=tuple(outputs))


def _specs(case: Case, ports: Sequence[Port]) -> dict[str, str]:
    options = case.golden_options
    if len(options.inputs) > len(ports):
        message = f"{len(options.inputs)} files are given for {len(ports)} inputs"
        raise InputError(message, case.source)
    listed = zip(ports, options.inputs, strict=False)
    return {port.name: file for port, file in listed if file} | dict(options.tensors)


def _refuse_rest(specs: Mapping[str, str], ports: Sequence[Port], path: Path) -> None:
    for name in specs:
        known = ", ".join(dict.fromkeys(p.name + "0…" * p.dynamic for p in ports))
        twice = name.endswith(OUTPUT_MARK)
        cause = "is given twice" if twice else f"is none of its tensors: {known}"
        raise InputError(f"{name.removesuffix(OUTPUT_MARK)!r} {cause}", path)


def _in_place(call: Invocation, case: Case) -> Invocation:
    """An input that has a reference is one that the kernel updates."""
    names = case.golden_options.expect.keys() - {y.name for y in call.outputs}
    updated = [replace(x, port=-1) for x in call.inputs if x.name in names]
    return replace(call, outputs=(*call.outputs, *updated))


def bind(host: Host, *, task: Task) -> Invocation:
    case, definition, path = host.source.case, host.definition, host.source.folder
    specs = _specs(case, definition.inputs)
    inputs = _given(definition.inputs, specs, path)
    outputs = _given(definition.outputs, specs, path, OUTPUT_MARK)
    _refuse_rest(specs, (*definition.inputs, *definition.outputs), path)
    attributes = attribute_values(definition, case.operator_options.attributes, path)
    call = Invocation(definition, tuple(inputs), tuple(outputs), attributes)
    call = _with_inputs(host, replace(call, column=_column(host, call)))
    return _in_place(_with_outputs(host, call, task), case)


def bind_entry(case: Case, name: str, parameters: Sequence[str]) -> Invocation:
    """For a kernel that is launched directly, of which only parameters are known."""
    ports, path = tuple(Port(name) for name in parameters), case.source
    specs = _specs(case, ports)
    inputs = _given(ports, specs, path)
    numbers = {n: parse_value(v) for n, v in case.operator_options.attributes.items()}
    _refuse_rest(specs | {n: "" for n in numbers if n not in parameters}, ports, path)
    for key in (
        n for n, value in numbers.items() if not isinstance(value, int | float)
    ):
        raise InputError(f"{key} must be a number; give a struct with --tensor", path)
    given = {*numbers, *(x.name for x in inputs), "workspace"}
    if missing := [parameter for parameter in parameters if parameter not in given]:
        raise InputError(
            f"{name} is launched directly, so give {', '.join(missing)}: a pointer "
            "with --tensor, and a number with --attr",
            path,
        )
    return _in_place(
        Invocation(Definition(name, ports), tuple(inputs), (), numbers), case
    )


def require_room(call: Invocation, path: Path) -> None:
    """Each tensor is held with two shadows of its size."""
    operands = (*call.inputs, *call.outputs)
    largest = max((x.nbytes for x in operands), default=0)
    if largest > MAX_TENSOR_BYTES or 3 * sum(x.nbytes for x in operands) > MAX_BYTES:
        raise UnsupportedError(
            f"its tensors are too large to run here: each may have "
            f"{MAX_TENSOR_BYTES >> 30} GiB, and all together "
            f"{MAX_BYTES / 3 / 2**30:.1f} GiB",
            path,
        )
