"""Python's cycle collection, run from the event loop and from nowhere else.

Left to itself it starts at any allocation. In a worker it would destroy widgets on
the wrong thread. Inside Qt, which calls into Python with a lock held when it
disconnects a signal, it would destroy objects that need that lock, and hang.
"""

import gc
import weakref
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

_TICK_MS = 100
_NEW_OBJECTS = 5000
_YOUNG_PER_FULL = 100  # a full collection is a pause that can be felt

_in_charge: "weakref.WeakSet[Collector]" = weakref.WeakSet()


class Collector(QTimer):
    """Full collections wait until `idle` says that no job runs."""

    def __init__(self, parent: QObject, idle: Callable[[], bool]) -> None:
        super().__init__(parent, interval=_TICK_MS)
        self._idle = idle
        self.timeout.connect(self._collect)

    def take_over(self) -> None:
        gc.disable()
        if self not in _in_charge:
            _in_charge.add(self)
            self.start()

    def hand_back(self) -> None:
        self.stop()
        _in_charge.discard(self)
        if not _in_charge:
            gc.enable()

    def _collect(self) -> None:
        new_objects, _, young_collections = gc.get_count()
        if young_collections >= _YOUNG_PER_FULL and self._idle():
            gc.collect()
        elif new_objects > _NEW_OBJECTS:
            gc.collect(1)
