"""Work that many checks of one unchanged source need do only once."""

import contextlib
from collections.abc import Callable, Hashable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_kept: ContextVar[dict[Hashable, Any] | None] = ContextVar("kept", default=None)


@contextlib.contextmanager
def reusing() -> Iterator[None]:
    """For a process that may be killed, whose Cases differ only in the call.

    Within this, files are taken as unchanged, and helper programs stay running.
    """
    kept: dict[Hashable, Any] = {}
    token = _kept.set(kept)
    try:
        yield
    finally:
        _kept.reset(token)
        for value in reversed(kept.values()):  # later ones may use earlier ones
            if isinstance(value, contextlib.AbstractContextManager):
                value.__exit__(None, None, None)


def is_reusing() -> bool:
    return _kept.get() is not None


def reused(key: Hashable, make: Callable[[], T]) -> T:
    """What `make` gives; while `reusing`, what it gave the first time."""
    if (kept := _kept.get()) is None:
        return make()
    if key not in kept:
        kept[key] = make()
    value: T = kept[key]
    return value
