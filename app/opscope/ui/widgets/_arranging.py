"""Filtering and sorting a table's records in steps, between which the window lives.

A column's functions read their widget's state, so this cannot go to a worker.
"""

import heapq
import itertools
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, TypeVar

R = TypeVar("R")
Steps = Generator[None, None, list[R]]

STEP_RECORDS = 10_000  # a table of no more is arranged in one step


def matching(
    records: Sequence[R], words: list[str], text: Callable[[R], str], texts: list[str]
) -> Steps[R]:
    """Those that have all `words`. `texts` keeps the records' texts for next time."""
    found: list[R] = []
    for part in _parts(len(records)):
        if part.start:
            yield
        texts += map(text, records[len(texts) : part.stop])
        rows: Sequence[int] = part
        for word in words:
            rows = [i for i in rows if word in texts[i]]
        found += [records[i] for i in rows]
    return found


def ordered(records: Sequence[R], value: Callable[[R], Any], reverse: bool) -> Steps[R]:
    """A stable sort. None and NaN have no order; they go last either way."""
    values: list[Any] = []
    runs: list[list[int]] = []
    unordered: list[R] = []
    for part in _parts(len(records)):
        if part.start:
            yield
        values += map(value, records[part.start : part.stop])
        rows = [i for i in part if (v := values[i]) is not None and v == v]
        runs.append(sorted(rows, key=values.__getitem__, reverse=reverse))
        unordered += [records[i] for i in part if (v := values[i]) is None or v != v]
    merged = heapq.merge(*runs, key=values.__getitem__, reverse=reverse)
    result: list[R] = []
    for part in _parts(len(records)):
        if part.start:
            yield
        result += [records[i] for i in itertools.islice(merged, len(part))]
    return result + unordered


def _parts(count: int) -> Iterator[range]:
    for start in range(0, count, STEP_RECORDS):
        yield range(start, min(start + STEP_RECORDS, count))
