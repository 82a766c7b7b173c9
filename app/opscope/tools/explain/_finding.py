"""What the source adds to what a log states."""

from pathlib import Path
from typing import NamedTuple


class SourceFinding(NamedTuple):
    rule: str
    text: str
    path: Path | None = None
    line: int | None = None

    @property
    def place(self) -> str:
        return f"{self.path.name}:{self.line}" if self.path and self.line else ""

    def __str__(self) -> str:
        return f"{self.text} ({self.place})" if self.place else self.text
