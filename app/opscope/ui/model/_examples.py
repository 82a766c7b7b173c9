"""The bundled examples: folders with an example.toml."""

import functools
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opscope.base import read_text, resource_path, user_dir, write_atomically

GROUPS = (
    "Ascend C",
    "Python",
    "Kernels",
    "Compiler failures",
    "Operators",
    "Accuracy triage",
    "Matmul",
)


@dataclass(frozen=True)
class Example:
    name: str
    title: str
    summary: str
    group: str
    order: int
    open: list[str]
    action: str = ""
    case: dict[str, Any] = field(default_factory=dict)  # choices, as they are stored

    @property
    def folder(self) -> Path:
        return resource_path("examples", self.name)

    def copy_to(self, parent: Path) -> Path:
        """Files that are there already may hold the user's edits, and are kept."""
        for file in self.folder.rglob("*"):
            copy = parent / self.name / file.relative_to(self.folder)
            skipped = file.name == "example.toml" or "__pycache__" in file.parts
            if file.is_file() and not skipped and not copy.exists():
                write_atomically(copy, file.read_bytes())
        return parent / self.name


@functools.cache
def examples() -> tuple[Example, ...]:
    found = (
        Example(file.parent.name, **tomllib.loads(read_text(file)))
        for file in resource_path("examples").glob("*/example.toml")
    )
    return tuple(sorted(found, key=lambda e: (GROUPS.index(e.group), e.order, e.name)))


def gallery_folder() -> Path:
    return (user_dir("data") / "examples").resolve()


def tours_folder() -> Path:
    """Apart from the gallery's copies, which the user may have edited."""
    return (user_dir("cache") / "tours").resolve()


def is_example(path: Path) -> bool:
    return any(map(path.resolve().is_relative_to, (gallery_folder(), tours_folder())))


def example_named(name: str) -> Example:
    return {example.name: example for example in examples()}[name]
