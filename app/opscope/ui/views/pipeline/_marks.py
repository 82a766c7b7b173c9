"""What other panels say about a stage."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class StageMark:
    level: Literal["ok", "note", "warning", "error"]
    text: str
    tooltip: str = ""
