"""An operator's folder: what it is, and its kernel's entry file."""

import re
from dataclasses import dataclass
from pathlib import Path

from opscope.ascendc._cmake import cmake_entry
from opscope.ascendc._variants import (
    Variant,
)
from opscope.base import InputError, Problem
from opscope.cpp import KERNEL_FOLDER, operator_folder, read_source
from opscope.opinfo import (
    Op,
    usual_soc,
)
from opscope.socs import DEFAULT_SOC, SHORT_SOCS, Soc

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".cce", ".asc")

_APT_SOC = next(soc for soc in SHORT_SOCS.values() if soc.apt_kernels)


@dataclass(frozen=True)
class Operator:
    """`op` is None where only a ``*_binary.json`` describes the operator.

    `problems` are those between the description and that list.
    """

    name: str
    description: Path
    socs: tuple[str, ...]
    variants: tuple[Variant, ...]
    op: Op | None
    problems: tuple[Problem, ...] = ()
    all_socs_known: bool = False


def _stem(name: str) -> str:
    return name.removesuffix("_apt")


def is_named_for(entry: Path, op: Op) -> bool:
    return _stem(entry.stem) == _stem(op.kernel_file)


def defines_entry(file: Path, op: Op) -> bool:
    head = rf"__global__[^;{{]{{0,400}}\b{re.escape(op.kernel_function)}\s*\("
    return file.suffix in SOURCE_SUFFIXES and bool(re.search(head, read_source(file)))


def kernel_sources(folder: Path) -> list[Path]:
    """The files of an operator's folder that define a kernel."""
    kernels = folder / KERNEL_FOLDER
    patterns = ("*", "arch*/*") if kernels.is_dir() else ("*",)
    base = kernels if kernels.is_dir() else folder
    files = (file for pattern in patterns for file in sorted(base.glob(pattern)))
    sources = [
        file for file in files if file.suffix in SOURCE_SUFFIXES and file.is_file()
    ]
    # Under op_kernel, the entry function may come from a header or a macro.
    with_entry = [file for file in sources if "__global__" in read_source(file)]
    return with_entry or (sources if base == kernels else [])


def is_ascend_c(path: Path) -> bool:
    if path.is_dir():
        return (path / KERNEL_FOLDER).is_dir() or bool(kernel_sources(path))
    return path.suffix in SOURCE_SUFFIXES or (
        path.suffix in (".h", ".hpp") and bool(operator_folder(path.absolute()))
    )


def entry_file(folder: Path, operator: Operator | None, soc: Soc) -> Path:
    op = operator.op if operator else None
    if named := cmake_entry(folder, operator.name if operator else "", soc):
        return named
    sources = kernel_sources(folder)
    if not sources:
        raise InputError(
            f"holds no Ascend C kernel: no .cpp in {KERNEL_FOLDER}/, and none with "
            "a __global__ function",
            folder,
        )
    stem = op.kernel_file if op else folder.name

    def rank(file: Path) -> tuple[bool, ...]:
        return (
            _stem(file.stem) == _stem(stem),
            file.stem == stem and _stem(stem) != stem,
            _is_apt(file) == soc.apt_kernels,
            file.stem == stem,
            file.parent.name in soc.arch_folders,
        )

    best = max(sources, key=rank)
    if len({_stem(file.stem) for file in sources}) == 1 or (op and rank(best)[0]):
        return best
    if not op:
        elsewhere = {cmake_entry(folder, "", other) for other in SHORT_SOCS.values()}
        if len(left := [file for file in sources if file not in elsewhere]) == 1:
            return left[0]
        names = ", ".join(file.name for file in sources[:12])
        raise InputError(f"holds several kernels ({names}); give one of them", folder)
    if not (matching := [file for file in sources if defines_entry(file, op)]):
        raise InputError(f"has no {stem}.cpp, the kernel of {op.name}", folder)
    return max(matching, key=rank)


def _is_apt(entry: Path) -> bool:
    return entry.stem.endswith("_apt") or entry.parent.name in _APT_SOC.arch_folders


def default_soc(operator: Operator | None, entry: Path | None, runnable: bool) -> Soc:
    if entry and _is_apt(entry):
        return _APT_SOC
    declared = operator.socs if operator else ()
    runs = [n for n in declared if n in SHORT_SOCS and SHORT_SOCS[n].system_workspace]
    return SHORT_SOCS.get(usual_soc((runnable and runs) or declared), DEFAULT_SOC)


def project_above(file: Path) -> Path | None:
    """The operator folder that a description or a build product belongs to."""
    for folder in file.parents:
        if any((folder / KERNEL_FOLDER).glob("*.cpp")) or any(
            (folder / KERNEL_FOLDER).glob("arch*/*.cpp")
        ):
            return folder
    return None


def home_of(entry: Path) -> Path:
    return operator_folder(entry) or entry.parent
