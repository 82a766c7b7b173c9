"""Choosing two tensor files and saying how to read them, with a live preview."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QFrame,
    QGridLayout,
    QGroupBox,
    QLabel,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from opscope.base import InputError
from opscope.case import ReadOptions
from opscope.tensors import DTYPES, LAYOUTS, find_dtype, parse_shape, split_spec
from opscope.ui.model import (
    Services,
)
from opscope.ui.views.accuracy._colours import colour_values, to_image
from opscope.ui.views.accuracy._preview import Preview, SidePreview, preview
from opscope.ui.views.accuracy._reading import FILE_FILTER, Files
from opscope.ui.views.accuracy._words import sentence
from opscope.ui.widgets import (
    Debounce,
    ElidedLabel,
    button,
    column,
    label,
    row,
    set_role,
)


def _chooser(automatic: str, names: list[str]) -> QComboBox:
    combo = QComboBox(maxVisibleItems=30)
    combo.addItem(automatic, None)
    for name in names:
        combo.addItem(name, name)
    return combo


class _Side(QGroupBox):
    """Signal: `edited()`."""

    edited = Signal()

    def __init__(self, title: str, spec: str, folder: str) -> None:
        super().__init__(title)
        self._folder = folder
        path, member = split_spec(spec) if spec else ("", None)
        self.path = QLineEdit(str(path), placeholderText=".npy, .bin, .pt, a dump…")
        self.path.setAccessibleName(f"{title} file")
        self.member = QComboBox(placeholderText="Choose one")
        self.member.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.member.addItems([member] if member else [])
        self.member.setCurrentIndex(0)
        self.dtype = _chooser(
            "From the file, or like the other", [t.name for t in DTYPES]
        )
        self.blocking = _chooser("From the file", ["ND", *LAYOUTS])
        self.picture = label(role="muted")
        self.picture.setScaledContents(True)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.picture.setFrameShape(QFrame.Shape.StyledPanel)
        self.picture.setMinimumHeight(90)
        self.picture.setSizePolicy(
            QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored
        )
        self.values = ElidedLabel(role="muted")
        self._form = QFormLayout()
        self._form.addRow("File", row(self.path, button("Browse…", self._browse)))
        self._form.addRow("Tensor", self.member)
        self._form.addRow("Type", self.dtype)
        self._form.addRow("Layout", self.blocking)
        self._form.setRowVisible(self.member, bool(member))
        layout = column(self._form, self.picture, self.values, margin=8)
        layout.setStretchFactor(self.picture, 1)
        self.setLayout(layout)
        self.path.textChanged.connect(self._on_path_changed)
        for combo in (self.member, self.dtype, self.blocking):
            combo.currentIndexChanged.connect(self.edited)

    @property
    def spec(self) -> str:
        path, member = self.path.text(), self.member.currentText()
        return f"{path}:{member}" if path and member else path

    def set_reading(self, dtype: str | None, layout: str | None) -> None:
        found = find_dtype(dtype or "")
        self.dtype.setCurrentIndex(max(self.dtype.findData(found and found.name), 0))
        if layout and self.blocking.findData(layout) < 0:  # another name for one
            self.blocking.addItem(layout, layout)
        self.blocking.setCurrentIndex(max(self.blocking.findData(layout), 0))

    def show_preview(self, side: SidePreview) -> None:
        with QSignalBlocker(self.member):
            chosen = self.member.currentText()
            self.member.clear()
            self.member.addItems(side.members)
            self.member.setCurrentIndex(self.member.findText(chosen))
        self._form.setRowVisible(self.member, len(side.members) > 1)
        self.values.setText(side.text)
        self.picture.setText("No preview yet")
        if side.values is not None:
            finite = side.values[np.isfinite(side.values)].clip(-1e300, 1e300)
            low, high = np.quantile(finite, [0.01, 0.99]) if finite.size else (0, 1)
            image = to_image(colour_values(side.values, low, high))
            self.picture.setPixmap(QPixmap.fromImage(image.scaled(self.picture.size())))

    def _on_path_changed(self) -> None:
        self.member.clear()
        self.edited.emit()

    def _browse(self) -> None:
        start = self.path.text() or self._folder
        name, _ = QFileDialog.getOpenFileName(self, self.title(), start, FILE_FILTER)
        if name:
            self.path.setText(name)


class FilesDialog(QDialog):
    """Signal: `chosen(Files)`."""

    chosen = Signal(object)

    def __init__(self, services: Services, files: Files, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Compare two tensor files")
        self._jobs, self._readable = services.jobs, files
        folder = str(services.nav.folder())
        self.golden = _Side("Golden", files.golden, folder)
        self.actual = _Side("Actual, from the device", files.actual, folder)
        self.shape = QLineEdit(
            placeholderText="From the files; or type one, such as 32, 1000"
        )
        shape_label = QLabel("&Shape, without padding")
        shape_label.setBuddy(self.shape)
        self.status = label(wrap=True)
        self.status.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
        )
        self.suggestions: list[QPushButton] = []
        self._suggested = QGridLayout()
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        self.compare = buttons.button(kinds.Ok)
        self.compare.setText("Compare")
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        sides = row()
        for side in (self.golden, self.actual):
            sides.addWidget(side, 1)
        layout = column(sides, row(shape_label, self.shape), self.status, margin=12)
        layout.addLayout(self._suggested)
        layout.addWidget(buttons)
        layout.setStretchFactor(sides, 1)
        self.setLayout(layout)
        self.resize(820, 460)
        self._pause = Debounce(self, 150, self._look)
        self._set_options(files.options)
        for signal in (self.golden.edited, self.actual.edited, self.shape.textChanged):
            signal.connect(self._on_edited)
        self._on_edited()

    def done(self, result: int) -> None:
        self._pause.stop()
        self._jobs.abandon(self)
        super().done(result)
        if result:
            self.chosen.emit(self._readable)
        self.deleteLater()

    def _set_options(self, options: ReadOptions) -> None:
        self.golden.set_reading(options.golden_dtype, options.golden_layout)
        self.actual.set_reading(options.actual_dtype, options.actual_layout)
        self.shape.setText(", ".join(map(str, options.shape or ())))

    def _on_edited(self) -> None:
        self._jobs.abandon(self)
        self.compare.setEnabled(False)
        self._pause.poke()

    def _look(self) -> None:
        try:
            shape = parse_shape(self.shape.text()) or None
        except InputError as error:
            self._say(sentence(error.message), "error")
            return
        options = ReadOptions(
            dtype=self._readable.options.dtype,
            shape=shape,
            golden_dtype=self.golden.dtype.currentData(),
            actual_dtype=self.actual.dtype.currentData(),
            golden_layout=self.golden.blocking.currentData(),
            actual_layout=self.actual.blocking.currentData(),
        )
        files = Files(self.golden.spec, self.actual.spec, options)
        self._jobs.start(
            "Preview the files",
            partial(preview, files),
            owner=self,
            on_done=partial(self._show, files),
            quiet=True,
        )

    def _say(self, text: str, role: str | None) -> None:
        self.status.setText(text)
        set_role(self.status, role)

    def _show(self, files: Files, found: Preview) -> None:
        self._readable = files
        self.compare.setEnabled(found.readable)
        is_fault = not found.readable and files.golden and files.actual
        self._say(found.message, "warning" if is_fault else None)
        for side, shown in zip((self.golden, self.actual), found.sides, strict=True):
            side.show_preview(shown)
        for old in self.suggestions:
            old.hide()
            old.deleteLater()
        self.suggestions = [
            button(
                f"Try: {title}",
                partial(self._set_options, options),
                tip="Read the files so",
            )
            for title, options in found.suggestions
        ]
        for at, suggestion in enumerate(self.suggestions):
            self._suggested.addWidget(suggestion, *divmod(at, 2))
