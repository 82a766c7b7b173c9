"""Inputs and outputs that the user gives by name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from opscope.base import InputError
from opscope.case import GoldenOptions
from opscope.tensors import DType, Shape, dtype_named, parse_shape

_TO_GENERATE = re.compile(r"\s*(\w+)\s*\[([^\]]*)\]\s*")


@dataclass(frozen=True)
class InputSpec:
    """A tensor's `file`, what to generate, or the input whose buffer it shares."""

    file: str = ""
    dtype: DType | None = None
    shape: Shape | None = None
    same_as: int | None = None


def position_of(name: str, names: Sequence[str], what: str, path: Path | None) -> int:
    """By its name in the IR, with or without the ``%``, or else by its number."""
    plain = [known.lstrip("%") for known in names]
    wanted = name.strip().lstrip("%")
    if wanted.isdecimal() and int(wanted) < len(names):
        return int(wanted)
    if wanted in plain and not wanted.isdecimal():
        return plain.index(wanted)
    known = ", ".join(str(at) if n.isdecimal() else n for at, n in enumerate(plain))
    raise InputError(f"has no {what} {name!r}; it has: {known or 'none'}", path)


def input_specs(
    options: GoldenOptions, names: Sequence[str], entry: str, path: Path | None
) -> dict[int, InputSpec]:
    """By position, from both `inputs` and `tensors`."""
    listed = {"files": options.inputs, "distributions": options.distributions}
    for what, given in listed.items():
        if any(given[len(names) :]):
            raise InputError(
                f"{len(given)} {what} are given, but @{entry} has {len(names)} inputs",
                path,
            )
    specs = {at: InputSpec(file) for at, file in enumerate(options.inputs) if file}
    for name, spec in options.tensors.items():
        at = position_of(name, names, "input", path)
        if at in specs:
            raise InputError(f"the input {names[at]} is given twice", path)
        if found := _TO_GENERATE.fullmatch(spec):
            specs[at] = InputSpec("", dtype_named(found[1]), parse_shape(found[2]))
        elif re.fullmatch(r"%?\w+", spec):
            specs[at] = InputSpec(same_as=position_of(spec, names, "input", path))
        else:
            specs[at] = InputSpec(spec)
    return specs
