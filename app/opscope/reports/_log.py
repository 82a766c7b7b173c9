"""An explained log as a section of a report."""

from pathlib import Path

from opscope.case import command_line
from opscope.reports._document import Section, Table
from opscope.tools.explain import Explanation

_HEADER = ("Kind", "Log", "Line", "Summary", "Next")


def log_section(found: Explanation, log: Path, source: Path | None) -> Section:
    events, why = found.reading.events, found.reading.why_unknown
    rows = tuple(
        (e.kind, e.at.path.name, e.at.number, e.summary, e.next) for e in events
    )
    root = found.failures[0] if events else None
    return Section(
        log.name,
        "fail" if events else "inconclusive" if why else "clean",
        root.event.summary if root else why or "No failure is in this log",
        command_line("explain", log, *(("--source", source) if source else ())),
        tuple(root.event.stated()) if root else (),
        tuple(map(str, root.findings)) if root else (),
        found.reading.notes,
        tables=(Table("Failures", _HEADER, rows),),
        listings=tuple(
            (f"Line {event.at.number}", "\n".join(line.text for line in event.lines))
            for event in events
        ),
    )
