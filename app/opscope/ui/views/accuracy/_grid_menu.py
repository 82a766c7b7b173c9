"""The tile, core and 32-byte overlays, and the user's own tiling."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QSpinBox,
    QWidget,
)

from opscope.accuracy import Tiling
from opscope.base import InputError
from opscope.tensors import parse_shape
from opscope.ui.views.accuracy._words import sentence
from opscope.ui.widgets import column, label

GRID_NAMES = {"bytes": "32-byte blocks", "tiles": "tiles", "cores": "cores"}


def grids_of(tiling: Tiling | None) -> list[str]:
    if tiling is None:
        return []
    tiles = tiling.tile or tiling.tile_edges
    cores = tiling.core_edges or tiling.block or (tiling.cores or 0) > 1
    return ["tiles"] * bool(tiles) + ["cores"] * bool(cores)


class TilingDialog(QDialog):
    """`tiling` is None once every field is left empty."""

    def __init__(self, parent: QWidget, tiling: Tiling) -> None:
        super().__init__(parent)
        self.setWindowTitle("Tiles and cores")
        self.tiling: Tiling | None = None
        self.tile = QLineEdit(", ".join(map(str, tiling.tile)))
        self.tile.setPlaceholderText("such as 256, or 128, 64")
        self.cores, self.block = QSpinBox(maximum=65535), QSpinBox(maximum=2**31 - 1)
        for spin, value in ((self.cores, tiling.cores), (self.block, tiling.block)):
            spin.setSpecialValueText("unknown")
            spin.setValue(min(value or 0, spin.maximum()))
        form = QFormLayout()
        form.addRow("&Tile size, along the last axes", self.tile)
        form.addRow("&Cores", self.cores)
        form.addRow("&Elements per core", self.block)
        self.problem = label(role="error", wrap=True)
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        hint = "The overlays and the causes use these. What you leave out is inferred."
        self.setLayout(
            column(label(hint, "muted", True), form, self.problem, buttons, margin=12)
        )

    def accept(self) -> None:
        try:
            if 0 in (tile := parse_shape(self.tile.text())):
                raise InputError("a tile cannot be empty")
        except InputError as error:
            self.problem.setText(sentence(error.message))
            return
        cores, block = self.cores.value() or None, self.block.value() or None
        if tile or cores or block:
            self.tiling = Tiling(tile, cores, block, source="as entered")
        super().accept()


class GridMenu(QPushButton):
    """Signals: `changed()`, and `tiling_entered(Tiling | None)`."""

    changed = Signal()
    tiling_entered = Signal(object)

    def __init__(self) -> None:
        super().__init__("Grid")
        self.tiling = Tiling()
        self._own: dict[str, bool] = {}
        menu = QMenu(self)
        self.toggles = {}
        for grid, name in GRID_NAMES.items():
            action = menu.addAction(sentence(name))
            action.setObjectName(grid)
            action.setCheckable(True)
            action.triggered.connect(self._on_toggled)
            self.toggles[grid] = action
        menu.addSeparator()
        self.enter = menu.addAction("Enter the tile size and cores…")
        self.enter.triggered.connect(self._ask)
        self.setMenu(menu)

    @property
    def chosen(self) -> list[str]:
        return [grid for grid, action in self.toggles.items() if action.isChecked()]

    def set_tiling(self, tiling: Tiling | None, wanted: bool) -> None:
        """Its overlays go on if `wanted`, until the user chooses otherwise."""
        self.tiling, known = tiling or Tiling(), grids_of(tiling)
        for grid in ("tiles", "cores"):
            self.toggles[grid].setEnabled(grid in known)
            self.toggles[grid].setChecked(grid in known and self._own.get(grid, wanted))

    def insist(self, *grids: str) -> None:
        """Turn overlays on, whatever the user chose before."""
        for grid in grids:
            self._own.pop(grid, None)
            self.toggles[grid].setChecked(True)

    def _on_toggled(self) -> None:
        grid = self.sender().objectName()
        self._own[grid] = self.toggles[grid].isChecked()
        self.changed.emit()

    def _ask(self) -> None:
        dialog = TilingDialog(self, self.tiling)
        dialog.accepted.connect(lambda: self.tiling_entered.emit(dialog.tiling))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
