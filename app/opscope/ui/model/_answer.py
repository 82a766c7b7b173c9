"""The one sentence at the top of a tab, and where its evidence is."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from opscope.base import OpscopeError

# "clean": no fault was found, but the values had no reference. "error": the question
# could not be asked. "note": an outcome that judges nothing.
Level = Literal["pass", "clean", "fail", "inconclusive", "error", "note"]


@dataclass(frozen=True)
class Answer:
    """Plain data, so that it outlasts a restart. `commands` name the ways on."""

    level: Level
    text: str
    notes: tuple[str, ...] = ()
    view: str = ""
    stage: int | None = None
    path: Path | None = None
    line: int | None = None
    commands: tuple[str, ...] = ()

    @classmethod
    def of_error(cls, error: OpscopeError, *commands: str) -> "Answer":
        return cls(
            "error", briefly(error), path=error.path, line=error.line, commands=commands
        )


def briefly(error: OpscopeError) -> str:
    """With its file's name alone."""
    name = error.path.name if error.path else None
    return str(OpscopeError(error.message, name or None, error.line, error.column))
