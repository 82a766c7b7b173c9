"""The keys that one SoC and variant build."""

import bisect
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from opscope.ascendc._kernel_types import KernelType
from opscope.ascendc.keys._markers import EntryFunction
from opscope.ascendc.keys._template import Template
from opscope.base import Problem
from opscope.cpp import MissingInclude, SourceLine, UndefinedName

TypeOrigin = Literal[
    "template", "per-key macro", "default", "binary", "run", "estimate"
]


@dataclass(frozen=True)
class Typing:
    """A key's kernel type and how it is known. Many keys share one of these."""

    kind: KernelType | None
    origin: TypeOrigin
    place: SourceLine | None = None
    evidence: tuple[str, ...] = ()

    @property
    def declared(self) -> KernelType | None:
        return None if self.origin == "estimate" else self.kind

    @property
    def label(self) -> str:
        name = self.kind.short_name if self.kind else "unknown"
        return f"{name} (estimate)" if self.kind and not self.declared else name


class TilingKey(NamedTuple):
    """A tuple rather than a dataclass, as there can be half a million."""

    value: int
    typing: Typing
    place: SourceLine | None = None
    tiling_struct: str | None = None
    deterministic: bool | None = None
    leader: int | None = None  # the key in whose object this one is compiled
    values: tuple[int, ...] = ()  # of the template's fields


class Absence(NamedTuple):
    """Why a key that the source mentions is not built."""

    reason: str
    place: SourceLine | None


@dataclass(frozen=True)
class KeySet:
    """The keys of one SoC and variant, in ascending order."""

    keys: tuple[TilingKey, ...] = ()
    problems: tuple[Problem, ...] = ()
    template: Template | None = None
    absent: Mapping[int, Absence] = field(default_factory=dict)
    dropped_selections: Mapping[int, str] = field(default_factory=dict)
    entries: tuple[EntryFunction, ...] = ()
    deterministic_macro: bool = False
    direct_launch: bool = False
    missing_includes: tuple[MissingInclude, ...] = ()
    undefined_names: tuple[UndefinedName, ...] = ()
    files: tuple[Path, ...] = ()
    unbuilt: Absence | None = None  # why no key at all is built, whatever the source

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    @property
    def rejected(self) -> bool:
        return bool(self.errors)

    def position(self, value: int) -> int:
        """The index of the key, or of the first one above it."""
        return bisect.bisect_left(self.keys, value, key=lambda key: key.value)

    def find(self, value: int) -> TilingKey | None:
        found = self.keys[(index := self.position(value)) : index + 1]
        return found[0] if found and found[0].value == value else None

    def fields_of(self, key: TilingKey) -> dict[str, int]:
        names = [field.name for field in self.template.fields] if self.template else []
        return dict(zip(names, key.values, strict=False))

    def describe_fields(self, key: TilingKey) -> str:
        pairs = zip(
            self.template.fields if self.template else (), key.values, strict=False
        )
        return " ".join(f"{field.name}={field.label(value)}" for field, value in pairs)
