"""A kernel's tiling structs: those it registers, and those its host code does."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from opscope.ascendc._kernel_source import KernelSource, preprocess, preprocess_file
from opscope.ascendc._operator import SOURCE_SUFFIXES
from opscope.ascendc.keys import TilingKey, preprocessed_lines, read_markers
from opscope.ascendc.tiling._layout import Layouts
from opscope.ascendc.tiling._members import StructLayout
from opscope.base import InputError, Task
from opscope.cpp import (
    CodeBlock,
    Macros,
    Outline,
    SourceCache,
    SourceLine,
    TranslationUnit,
    read_source,
)

_REGISTER = "REGISTER_TILING_DATA_CLASS"
_REGISTRATION = re.compile(rf"\b{_REGISTER}\s*\(\s*(\w+)\s*,\s*([\w:]+)\s*\)")
_USES = re.compile(
    r"\bGET_TILING_DATA_(?:WITH_STRUCT|PTR_WITH_STRUCT|MEMBER)\s*\(\s*([\w:]+(?:<[^<>;]*>)?)"
    r"|@@ASCENDC_TPL_TILING_STRUCT_SEL_([^@]+)@@"
)
_MAX_HOST_FILES = 40
_NEIGHBOURS = "*/op_host/**/*tiling*"


@dataclass(frozen=True)
class TilingStructs:
    """`layouts` has None for a struct that is named, but defined nowhere in reach."""

    layouts: Mapping[str, StructLayout | None]
    host_default: str | None
    host_by_key: Mapping[int, str]

    def name_for(self, key: TilingKey) -> str | None:
        return key.tiling_struct or self.host_by_key.get(key.value) or self.host_default

    def choose(self, name: str, key: TilingKey | None) -> StructLayout:
        """The named struct, or else the key's, or else the only one."""
        known = [known for known, layout in self.layouts.items() if layout]
        name = (
            name
            or (key and self.name_for(key))
            or (known[0] if len(known) == 1 else "")
        )
        if layout := self.layouts.get(name):
            return layout
        wrong = (
            f"no definition of {name} was found" if name else "name the tiling struct"
        )
        raise InputError(f"{wrong}; this kernel has {', '.join(known) or 'none'}")

    def size_for(self, key: TilingKey) -> int | None:
        layout = self.layouts.get(self.name_for(key) or "")
        return layout.size if layout else None


def tiling_structs(
    kernel: KernelSource, also: str = "", *, task: Task
) -> TilingStructs:
    """`also` names one more struct to lay out."""
    cache = SourceCache(kernel.case.unsaved)
    units = _kernel_units(kernel, cache, task)
    lines = [line for unit in units for line in unit.lines]
    names = [macro.name for macro in read_markers(lines).structs]
    texts = [line.text for line in lines] + [block.text for block in units[0].active]
    used = [(m[1] or m[2]).strip() for text in texts for m in _USES.finditer(text)]
    host_units: list[TranslationUnit] = []
    files = _registering(_host_files(kernel.folder), _REGISTER)
    if kernel.operator and not names:
        own = rf"{_REGISTER}\s*\(\s*{re.escape(kernel.operator.name)}(_[0-9]+)?\s*,"
        if not _registering(files, own):  # related operators share their host code
            files += _registering(kernel.folder.parent.glob(_NEIGHBOURS), own)
    for file in files:
        if not any(file in unit.files for unit in host_units):
            with contextlib.suppress(InputError):
                host_units.append(
                    preprocess_file(
                        kernel, file, {}, cache, task, frozenset([_REGISTER])
                    )
                )
    default, by_key = _host_registrations(kernel, host_units)
    sources = [Outline(unit.active, unit.macros) for unit in (units[0], *host_units)]
    layouts = Layouts(sources)
    names += filter(None, [also, default, *by_key.values()])
    names += (
        name for name in (*used, *sources[0].host_structs()) if layouts.struct(name)
    )
    found = {name: layouts.struct(name) for name in dict.fromkeys(names)}
    return TilingStructs(found, default, by_key)


def _kernel_units(
    kernel: KernelSource, cache: SourceCache, task: Task
) -> list[TranslationUnit]:
    if kernel.entry.suffix != ".i":
        return preprocess(kernel, cache, task)
    text = read_source(kernel.entry)
    code = re.sub(r"(?m)^#(?!pragma pack).*", "", text)
    lines = list(preprocessed_lines(text, kernel.entry))
    return [
        TranslationUnit(
            Macros(frozenset()), lines, [CodeBlock(code, SourceLine(kernel.entry, 1))]
        )
    ]


def _host_files(folder: Path) -> Iterable[Path]:
    host = folder / "op_host"
    return host.rglob("*") if host.is_dir() else folder.glob("*tiling*")


def _registering(files: Iterable[Path], pattern: str) -> list[Path]:
    """Those that hold `pattern`; sources first, as they include the headers."""
    found = []
    for file in sorted(files):
        if file.suffix in (".h", ".hpp", *SOURCE_SUFFIXES):
            with contextlib.suppress(InputError):
                if re.search(pattern, read_source(file)):
                    found.append(file)
    return sorted(found, key=lambda file: file.suffix == ".h")[:_MAX_HOST_FILES]


def _host_registrations(
    kernel: KernelSource, units: list[TranslationUnit]
) -> tuple[str | None, dict[int, str]]:
    registered = {
        match[1]: match[2]
        for unit in units
        for line in unit.lines
        for match in _REGISTRATION.finditer(line.text)
    }
    wanted = kernel.operator.name if kernel.operator else kernel.entry.stem
    op = next((name for name in registered if _plain(name) == _plain(wanted)), wanted)
    keyed = (
        re.fullmatch(rf"{re.escape(op)}_([0-9]{{1,20}})", name) for name in registered
    )
    return registered.get(op), {int(m[1]): registered[m[0]] for m in keyed if m}


def _plain(name: str) -> str:
    return name.removesuffix("_apt").replace("_", "").lower()
