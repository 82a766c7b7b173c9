"""An operator's unmodified kernel, built for one key and one set of dtypes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from opscope.ascendc._kernel_source import KernelSource, parse_defines
from opscope.ascendc._kernel_types import (
    AIC_ONLY,
    AICORE,
    AIV_ONLY,
    MIX_AIC_1_0,
    MIX_AIC_1_2,
    MIX_AIV_1_0,
    KernelType,
)
from opscope.ascendc.cpu._compiler import in_parallel, toolkit_for
from opscope.ascendc.cpu._diagnostics import MissingNameError
from opscope.ascendc.cpu._direct import without_host_code
from opscope.ascendc.cpu._generated import defines, plain_structs
from opscope.ascendc.cpu._mirror import Mirror, mirror
from opscope.ascendc.cpu._objects import runtime_calls, with_suffix
from opscope.ascendc.cpu._program import Program, compile_unit
from opscope.ascendc.cpu._tiling import OperatorTiling, entry_function, host_struct
from opscope.ascendc.keys import KeySet, TilingKey
from opscope.ascendc.keys._markers import EntryFunction
from opscope.ascendc.keys._source_keys import qualified_type
from opscope.ascendc.tiling._layout import library_structs
from opscope.ascendc.tiling._members import StructLayout
from opscope.base import (
    CompileError,
    InputError,
    Settings,
    Task,
    cached,
    digest,
    reused,
)
from opscope.chip import CoreId
from opscope.cpp import HeaderSearch
from opscope.opinfo import C_TYPES, enum_dtype
from opscope.socs import DATA_TYPES

# Kernels are named sqrt, log and the like, which the C library has taken.
_ENTRY = "opscope_entry"
_C_TYPES = {n: C_TYPES.get(enum_dtype(name), "void") for name, n in DATA_TYPES.items()}
_GLOBAL = r"__global__(?:__\w+__\s*\([^()]*\)|[^;{(])*"  # and the qualifiers after it
_MAY_USE_CUBE = re.compile(r"\b(?:Mmad|MatmulType|Fixpipe|REGIST_MATMUL_OBJ)\b")
_KNOWS_ITS_CORE = re.compile(r"ASCEND_IS_|g_coreType|__DAV_(?:C220_)?(?:CUBE|VEC)__")
_CUBE_WORK = {
    "cube::Mmad",
    "cube::Fixpipe",
    *(f"cube::MatmulIterate{way}" for way in ("", "All", "Batch")),
}
_VECTOR_WORK = {"Elementwise", "Move", "Convert", "SignalCores", "cube::Rescale"}


@dataclass(frozen=True, eq=False)
class KernelBuild:
    program: Program
    entry: EntryFunction
    kind: KernelType  # as declared, or else as the compiled code needs

    @property
    def ratio(self) -> tuple[int, int]:
        """The cube and vector cores of a block. One with both units is a vector."""
        return (self.kind.cube, self.kind.vector) if self.kind.split else (0, 1)

    def cores(self, block: int) -> list[CoreId]:
        cubes, vectors = self.ratio
        if not cubes:
            return [CoreId(1, block, "core")]
        halves = range(vectors) if vectors != 1 else [None]
        return [
            CoreId(1, block, "cube"),
            *(CoreId(1, block, "vector", h) for h in halves),
        ]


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
    head = re.compile(rf"({_GLOBAL}\bvoid\s+){name}(?=\s*\()")

    def rewrite(text: str) -> str:
        text = without_host_code(text) if keys.direct_launch else text
        return head.sub(rf"\1{_ENTRY}", text)

    folders = source.case.build_options.include_dirs
    folders += tuple(map(Path, source.option_values("-I")))
    search = HeaderSearch(source.entry, folders, source.folder.parents[:3])
    return mirror(source.entry, search, source.case.unsaved, rewrite)


def _needed(cube: set[str], vector: set[str], is_served: bool) -> KernelType:
    """CANN goes by the opcodes of each pass; this goes by their calls."""
    if is_served or "cube::ServeMatmuls" in cube:
        return MIX_AIC_1_2
    if not cube & _CUBE_WORK:
        return MIX_AIV_1_0 if "SignalCores" in vector else AIV_ONLY
    if vector & _VECTOR_WORK:
        return MIX_AIC_1_2
    return MIX_AIC_1_0 if "SignalCores" in cube else AIC_ONLY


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
    sources = _sources(source, keys, entry.name)
    text = "".join(sources.texts.values())
    name = _ENTRY if _ENTRY in text else entry.name
    if re.search(rf"template\s*<[^;{{]*{_GLOBAL}\b{name}\b", text):
        if not (arguments := tiling.template or _template_arguments(keys, key)):
            message = f"{entry.name} is a template; give --entry '{entry.name}<…>'"
            raise InputError(message, *entry.place)
        name += arguments
    default = host_struct(structs, op, number)
    custom = [d for d in source.option_values("-D") if d.split("=")[0].isidentifier()]
    macros = {
        **parse_defines(custom),
        **source.defines,
        "TILING_KEY_VAR": f"{number}ULL",
        "OpscopeTilingData": (key and key.tiling_struct) or (default and default.name),
    }
    head = defines({k: v for k, v in macros.items() if v is not None})
    head += (
        "#undef DT_UNDEFINED\n" * keys.direct_launch
    )  # CANN's samples have their own
    unit = (
        '#include "0.h"\n'
        'extern "C" void opscope_kernel(const opscope::Argument* all, int count) {\n'
        f"  opscope::Launch(&{name}, all, count);\n}}\n"
    )
    toolkit = toolkit_for("kernel", settings, task)
    timeout = source.case.compile_options.timeout or settings.time_limit
    task.progress(0, None, "Compiling the kernel")
    generated = "".join(_structs(structs, op))

    def compiled(is_cube: bool) -> Path:
        core = {"OPSCOPE_CORE": "AIC" if is_cube else "AIV"}
        own = defines(source.soc.macros()[0 if is_cube else -1] | core) + head
        built = compile_unit(toolkit, sources, own + generated + unit, timeout, task)
        # A kernel may register a struct of its own, named like the host's own.
        if "REGISTER_TILING_DEFAULT" in text and "redefinition of" in str(built):
            built = compile_unit(toolkit, sources, own + unit, timeout, task)
        if tiling.template and isinstance(built, CompileError) and built.column is None:
            message = (
                f"cannot be built as {entry.name}{tiling.template}: {built.message}"
            )
            raise InputError(f"{message}; give --entry '{entry.name}<…>'", *entry.place)
        if not isinstance(built, Path):
            raise built
        return built

    kind = entry.kind or qualified_type(entry) or (key.typing.declared if key else None)
    kind = kind if kind and kind.split and source.soc.split else None
    expected = kind or (key.typing.kind if key else None) or MIX_AIC_1_2
    has_cube = expected.cube and (
        kind or (source.soc.split and _MAY_USE_CUBE.search(text))
    )
    has_both = has_cube and (not kind or kind.vector) and _KNOWS_ITS_CORE.search(text)
    objects = in_parallel(compiled, [True, False] if has_both else [bool(has_cube)])
    calls = [runtime_calls(each) for each in objects]
    if not source.soc.split and calls[0] & _CUBE_WORK:
        message = f"Opscope does not have the cube unit of {source.soc.short_name}"
        raise MissingNameError.of("the cube unit", message, *entry.place)
    # An undeclared type is the whole operator's, whose other keys may use a server.
    is_served = bool(
        has_cube and key and key.typing.kind == MIX_AIC_1_2 and key.typing.place
    )
    kind = kind or (
        _needed(calls[0], calls[-1], is_served) if source.soc.split else AICORE
    )
    uses_cube = any(name.startswith("cube::") for names in calls for name in names)
    extra: list[str | Path] = [toolkit.cube_runtime(task), "-ldl"] if uses_cube else []

    def link(folder: Path) -> None:
        inputs: list[str | Path] = [objects[-1], *extra]
        if has_both:
            (folder / "cube.o").write_bytes(with_suffix(objects[0], "__cube"))
            inputs.append("cube.o")
        if not (outcome := toolkit.link(inputs, folder, timeout, task)).ok:
            said = re.search(r"undefined .*", outcome.stderr)
            words = said[0] if said else outcome.describe()
            raise CompileError(f"cannot be linked: {words}", source.entry)

    folder = cached(
        digest([toolkit.folder.name, *map(str, [*objects, *extra])]), link, task
    )
    return KernelBuild(Program(folder, list(sources.texts)), entry, kind)
