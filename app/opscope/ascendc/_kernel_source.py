"""A Case resolved to an entry file, a SoC and defines; and its preprocessing."""

import dataclasses
import functools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from opscope import cpp
from opscope.ascendc._cmake import cmake_entry, cmake_options
from opscope.ascendc._kernel_types import KERNEL_TYPES
from opscope.ascendc._operator import (
    Operator,
    Variant,
    default_soc,
    entry_file,
    find_operator,
    home_of,
    read_operator,
)
from opscope.base import InputError, Task, resource_path
from opscope.case import Case
from opscope.opinfo import CustomOption, compile_options, tensor_defines
from opscope.socs import DATA_TYPES, FORMATS, Soc, find_soc

# Only lines that lead to one of these are expanded.
_MARKER_WORDS = frozenset(
    {
        "g_tilingKey",
        "__enable_custom_tiling",
        "__opscope_kfc_server",
        "KfcServer",
        "SyncAll",
        "__global__",
    }
)
_MODE = "DETERMINISTIC_MODE"
_CORE_MACRO = re.compile(r"__DAV_\w*(CUBE|VEC)__")


@dataclass(frozen=True)
class KernelSource:
    case: Case
    entry: Path
    soc: Soc
    operator: Operator | None
    variant: Variant | None
    custom_options: tuple[CustomOption, ...] = ()

    @property
    def folder(self) -> Path:
        return home_of(self.entry)

    @property
    def deterministic(self) -> bool:
        options = self.case.build_options
        return options.deterministic or options.defines.get(_MODE) == "1"

    @property
    def defines(self) -> dict[str, str]:
        """What the build defines for the variant, and then what the user does."""
        tensors = tensor_defines(self.variant.tensors) if self.variant else {}
        mode = {_MODE: str(int(self.deterministic))}
        return {**tensors, **mode, **self.case.build_options.defines}

    def option_values(self, flag: str) -> list[str]:
        words = [w for option in self.custom_options for w in option.text.split()]
        return [word.removeprefix(flag) for word in words if word.startswith(flag)]

    def for_soc(self, soc: Soc) -> "KernelSource":
        """The same variant on another chip, which may have another entry file."""
        case = self.case.changed(soc=soc.unique_name, variant=None)
        return dataclasses.replace(resolve(case), variant=self.variant)


def parse_defines(words: Iterable[str]) -> dict[str, str]:
    """From ``NAME=VALUE``, or ``NAME`` for 1, as a compiler takes them after ``-D``."""
    defines = {}
    for word in words:
        name, equals, value = word.removeprefix("-D").partition("=")
        if not re.fullmatch(r"[A-Za-z_]\w*(\([\w\s,.]*\))?", name := name.strip()):
            raise InputError(f"{word!r} is not a define; write NAME or NAME=VALUE")
        defines[name] = value if equals else "1"
    return defines


def chosen_soc(case: Case) -> Soc | None:
    return find_soc(name) if (name := case.compile_options.soc) else None


def resolve(
    case: Case, *, first_variant: bool = False, runnable: bool = False
) -> KernelSource:
    """Without a SoC, one that the operator declares is taken; if possible `runnable`.

    Without a variant no dtype is defined, unless `first_variant` lets the first stand
    in, as it also does for a number that is out of range.
    """
    path, asked = case.source.absolute(), case.build_options
    entry = None if path.is_dir() else path
    folder = home_of(entry) if entry else path
    if not entry and folder.name == "op_kernel":
        folder = folder.parent
    for include_dir in asked.include_dirs:
        if not include_dir.is_dir():
            raise InputError("this include folder does not exist", include_dir)

    def operator_for(soc: Soc | None) -> Operator | None:
        if asked.op_file:
            return read_operator(asked.op_file, entry, soc, asked.op_type)
        return find_operator(folder, entry, soc, asked.op_type)

    soc = chosen_soc(case) or default_soc(operator_for(None), entry, runnable)
    operator = operator_for(soc)
    if asked.op_type and not operator:
        raise InputError(f"no description of {asked.op_type} was found", folder)
    entry = entry or cmake_entry(folder, soc) or entry_file(folder, operator, soc)
    name = operator.name if operator else ""
    options = compile_options(folder, name, soc) if operator else ()
    options = options or cmake_options(folder, name, soc)
    variant = _variant(case, operator, first_variant)
    return KernelSource(case, entry, soc, operator, variant, options)


def _variant(case: Case, operator: Operator | None, or_first: bool) -> Variant | None:
    variants = operator.variants if operator else ()
    number = case.build_options.variant
    if or_first and number not in range(len(variants)):
        return variants[0] if variants else None
    if number is None:
        return None
    if not operator:
        message = "a variant needs the operator's .ini, OpDef or *_binary.json"
        raise InputError(f"{message}, and none was found", case.source)
    if not 0 <= number < len(variants):
        raise InputError(
            f"{operator.name} has no variant {number}; its {len(variants)} "
            "are numbered from 0",
            operator.description,
        )
    return variants[number]


def preprocess(
    kernel: KernelSource, cache: cpp.SourceCache, task: Task
) -> list[cpp.TranslationUnit]:
    """One unit per kind of core, unless the source never asks which it is."""
    units: list[cpp.TranslationUnit] = []
    for predefined in kernel.soc.macros():
        units.append(preprocess_file(kernel, kernel.entry, predefined, cache, task))
        texts = [part.text for part in units[0].conditions] + [
            d.text for d in units[0].macros.definitions.values() if d.place
        ]
        if not any(map(_CORE_MACRO.search, texts)):
            break
    return units


def preprocess_file(
    kernel: KernelSource,
    path: Path,
    predefined: Mapping[str, str],
    cache: cpp.SourceCache,
    task: Task,
    markers: frozenset[str] = _MARKER_WORDS,
) -> cpp.TranslationUnit:
    custom = [d for d in kernel.option_values("-D") if d.split("=")[0].isidentifier()]
    defines = {**predefined, **parse_defines(custom), **kernel.defines}
    folders = [
        *kernel.case.build_options.include_dirs,
        *map(Path, kernel.option_values("-I")),
    ]
    definitions = [*_prelude(), *(f"{name} {text}" for name, text in defines.items())]
    search = cpp.HeaderSearch(path, folders)
    return cpp.Preprocessor(search, cache, markers, definitions, task).run(path)


@functools.cache
def _prelude() -> list[str]:
    parts = cpp.SourceCache().parts(resource_path("ascendc", "prelude.h"))
    types = {
        f"ASCENDC_TPL_{t.short_name}": t.number for t in KERNEL_TYPES if not t.internal
    }
    # Ascend C's own header stops at this format.
    formats = {name: n for name, n in FORMATS.items() if n <= FORMATS["FORMAT_NCL"]}
    numbers = [
        f"{name} {number}" for name, number in (DATA_TYPES | formats | types).items()
    ]
    return numbers + [part.text for part in parts if isinstance(part, cpp.Directive)]
