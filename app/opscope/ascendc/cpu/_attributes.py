"""An operator's attributes, from the user's text to the bytes that tiling reads."""

import json
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from opscope.ascendc.cpu._definition import Attribute, Definition
from opscope.base import InputError

_PACKING = {"bool": "?", "int": "q", "float": "f"}


def _element(kind: str) -> str:
    return kind[4].lower() + kind[5:]


def _converted(value: Any, kind: str) -> Any:
    if kind.startswith("list"):
        if not isinstance(value, list):
            raise ValueError
        return [_converted(item, _element(kind)) for item in value]
    if isinstance(value, list | dict) or value is None:
        raise ValueError
    if kind == "float" and not isinstance(value, bool):
        return float(struct.unpack("f", struct.pack("f", float(value)))[0])
    if kind == "int" and type(value) is int and -(2**63) <= value < 2**63:
        return value
    if kind == "bool" and str(value).lower() in ("true", "false", "0", "1"):
        return str(value).lower() in ("true", "1")
    if kind == "str":
        return str(value)
    raise ValueError


def parse_value(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def attribute_values(
    definition: Definition, given: Mapping[str, str], path: Path
) -> dict[str, Any]:
    names = [attribute.name for attribute in definition.attributes]
    for name in given.keys() - names:
        known = ", ".join(names) or "none"
        raise InputError(f"has no attribute {name!r}; it has: {known}", path)
    return {a.name: _value(a, given.get(a.name), path) for a in definition.attributes}


def _value(attribute: Attribute, text: str | None, path: Path) -> Any:
    name, kind = attribute.name, attribute.type
    value = attribute.default if text is None else parse_value(text)
    if value is None and text is None:
        raise InputError(f"{name} ({kind}) has no default; give --attr {name}=…", path)
    try:
        return _converted(
            text if kind == "str" and type(value) is not str else value, kind
        )
    except (ValueError, OverflowError):
        raise InputError(
            f"{name} is of type {kind}, which {text} is not", path
        ) from None


def packed(value: Any, kind: str) -> tuple[Any, ...]:
    """Its depth and its bytes, as the host runtime's `ReadAttribute` takes them."""
    if kind == "listListInt":
        return 2, [packed(row, "listInt")[1:] for row in value]
    if kind.startswith("list"):
        return (
            1,
            len(value),
            struct.pack(f"{len(value)}{_PACKING[_element(kind)]}", *value),
        )
    return 0, value if kind == "str" else struct.pack(_PACKING[kind], value)
