"""Which files make up an operator's host code, in any of the layouts in use."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from opscope.ascendc._kernel_source import KernelSource, resolve
from opscope.base import InputError, reused
from opscope.case import Case
from opscope.cpp import HeaderSearch, operator_folder, read_source
from opscope.socs import SOCS

HOST_FOLDER = "op_host"
_NOT_TILING = re.compile(r"op_api|aclnn|fallback|_graph|regbase|_apt\b|^test|^tests?/")
_OLDER_CHIP = re.compile(r"arch2\d/")
_SHARED_FOLDERS = "common/inc/op_host common/include/tiling_base utils/inc/tiling"
_MAX_BORROWED = 12


def _is_for(relative: str, source: KernelSource) -> bool:
    others = {a for soc in SOCS for a in soc.arch_folders} - {*source.soc.arch_folders}
    return not _NOT_TILING.search(relative) and not any(a in relative for a in others)


def host_files(folder: Path, source: KernelSource) -> list[Path]:
    host = folder / HOST_FOLDER
    files = (f for f in sorted(host.rglob("*.c*")) if f.suffix in (".cpp", ".cc"))
    return [f for f in files if _is_for(str(f.relative_to(host)), source)]


def has_host(source: KernelSource) -> bool:
    key = has_host, source.entry
    return reused(key, lambda: bool(host_files(source.folder, source)))


def _operator_case(case: Case) -> Case:
    """Any file of an operator stands for its folder."""
    folder = None if case.source.is_dir() else operator_folder(case.source.absolute())
    if not case.source.exists():
        raise InputError("cannot be read: No such file or directory", case.source)
    return (
        case.changed(source=folder)
        if folder and (folder / HOST_FOLDER).is_dir()
        else case
    )


def operator_source(case: Case) -> KernelSource:
    source = reused(
        (KernelSource, case.source),
        lambda: resolve(_operator_case(case), runnable=True),
    )
    return replace(source, case=replace(case, source=source.case.source))


def host_search(file: Path, source: KernelSource) -> HeaderSearch:
    above = source.folder.parents[:3]
    plain = [source.folder / HOST_FOLDER, *above]
    plain += (root / sub for root in above for sub in _SHARED_FOLDERS.split())
    plain += source.folder.parent.glob(f"*_utils/{HOST_FOLDER}")
    return HeaderSearch(file, source.case.build_options.include_dirs, plain)


def companions(
    headers: Iterable[Path], source: KernelSource, *, older_too: bool = False
) -> Iterator[Path]:
    """The files that define what the headers of neighbours and libraries declare."""
    for header in headers:
        beside = header.with_suffix(".cpp")
        apart = Path(re.sub(r"/common/inc(lude)?/", "/common/src/", str(beside)))
        for file in dict.fromkeys((beside, apart)):
            name = f"{file.parent.name}/{file.name}"
            is_older = older_too and _OLDER_CHIP.match(name)
            if file.is_file() and (is_older or _is_for(name, source)):
                yield file


def registering(op: str, source: KernelSource) -> list[Path]:
    """The neighbours' files that register functions for this operator."""
    pattern = re.compile(rf"\b(?:IMPL|REGISTER)_\w+\s*\(\s*\"?{re.escape(op)}\b")
    neighbours = source.folder.parent.glob(f"*/{HOST_FOLDER}")
    files = (file for host in neighbours for file in host_files(host.parent, source))
    return [f for f in files if pattern.search(read_source(f))][:_MAX_BORROWED]
