"""Which SoC a file is compiled for."""

import re
from pathlib import Path

from opscope.base import InputError
from opscope.case import CompileOptions
from opscope.mlir import without_comments
from opscope.socs import DEFAULT_SOC, Soc, find_soc

_TARGET = re.compile(r'#hacc\.target<\s*"([^"\n]+)"')


def target_soc(text: str, options: CompileOptions, path: Path | None = None) -> Soc:
    """The user's choice; else the one that ``hacc.target`` names; else the default."""
    if options.soc:
        return find_soc(options.soc)
    for found in _TARGET.finditer(text):
        start = text.rfind("\n", 0, found.start()) + 1
        if without_comments(text[start : found.end()]).endswith(found[0]):
            try:
                return find_soc(found[1])
            except InputError as error:
                message = f"hacc.target names an {error.message}; choose one with --soc"
                line = text.count("\n", 0, start) + 1
                raise InputError(message, path, line) from None
    return DEFAULT_SOC
