"""What to compare, and how."""

import dataclasses
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QWidget

from opscope.accuracy import STANDARDS
from opscope.base import InputError
from opscope.case import Case, Criteria, ReadOptions
from opscope.ui.widgets import button, column, label, row, tooltip


def _field(name: str, hint: str, tip: str, width: int | None = None) -> QLineEdit:
    field = QLineEdit(placeholderText=hint)
    field.setAccessibleName(name)
    field.setToolTip(tooltip(tip))
    if width:
        field.setMaximumWidth(width)
    return field


class TriageForm(QWidget):
    """Signal: `submitted()` on Compare, or Enter in a field."""

    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        kinds = "An msprobe dump, a CANN offline dump, or any folder of tensors"
        self.golden = _field("Golden folder", "The reference run's folder", kinds)
        self.actual = _field("Actual folder", "The suspect run's folder", kinds)
        self.standard = QComboBox()
        self.standard.setAccessibleName("Standard")
        self.standard.addItems([n for n, s in STANDARDS.items() if not s.three_way])
        self.rtol = _field("rtol", "default", "Replaces the relative tolerance", 70)
        self.atol = _field("atol", "default", "Replaces the absolute tolerance", 70)
        self.dtype = _field(
            "Raw dtype",
            "for .bin",
            "Such as float16; needed if both sides are raw files",
            90,
        )
        self.scheduler = _field(
            "Dask scheduler",
            "Local processes, or tcp://scheduler:8786",
            "The address of a Dask cluster that sees the same files",
        )
        self.compare = button("Compare", self.submitted.emit, "run")
        self._options = ReadOptions()
        folders = row(
            label("Golden", "muted"),
            self.golden,
            button("", self._browse_golden, "folder", "Choose the golden folder"),
            label("Actual", "muted"),
            self.actual,
            button("", self._browse_actual, "folder", "Choose the actual folder"),
            self.compare,
        )
        options = row(
            label("Standard", "muted"),
            self.standard,
            label("rtol", "muted"),
            self.rtol,
            label("atol", "muted"),
            self.atol,
            label("Raw dtype", "muted"),
            self.dtype,
            label("Run on", "muted"),
            self.scheduler,
        )
        self.setLayout(column(folders, options))
        self.setFocusProxy(self.golden)
        for field in self.findChildren(QLineEdit):
            field.returnPressed.connect(self.submitted)

    def request(self) -> Case:
        folders = [field.text().strip() for field in (self.golden, self.actual)]
        if not all(folders):
            raise InputError("Choose both folders first.")
        golden, actual = (Path(text).expanduser().absolute() for text in folders)
        return Case(
            actual,
            golden=golden,
            criteria=Criteria(
                self.standard.currentText(), _number(self.rtol), _number(self.atol)
            ),
            read_options=dataclasses.replace(
                self._options, dtype=self.dtype.text().strip() or None
            ),
        )

    def set_request(self, request: Case) -> None:
        criteria, self._options = request.criteria, request.read_options
        self.standard.setCurrentText(criteria.standard)
        for field, value in (
            (self.golden, request.golden),
            (self.actual, request.source),
            (self.rtol, criteria.rtol),
            (self.atol, criteria.atol),
            (self.dtype, request.read_options.dtype),
        ):
            field.setText("" if value is None else str(value))

    def _browse_golden(self) -> None:
        self._browse(self.golden)

    def _browse_actual(self) -> None:
        self._browse(self.actual)

    def _browse(self, field: QLineEdit) -> None:
        start = field.text() or self.golden.text()
        if chosen := QFileDialog.getExistingDirectory(
            self, field.accessibleName(), start
        ):
            field.setText(chosen)


def _number(field: QLineEdit) -> float | None:
    text = field.text().strip()
    try:
        return float(text) if text else None
    except ValueError:
        name = field.accessibleName()
        raise InputError(
            f"{name} must be a number such as 1e-3, not {text!r}"
        ) from None
