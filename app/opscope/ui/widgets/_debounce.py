"""Waiting for a pause in typing."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer


class Debounce(QTimer):
    """Calls `slot` once `poke` has not been called for `milliseconds`."""

    def __init__(
        self, parent: QObject, milliseconds: int, slot: Callable[[], object]
    ) -> None:
        super().__init__(parent, singleShot=True, interval=milliseconds)
        self.timeout.connect(slot)

    def poke(self, *_: object) -> None:
        """Unlike `start`, this does not take a signal's argument for an interval."""
        self.start()

    @classmethod
    def within(cls, ancestor: QObject) -> "list[Debounce]":
        return list(ancestor.findChildren(cls))
