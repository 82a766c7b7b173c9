"""Noticing that the files behind a result have changed.

By polling: outputs often arrive on network file systems, which send no events.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from opscope.project._saved_case import SavedCase

POLL_SECONDS = 1.0


class Watcher:
    def __init__(self) -> None:
        self._seen: dict[str, int] = {}
        self._reported: dict[str, int] = {}

    def poll(self, runs: Iterable[tuple[SavedCase, int]]) -> list[SavedCase]:
        """Of (case, its fingerprint when it ran), the cases to run again, once each.

        Files must first stand still for one poll, lest a half-written one be judged.
        """
        stale = []
        for case, then in runs:
            now = fingerprint(case.paths)
            steady = self._seen.get(case.name) == now
            self._seen[case.name] = now
            if steady and now not in (then, self._reported.get(case.name)):
                self._reported[case.name] = now
                stale.append(case)
        return stale


def fingerprint(paths: Iterable[Path]) -> int:
    """A number that changes with any of these files, or any in these folders."""
    total = 0
    for path in paths:
        total += _stamp(str(path))
        for folder, _, names in os.walk(path):
            total += sum(_stamp(f"{folder}/{name}") for name in names)
    return total


def _stamp(path: str) -> int:
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path per file doubles the cost)
    except OSError:
        return 0
    # ctime too, since `cp -p` and `rsync -t` set the other time.
    return hash((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
