"""What each key of an op .ini means, as declared in ``data/op_ini.toml``."""

import functools
import keyword
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from opscope.base import read_text, resource_path

PORT_GROUP = re.compile(r"(dynamic_)?(input|output)([0-9]{1,9})")
ATTR_PREFIX = "attr_"


@dataclass(frozen=True)
class Key:
    """The fields are explained at the top of the table."""

    name: str
    help: str
    values: tuple[str, ...] = ()
    check: str = ""
    list: bool = False
    columns: bool = False
    built: bool = False
    free: bool = False
    integer: bool = False
    only: str = ""
    required: bool = False


def dtype_enum(dtype: str) -> str:
    return {"float32": "DT_FLOAT", "bfloat16": "DT_BF16"}.get(
        dtype, f"DT_{dtype.upper()}"
    )


def enum_dtype(enum: str) -> str:
    return {"DT_FLOAT": "float32", "DT_BF16": "bfloat16"}.get(
        enum, enum.removeprefix("DT_").lower()
    )


_TABLE = tomllib.loads(read_text(resource_path("data", "op_ini.toml")))

C_TYPES: Mapping[str, str] = _TABLE["dtypes"]
DTYPE_SETS = {name: text.split() for name, text in _TABLE["dtype_sets"].items()}
RECENT_VALUES = frozenset(_TABLE["recent"].split())
RESERVED_NAMES = frozenset([*_TABLE["reserved"].split(), *keyword.kwlist]) - {
    "async",
    "await",
}
_VALUES = {name: text.split() for name, text in _TABLE["values"].items()} | {
    "dtype": list(C_TYPES),
    "cpu_dtype": [*dict.fromkeys(map(dtype_enum, C_TYPES)), "DT_VARIANT"],
}


def _key(name: str, row: dict[str, Any]) -> Key:
    values = row.pop("values", ())
    return Key(
        name, values=tuple(_VALUES[values] if type(values) is str else values), **row
    )


SCOPES: Mapping[str, Mapping[str, Key]] = {
    scope: {name: _key(name, row) for name, row in _TABLE[scope].items()}
    for scope in ("op", "port", "attr", "cpu", "cpu_port")
}
COLUMN_FIELDS = tuple(key.name for key in SCOPES["port"].values() if key.columns)


def scope_of(key: str, *, aicpu: bool) -> tuple[str, str]:
    """The scope that `key` belongs to, and its name there."""
    group, _, field = key.partition(".")
    if port := PORT_GROUP.fullmatch(group):
        return "cpu_port" if aicpu or port[1] else "port", field
    if group.startswith(ATTR_PREFIX):
        return "attr", field
    return "cpu" if aicpu or group == "opInfo" else "op", key


@functools.lru_cache(maxsize=4096)
def find_key(key: str, aicpu: bool) -> Key | None:
    scope, name = scope_of(key, aicpu=aicpu)
    return SCOPES[scope].get(name)


def respell(value: str, key: Key) -> str | None:
    """The legal value that `value` is plainly another spelling of."""
    legal = {_squash(name): name for name in key.values}
    bare = re.sub(r"^(ge::)?(dt_|format_)?", "", value.strip("\"'").lower())
    alias = _TABLE["aliases"].get(_squash(bare), bare)
    if value.endswith("DT_FLOAT"):
        alias = "float32"
    spellings = (value, alias, bare, dtype_enum(alias))
    return next((legal[s] for s in map(_squash, spellings) if s in legal), None)


def _squash(value: str) -> str:
    return value.lower().replace("_", "")
