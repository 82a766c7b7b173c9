"""The files that describe a folder's operators, and which operator is meant."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from opscope.ascendc._cmake import cmake_entry
from opscope.ascendc._operator import (
    Operator,
    defines_entry,
    is_named_for,
    kernel_sources,
)
from opscope.ascendc._variants import (
    BinaryList,
    read_binary_list,
    variants_of,
)
from opscope.base import InputError, Problem
from opscope.cpp import operator_folder, read_source
from opscope.opinfo import (
    Op,
    OpFile,
    declared_types,
    declares_ops,
    is_cpp,
    read_ops,
    short_soc_name,
)
from opscope.socs import SHORT_SOCS, Soc

_DESCRIPTIONS = (
    "op_host/*_def.cpp",
    "op_host/*.cpp",
    "*.ini",
    "op_host/*.ini",
    "op_kernel/*.ini",
    "op_info_cfg/ai_core/*/*.ini",
    "tbe/op_info_cfg/ai_core/*/*.ini",
    "build*/autogen/aic-*.ini",
)
_LATER_CONFIG = re.compile(r"\bREGISTER_OP_AICORE_CONFIG\s*\(\s*(\w+)\s*,\s*(\w+)")


def description_files(folder: Path) -> list[Path]:
    """The OpDefs and op .ini files of an operator's folder, most trusted first."""
    files = (file for pattern in _DESCRIPTIONS for file in sorted(folder.glob(pattern)))
    # A project of several operators may give each a folder on both sides.
    own = (
        file
        for kernels in sorted(folder.glob("op_kernel/*/"))
        if not kernels.name.startswith("arch")
        for file in sorted((folder / "op_host" / kernels.name).glob("*.cpp"))
    )
    return list(filter(declares_ops, dict.fromkeys([*own, *files])))


def damaged_files(folder: Path) -> Iterator[InputError]:
    """Host files that cannot be read, and so may have been an OpDef."""
    for file in sorted(folder.glob("op_host/*.cpp")):
        try:
            read_source(file)
        except InputError as error:
            if not declares_ops(file):  # or else it is refused as a description
                yield error


