"""The keys of a kernel's source or ``.i`` file, with what preprocessing noticed."""

import dataclasses
import functools
import re
from collections.abc import Iterator, Sequence

from opscope import cpp
from opscope.ascendc._kernel_source import KernelSource, preprocess
from opscope.ascendc._kernel_types import (
    AIC_ONLY,
    AIV_ONLY,
    KERNEL_TYPES,
    TYPE_BY_NAME,
    KernelType,
)
from opscope.ascendc.keys._discovery import KeyDiscovery
from opscope.ascendc.keys._key_set import Absence, KeySet
from opscope.ascendc.keys._markers import EntryFunction, Markers, read_markers
from opscope.ascendc.keys._plain_keys import PlainKeys, decimal_fix
from opscope.ascendc.keys._selecting import select_keys
from opscope.base import InputError, Problem, Task

_VARIANT_MACRO = re.compile(r"(ORIG_DTYPE|DTYPE|FORMAT)_\w+")
_COMPILER_MACRO = re.compile(r"__DAV_\w+|g_tilingKey")
_MENTION = re.compile(r"\bTILING_KEY_IS\s*\(([^()]{1,80})\)")
_COMPARISON = re.compile(r"\bTILING_KEY_VAR\s*==\s*(\w+)")
_LAUNCH = re.compile(r"\w\s*(<[^<>;]*>\s*)?<<<[^;]{1,400}>>>")


def source_keys(
    kernel: KernelSource,
    cache: cpp.SourceCache,
    task: Task,
    lines: Sequence[cpp.ExpandedLine] | None = None,
) -> KeySet:
    """`lines` are the real compiler's, where it has been run."""
    units = preprocess(kernel, cache, task)
    if lines is None:
        lines = [line for unit in units for line in unit.lines]
    markers = read_markers(lines)
    code = [block for unit in units for block in unit.active]
    fix = functools.partial(decimal_fix, units[0].macros, cache)
    plain = PlainKeys(
        markers.keys, cpp.Outline(units[0].active, units[0].macros).evaluate, fix
    )
    code += _used_macros(units[0].macros, code)
    keyset = keys_from_markers(kernel, markers, code, task, plain)
    undefined = {
        name: found
        for unit in reversed(units)
        for name, found in unit.undefined.items()
        if not _COMPILER_MACRO.fullmatch(name)
    }
    missing = {name: found for unit in units for name, found in unit.missing.items()}
    problems = [*kernel.doubts, *keyset.problems]
    problems += (problem for unit in units for problem in unit.problems)
    problems += _undefined_problems(kernel, list(undefined.values()))
    announced = bool(markers.keys or markers.selection)
    problems += (
        found.place.problem(
            "note" if announced else "warning",
            "missing-include",
            f"{name} was not found; if it declares keys, add its include folder",
        )
        for name, found in missing.items()
        if not found.toolkit
    )
    problems += _entry_problems(kernel, markers, units)
    return dataclasses.replace(
        keyset,
        problems=tuple(dict.fromkeys(problems)),
        absent={**dict(_unbuilt_mentions(units[0])), **keyset.absent},
        missing_includes=tuple(missing.values()),
        undefined_names=tuple(undefined.values()),
        files=tuple(dict.fromkeys(file for unit in units for file in unit.files)),
    )


def _used_macros(
    macros: cpp.Macros, code: Sequence[cpp.CodeBlock]
) -> list[cpp.CodeBlock]:
    """The bodies of the source's own macros, where calls may hide."""
    own = {name: d for name, d in macros.definitions.items() if d.place}
    used = dict.fromkeys(name for block in code for name in own.keys() & block.names)
    return [cpp.CodeBlock(own[n].text, place) for n in used if (place := own[n].place)]


def keys_from_markers(
    kernel: KernelSource,
    markers: Markers,
    code: Sequence[cpp.CodeBlock],
    task: Task,
    plain: PlainKeys | None = None,
) -> KeySet:
    launched = any("<<<" in b.text and _LAUNCH.search(b.text) for b in code)
    launched |= kernel.entry.suffix == ".asc"
    tiled = markers.keys or markers.selection or markers.structs or kernel.operator
    if launched and not (tiled or any("GET_TILING_DATA" in b.names for b in code)):
        return KeySet(entries=_typed_entries(markers), direct_launch=True)
    keyset = KeyDiscovery(markers, kernel, code, task).run(
        plain or PlainKeys(markers.keys)
    )
    keyset = select_keys(keyset, kernel.custom_options)
    if launched:
        entries = _typed_entries(markers)
        keyset = dataclasses.replace(keyset, entries=entries, direct_launch=True)
    return keyset


