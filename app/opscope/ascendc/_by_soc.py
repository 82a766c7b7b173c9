"""One kernel on several SoCs, and in several variants."""

import contextlib
import dataclasses
from dataclasses import dataclass
from typing import ClassVar

from opscope.ascendc._kernel_source import KernelSource
from opscope.ascendc._kernel_types import AICORE, effective_type
from opscope.ascendc._report import read_keys
from opscope.ascendc.keys import KeySet, Typing
from opscope.base import InputError, Settings, Task, UnsupportedError
from opscope.cpp import SourceCache
from opscope.socs import SHORT_SOCS, Soc

_COMMON_SOCS = tuple(name for name, soc in SHORT_SOCS.items() if soc.common)


@dataclass(frozen=True)
class SocTable:
    """Each row is a key, and its kernel type on each of `socs`."""

    NOT_BUILT: ClassVar = "not built"
    REJECTED: ClassVar = "rejected"

    socs: tuple[str, ...]
    rows: tuple[tuple[int, tuple[str, ...]], ...]
    errors: dict[str, str]  # why a SoC rejects the kernel

    def differences(self) -> list[tuple[int, tuple[str, ...]]]:
        """The rows that differ, on the SoCs that accept the kernel.

        Running as AICORE where there is only one kind of core is no difference.
        """
        columns = [i for i, soc in enumerate(self.socs) if soc not in self.errors]

        def differs(types: tuple[str, ...]) -> bool:
            seen = {types[index] for index in columns}
            if self.NOT_BUILT not in seen:
                seen -= {AICORE.short_name, Typing(AICORE, "estimate").label}
            return len(seen) > 1

        return [row for row in self.rows if differs(row[1])]


def keys_by_soc(kernel: KernelSource, *, settings: Settings, task: Task) -> SocTable:
    """On the SoCs that the operator declares, or else on the common ones."""
    socs = _socs_of(kernel)
    cache, columns, errors = (
        SourceCache(kernel.case.unsaved, shares_passes=True),
        [],
        {},
    )
    for done, soc in enumerate(socs):
        task.progress(done, len(socs), soc.name)
        try:
            keyset = read_keys(kernel.for_soc(soc), cache, settings, task)[1]
        except InputError as error:
            keyset, errors[soc.name] = KeySet(), error.message
        if keyset.rejected:
            errors[soc.name] = keyset.errors[0].message
        columns.append(_column(keyset, soc))
    rows = tuple(
        (value, tuple(column.get(value, SocTable.NOT_BUILT) for column in columns))
        for value in sorted(set[int]().union(*columns))
    )
    return SocTable(tuple(soc.name for soc in socs), rows, errors)


def search_key(
    kernel: KernelSource, value: int, *, settings: Settings, task: Task
) -> KernelSource | None:
    """The kernel in the first variant that builds the key, on its own SoC first."""
    cache = SourceCache(kernel.case.unsaved, shares_passes=True)
    for soc in sorted(_socs_of(kernel), key=lambda soc: soc != kernel.soc):
        with contextlib.suppress(InputError):  # this SoC has no kernel
            base = kernel.for_soc(soc)
            variants = base.operator.variants if base.operator else ()
            for index, variant in enumerate(variants or [None]):
                if variant and not variant.prebuilt:
                    continue
                task.progress(index, len(variants) or None, soc.name)
                number = index if variant else None
                case = base.case.changed(variant=number)
                other = dataclasses.replace(base, case=case, variant=variant)
                keyset = read_keys(other, cache, settings, task)[1]
                if keyset.find(value) and not keyset.rejected:
                    return other
    return None


def _socs_of(kernel: KernelSource) -> list[Soc]:
    if kernel.entry.suffix == ".i":
        raise UnsupportedError("a .i file is for one SoC; give the .cpp", kernel.entry)
    declared = kernel.operator.socs if kernel.operator else ()
    is_whole = len(declared) > 1 or (kernel.operator and kernel.operator.all_socs_known)
    names = declared if is_whole else (*declared, *_COMMON_SOCS)
    socs = {name: SHORT_SOCS[name] for name in names if name in SHORT_SOCS}
    return list((socs | {kernel.soc.short_name: kernel.soc}).values())


def _column(keyset: KeySet, soc: Soc) -> dict[int, str]:
    if keyset.rejected:
        return {key.value: SocTable.REJECTED for key in keyset.keys}
    labels = {}
    for key in keyset.keys:
        kind = effective_type(key.typing.kind, soc)
        labels[key.value] = (
            key.typing.label if kind == key.typing.kind else kind.short_name
        )
    return labels
