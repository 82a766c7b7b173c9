"""Writes the .ini that CANN's opbuild would, each line with its line in the source."""

import copy
import itertools
import math
import struct
from collections.abc import Iterator
from typing import Any

from opscope.opinfo.ini import enum_dtype, snake_case
from opscope.opinfo.opdef._api import (
    AiCoreConfig,
    Attr,
    Cpu,
    OpDef,
    Param,
    Setting,
    is_enum_list,
)
from opscope.opinfo.opdef._values import Enumerator, Unknown
from opscope.socs import DATA_TYPES

MAX_VARIANTS = 20_000

Lines = Iterator[tuple[str, int]]
Ports = dict[tuple[str, str], Param]  # by side and name

_KINDS = {"DataType": ("ALL", "DTYPE"), "Format": ("ALL", "FORMAT")}
LIST_METHODS = {
    "dtype": "DataType",
    "for_bin_dtype": "DataTypeForBinQuery",
    "format": "Format",
    "for_bin_format": "FormatForBinQuery",
    "unknownshape_format": "UnknownShapeFormat",
}
# A SoC's config replaces these, even by leaving them unset. The rest it only overrides.
_REPLACED = ("ParamType", "InitValue", "OutputShapeDependOnCompute", "Scalar", "To")


class Refused(Exception):
    """opbuild would refuse this. The arguments are the message and the line."""


def aicore_lines(name: str, op: OpDef, config: AiCoreConfig) -> Lines:
    yield f"[{name}]", op.first_line
    ports = _merged(op, config)
    _expand(ports)
    for side in ("input", "output"):
        own = [(port, param) for (s, port), param in ports.items() if s == side]
        for index, (port, param) in enumerate(own):
            for field, line in _port_fields(port, param):
                yield f"{side}{index}.{field}", line
    if op.attrs:
        yield (
            f"attr.list={','.join(op.attrs)}",
            next(iter(op.attrs.values())).first_line,
        )
    for attr_name, attr in op.attrs.items():
        for field, line in _attr_fields(attr):
            yield f"attr_{attr_name}.{field}", line
    defaults = (
        {"aclnnSupport.value": "support_aclnn"} if op.get("EnableFallBack") else {}
    )
    defaults |= {"prebuildPattern.value": "Opaque", "coreType.value": "AiCore"}
    defaults |= dict.fromkeys(("opFile.value", "opInterface.value"), snake_case(name))
    for key, (value, line) in config.settings.items():
        if not isinstance(value, Unknown):
            yield f"{key}={_spelled(value)}", line
    for key, default in defaults.items():
        if key not in config.settings:
            yield f"{key}={default}", op.first_line
    if groups := op.mc2.settings:
        contexts = ",".join(f"mc2_context_{n}" for n in range(len(groups)))
        yield f"mc2.ctx={contexts}", op.mc2.line


def aicpu_lines(name: str, op: OpDef, cpu: Cpu) -> Lines:
    yield f"[{name}]", op.first_line
    for side, params in op.ports.items():
        for index, (port, param) in enumerate(params.items()):
            group = (
                "dynamic_" * (param.get("ParamType") == "DYNAMIC") + f"{side}{index}"
            )
            yield f"{group}.name={port}", param.first_line
            if types := _known(param, "DataType"):
                yield f"{group}.type={','.join(types)}", param.line_of("DataType")
            if formats := _known(param, "Format"):
                yield f"{group}.format={_listed(formats)}", param.line_of("Format")
    for key, (value, line) in sorted(cpu.settings.items()):
        if not isinstance(value, Unknown):
            yield f"{key}={value}", line


def _merged(op: OpDef, config: AiCoreConfig) -> Ports:
    ports: Ports = {}
    for side, params in op.ports.items():
        for name in params | config.ports[side]:
            base, override = params.get(name), config.ports[side].get(name)
            ports[side, name] = param = copy.copy(override or params[name])
            kept = dict(base.settings) if base else {}
            if override:
                gone = [*_REPLACED]
                for kind in _KINDS:
                    if override.settings.keys() & {kind, kind + "List"}:
                        gone += [kind, kind + "List", "Follow"]
                kept = {
                    k: v for k, v in kept.items() if k not in gone
                } | override.settings
            param.settings = kept
    return ports


def _known(param: Param, name: str) -> list[str]:
    """A list of enumerators, or nothing if any part of it could not be evaluated."""
    values = param.get(name)
    return values if is_enum_list(values) else []


def _leader(ports: Ports, param: Param, kind: str) -> Param | None:
    """The input whose dtypes or formats `param` copies."""
    leader = None
    for _ in range(len(ports) + 1):
        name, what = param.get("Follow", (None, None))
        if kind == "DataType" and type(param.get("To")) is str:
            name, what = param.get("To"), "ALL"
        if not isinstance(name, str) or what not in _KINDS[kind]:
            return leader
        if ("input", name) not in ports:
            raise Refused(
                f"there is no input named {name} to follow",
                param.line_of("Follow", "To"),
            )
        param = leader = ports["input", name]
    raise Refused(
        "these ports follow each other in a circle", param.line_of("Follow", "To")
    )


