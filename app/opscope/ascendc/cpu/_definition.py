"""An operator as its own host code describes it, when that is run."""

from typing import Any

import msgspec

from opscope.ascendc.tiling._members import SCALARS, Member, StructLayout


class Port(msgspec.Struct, frozen=True):
    """`dtypes` and `formats` have an entry for each column, unless `any_dtype`."""

    name: str
    optional: bool = False
    dynamic: bool = False
    virtual: bool = False
    dtypes: tuple[int, ...] = ()
    any_dtype: bool = False
    formats: tuple[int, ...] = ()
    follows_dtype: str = ""
    follows_shape: str = ""
    reads_values: bool = False
    sized_by_kernel: bool = False
    initial: tuple[str, ...] = ()


class Attribute(msgspec.Struct, frozen=True):
    name: str
    type: str
    default: Any = None  # floats come as text


class Definition(msgspec.Struct, frozen=True):
    name: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...] = ()
    attributes: tuple[Attribute, ...] = ()
    socs: tuple[str, ...] = ()
    has_tiling: bool = False
    infers_shape: bool = False


def struct_layout(struct: dict[str, Any]) -> StructLayout:
    members = tuple(
        Member(
            field["name"],
            field["type"],
            field["offset"],
            field["count"] or None,
            struct_layout(field["struct"])
            if field["struct"]
            else SCALARS[field["type"]],
        )
        for field in struct["fields"]
    )
    size = struct["size"]
    return StructLayout(struct["name"], "host macros", members, size, 8, size)
