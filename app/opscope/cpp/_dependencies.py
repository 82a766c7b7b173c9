"""The files and folders that a result rests on; it holds until they change."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

_NOTED: ContextVar[set[Path] | None] = ContextVar("dependencies", default=None)


@contextlib.contextmanager
def dependencies() -> Iterator[set[Path]]:
    """Gathers the sources that are read, and the folders where a header was missed."""
    paths: set[Path] = set()
    token = _NOTED.set(paths)
    try:
        yield paths
    finally:
        _NOTED.reset(token)


def note_dependency(*paths: Path) -> None:
    if (noted := _NOTED.get()) is not None:
        noted.update(paths)
