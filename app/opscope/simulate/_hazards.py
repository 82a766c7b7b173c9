"""Things that a kernel must not do, and where in a run something happened."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opscope.interpret import FaultKind


@dataclass(frozen=True)
class Site:
    """One execution of one op. Without a `path`, `line` is in the stage's own IR."""

    op: str
    core: str
    iteration: tuple[int, ...] = ()  # the enclosing loops' counters, outermost first
    path: Path | None = None
    line: int | None = None

    @property
    def place(self) -> str:
        if self.line is None:
            return ""
        return f"{self.path.name}:{self.line}" if self.path else f"line {self.line}"

    @property
    def loops(self) -> str:
        counters = ", ".join(map(str, self.iteration))
        return (
            counters and f"loop {'indices' if ',' in counters else 'index'} {counters}"
        )

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.core, self.loops, self.place)))


@dataclass(frozen=True)
class Hazard:
    kind: FaultKind
    message: str
    site: Site
    addresses: str = ""
    pass_name: str | None = None
    stage: int | None = None

    @property
    def summary(self) -> str:
        return f"{self.message} ({self.site})"

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "pass": self.pass_name,
            "summary": self.summary,
            "stage": self.stage,
            "op": self.site.op,
            "core": self.site.core,
            "iteration": list(self.site.iteration),
            "addresses": self.addresses,
            "file": self.site.path and str(self.site.path),
            "line": self.site.line,
        }
