"""The .ini text of new ops: from a template, or from msopgen's JSON."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from opscope.base import InputError, read_text, resource_path
from opscope.opinfo.ini import DTYPE_SETS, RECENT_VALUES, SCOPES, respell, snake_case

MAX_JSON_BYTES = 16 << 20

_MINDSPORE_TYPE = re.compile(r"([IUF]|BOOL)([0-9]*)_(\w+)")
_TABLE = tomllib.loads(read_text(resource_path("data", "op_templates.toml")))

TEMPLATES: Mapping[str, Mapping[str, Any]] = _TABLE["templates"]


def op_from_template(template: str, op_type: str) -> str:
    body = TEMPLATES[template]
    if lines := body.get("lines"):
        return f"[{_name(op_type, 'the op type')}]\n{lines}"
    return "".join(f"{line}\n" for line in _op_lines({"op": op_type, **body}))


def ops_from_msopgen(path: Path) -> str:
    try:
        data = json.loads(read_text(path, max_bytes=MAX_JSON_BYTES))
        ops = _records([data] if isinstance(data, dict) else data, "the file")
        if not ops:
            raise InputError("it describes no op")
        return "".join(f"{line}\n" for op in ops for line in _op_lines(op))
    except json.JSONDecodeError as error:
        raise InputError(f"not JSON: {error.msg}", path, error.lineno) from None
    except (RecursionError, ValueError):
        raise InputError("not msopgen's JSON: it cannot be read", path) from None
    except InputError as error:
        raise InputError(error.message, path, error.line) from None


def _op_lines(op: Mapping[str, Any]) -> Iterator[str]:
    if "op" not in op:
        raise InputError('not msopgen\'s JSON: an entry has no "op"')
    name = _name(op["op"], "the op type")
    yield f"[{name}]"
    for side in ("input", "output"):
        for index, port in enumerate(_records(op.get(f"{side}_desc"), f"{side}_desc")):
            yield from (f"{side}{index}.{field}" for field in _port_fields(port))
    attrs = _records(op.get("attr"), "attr")
    names = [_name(attr.get("name"), "an attribute's name") for attr in attrs]
    if names:
        yield f"attr.list={','.join(names)}"
    for attr_name, attr in zip(names, attrs, strict=True):
        yield from (f"attr_{attr_name}.{field}" for field in _attr_fields(attr))
    yield from _TABLE["flags"].split()
    yield f"opFile.value={snake_case(name)}"
    yield f"opInterface.value={snake_case(name)}"


def _port_fields(port: Mapping[str, Any]) -> Iterator[str]:
    name = _name(port.get("name"), "a port's name")
    types, formats = _words(port.get("type")), _words(port.get("format")) or ["ND"]
    if types and all(pairs := [_MINDSPORE_TYPE.fullmatch(kind) for kind in types]):
        types, formats = _from_mindspore([pair for pair in pairs if pair])
    if len(formats) == 1:
        formats *= len(types)
    elif len(types) == 1:
        types *= len(formats)
    if not types or len(types) != len(formats):
        raise InputError(f"{name} has {len(types)} types and {len(formats)} formats")
    columns = [
        (_value(dtype, "port", "dtype", name), _value(layout, "port", "format", name))
        for kind, layout in zip(types, formats, strict=True)
        for dtype in DTYPE_SETS.get(kind.lower(), [kind])
    ]
    dtypes = ("float32" if dtype == "float" else dtype for dtype, _ in columns)
    layouts = ",".join(layout for _, layout in columns)
    yield f"name={name}"
    yield f"dtype={','.join(dtypes)}"
    yield f"format={layouts}"
    yield f"unknownshape_format={layouts}"
    yield "shape=all"
    kind = port.get("param_type") or "required"
    yield f"paramType={_value(kind, 'port', 'paramType', name)}"


def _from_mindspore(pairs: list[re.Match[str]]) -> tuple[list[str], list[str]]:
    """Its names join dtype and layout: ``F16_Default``, ``I8_FracNZ``."""
    kinds = {"I": "int", "U": "uint", "F": "float", "BOOL": "bool"}
    layouts = {"Default": "ND", "None": "ND"}
    return (
        [kinds[pair[1]] + pair[2] for pair in pairs],
        [layouts.get(pair[3], pair[3].replace("Frac", "FRACTAL_")) for pair in pairs],
    )


def _attr_fields(attr: Mapping[str, Any]) -> Iterator[str]:
    kind = _value(attr.get("type"), "attr", "type", attr["name"])
    yield f"type={kind}"
    yield "value=all"
    param_type = attr.get("param_type") or "required"
    yield f"paramType={_value(param_type, 'attr', 'paramType', attr['name'])}"
    default = attr.get("default_value")
    if default is None or (default == "" and kind != "str"):
        return
    if not isinstance(default, str):
        default = json.dumps(default, separators=(",", ":"))
    elif kind.startswith("list"):  # C++ projects write their lists in braces
        default = default.replace("{", "[").replace("}", "]")
    yield f"defaultValue={' '.join(default.split())}"


def _records(value: object, where: str) -> list[Mapping[str, Any]]:
    value = [] if value is None else value
    if not isinstance(value, list) or not all(isinstance(v, dict) for v in value):
        raise InputError(f"not msopgen's JSON: {where} must be a list of objects")
    return value


def _words(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value] if value else []
    return [word.strip() for item in items for word in str(item).split(",")]


def _name(value: object, what: str) -> str:
    if not isinstance(value, str) or not re.fullmatch(
        r"[A-Za-z_]\w*", value.strip(), re.ASCII
    ):
        raise InputError(f"{what} must be a C identifier, unlike {value!r}")
    return value.strip()


def _value(value: object, scope: str, field: str, owner: str) -> str:
    text = str(value).strip()
    if legal := text if text in RECENT_VALUES else respell(text, SCOPES[scope][field]):
        return legal
    raise InputError(f"{owner} has the unknown {field} {value!r}")
