"""Recognising what the Ascend compiler is given, and marking its entry function."""

import re
from pathlib import Path
from typing import Literal

from opscope.base import InputError
from opscope.mlir import SYMBOL, UnitSpan, places, strip_locations, without_comments

InputKind = Literal["torch", "named-op", "triton", "hivm"]

_TRITON = re.compile(
    r"\b(global_kernel|mix_mode|tt\.divisibility|tt\.tensor_kind)\b|memref<\*x"
)
_UNUSED_SEED = re.compile(rf"^ *ml_program\.global [^@\n]*({SYMBOL}).*\n", re.M)
_DYNAMIC_SHAPE = re.compile(r"tensor<(?:\d+x)*\?x")


def input_kind(text: str, path: Path) -> InputKind:
    code = without_comments(text)
    if "!torch." in code:
        return "torch"
    if ".ttadapter" in path.name or _TRITON.search(code):
        return "triton"
    if "hivm.hir." in code and not re.search(r'[ "](linalg|hfusion)\.\w+[ "]', code):
        return "hivm"
    return "named-op"


def is_tagged(text: str) -> bool:
    return "hacc.entry" in without_comments(text)


def tag_entry(module: str) -> str:
    """Give the entry of a printed module the attributes that the compiler looks for.

    With dynamic shapes it is a host function, which picks a kernel at run time.
    """
    module = _UNUSED_SEED.sub(lambda m: m[0] if module.count(m[1]) > 1 else "", module)
    if is_tagged(module):
        return module
    entry = _entry(module)
    end = module.index(" {\n", entry.start)
    head = module[entry.start : end]
    tags = "hacc.entry"
    if "hacc.function_kind" not in head:
        kind = "HOST" if _DYNAMIC_SHAPE.search(strip_locations(head)) else "DEVICE"
        tags += f", hacc.function_kind = #hacc.function_kind<{kind}>"
    if " attributes {" in head:
        head = head.replace(" attributes {", f" attributes {{{tags}, ", 1)
    else:
        head += f" attributes {{{tags}}}"
    return module[: entry.start] + head + module[end:]


def _entry(module: str) -> UnitSpan:
    """The first function with a body, preferring public ones that nothing calls."""
    called = set(re.findall(r'call @"?([^("]+)', module))
    defined = [
        place
        for place in places(module)
        if place.unit.op == "func.func" and " {\n" in module[place.start : place.end]
    ]
    if not defined:
        raise InputError("has no function to compile")
    return min(
        defined,
        key=lambda place: (
            module.startswith("func.func private", place.start + place.indent),
            place.unit.symbol in called,
        ),
    )
