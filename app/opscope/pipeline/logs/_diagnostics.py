"""What a compiler says between its dumps: errors, warnings and pass times."""

import re
from collections import Counter
from pathlib import Path
from typing import cast

from opscope.base import Problem, Severity
from opscope.mlir import Location, LocationReader, unquote
from opscope.pipeline._run import PassTime
from opscope.pipeline._source_map import SourceMap

MAX_PROBLEMS = 200
_MAX_LINE_LENGTH = 2000

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_DIAGNOSTIC = re.compile(r"(?:(\S.*?): )??(error|warning|note|remark): (.*)")
_FILE_PLACE = re.compile(r"(.+?):(\d{1,9})(?::(\d{1,9}))?")
_TOOL_ERROR = re.compile(r"\[ERROR\] (.*)|(LLVM ERROR: .*|.*Assertion .* failed.*)")
_CRASH = re.compile(r"^(?:PLEASE submit a bug report|Stack dump:|LLVM ERROR:)", re.M)
# The compiler also misses hivmc before its first pass, when it asks for its version.
_NO_HIVMC = re.compile(r"Cannot find hivmc.*+(?!\n.*--version)")
# These follow every failure and say nothing about its cause.
_BOILERPLATE = re.compile(
    r"Failed to run BiSheng\w+ pipeline|Executing: |see current operation"
    r"|Cannot find hivmc|Failed to run `hivmc|External hivmc run fails"
)
_TIME = re.compile(
    r"^ +(?:[\d.]+ \( *[\d.]+%\) +)?(\d+\.\d+) \( *[\d.]+%\) +(\S.*)$", re.M
)
_NOT_A_PASS = re.compile(r"root|Total|Rest|Parser|Output|\(A\).*|.*Pipeline( Coll.*)?")


def plain(output: str) -> str:
    return _COLOUR.sub("", output)


def lacks_hivmc(output: str) -> bool:
    return bool(_NO_HIVMC.search(output))


def shows_crash(output: str) -> bool:
    return bool(_CRASH.search(output))


def read_problems(output: str, sources: SourceMap) -> tuple[Problem, ...]:
    """Each diagnostic once, errors first, placed in the user's file."""
    problems: dict[Problem, None] = {}
    for line in output.split("\n"):
        if problem := _problem(line[:_MAX_LINE_LENGTH].rstrip(), sources):
            problems[problem] = None
    order = {"error": 0, "warning": 1, "note": 2}
    return tuple(sorted(problems, key=lambda p: order[p.severity])[:MAX_PROBLEMS])


def _problem(line: str, sources: SourceMap) -> Problem | None:
    place, kind, message = "", "error", ""
    if match := _DIAGNOSTIC.fullmatch(line):
        place, kind, message = match[1] or "", match[2], match[3]
    elif match := _TOOL_ERROR.fullmatch(line):
        message = match[1] or match[2]
    if not message or _BOILERPLATE.match(message):
        return None
    severity = cast(Severity, "note" if kind == "remark" else kind)
    location = _location(place)
    if location is None:
        return Problem(severity, message)
    path, number = sources.locate(location.path, location.line)
    column = location.column if number == location.line else 0
    return Problem(severity, message, path, number, column or None)


def _location(place: str) -> Location | None:
    if place.startswith("loc("):
        # Notes print their places with no line end, so the last one is the message's.
        return next(iter(LocationReader().read(place.rpartition("): ")[2])), None)
    match = _FILE_PLACE.fullmatch(place)
    if match and int(match[2]):
        return Location(Path(unquote(match[1])), int(match[2]), int(match[3] or 0))
    return None


def read_pass_times(output: str) -> tuple[PassTime, ...]:
    """The wall times in ``--mlir-timing`` reports, longest first."""
    seconds: Counter[str] = Counter()
    for value, name in _TIME.findall(output.partition("Execution time report")[2]):
        if not _NOT_A_PASS.fullmatch(name.strip()):
            seconds[name.strip()] += float(value)  # type: ignore[assignment]
    return tuple(PassTime(*item) for item in seconds.most_common())
