"""Typed records from the tables of stored files, with errors in the user's words."""

import dataclasses
import reprlib
import tomllib
import types
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from opscope.base._errors import InputError

T = TypeVar("T")

_BOUNDS = {"gt": "above", "ge": "of at least", "lt": "below", "le": "of at most"}
_NOUNS: dict[type, str] = {
    inspect.StrType: "text",
    inspect.IntType: "a whole number",
    inspect.FloatType: "a number",
    inspect.BoolType: "true or false",
    inspect.TupleType: "a list",
}


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}", path) from None


def to_record(kind: type[T], table: object, path: Path | None, key: str = "") -> T:
    """`kind` is a dataclass, a Struct or a field's type; `key` names it in the file."""
    # msgspec lets a dataclass pass over unknown keys, and its errors do not name the
    # key of a mapping. So the parts are converted first.
    is_union = typing.get_origin(kind) in (typing.Union, types.UnionType)
    for option in typing.get_args(kind) if is_union else (kind,):
        for part_kind, part, part_key in _parts(option, table, path, key):
            to_record(part_kind, part, path, part_key)
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        if _is_record(kind) and isinstance(table, dict):
            cause = str(error).replace("Object missing required field", "lacks the key")
            cause = f"{key}: {cause}" if key else cause
        else:
            wanted = _describe(inspect.type_info(kind))
            cause = f"{key} must be {wanted}, not {reprlib.repr(table)}"
        raise InputError(cause, path) from None


def _is_record(kind: Any) -> bool:
    return dataclasses.is_dataclass(kind) or hasattr(kind, "__struct_fields__")


def _parts(
    kind: Any, value: object, path: Path | None, key: str
) -> list[tuple[Any, object, str]]:
    origin, args = typing.get_origin(kind), typing.get_args(kind)
    prefix = f"{key}." if key else ""
    if isinstance(value, list) and (origin is list or args[1:] == (...,)):
        return [(args[0], v, f"item {n} of {key}") for n, v in enumerate(value, 1)]
    if isinstance(value, dict) and origin in (dict, Mapping):
        return [(args[1], v, prefix + k) for k, v in value.items()]
    if isinstance(value, dict) and _is_record(kind):
        hints = typing.get_type_hints(kind, include_extras=True)
        for name in (name for name in value if name not in hints):
            known = ", ".join(hints)
            raise InputError(f"unknown key {prefix}{name}; known: {known}", path)
        return [(hints[k], v, prefix + k) for k, v in value.items()]
    return []


def _describe(kind: inspect.Type) -> str:
    match kind:
        case inspect.UnionType(types=options):
            given = (t for t in options if not isinstance(t, inspect.NoneType))
            return " or ".join(map(_describe, given))
        case inspect.LiteralType(values=values):
            return f"one of {', '.join(map(str, values))}"
        case inspect.CollectionType():
            return "a list"
    limits = ((words, getattr(kind, name, None)) for name, words in _BOUNDS.items())
    bounds = " and ".join(f"{words} {n}" for words, n in limits if n is not None)
    return f"{_NOUNS.get(type(kind), 'a table')} {bounds}".rstrip()
