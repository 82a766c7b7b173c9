"""What CANN's build makes of an op: how it reads the lines, and which binaries."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from opscope.opinfo import ini

# The reader appends these to one list per side, without noting whose they are.
POSITIONAL_FIELDS = ("dtype", "format", "paramType")

_LISTS = ("dtype", "format", "for_bin_dtype", "for_bin_format")
_BUILT = {
    scope: tuple(key.name for key in keys.values() if key.built)
    for scope, keys in ini.SCOPES.items()
}
_PLACEHOLDERS = {
    "str": "",
    "int": 0,
    "float": 0.0,
    "bool": False,
    "list_bool": [],
    "list_int": [],
    "list_float": [],
    "list_list_int": [[]],
}


@dataclass(frozen=True)
class Binary:
    """Compiled for `variant`. Those in `shared_by` get no binary of their own."""

    name: str
    variant: int
    shared_by: tuple[int, ...]


@dataclass(frozen=True)
class BuildView:
    """`op` is as the kernel reader sees it. `failure` says why there is no binary."""

    op: ini.Op | None
    binaries: tuple[Binary, ...] = ()
    failure: str = ""

    @property
    def variant_count(self) -> int:
        return self.op.variant_count if self.op else 0


def view_build(section: ini.IniSection) -> BuildView:
    if section.is_aicpu:
        return BuildView(None, (), "an AI CPU op is plain C++, not built per variant")
    if section.header.startswith(ini.BOM):
        return BuildView(None, (), "the byte-order mark hides this op from the build")
    for line, text in section.body():
        if lacks_equals(text):
            return BuildView(
                None, (), f"the build crashes on line {line}, which has no ="
            )
    op = _read_as_built(section)
    failure = next(_gaps(op), "")
    return BuildView(op, () if failure else _list_binaries(op), failure)


def built_prefix(scope: str, name: str) -> str | None:
    """The key that the kernel reader takes `name` for, since it matches by prefix."""
    return next((key for key in _BUILT[scope] if name.startswith(key)), None)


def lacks_equals(text: str) -> bool:
    """Whether the kernel reader takes a line for one of its keys, and finds no =."""
    return "=" not in text and bool(
        built_prefix(*ini.scope_of(text.strip(), aicpu=False))
    )


def built_name(header: str) -> str:
    return header.replace(" ", "").strip()[1:-1]


def _read_as_built(section: ini.IniSection) -> ini.Op:
    parts = (
        (n, text.replace(" ", "").strip().split("=")) for n, text in section.body()
    )
    pairs = [(line, part[0], part[1]) for line, part in parts if len(part) > 1]
    settings: dict[str, str] = {}
    attrs: dict[str, dict[str, str]] = {}
    for _, key, value in pairs:
        group, _, field = key.partition(".")
        if (name := built_prefix("op", key)) == "attr.list":
            attrs = {attr: attrs.get(attr, {}) for attr in value.split(",")}
        elif name:
            settings[name] = value
        elif group.startswith(ini.ATTR_PREFIX) and (
            name := built_prefix("attr", field)
        ):
            attrs.get(group.removeprefix(ini.ATTR_PREFIX), {})[name] = value
    return ini.Op(
        built_name(section.header),
        section.line,
        _ports_as_built(pairs, "input"),
        _ports_as_built(pairs, "output"),
        tuple(ini.Attribute(*item) for item in attrs.items()),
        settings,
    )


def _ports_as_built(
    pairs: list[tuple[int, str, str]], side: str
) -> tuple[ini.Port, ...]:
    ports: list[tuple[int, dict[str, str]]] = []
    lists = defaultdict(list)
    for line, key, value in pairs:
        group, _, field = key.partition(".")
        name = built_prefix("port", field)
        if name == "name":
            if group == f"{side}{len(ports)}":
                ports.append((line, {name: value}))
        elif name and ports and group == f"{side}{len(ports) - 1}":
            if name in POSITIONAL_FIELDS:
                lists[name].append(value)
            else:
                ports[-1][1][name] = value
    for name, values in lists.items():
        for (_, fields), value in zip(ports, values, strict=False):
            fields[name] = value
    return tuple(ini.Port(f["name"], side == "output", line, f) for line, f in ports)


def replay_mode(op_type: str, batch: str, iterate: str) -> str:
    """Replay is no key of the .ini: the build is handed two ``;`` lists of ops."""
    if op_type in batch.split(";"):
        return "batch"
    return "iterator" if op_type in iterate.split(";") else "none"


def _list_binaries(op: ini.Op) -> tuple[Binary, ...]:
    lists = [{field: port.columns(field) for field in _LISTS} for port in op.ports]
    kept, queries = _share_binaries(lists, op.variant_count)
    owners = {column: head for head, group in queries.items() for column in group}
    built: dict[object, int] = {}
    for column in kept:
        signature = tuple(
            (columns["dtype"][column], columns["format"][column])
            for port, columns in zip(op.ports, lists, strict=True)
            if port.param_type in ("required", "dynamic")
        )
        owners[column] = built.setdefault(signature, column)
    shared = defaultdict(list)
    for column, owner in sorted(owners.items()):
        if column != owners[owner]:
            shared[owners[owner]].append(column)
    return tuple(
        Binary(_name(op, lists, c, queries.get(c, [])), c, tuple(shared[c]))
        for c in built.values()
    )


def _gaps(op: ini.Op) -> Iterator[str]:
    """Why the script that lists the binaries would crash."""
    count = op.variant_count
    if count == 0:
        yield "the build finds no dtype list, so it can prebuild nothing"
    for port in op.ports:
        for field in POSITIONAL_FIELDS:
            if not port.fields.get(field):
                yield f"the build finds no {field} for {port.name}, and stops"
        for field in _LISTS:
            if 0 < (have := len(port.columns(field))) < count:
                yield (
                    f"the build needs {count} columns, finds {have} in the {field} of "
                    f"{port.name}, and stops"
                )
    for port in op.inputs:
        if "initValue" in port.fields:
            yield f"the build aborts on the initValue of input {port.name}"
    for attr in op.attrs:
        if attr.name in ini.RESERVED_NAMES:
            yield f"the build aborts on the reserved name {attr.name}"
        if "type" not in attr.fields:
            yield f"the build finds no type for attribute {attr.name}, and stops"


_Lists = list[dict[str, tuple[str, ...]]]


def _share_binaries(
    lists: _Lists, count: int
) -> tuple[list[int], dict[int, list[int]]]:
    """The columns that for_bin lists leave to build, and those that each serves."""
    if not any(port["for_bin_dtype"] or port["for_bin_format"] for port in lists):
        return list(range(count)), {}
    own = [port[f] for port in lists for f in ("dtype", "format")]
    wanted = [p[f"for_bin_{f}"] or p[f] for p in lists for f in ("dtype", "format")]
    columns = {tuple(row[c] for row in own): c for c in range(count)}
    groups = defaultdict(list)
    for column in range(count):
        groups[tuple(row[column] for row in wanted)].append(column)
    kept: list[int] = []
    queries = {}
    for signature, group in groups.items():
        head = columns.get(signature)
        if head is None or group == [head]:
            kept += group
        else:
            queries[head] = group
    for head in queries.keys() & set(kept):
        queries[head].append(head)
    if len(kept) + len(queries) == count:
        return list(range(count)), queries
    return sorted({*kept, *queries}), queries


def _name(op: ini.Op, lists: _Lists, column: int, query: list[int]) -> str:
    """The op type and the MD5 of the JSON that describes the binary to the compiler."""
    node: dict[str, Any] = {"bin_filename": "", "inputs": [], "outputs": []}
    for port, columns in zip(op.ports, lists, strict=True):
        side = node["outputs" if port.is_output else "inputs"]
        tensor: dict[str, Any] = {"name": port.name, "index": len(side)}
        for field in ("dtype", "format"):
            tensor[field] = columns[field][column]
            if query:
                tensor[f"{field}ForBinQuery"] = [columns[field][c] for c in query]
        tensor |= {
            "paramType": port.param_type,
            "shape": [-2],
            "format_match_mode": "FormatAgnostic",
        }
        side.append([tensor] if port.param_type == "dynamic" else tensor)
    for attr in op.attrs:
        kind = ini.snake_case(attr.fields["type"])
        node.setdefault("attrs", []).append(
            {"name": attr.name, "dtype": kind, "value": _PLACEHOLDERS.get(kind)}
        )
    text = json.dumps({"op_type": op.name, "op_list": [node]}, indent=2)
    return f"{op.name}_{hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()}"
