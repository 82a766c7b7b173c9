"""Choosing how a tensor of any rank is laid out in two dimensions."""

import math

from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QGridLayout, QSlider, QSpinBox, QWidget

from opscope.accuracy import Region, Tiling, axis_nouns
from opscope.accuracy.plots import Projection
from opscope.tensors import Shape
from opscope.ui.widgets import label, row, tooltip

_FOLDED, _LINE = "folded", "line"
_WORST = -1
_INT_MAX = 2**31 - 1
_SLIDERS_PER_ROW = 3


class _Position(QWidget):
    """One index along an axis that is not drawn, or the worst of them all."""

    def __init__(self, shape: Shape, axis: int) -> None:
        super().__init__()
        length, name = shape[axis], axis_nouns(shape, axis)[0].capitalize()
        name = f"Axis {axis}" if name.startswith("Axis") else f"{name} (axis {axis})"
        last = min(length - 1, _INT_MAX)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.spin = QSpinBox()
        self.spin.setKeyboardTracking(False)
        self.spin.setSpecialValueText(f"worst of {length:,}")
        for control in (self.slider, self.spin):
            control.setRange(_WORST, last)
            control.setValue(_WORST)
            control.setAccessibleName(f"Index along axis {axis}")
        self.slider.valueChanged.connect(self.spin.setValue)
        self.spin.valueChanged.connect(self.slider.setValue)
        self.setLayout(row(label(name, "muted"), self.slider, self.spin))


class AxesBar(QObject):
    """Two widgets, `choosers` and `sliders`. Signal: `changed()`."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._shape: Shape | None = None
        self.rows, self.columns = QComboBox(), QComboBox()
        self.fold = QSpinBox(minimum=1, prefix="width ")
        self.fold.setKeyboardTracking(False)
        for control, name in (
            (
                self.rows,
                "The axis that runs down, or the flat tensor folded or as a line",
            ),
            (self.columns, "The axis that runs across"),
            (self.fold, "The length of a row. Try the tile size or the row pitch."),
        ):
            control.setAccessibleName(name)
            control.setToolTip(tooltip(name))
        for combo in (self.rows, self.columns):
            combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            combo.currentIndexChanged.connect(self._on_axes_changed)
        self.fold.valueChanged.connect(self._on_moved)
        self.choosers, self.sliders = QWidget(), QWidget()
        self.choosers.setLayout(row(self.rows, self.columns, self.fold))
        self._grid = QGridLayout(self.sliders)
        self._grid.setContentsMargins(8, 0, 8, 4)
        self._grid.setHorizontalSpacing(16)
        self.positions: dict[int, _Position] = {}
        self._drawn = (0, 1)

    @property
    def is_line(self) -> bool:
        return bool(self.rows.currentData() == _LINE)

    @property
    def projection(self) -> Projection:
        shape = self._shape or ()
        if self.is_line:
            return Projection(fold=math.prod(shape))
        if self.rows.currentData() == _FOLDED:
            return Projection(fold=self.fold.value())
        at = {axis: p.spin.value() for axis, p in self.positions.items()}
        fixed = tuple(
            None if axis in self._drawn or at.get(axis, _WORST) == _WORST else at[axis]
            for axis in range(len(shape))
        )
        return Projection(*self._drawn, fixed)

    def set_shape(self, shape: Shape) -> None:
        """The choices are kept if the shape is the same."""
        if shape == self._shape:
            return
        self._shape, default = shape, Projection.default(shape)
        for position in self.positions.values():
            position.hide()
            position.deleteLater()
        self.positions = {a: _Position(shape, a) for a, n in enumerate(shape) if n > 1}
        with QSignalBlocker(self.rows), QSignalBlocker(self.columns):
            for combo, name in ((self.rows, "Rows"), (self.columns, "Columns")):
                combo.clear()
                for axis in () if default.fold else self.positions:
                    combo.addItem(f"{name}: axis {axis}", axis)
            self.rows.addItem("Flat, folded", _FOLDED)
            self.rows.addItem("Flat, as a line", _LINE)
            self.rows.setCurrentIndex(max(self.rows.findData(default.rows), 0))
            self.columns.setCurrentIndex(self.columns.findData(default.columns))
        with QSignalBlocker(self.fold):
            self.fold.setMaximum(min(math.prod(shape), _INT_MAX))
            self.fold.setValue(default.fold or shape[default.columns])
        for position in self.positions.values():
            position.setParent(self.sliders)
            position.spin.valueChanged.connect(self._on_moved)
        self._drawn = (default.rows, default.columns)
        self._arrange()

    def slice_at(self, index: Shape) -> None:
        """Show the very slice that holds an element, rather than the worst of all."""
        if self.projection.fixed:
            for axis in self.positions.keys() - self._drawn:
                self.positions[axis].spin.setValue(index[axis])

    @property
    def hidden(self) -> tuple[int, ...]:
        """The axes that have a slider."""
        others = sorted(self.positions.keys() - self._drawn)
        return tuple(others) if self.projection.fixed else ()

    def open_on(self, region: Region | None, first: Shape) -> None:
        """Draw the axis along which the fault has a range, in a slice that has it."""
        ranges = region.ranges if region else ()
        for axis in self.hidden if region else ():
            assert region
            is_row_whole = len(ranges[self._drawn[0]]) == region.shape[self._drawn[0]]
            if is_row_whole and 1 < len(ranges[axis]) < region.shape[axis]:
                self.rows.setCurrentIndex(self.rows.findData(axis))
        if any(index not in own for index, own in zip(first, ranges, strict=False)):
            first = tuple(own[0] for own in ranges)  # it belongs to another fault
        self.slice_at(first)

    def suit(self, tiling: Tiling) -> None:
        """Bring out boundaries that lie along the axes which are not drawn."""
        hidden = self.positions.keys() - self._drawn
        axes = {*tiling.core_edges, *tiling.tile_edges}
        if not (hidden and self.projection.fixed):
            return
        if None in axes or tiling.block:
            self.rows.setCurrentIndex(self.rows.findData(_FOLDED))
        elif axes & hidden:
            self.rows.setCurrentIndex(self.rows.findData(min(hidden & axes)))

    def _on_moved(self) -> None:
        self.changed.emit()

    def _on_axes_changed(self) -> None:
        rows, columns = self.rows.currentData(), self.columns.currentData()
        if isinstance(rows, int):
            if rows == columns:  # the other chooser takes the axis that became free
                other = self.columns if self.sender() is self.rows else self.rows
                free = next(axis for axis in self._drawn if axis != rows)
                with QSignalBlocker(other):
                    other.setCurrentIndex(other.findData(free))
            self._drawn = (self.rows.currentData(), self.columns.currentData())
        self._arrange()
        self.changed.emit()

    def _arrange(self) -> None:
        has_axes = isinstance(self.rows.currentData(), int)
        self.columns.setVisible(has_axes)
        self.fold.setVisible(self.rows.currentData() == _FOLDED)
        others = [a for a in self.positions if has_axes and a not in self._drawn]
        for axis, position in self.positions.items():
            self._grid.removeWidget(position)
            position.setVisible(axis in others)
        for at, axis in enumerate(others):
            self._grid.addWidget(self.positions[axis], *divmod(at, _SLIDERS_PER_ROW))
        self.sliders.setVisible(bool(others))
