"""A table of keys that follows the chosen key, and the columns that pages share."""

from collections.abc import Sequence

from opscope.ascendc import TilingKey
from opscope.ui.views.keys._inspection import KeyInspection
from opscope.ui.widgets import Column, Table, explain

KEY: Column[TilingKey] = Column(
    "Key",
    lambda key: key.value,
    tip=lambda key: hex(key.value),
    help=explain("tiling key"),
)
KERNEL_TYPE: Column[TilingKey] = Column(
    "Kernel type",
    lambda key: key.typing.label,
    colour=lambda key: None if key.typing.declared else "muted",
    help=explain("kernel type", "AIC", "AIV"),
)


class KeyTable(Table[TilingKey]):
    def __init__(
        self, session: KeyInspection, columns: Sequence[Column[TilingKey]]
    ) -> None:
        super().__init__(columns, filterable=False, empty="No keys.")
        self._session = session
        self.selected.connect(session.choose_key)
        self.activated.connect(self._on_key_activated)

    def follow(self) -> None:
        if self._session.unbuilt:
            self.view.selectionModel().clear()
        elif (key := self._session.key) and self.current() is not key:
            self.select(key)

    def _on_key_activated(self, key: TilingKey) -> None:
        self._session.open_place(key.place)
