"""Findings at a place in a file. Lines and columns count characters from 1."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class TextEdit:
    """Replaces the text from (line, column) up to, not including, the end."""

    line: int
    column: int
    end_line: int
    end_column: int
    text: str


@dataclass(frozen=True)
class Fix:
    """Edits that do not overlap, all placed in the text as it was before them."""

    title: str
    edits: tuple[TextEdit, ...]


@dataclass(frozen=True)
class Problem:
    severity: Severity
    message: str
    path: Path | None = None
    line: int | None = None
    column: int | None = None
    end_column: int | None = None
    rule: str = ""
    fix: Fix | None = None

    def to_json(self) -> dict[str, Any]:
        place = {"file": self.path and str(self.path), "line": self.line}
        said = {"severity": self.severity, "rule": self.rule, "message": self.message}
        return place | said
