"""Reads logs, and holds their failures against the source if that is at hand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from opscope.base import InputError, Settings, Task
from opscope.case import Case
from opscope.errorlog import Event, LogReading, read_logs
from opscope.socs import find_soc
from opscope.tools.explain._finding import SourceFinding

MAX_LOOKED_UP = 20  # failures, since each may need the keys of every variant

_OF_COLUMNS = {"no-column", "column-exists"}
_ADD_A_COLUMN = (
    "Cast that tensor to a dtype that it takes; or add this one to the OpDef, the "
    "tiling function and the kernel, and rebuild."
)


@dataclass(frozen=True)
class Explained:
    """`case` runs the `operator` with the shapes that the log gives."""

    event: Event
    findings: tuple[SourceFinding, ...] = ()
    operator: Path | None = None
    case: Case | None = None


@dataclass(frozen=True)
class Explanation:
    reading: LogReading
    failures: tuple[Explained, ...]


def explain(
    logs: Sequence[Path],
    source: Path | None = None,
    soc: str = "",
    *,
    settings: Settings,
    task: Task,
) -> Explanation:
    """`soc` stands in where a log names none. What logs say is published first."""
    if source and not source.exists():
        raise InputError("cannot be read: No such file or directory", source)
    if soc:
        find_soc(soc)
    reading = read_logs(logs, task=task)
    failures = list(map(Explained, reading.events))
    if source and failures:
        from opscope.tools.explain._source import Source  # takes half a second

        task.publish(Explanation(reading, tuple(failures)))
        code = Source(source.absolute(), soc, settings, task)
        for index, event in enumerate(reading.events[:MAX_LOOKED_UP]):
            findings, operator, case = code.look_up(event)
            rules = {finding.rule for finding in findings}
            if event.kind == "bad-argument" and rules & _OF_COLUMNS == {"no-column"}:
                event = replace(event, next=_ADD_A_COLUMN)  # the SoC is ruled out
            failures[index] = Explained(event, findings, operator, case)
    return Explanation(reading, tuple(failures))
