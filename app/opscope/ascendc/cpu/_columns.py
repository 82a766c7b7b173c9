"""The dtypes that an operator declares for the tensors of a call."""

import re
from collections.abc import Iterator, Mapping

from opscope.ascendc.cpu._definition import Definition, Port
from opscope.ascendc.cpu._invocation import BY_NUMBER, in_column
from opscope.case import OUTPUT_MARK
from opscope.tensors import DType


def _port_of(definition: Definition, name: str) -> Port | None:
    ports = (*definition.inputs * (not name.endswith(OUTPUT_MARK)), *definition.outputs)
    name = name.removesuffix(OUTPUT_MARK)
    members = (
        p for p in ports if p.dynamic and re.fullmatch(rf"{re.escape(p.name)}\d+", name)
    )
    return next((port for port in ports if port.name == name), next(members, None))


def dtype_columns(
    definition: Definition, tensors: Mapping[str, DType | None]
) -> Iterator[dict[str, DType]]:
    """Each distinct choice. A port with no column follows the first, if it did."""
    ports = {name: _port_of(definition, name) for name in tensors}
    first, seen = next(iter(tensors), ""), []
    for column in range(max((len(p.dtypes) for p in ports.values() if p), default=0)):
        chosen: dict[str, DType] = {}
        for name, port in ports.items():
            dtype = tensors[name]
            if port and port.dtypes and (name == first or not port.any_dtype):
                dtype = BY_NUMBER.get(in_column(port.dtypes, column, -1))
            elif dtype == tensors[first]:
                dtype = chosen.get(first, dtype)
            if dtype:
                chosen[name] = dtype
        if len(chosen) == len(tensors) and chosen not in seen:
            seen.append(chosen)
            yield chosen