def _expand(ports: Ports) -> None:
    """Turn DataTypeList, FormatList, Follow and the defaults into plain columns."""
    aligned, crossed, followers, fixed = [], [], [], []
    for param, kind in itertools.product(ports.values(), _KINDS):
        is_nd = kind == "Format" and param.settings.keys() & {"Scalar", "ValueDepend"}
        if is_nd:
            fixed.append((param, kind, Enumerator("FORMAT_ND")))
        elif kind == "DataType" and type(param.get("To")) is Enumerator:
            fixed.append((param, kind, param.get("To")))
        elif leader := _leader(ports, param, kind):
            followers.append((param, kind, leader))
        elif _known(param, kind + "List"):
            crossed.append((param, kind))
        elif _known(param, kind):
            aligned.append((param, kind))
        elif kind == "Format" and not param.settings.keys() & {kind, kind + "List"}:
            fixed.append((param, kind, Enumerator("FORMAT_ND")))
    lengths = [len(param.get(kind)) for param, kind in aligned]
    width = max(lengths, key=lengths.count, default=1)
    sizes = [len(param.get(kind + "List")) for param, kind in crossed]
    if width * math.prod(sizes) > MAX_VARIANTS:
        line = next(iter(ports.values())).first_line
        raise Refused(f"these lists make over {MAX_VARIANTS:,} variants", line)
    picks = list(itertools.product(range(width), *map(range, sizes)))
    for param, kind in aligned:
        if len(param.get(kind)) == width:  # the lint reports the others
            _pick(param, kind, kind, [pick[0] for pick in picks])
    for axis, (param, kind) in enumerate(crossed, 1):
        _pick(param, kind + "List", kind, [pick[axis] for pick in picks])
    for param, kind, value in fixed:
        param.settings[kind] = Setting([value] * len(picks), param.line_of(kind))
    for param, kind, leader in followers:
        param.settings[kind] = Setting(leader.get(kind), param.line_of("Follow", "To"))


def _pick(param: Param, source: str, kind: str, indexes: list[int]) -> None:
    count = len(param.get(source))
    for name, target in ((source, kind), (kind + "ForBinQuery",) * 2):
        if len(values := _known(param, name)) >= count:
            picked = [values[index] for index in indexes]
            param.settings[target] = Setting(picked, param.line_of(name))


def _port_fields(name: str, param: Param) -> Lines:
    yield f"name={name}", param.first_line
    for field, method in LIST_METHODS.items():
        if values := _known(param, method):
            yield f"{field}={_listed(values)}", param.line_of(method)
    yield "shape=all", param.first_line
    kind, line = param.get("ParamType"), param.line_of("ParamType")
    kind = kind.lower() if isinstance(kind, str) else "required"
    yield f"paramType={'optional' if kind == 'virtual' else kind}", line
    if kind == "virtual":
        yield "virtual=true", line
    if (depend := param.get("ValueDepend")) in ("REQUIRED", "OPTIONAL"):
        yield f"valueDepend={depend.lower()}", param.line_of("ValueDepend")
    if initial := _init_value(param):
        yield f"initValue={initial}", param.line_of("InitValue")
    if param.get("OutputShapeDependOnCompute"):
        yield (
            "outputShapeDependOnCompute=true",
            param.line_of("OutputShapeDependOnCompute"),
        )


def _init_value(param: Param) -> str:
    def scalar(pair: Any) -> str:
        match pair:
            case [str(kind), int(number) | float(number)] if math.isfinite(number):
                value = f"{number:f}" if kind.startswith("FLOAT") else int(number)
                return f'"type": "{kind.lower()}", "value": {value}'
        raise Refused("InitValue needs a type and a number", param.line_of("InitValue"))

    match param.get("InitValue"):
        case int(number) | float(number):
            return f"{number:.0f}"
        case [[*pair]] | [*pair] if pair and isinstance(pair[0], str):
            return f'{{ "is_list" : false, {scalar(pair)}}}'
        case [*pairs] if pairs:
            dtypes = _known(param, "DataTypeList") or _known(param, "DataType")
            items = {
                enum_dtype(d): scalar(p) for d, p in zip(dtypes, pairs, strict=False)
            }
            listed = ", ".join(
                f'"{dtype}": {{ {item} }}' for dtype, item in items.items()
            )
            return f'{{ "is_list" : true, {listed}}}'
    return ""


def _attr_fields(attr: Attr) -> Lines:
    kind = attr.get("type", "bool")
    is_optional = attr.get("AttrType") == "OPTIONAL"
    yield f"type={kind}", attr.line_of("type")
    yield "value=all", attr.first_line
    yield (
        f"paramType={'optional' if is_optional else 'required'}",
        attr.line_of("AttrType"),
    )
    default = attr.get("default", False)
    if is_optional and not isinstance(default, Unknown):
        yield f"defaultValue={_default(default, kind)}", attr.line_of("default")


def _default(value: Any, kind: str) -> str:
    if type(value) is list:
        if not kind.startswith("list"):  # as in Int({1})
            return _default(value[0], kind) if value else "" if kind == "str" else "0"
        return f"[{','.join(_default(item, kind) for item in value)}]"
    if type(value) is Enumerator:  # as in Int(ge::DT_FLOAT)
        value = DATA_TYPES.get(value, value)
    if not isinstance(value, int | float):
        return _spelled(value)
    if kind.lower().endswith("bool"):
        return _spelled(bool(value))
    if not math.isfinite(value) or abs(value) > 3.4028235e38:
        return str(value * math.inf)
    if kind.lower().endswith("float"):
        return f"{struct.unpack('f', struct.pack('f', value))[0]:g}"
    return str(int(value))


def _spelled(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _listed(values: list[str]) -> str:
    return ",".join(
        enum_dtype(v) if v.startswith("DT_") else v.removeprefix("FORMAT_")
        for v in values
    )
