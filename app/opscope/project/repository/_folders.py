"""Finds a repository's operator folders by their layout, without parsing anything."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from opscope.ascendc import description_files, kernel_sources, op_types_in
from opscope.base import InputError, Task
from opscope.opinfo import declared_types

_PARTS = frozenset({"op_host", "op_kernel", "op_kernel_aicpu"})
# Unit tests mirror an operator's layout, and a build copies it.
_NEVER = re.compile(r"\..*|ut|st|build(_out)?|third_party|node_modules|site-packages")
_OF_AN_OPERATOR = re.compile(r"op_\w+|tests?|testcases|docs|examples|framework|cmake")


class OperatorFolder(NamedTuple):
    """`op_type` is empty where the folder has a kernel and no description.

    `aicpu` is the description of an operator that has an AI CPU kernel and no other.
    """

    path: Path
    op_type: str
    aicpu: Path | None = None


def operator_folders(root: Path, task: Task | None = None) -> Iterator[OperatorFolder]:
    """Each operator in or below `root`, in the order of the paths."""
    pending, seen = [root], set()
    while pending:
        if task:
            task.check()
        folder = pending.pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        names = _subfolders(folder)
        is_project = not _PARTS.isdisjoint(names)
        if is_project or (folder == root and description_files(root)):
            yield from _operators_in(folder)
        pending += (
            folder / name
            for name in sorted(names, reverse=True)
            if not _NEVER.fullmatch(name)
            and not (is_project and _OF_AN_OPERATOR.fullmatch(name))
        )


def find_operators(
    root: Path, name: str, task: Task | None = None
) -> list[OperatorFolder]:
    """Those that `name` means: an op type, an aclnn function or a kernel's name.

    Several folders may hold one op type; those under ``experimental`` come last.
    """
    found = list(operator_folders(root, task))
    for spelling in spellings(name):
        if matches := [
            operator
            for operator in found
            if folded(operator.op_type or operator.path.name) == spelling
        ]:
            return sorted(matches, key=lambda m: "experimental" in m.path.parts)
    return []


def folded(name: str) -> str:
    """One spelling for ``AddRmsNorm`` and ``add_rms_norm``."""
    return name.replace("_", "").lower()


def spellings(name: str) -> Iterator[str]:
    """The op types that a name from a log may stand for, folded, likeliest first.

    A binary is ``Op_<hash>_high_performance_<key>``, one compiled on the fly is
    ``te_op_<hash>``, and a launch is ``aclnnApi_<number>_Op``.
    """
    name = name.strip()
    yield folded(name)
    if launch := re.fullmatch(r"aclnn\w+?_\d+_(\w+?)(?:Ai[cC]ore)?", name):
        name = launch[1]
    name = re.sub(r"^te_|^aclnn|GetWorkspaceSize$|\.(o|json)$", "", name)
    name = re.split(r"_[0-9a-f]{16,}|_high_p(?:erformance|recision)", name)[0]
    yield folded(name)
    yield folded(re.sub(r"(_\d+)?(_mix_ai[cv]|_tilingkey|__kernel0|_apt)?$", "", name))
    yield folded(name.removeprefix("Inplace"))


def _subfolders(folder: Path) -> list[str]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        return [entry.name for entry in entries if entry.is_dir()]
    return []


def _operators_in(folder: Path) -> Iterator[OperatorFolder]:
    types = op_types_in(folder)
    for file in sorted(folder.glob("op_kernel_aicpu/*_def.cpp")):
        on_cpu = (
            name for name in declared_types(file, aicpu=True) if name not in types
        )
        yield from (OperatorFolder(folder, name, file) for name in on_cpu)
    try:
        types = types or [""] * bool(kernel_sources(folder))
    except InputError:  # whoever opens it will be told why
        types = [""]
    yield from (OperatorFolder(folder, name) for name in types)