def _typed_entries(markers: Markers) -> tuple[EntryFunction, ...]:
    macros = {
        m.entry: TYPE_BY_NAME.get(m.name) for m in markers.types if m.key == "default"
    }
    return tuple(
        dataclasses.replace(entry, kind=macros.get(name) or qualified_type(entry))
        for name, entry in markers.entries.items()
    )


def qualified_type(entry: EntryFunction) -> KernelType | None:
    if mix := re.search(r"__mix__\s*\(\s*(\d)\s*,\s*(\d)\s*\)", entry.qualifiers):
        kinds = (k for k in KERNEL_TYPES if k.split and k.mixed and not k.internal)
        return next((k for k in kinds if k.ratio == f"{mix[1]}:{mix[2]}"), None)
    if "__cube__" in entry.qualifiers:
        return AIC_ONLY
    return AIV_ONLY if "__vector__" in entry.qualifiers else None


def _undefined_problems(
    kernel: KernelSource, names: list[cpp.UndefinedName]
) -> Iterator[Problem]:
    for found in names:
        if found.name.startswith("ASC_DEVKIT_"):
            continue  # CANN's version, by which sources choose among its headers
        of_variant = _VARIANT_MACRO.fullmatch(found.name)
        if found.read_as_zero:
            zero = {
                "ORIG_DTYPE": ", which is DT_FLOAT",
                "FORMAT": ", which is FORMAT_NCHW",
            }
            meaning = zero.get(of_variant[1], "") if of_variant else ""
            message = f"{found.name} is not defined, so this #if takes it as 0{meaning}"
        elif of_variant and not kernel.variant:
            message = (
                f"{found.name} is not defined, but the build defines it for each port"
            )
        else:
            continue
        if of_variant and not kernel.variant:
            message += "; choose a variant or define it"
        yield found.place.problem(
            "warning" if of_variant else "note", "undefined-name", message
        )


def _entry_problems(
    kernel: KernelSource, markers: Markers, units: list[cpp.TranslationUnit]
) -> Iterator[Problem]:
    entry = kernel.entry
    if not markers.entries:
        hidden = [
            directive
            for block, directive in units[0].skipped
            if "__global__" in block.names
        ]
        if hidden:
            message = (
                f"no entry function is left for {kernel.soc.name} and these defines"
            )
            yield hidden[0].place.problem("error", "no-entry", message)
        elif (
            markers.keys
            or markers.declaration
            or markers.selection
            or any(not found.toolkit for found in units[0].missing.values())
        ):
            message = (
                "no __global__ function was found; is this the kernel's entry file?"
            )
            yield Problem("warning", message, entry, 1, rule="no-entry")
        else:
            raise InputError(
                "not an Ascend C kernel: it has no __global__ function", entry
            )
    elif kernel.operator and (op := kernel.operator.op):
        name = op.kernel_function
        if name not in markers.entries and not any(
            name in b.names for b in units[0].active
        ):
            found = next(iter(markers.entries.values()))
            # A description that was merely found nearby may be another kernel's.
            certain = entry.stem == op.kernel_file or kernel.case.source.is_dir()
            yield found.place.problem(
                "error" if certain else "warning",
                "entry-name",
                f"{op.name} names the entry function {name}, but this is {found.name}",
            )


def _unbuilt_mentions(unit: cpp.TranslationUnit) -> Iterator[tuple[int, Absence]]:
    def value_of(text: str, absence: Absence) -> Iterator[tuple[int, Absence]]:
        assert absence.place
        try:
            value = cpp.constant_value(unit.macros.expand_text(text, absence.place))
        except InputError:
            return
        if value is not None:
            yield value, absence

    reason = "only an #if compares with it; a bare TILING_KEY_IS would announce it"
    for directive in unit.conditions:
        for match in _COMPARISON.finditer(directive.text):
            yield from value_of(match[1], Absence(reason, directive.place))
    for block, directive in unit.skipped:
        if "TILING_KEY_IS" not in block.text:
            continue
        condition = " ".join(
            f"#{directive.name} {directive.text}".replace(cpp.SPLICE, " ").split()
        )
        reason = f"it is under `{condition[:160]}`, which this SoC and variant skip"
        number, start = block.place.line, 0
        for match in _MENTION.finditer(block.text):
            number += cpp.count_lines(block.text[start : (start := match.start())])
            yield from value_of(
                match[1], Absence(reason, block.place._replace(line=number))
            )
