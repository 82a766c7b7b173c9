"""A request resolved to an entry file, a SoC and defines; and its preprocessing."""

import dataclasses
import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from opscope.ascendc._cmake import cmake_entry, cmake_options
from opscope.ascendc._enums import HEADER_CONSTANTS
from opscope.ascendc._includes import IncludeSearch
from opscope.ascendc._kernel_types import KERNEL_TYPES
from opscope.ascendc._markers import MARKER_WORDS
from opscope.ascendc._model import KernelRequest, parse_defines
from opscope.ascendc._operator import (
    Operator,
    Variant,
    default_soc,
    entry_file,
    find_operator,
    home_of,
    read_operator,
)
from opscope.ascendc._preprocessor import Preprocessor, Unit
from opscope.ascendc._source import Directive, SourceCache
from opscope.base import InputError, Task, resource_path
from opscope.opinfo import CompileOption, compile_options, tensor_defines
from opscope.socs import Soc

_MODE = "DETERMINISTIC_MODE"
_CORE_MACRO = re.compile(r"__DAV_\w*(CUBE|VEC)__")


@dataclass(frozen=True)
class Kernel:
    request: KernelRequest
    entry: Path
    soc: Soc
    operator: Operator | None
    variant: Variant | None
    custom_options: tuple[CompileOption, ...] = ()

    @property
    def folder(self) -> Path:
        return home_of(self.entry)

    @property
    def deterministic(self) -> bool:
        return self.request.deterministic or self.request.defines.get(_MODE) == "1"

    @property
    def defines(self) -> dict[str, str]:
        """What the build defines for the variant, and then what the user does."""
        tensors = tensor_defines(self.variant.tensors) if self.variant else {}
        return {**tensors, _MODE: str(int(self.deterministic)), **self.request.defines}

    def option_values(self, flag: str) -> list[str]:
        words = [w for option in self.custom_options for w in option.text.split()]
        return [word.removeprefix(flag) for word in words if word.startswith(flag)]

    def for_soc(self, soc: Soc) -> "Kernel":
        """The same variant on another chip, which may have another entry file."""
        request = dataclasses.replace(
            self.request, soc=soc, variant=None, first_variant=False
        )
        return dataclasses.replace(resolve(request), variant=self.variant)


def resolve(request: KernelRequest) -> Kernel:
    path = request.path.absolute()
    entry = None if path.is_dir() else path
    folder = home_of(entry) if entry else path
    if not entry and folder.name == "op_kernel":
        folder = folder.parent
    for include_dir in request.include_dirs:
        if not include_dir.is_dir():
            raise InputError("this include folder does not exist", include_dir)

    def operator_for(soc: Soc | None) -> Operator | None:
        if request.op_file:
            return read_operator(request.op_file, entry, soc, request.op_type)
        return find_operator(folder, entry, soc, request.op_type)

    soc = request.soc or default_soc(operator_for(None), entry)
    operator = operator_for(soc)
    if request.op_type and not operator:
        raise InputError(f"no description of {request.op_type} was found", folder)
    entry = entry or cmake_entry(folder, soc) or entry_file(folder, operator, soc)
    name = operator.name if operator else ""
    options = compile_options(folder, name, soc) if operator else ()
    options = options or cmake_options(folder, name, soc)
    return Kernel(request, entry, soc, operator, _variant(request, operator), options)


def _variant(request: KernelRequest, operator: Operator | None) -> Variant | None:
    variants = operator.variants if operator else ()
    if request.first_variant and request.variant not in range(len(variants)):
        return variants[0] if variants else None
    if request.variant is None:
        return None
    if not operator:
        message = "a variant needs the operator's .ini, OpDef or *_binary.json"
        raise InputError(f"{message}, and none was found", request.path)
    if not 0 <= request.variant < len(variants):
        raise InputError(
            f"{operator.name} has no variant {request.variant}; its {len(variants)} "
            "are numbered from 0",
            operator.description,
        )
    return variants[request.variant]


def preprocess(kernel: Kernel, cache: SourceCache, task: Task) -> list[Unit]:
    """One unit per kind of core, unless the source never asks which it is."""
    units: list[Unit] = []
    for predefined in kernel.soc.macros():
        units.append(preprocess_file(kernel, kernel.entry, predefined, cache, task))
        texts = [part.text for part in units[0].conditions] + [
            d.text for d in units[0].macros.definitions.values() if d.place
        ]
        if not any(map(_CORE_MACRO.search, texts)):
            break
    return units


def preprocess_file(
    kernel: Kernel,
    path: Path,
    predefined: Mapping[str, str],
    cache: SourceCache,
    task: Task,
    markers: frozenset[str] = MARKER_WORDS,
) -> Unit:
    custom = [d for d in kernel.option_values("-D") if d.split("=")[0].isidentifier()]
    defines = {**predefined, **parse_defines(custom), **kernel.defines}
    folders = [*kernel.request.include_dirs, *map(Path, kernel.option_values("-I"))]
    definitions = [*_prelude(), *(f"{name} {text}" for name, text in defines.items())]
    search = IncludeSearch(path, folders)
    return Preprocessor(search, cache, markers, definitions, task).run(path)


@functools.cache
def _prelude() -> list[str]:
    parts = SourceCache().parts(resource_path("ascendc", "prelude.h"))
    types = {
        f"ASCENDC_TPL_{t.short_name}": t.number for t in KERNEL_TYPES if not t.internal
    }
    numbers = [
        f"{name} {number}" for name, number in (HEADER_CONSTANTS | types).items()
    ]
    return numbers + [part.text for part in parts if isinstance(part, Directive)]