class Descriptions:
    """What describes the operators of a folder, or else the one file that is `named`.

    Each file is read once, for however many SoCs.
    """

    def __init__(
        self,
        folder: Path,
        named: Path | None = None,
        unsaved: Mapping[Path, str] | None = None,
    ) -> None:
        unsaved = unsaved or {}
        self.folder, self._named = folder, named
        self.files: list[OpFile] = []
        self.unreadable: list[InputError] = []
        if named and named.suffix != ".json":
            self.files.append(read_ops(named, edited=unsaved.get(named)))
        for path in () if named else description_files(folder):
            try:
                self.files.append(
                    read_ops(path, edited=unsaved.get(path))
                    if is_cpp(path)
                    else _read_ini(path, read_source(path))
                )
            except InputError as error:
                self.unreadable.append(error)
        if not (named or self.files):
            self.unreadable += damaged_files(folder)

    def operator(
        self, entry: Path | None, soc: Soc | None, op_type: str = ""
    ) -> Operator | None:
        """The one that `op_type` names, or that `entry` is for, or the only one."""
        if self._named and not self.files:
            return _listed_alone(read_binary_list(self._named), ())
        described = [
            (file, op)
            for file in self.files
            for op in file.for_soc(soc).ops
            if self._named or not op.is_aicpu
        ]
        name = op_type or self._choose([op for _, op in described], entry)
        own = [(file, op) for file, op in described if op.name == name]
        if not own and self._named:
            wanted = op_type or (f"the kernel {entry.name}" if entry else "a kernel")
            names = ", ".join(op.name for _, op in described[:8]) or "none"
            raise InputError(
                f"has no operator for {wanted}; it has {names}", self._named
            )
        lists = {} if self._named else self._lists(name, len(own) < len(described))
        listed, problems = None, []
        if path := lists.get(soc.short_name if soc else next(iter(lists), "")):
            try:
                listed = read_binary_list(path)
            except InputError as error:
                problems.append(problem_from(error, "binary-list"))
        if not own:
            fits = listed and listed.binaries and op_type in ("", listed.op_type)
            return _listed_alone(listed, tuple(lists)) if listed and fits else None
        socs, known = self._socs(own)
        fitting = (pair for pair in own if soc and soc.short_name in pair[1].socs)
        file, op = next(fitting, own[0])
        variants, differences = variants_of(op, listed)
        socs = socs if known else tuple(dict.fromkeys([*socs, *lists]))
        return Operator(
            name, file.path, socs, variants, op, (*problems, *differences), known
        )

    def _choose(self, ops: Sequence[Op], entry: Path | None) -> str:
        names = list(dict.fromkeys(op.name for op in ops))
        beside = entry and entry.parent == self.folder and not self._named
        if entry and (len(names) > 1 or beside):
            named = [op for op in ops if is_named_for(entry, op)]
            ops = named or [op for op in ops if self.is_kernel_of(entry, op)]
        elif len(names) > 1:
            sources = kernel_sources(self.folder)
            ops = [
                o for o in ops if any(self.is_kernel_of(s, o) for s in sources)
            ] or ops
        if len(names := list(dict.fromkeys(op.name for op in ops))) > 1:
            listed = ", ".join(names[:12]) + ", ..." * (len(names) > 12)
            raise InputError(
                f"holds {len(names):,} operators ({listed}); choose one (--op)",
                self._named or self.folder,
            )
        return "".join(names)

    def is_kernel_of(self, entry: Path, op: Op) -> bool:
        if is_named_for(entry, op) or entry == cmake_entry(self.folder, op.name, None):
            return True
        return defines_entry(entry, op)

    def _lists(self, op_type: str, has_others: bool) -> dict[str, Path]:
        """Each SoC's ``*_binary.json``; of several, the one named after the op."""
        files = sorted(self.folder.glob("op_host/config/*/*_binary.json"))
        wanted = f"{op_type.replace('_', '').lower()}binary"
        own = [file for file in files if file.stem.replace("_", "") == wanted]
        files = own if has_others else files + own
        return {soc: f for f in files if (soc := short_soc_name(f.parent.name))}

    def _socs(self, own: Sequence[tuple[OpFile, Op]]) -> tuple[tuple[str, ...], bool]:
        """And whether there can be no others. An .ini is only ever for one."""
        file, op = own[0]
        if not is_cpp(file.path):
            return tuple(
                dict.fromkeys(s for _, other in own for s in other.socs)
            ), False
        later = (
            short_soc_name(s) for name, s in self._later_configs if name == op.name
        )
        socs = tuple(dict.fromkeys([*op.socs, *filter(None, later)]))
        is_whole = all(problem.rule != "not-evaluated" for problem in file.problems)
        return socs, is_whole and bool(socs)

    @cached_property
    def _later_configs(self) -> list[tuple[str, str]]:
        return list(_configs_in(self.folder / "op_host"))


@functools.lru_cache(maxsize=2)
def _read_ini(path: Path, text: str) -> OpFile:
    """Once for as long as it has that text: it may hold a thousand operators."""
    return read_ops(path)


def _configs_in(host: Path) -> Iterator[tuple[str, str]]:
    for file in filter(Path.is_file, sorted(host.rglob("*.cpp"))):
        try:
            yield from _LATER_CONFIG.findall(read_source(file))
        except InputError:
            continue


def op_types_in(folder: Path) -> list[str]:
    names = (
        name for file in description_files(folder) for name in declared_types(file)
    )
    return list(dict.fromkeys(names))


def operator_meant_by(file: Path) -> str | None:
    """In a folder of several, the one that `file` describes; empty for a kernel,
    which says so itself. None if there is nothing to choose."""
    folder = operator_folder(file)
    if not folder or len(op_types_in(folder)) < 2:
        return None
    return "".join(declared_types(file)[:1])


def binary_list_problems(file: OpFile) -> list[Problem]:
    """How the ``*_binary.json`` files beside an OpDef disagree with it."""
    folder = operator_folder(file.path.absolute())
    if not (folder and file.generated and (folder / "op_host" / "config").is_dir()):
        return []
    described = Descriptions(folder)
    operators = (
        described.operator(None, SHORT_SOCS[soc], op.name)
        for op in file.ops
        for soc in op.socs
    )
    problems = (problem for each in operators if each for problem in each.problems)
    return [replace(problem, severity="warning") for problem in problems]


def problem_from(error: InputError, rule: str) -> Problem:
    return Problem("error", error.message, error.path, error.line, rule=rule)


def _listed_alone(listed: BinaryList, socs: tuple[str, ...]) -> Operator:
    return Operator(listed.op_type, listed.path, socs, listed.variants, None)
