"""An op as a record: its ports, attributes, settings and variants."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from opscope.base import InputError
from opscope.opinfo.ini._schema import ATTR_PREFIX, C_TYPES, dtype_enum
from opscope.opinfo.ini._syntax import IniEntry, IniSection, split_list


class Tensor(NamedTuple):
    """One port in one variant."""

    name: str
    is_output: bool
    dtype: str
    format: str


@dataclass(frozen=True)
class Port:
    name: str
    is_output: bool
    line: int
    fields: Mapping[str, str]

    @property
    def param_type(self) -> str:
        return self.fields.get("paramType", "required")

    @property
    def dtypes(self) -> tuple[str, ...]:
        return self.columns("dtype")

    @property
    def formats(self) -> tuple[str, ...]:
        return self.columns("format") or self.columns("unknownshape_format")

    @property
    def is_virtual(self) -> bool:
        return "virtual" in self.fields and not self.is_output

    @property
    def shape_depends_on_compute(self) -> bool:
        return self.fields.get("outputShapeDependOnCompute") == "true"

    def columns(self, field: str) -> tuple[str, ...]:
        return split_list(self.fields.get(field, ""))


@dataclass(frozen=True)
class Attribute:
    name: str
    fields: Mapping[str, str]


@dataclass(frozen=True)
class Op:
    """`socs` holds short names, and is empty where the source does not say."""

    name: str
    line: int
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    attrs: tuple[Attribute, ...]
    settings: Mapping[str, str]
    is_aicpu: bool = False
    socs: tuple[str, ...] = ()

    @property
    def ports(self) -> tuple[Port, ...]:
        return self.inputs + self.outputs

    @property
    def kernel_file(self) -> str:
        return self.settings.get("opFile.value") or snake_case(self.name)

    @property
    def kernel_function(self) -> str:
        return self.settings.get("opInterface.value") or snake_case(self.name)

    @property
    def mc2_contexts(self) -> tuple[str, ...]:
        return split_list(self.settings.get("mc2.ctx", ""))

    @property
    def variant_count(self) -> int:
        """The columns of the first dtype list."""
        lists = (port.fields.get("dtype") for port in self.ports)
        return next((dtypes.count(",") + 1 for dtypes in lists if dtypes), 0)

    def variant(self, index: int) -> tuple[Tensor, ...]:
        """Column `index`, from 0, of each port that has it. Formats default to ND.

        A virtual input is a dummy, which the build always types by column 0.
        """
        count = self.variant_count
        if not 0 <= index < count:
            have = f"variants 0 to {count - 1}" if count else "no dtype lists"
            raise InputError(f"there is no variant {index}: {self.name} has {have}")
        return tuple(
            Tensor(port.name, port.is_output, dtype, (*port.formats[column:], "ND")[0])
            for port in self.ports
            for column in [0 if port.is_virtual else index]
            for dtype in port.dtypes[column : column + 1]
        )

    def defines(self, index: int) -> dict[str, str]:
        return tensor_defines(self.variant(index))


def tensor_defines(tensors: Iterable[Tensor]) -> dict[str, str]:
    """The macros that the build defines for these tensors, given inputs first."""
    defines = {}
    inputs = set()
    for tensor in tensors:
        name = tensor.name.upper()
        if not tensor.is_output:
            inputs.add(name)
        elif name in inputs:
            name += "_REF"
        defines[f"DTYPE_{name}"] = C_TYPES.get(tensor.dtype, "unknown")
        defines[f"ORIG_DTYPE_{name}"] = dtype_enum(tensor.dtype)
        defines[f"FORMAT_{name}"] = f"FORMAT_{tensor.format}"
    return defines


def snake_case(op_type: str) -> str:
    """As CANN derives file names: ``LpNormV2`` is ``lp_norm_v2``."""
    boundary = r"(?<=[^A-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
    return re.sub(boundary, "_", op_type).lower()


def read_op(section: IniSection, socs: tuple[str, ...] = ()) -> Op:
    """What the text says, whatever CANN's readers would make of it."""
    ports = section.ports
    inputs, outputs = (
        tuple(_port(section, group, side == "output") for group in groups)
        for side, groups in section.port_groups.items()
    )
    settings = {
        entry.key: entry.value
        for group, fields in section.groups.items()
        if group not in ports and group != "attr" and not group.startswith(ATTR_PREFIX)
        for entry in fields.values()
    }
    return Op(
        section.name,
        section.line,
        inputs,
        outputs,
        _attributes(section),
        settings,
        section.is_aicpu,
        socs,
    )


def _port(section: IniSection, group: str, is_output: bool) -> Port:
    entries = section.groups[group]
    fields = _values(entries)
    if group.startswith("dynamic_"):
        fields["paramType"] = "dynamic"
    first = entries.get("name") or next(iter(entries.values()))
    return Port(fields.get("name", ""), is_output, first.line, fields)


def _attributes(section: IniSection) -> tuple[Attribute, ...]:
    if section.is_aicpu and not section.get("attr.list"):
        named: dict[str, dict[str, str]] = {}
        for key, entry in section.groups.get("attr", {}).items():
            name, _, field = key.partition(".")
            named.setdefault(name, {})[field] = entry.value
        return tuple(Attribute(*item) for item in named.items())
    return tuple(
        Attribute(name, _values(section.groups.get(ATTR_PREFIX + name, {})))
        for name in split_list(section.value("attr.list"))
        if name
    )


def _values(entries: Mapping[str, IniEntry]) -> dict[str, str]:
    return {field: entry.value for field, entry in entries.items()}
