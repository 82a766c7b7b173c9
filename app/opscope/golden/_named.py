"""Inputs and outputs that the user gives by name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from opscope.base import InputError
from opscope.case import OUTPUT_MARK, GoldenOptions
from opscope.tensors import DType, Shape, generated_spec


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
        at = position_of(name.removesuffix(OUTPUT_MARK), names, "input", path)
        if at in specs:
            raise InputError(f"the input {names[at]} is given twice", path)
        if found := generated_spec(spec):
            if found[2] is not None:
                raise InputError(f"give the values of {name} in a file", path)
            specs[at] = InputSpec("", *found[:2])
        elif re.fullmatch(r"%?\w+", spec):
            specs[at] = InputSpec(same_as=position_of(spec, names, "input", path))
        else:
            specs[at] = InputSpec(spec)
    return specs
