"""What ``data/phases.toml`` knows of each pipeline: its phases, and where it ends."""

import functools
import itertools
import tomllib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from opscope.base import read_text, resource_path
from opscope.pipeline._run import Stage

_INPUT = {"name": "Input", "summary": "The IR before any pass."}
_OTHER = {"name": "Passes", "summary": "Passes that belong to no known phase."}


class Phase(NamedTuple):
    name: str
    summary: str
    stages: range  # of indexes


@functools.cache
def _table() -> dict[str, Any]:
    return tomllib.loads(read_text(resource_path("data", "phases.toml")))


def _is_among(name: str, patterns: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns.split())


def group_phases(stages: Sequence[Stage]) -> tuple[Phase, ...]:
    """Consecutive phases that together hold each of a run's stages once."""
    names = {stage.label for stage in stages}
    rows = [_INPUT, _OTHER]
    for pipeline in _table()["pipelines"]:
        if any(_is_among(name, pipeline["signs"]) for name in names):
            rows += pipeline["phases"]
            break

    @functools.cache
    def step(current: int, name: str | None) -> int:
        if name is None or _is_among(name, rows[current].get("also", "")):
            return current
        first = max(current, 1)
        starts = (
            number
            for number in range(first, len(rows))
            if _is_among(name, rows[number].get("starts", ""))
        )
        return next(starts, first)

    phases, start = [], 0
    numbers = itertools.accumulate((s.pass_name for s in stages), step, initial=0)
    for number, group in itertools.groupby(itertools.islice(numbers, 1, None)):
        held = range(start, start := start + len(list(group)))
        phases.append(Phase(rows[number]["name"], rows[number]["summary"], held))
    return tuple(phases)


def unfinished_driver(stages: Sequence[Stage], is_current: bool) -> str:
    """The compiler whose first pass is among `stages` and whose last is not, if any.

    With `is_current`, the log is known to be of today's bishengir-compile.
    """
    names = {stage.pass_name for stage in stages}
    unfinished = (
        driver["name"]
        for driver in _table()["drivers"]
        if driver["first"] in names
        and driver["last"] not in names
        and (is_current or driver.get("older_last") != stages[-1].label)
        and (is_current or len(names) > driver.get("passes", 0))
    )
    return next(unfinished, "")
