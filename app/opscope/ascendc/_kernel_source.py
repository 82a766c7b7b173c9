"""A Case resolved to an entry file, a SoC and defines; and its preprocessing."""

import dataclasses
import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from opscope import cpp
from opscope.ascendc._cmake import SELECTING_OPTIONS, cmake_options
from opscope.ascendc._descriptions import Descriptions
from opscope.ascendc._kernel_types import KERNEL_TYPES
from opscope.ascendc._operator import Operator, default_soc, entry_file, home_of
from opscope.ascendc._variants import Variant
from opscope.base import InputError, Problem, Task, resource_path
from opscope.case import Case
from opscope.opinfo import CustomOption, compile_options, tensor_defines
from opscope.socs import DATA_TYPES, FORMATS, SHORT_SOCS, Soc, find_soc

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
    doubts: tuple[Problem, ...] = ()  # about the SoC or the description that was meant

    @property
    def folder(self) -> Path:
        return home_of(self.entry)

    @property
    def is_declared(self) -> bool:
        """False only if the operator is known not to be built for this SoC."""
        known = self.operator and self.operator.all_socs_known
        return (
            not (known and self.operator) or self.soc.short_name in self.operator.socs
        )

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
        other = resolve(case)
        own = other.operator.variants if other.operator else ()
        same = (v for v in own if self.variant and v.tensors == self.variant.tensors)
        return dataclasses.replace(other, variant=next(same, self.variant))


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
    case: Case,
    *,
    first_variant: bool = False,
    runnable: bool = False,
    descriptions: Descriptions | None = None,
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
    described = descriptions or Descriptions(folder, asked.op_file, case.unsaved)
    soc, doubts = chosen_soc(case), []
    if not soc or is_two_chips(case.compile_options.soc):
        usual = described.operator(entry, None, asked.op_type)
        if soc:
            soc, doubt = meant_chip(
                case.compile_options.soc, usual.socs if usual else ()
            )
            doubts.append(doubt)
        soc = soc or default_soc(usual, entry, runnable)
    operator = described.operator(entry, soc, asked.op_type)
    for error in described.unreadable:
        # Without it the keys would be those of no variant. A compiler reads it anew.
        if not (operator and operator.op) and not runnable:
            raise error
        message = f"this description is left out: {error.message}"
        doubts.append(Problem("warning", message, error.path, error.line, rule="opdef"))
    if asked.op_type and not operator:
        raise InputError(f"no description of {asked.op_type} was found", folder)
    entry = entry or entry_file(folder, operator, soc)
    name = operator.name if operator else ""
    options = compile_options(folder, name, soc) if operator else ()
    written = cmake_options(folder, name, soc)
    # A configured build keeps those that select keys apart from the compiler's.
    selecting = (o for o in written if o.text.startswith(SELECTING_OPTIONS))
    options = (*options, *selecting) if options else written
    variant = _variant(case, operator, first_variant)
    return KernelSource(case, entry, soc, operator, variant, options, tuple(doubts))


def is_two_chips(name: str) -> bool:
    """``Ascend910B`` is an old chip's full name, and a newer series' short one."""
    if name.islower() or name.lower() not in SHORT_SOCS:
        return False
    try:
        return find_soc(name, full_only=True).short_name != name.lower()
    except InputError:
        return False


def meant_chip(name: str, declared: Sequence[str]) -> tuple[Soc, Problem]:
    """The old one, whose runtime reports this very name, if the operator is for it."""
    old, series = find_soc(name, full_only=True), find_soc(name)
    soc = old if old.short_name in declared else series
    taken = "the first" if soc is old else series.name
    message = (
        f"{name} names two chips: the first-generation {old.short_name}, and the "
        f"series of {series.name}. It is taken as {taken}; write {old.short_name} or "
        f"{series.name} to say which"
    )
    return soc, Problem("warning", message, rule="ambiguous-soc")


def _variant(case: Case, operator: Operator | None, or_first: bool) -> Variant | None:
    variants = operator.variants if operator else ()
    number = case.build_options.variant
    if or_first and number not in range(len(variants)):
        return min(variants, key=lambda each: not each.prebuilt, default=None)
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
    return units[:1] if units[0] is units[-1] else units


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
    earlier = cache.passes.setdefault((path, markers, *folders, *custom), [])
    if unit := next((u for u in earlier if u.adopt(defines)), None):
        return unit
    definitions = [*_prelude(), *(f"{name} {text}" for name, text in defines.items())]
    search = cache.searches.setdefault(
        (path, *folders), cpp.HeaderSearch(path, folders)
    )
    unit = cpp.Preprocessor(search, cache, markers, definitions, task).run(path)
    unit.given = defines
    earlier += [unit] * cache.shares_passes
    return unit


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
