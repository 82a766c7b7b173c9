"""What an OpDef source generates."""

from collections.abc import Mapping
from dataclasses import dataclass

from opscope.base import Problem


@dataclass(frozen=True)
class Ini:
    """Line i of `text`, from 0, comes from line ``source_lines[i]`` of the C++.

    The places of `problems` are in `text`.
    """

    text: str
    source_lines: tuple[int, ...]
    problems: tuple[Problem, ...]


@dataclass(frozen=True)
class GeneratedInis:
    """`files` is by short SoC name, in the source's order."""

    files: Mapping[str, Ini]
    problems: tuple[Problem, ...]
