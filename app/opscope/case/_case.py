"""The one record of a job, for the window, the command line, workspaces and reports."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from opscope.base import InputError
from opscope.case._launch import Launch
from opscope.case._options import (
    BuildOptions,
    CompileOptions,
    Criteria,
    GoldenOptions,
    OperatorOptions,
    ReadOptions,
    ScriptOptions,
)

MAX_REPEATS = 1000

_WITH_ENTRY = re.compile(r"(.*?\.py)::?(.+)", re.DOTALL)


@dataclass(frozen=True)
class Case:
    """`source` is what is on trial, and `unsaved` stands in for edited files.

    With a `golden`, both are tensors (``FILE`` or ``FILE:NAME``) or dump folders, and
    nothing is run. Without a `device`, the one that suits the kernel is taken.
    """

    source: Path
    unsaved: Mapping[Path, str] = field(default_factory=dict)
    golden: Path | None = None
    device: str = ""
    all_stages: bool = False
    as_is: bool = False
    repeat: int = 1
    compile_options: CompileOptions = field(default_factory=CompileOptions)
    build_options: BuildOptions = field(default_factory=BuildOptions)
    operator_options: OperatorOptions = field(default_factory=OperatorOptions)
    script_options: ScriptOptions = field(default_factory=ScriptOptions)
    golden_options: GoldenOptions = field(default_factory=GoldenOptions)
    launch: Launch = field(default_factory=Launch)
    criteria: Criteria = field(default_factory=Criteria)
    read_options: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        """``FILE.py:NAME`` and ``FILE.py::TEST`` are a source and its entry."""
        found = _WITH_ENTRY.fullmatch(str(self.source))
        if found and not self.golden and not self.source.exists():
            options = dataclasses.replace(self.golden_options, entry=found[2])
            vars(self).update(source=Path(found[1]), golden_options=options)

    @property
    def text(self) -> str | None:
        """The source as it is in an editor, if that is not as it is on disk."""
        return self.unsaved.get(self.source)

    @property
    def is_folders(self) -> bool:
        return bool(self.golden and (self.golden.is_dir() or self.source.is_dir()))

    def choices(self) -> dict[str, Any]:
        """Every choice by its own name, whichever part holds it."""
        flat: dict[str, Any] = {}
        for name, value in vars(self).items():
            flat |= vars(value) if dataclasses.is_dataclass(value) else {name: value}
        return flat

    def refuse(self, names: Iterable[str], what: str) -> None:
        """Raises if one of these choices is made, as it means nothing for `what`."""
        from opscope.case._choices import CHOICES  # which imports this module

        own, defaults = self.choices(), Case(Path()).choices()
        for name in (name for name in names if own[name] != defaults[name]):
            message = f"{CHOICES[name].flag} does not apply to {what}"
            raise InputError(message, self.source)

    def changed(self, **choices: Any) -> Self:
        """A copy with other choices, named as in `choices`."""
        for name, part in vars(self).items():
            if dataclasses.is_dataclass(part) and not isinstance(part, type):
                own = {key: choices.pop(key) for key in vars(part).keys() & choices}
                choices[name] = dataclasses.replace(choices.get(name, part), **own)
        return dataclasses.replace(self, **choices)
