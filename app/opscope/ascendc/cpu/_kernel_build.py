"""An operator's unmodified kernel, built for one key and one set of dtypes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from opscope.ascendc._kernel_source import KernelSource, parse_defines
from opscope.ascendc.cpu._cache import cached, digest
from opscope.ascendc.cpu._compiler import toolkit_for
from opscope.ascendc.cpu._diagnostics import MissingNameError
from opscope.ascendc.cpu._direct import without_host_code
from opscope.ascendc.cpu._generated import defines, plain_structs
from opscope.ascendc.cpu._mirror import Mirror, mirror
from opscope.ascendc.cpu._program import Program, compile_unit
from opscope.ascendc.cpu._tiling import OperatorTiling, entry_function, host_struct
from opscope.ascendc.keys import KeySet, TilingKey
from opscope.ascendc.keys._markers import EntryFunction
from opscope.ascendc.tiling._layout import library_structs
from opscope.ascendc.tiling._members import StructLayout
from opscope.base import CompileError, InputError, Settings, Task, reused
from opscope.cpp import HeaderSearch
from opscope.opinfo import C_TYPES, enum_dtype
from opscope.socs import DATA_TYPES

# Kernels are named sqrt, log and the like, which the C library has taken.
_ENTRY = "opscope_entry"
_C_TYPES = {n: C_TYPES.get(enum_dtype(name), "void") for name, n in DATA_TYPES.items()}
_CUBE = "cube cores are not simulated"


@dataclass(frozen=True, eq=False)
class KernelBuild:
    program: Program
    entry: EntryFunction


def _template_arguments(keys: KeySet, key: TilingKey | None) -> str:
    if not (keys.template and key):
        return ""
    words = (
        _C_TYPES[value] if field.kind == "DATATYPE" else str(value)
        for field, value in zip(keys.template.fields, key.values, strict=True)
    )
    return f"<{', '.join(words)}>"


def _structs(structs: Mapping[str, StructLayout], op: str) -> Iterator[str]:
    known = set(library_structs())
    for user, layout in structs.items():
        if re.fullmatch(rf"{re.escape(op)}(_\d+)?", user):
            yield from plain_structs(layout, known)


def _sources(source: KernelSource, keys: KeySet, name: str) -> Mirror:
    head = re.compile(rf"(__global__[^;{{(]*\bvoid\s+){name}(?=\s*\()")

    def rewrite(text: str) -> str:
        text = without_host_code(text) if keys.direct_launch else text
        return head.sub(rf"\1{_ENTRY}", text)

    folders = source.case.build_options.include_dirs
    folders += tuple(map(Path, source.option_values("-I")))
    search = HeaderSearch(source.entry, folders, source.folder.parents[:3])
    return mirror(source.entry, search, source.case.unsaved, rewrite)


def build_kernel(
    tiling: OperatorTiling,
    structs: Mapping[str, StructLayout],
    *,
    settings: Settings,
    task: Task,
) -> KernelBuild:
    """Of the operator's own compile options, only -D and -I reach our compiler."""
    key = KernelBuild, tiling.source.entry, tiling.source.variant, tiling.key
    return reused(key, lambda: _built(tiling, structs, settings, task))


def _built(
    tiling: OperatorTiling,
    structs: Mapping[str, StructLayout],
    settings: Settings,
    task: Task,
) -> KernelBuild:
    source, keys, number = tiling.source, tiling.keys, tiling.key
    op = tiling.call.definition.name
    for problem in keys.errors[:1]:
        raise CompileError(problem.message, problem.path, problem.line)
    key, entry = keys.find(number), entry_function(source, keys)
    kind = entry.kind or (key.typing.declared if key else None)
    if kind and kind.cube and kind.split and source.soc.split:
        raise MissingNameError.of(
            kind.name, f"is {kind.short_name}: {_CUBE}", *entry.place
        )
    sources = _sources(source, keys, entry.name)
    text = "".join(sources.texts.values())
    name = _ENTRY if _ENTRY in text else entry.name
    if re.search(rf"template\s*<[^;{{]*__global__[^;{{(]*\b{name}\b", text):
        if not (arguments := tiling.template or _template_arguments(keys, key)):
            message = f"{entry.name} is a template; give --entry '{entry.name}<…>'"
            raise InputError(message, *entry.place)
        name += arguments
    default = host_struct(structs, op, number)
    custom = [d for d in source.option_values("-D") if d.split("=")[0].isidentifier()]
    macros = {
        **source.soc.macros()[-1],
        **parse_defines(custom),
        **source.defines,
        "TILING_KEY_VAR": f"{number}ULL",
        "OpscopeTilingData": (key and key.tiling_struct) or (default and default.name),
    }
    head = defines({k: v for k, v in macros.items() if v is not None})
    unit = (
        '#include "0.h"\n'
        'extern "C" void opscope_kernel(const opscope::Argument* all, int count) {\n'
        f"  opscope::Launch(&{name}, all, count);\n}}\n"
    )
    toolkit = toolkit_for("kernel", settings, task)
    timeout = source.case.compile_options.timeout or settings.time_limit
    task.progress(0, None, "Compiling the kernel")
    generated = "".join(_structs(structs, op))
    built = compile_unit(toolkit, sources, head + generated + unit, timeout, task)
    # A kernel may register a struct of its own, named like that of the host's macros.
    if "REGISTER_TILING_DEFAULT" in text and "redefinition of" in str(built):
        built = compile_unit(toolkit, sources, head + unit, timeout, task)
    if tiling.template and isinstance(built, CompileError) and built.column is None:
        message = f"cannot be built as {entry.name}{tiling.template}: {built.message}"
        raise InputError(f"{message}; give --entry '{entry.name}<…>'", *entry.place)
    if not isinstance(built, Path):
        raise built

    def link(folder: Path) -> None:
        if not (outcome := toolkit.link([built], folder, timeout, task)).ok:
            said = re.search(r"undefined .*", outcome.stderr)
            words = said[0] if said else outcome.describe()
            raise CompileError(f"cannot be linked: {words}", source.entry)

    folder = cached(digest([toolkit.folder.name, str(built)]), link, task)
    return KernelBuild(Program(folder, list(sources.texts)), entry)
