"""From logs to their failures."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from opscope.base import Task
from opscope.errorlog._events import Event, LogLine, event_of
from opscope.errorlog._files import log_files, opened_log
from opscope.errorlog._folding import MAX_FAILURES, fold
from opscope.errorlog._incidents import Incident, incidents_of
from opscope.errorlog._lines import Clue
from opscope.errorlog._scan import Scan

_MAX_QUOTED = 200


@dataclass(frozen=True)
class LogReading:
    """With no events, `why_unknown` is empty only if the logs show that all went well.

    `suspect` is then the first line that looks like an error.
    """

    paths: tuple[Path, ...]
    events: tuple[Event, ...]
    notes: tuple[str, ...]
    why_unknown: str = ""
    suspect: LogLine | None = None


def read_logs(paths: Iterable[Path], *, task: Task) -> LogReading:
    files = log_files(paths)
    notes: list[str] = []
    incidents: list[Incident] = []
    context: list[Clue] = []
    scans: list[Scan] = []
    around: dict[tuple[int, int], tuple[LogLine, ...]] = {}
    for index, path in enumerate(files):
        with opened_log(path, notes, task) as file:
            scans.append(scan := Scan(file, index, task))
            incidents += (found := incidents_of(scan.clues))
            context += (clue for clue in scan.clues if clue.pattern.role == "context")
            # Now, as a pipe or an unpacked copy will be gone once all are ranked.
            for failure in fold(found, ())[0] if len(around) < 2 * MAX_FAILURES else ():
                main = failure.incident.main
                lines = (LogLine(path, *line) for line in scan.around(main))
                around[index, main.line] = tuple(lines)
        if scan.has_nuls:
            notes.append(f"{path.name} holds NUL bytes: it is damaged, or is not text")
        if scan.is_thinned:
            notes.append(
                f"{path.name} repeats some errors hundreds of times; "
                "later lines of those forms were not read"
            )
    failures, left_out = fold(incidents, context)
    if left_out:
        notes.append(
            f"{left_out:,} more reports, after the first {MAX_FAILURES} failures"
        )
    events = tuple(
        dataclasses.replace(
            event_of(failure, files),
            around=around.get(
                (failure.incident.main.log, failure.incident.main.line), ()
            ),
        )
        for failure in failures
    )
    grave = (s.suspect for s in scans if s.suspect and not s.suspect.is_warning)
    if events and events[0].is_warning and (clue := next(grave, None)):
        notes.append(
            f"only warnings were recognised, but {files[clue.log].name}:{clue.line} "
            f"looks like a failure: {clue.text[:_MAX_QUOTED]}"
        )
    reading = LogReading(tuple(files), events, tuple(notes))
    return reading if events else _without_failure(reading, scans)


def _without_failure(reading: LogReading, scans: list[Scan]) -> LogReading:
    clue = next((scan.suspect for scan in scans if scan.suspect), None)
    suspect = clue and LogLine(reading.paths[clue.log], clue.line, clue.text)
    is_known = any(scan.is_known or scan.clues for scan in scans)
    if reading.notes:
        why = f"no failure was recognised; {reading.notes[0]}"
    elif suspect:
        quoted = suspect.text[:_MAX_QUOTED]
        why = f"no failure was recognised, but this looks like one: {quoted}"
    elif all(scan.is_empty for scan in scans):
        why = "the log is empty"
    elif not is_known:
        why = "no line of CANN, ATB, a compiler or pytest was recognised"
    else:
        why = ""
    return dataclasses.replace(reading, why_unknown=why, suspect=suspect)
