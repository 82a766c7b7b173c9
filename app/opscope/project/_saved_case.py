"""A case of a workspace: a Case with a name, and what the team has to say about it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from opscope.base import Settings, is_trusted, to_record
from opscope.case import CHOICES, Case, case_from_table, case_to_table
from opscope.sources import is_operator, is_python
from opscope.tensors import names_a_tensor, split_spec

_OWN_KEYS = ("name", "status", "notes")


@dataclass(frozen=True)
class SavedCase:
    """`status` and `notes` are the engineer's, and have no effect on a verdict."""

    name: str
    request: Case
    status: str = ""
    notes: str = ""

    @classmethod
    def from_table(cls, table: Mapping[str, Any], folder: Path) -> Self:
        case = case_from_table(
            {k: v for k, v in table.items() if k not in _OWN_KEYS}, folder
        )
        name, status, notes = (
            to_record(str, table.get(k, ""), None, k) for k in _OWN_KEYS
        )
        return cls(
            name or table["actual" if case.golden else "kernel"], case, status, notes
        )

    def to_table(self, folder: Path) -> dict[str, Any]:
        own = {"status": self.status, "notes": self.notes}
        table = {"name": self.name, **case_to_table(self.request, folder)}
        return table | {key: text for key, text in own.items() if text}

    @property
    def paths(self) -> tuple[Path, ...]:
        """The files and folders that its result depends on."""
        case = self.request
        specs = [case.golden, case.source]
        for name, value in case.choices().items():
            if name in CHOICES and (is_path := CHOICES[name].is_path) and value:
                values = value.values() if isinstance(value, Mapping) else value
                listed = [value] if isinstance(value, Path) else values
                specs += (item for item in listed if is_path(str(item)))
        return tuple(split_spec(spec)[0] for spec in specs if spec)


def code_in(case: Case) -> tuple[str, ...]:
    """What in a Case runs code of its author's, and so needs trust."""
    options = case.golden_options
    parts = {
        "an Ascend C operator": is_operator(case),
        "a Python program": is_python(case) or case.script_options.python,
        "compiler flags": case.compile_options.flags,
        "a golden script": options.golden_script,
        "an expression": not all(map(names_a_tensor, options.expect.values())),
    }
    return tuple(name for name, present in parts.items() if present)


def untrusted_folders(case: Case, holder: Path, settings: Settings) -> list[Path]:
    """Those that keep a case from running, given the file that holds it."""
    paths = [holder, case.golden_options.golden_script] if code_in(case) else []
    paths += [case.source] * (is_operator(case) or is_python(case))
    if python := case.script_options.python:  # a link, in a virtual environment
        paths += [python.parent] * (python.parent != Path())
    paths.append(case.script_options.directory)  # pytest imports from there
    untrusted = (p.resolve() for p in paths if p and not is_trusted(p, settings))
    return [path if path.is_dir() else path.parent for path in untrusted]
