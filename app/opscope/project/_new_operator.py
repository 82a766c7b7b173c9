"""Writes the smallest whole Ascend C operator, to start from."""

import re
from pathlib import Path
from string import Template

from opscope.base import InputError, read_text, resource_path, write_atomically
from opscope.case import Case
from opscope.opinfo import snake_case

NEW_OPERATORS = {1: "x * x", 2: "x + other"}  # by the number of inputs

_FILES = {
    "host.cpp.in": "op_host/{}.cpp",
    "tiling.h.in": "op_host/{}_tiling.h",
    "kernel.cpp.in": "op_kernel/{}.cpp",
}
# The entry function bears the op's name in snake case, so C and C++ must not have it.
_TAKEN = """
abs acos acosh and asin asinh atan atan2 atanh auto bool break case cast cbrt ceil char
class const cos cosh default delete div do double else erf erfc exit exp exp2 expm1
float floor fma fmax fmin fmod for free gamma half hypot if index int lgamma log log10
log1p log2 long main new not or pow printf rand random read register remainder remove
return rint round select short sin sinh sqrt static switch tan tanh template time trunc
union void while write xor op_def
"""


def new_operator(parent: Path, op_type: str, inputs: int = 1) -> Case:
    """In a new folder of `parent`. The Case checks it against what it computes."""
    if not re.fullmatch(r"[A-Z][A-Za-z0-9]{0,63}", op_type):
        raise InputError("an op type is letters and digits, from a capital: RowScale")
    if re.search("[A-Z]{2}", op_type):
        better = re.sub("(?<=[A-Z])[A-Z](?![a-z])", lambda c: c[0].lower(), op_type)
        raise InputError(
            f"CANN's build and its runtime derive different file names from {op_type}, "
            f"for its run of capitals; try {better}"
        )
    stem = snake_case(op_type)
    if stem in _TAKEN.split():
        raise InputError(f"C++ already has the name {stem}; try {op_type}Custom")
    folder = parent / stem
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError("is there already, and was left as it is", folder)
    expression = NEW_OPERATORS[inputs]
    for source, name in _FILES.items():
        text = read_text(resource_path("new_operator", source))
        # A line that starts with @N is only for N inputs.
        text = re.sub(rf"(?m)^@(?:{inputs}|\d.*\n)", "", text)
        text = Template(text).substitute(op=op_type, stem=stem, expression=expression)
        path = folder / name.format(stem)
        write_atomically(path, text.encode())
    return Case(folder).changed(expect={"y": expression})
