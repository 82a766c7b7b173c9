"""Which sizes to try, for how long, and where."""

import re

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from opscope.base import InputError
from opscope.case import Case
from opscope.tools.sweep import DEFAULT_BUDGET, Sweep, parse_ranges
from opscope.ui.widgets import button, column, label, row, tooltip

_WORD = re.compile(r"(?:\[[^\]]*\]?|[^\s;\[])+")
_SHAPES = (
    "Inputs with names for their sizes, in place of those of the Case: "
    "x=float16[m,n] gamma=float16[n]. A size may be a formula such as 2*n, and an "
    "attribute may have a name too: axis=k."
)
_RANGES = "For each name its ends, or a list: m=1..64 n=1..9000 d=64,128"


def _words(field: QLineEdit) -> list[str]:
    text = re.sub(r"\s*(=|\.\.)\s*", r"\1", field.text())
    text = re.sub(r",\s*(?=\w+=)", " ", re.sub(r",\s+", ",", text))
    return _WORD.findall(text)


class SweepForm(QWidget):
    """Signal: `submitted()` on Sweep, or Enter in a field."""

    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.is_own = False  # else the fields follow the Case
        self.shapes = self._field("Shapes", "those of the Case", _SHAPES)
        self.ranges = self._field("Ranges", "chosen by Opscope", _RANGES)
        self.scheduler = self._field(
            "Dask scheduler",
            "this machine's cores",
            "Or a Dask cluster that sees the same files: tcp://scheduler:8786",
        )
        self.budget = QSpinBox(minimum=1, maximum=86_400, suffix=" s")
        self.budget.setValue(round(DEFAULT_BUDGET))
        self.budget.setAccessibleName("Budget")
        self.budget.setToolTip(tooltip("The longest that it may search"))
        self.start = button("Sweep", self.submitted.emit, "run")
        first, second = label("Shapes", "muted"), label("Ranges", "muted")
        first.setMinimumWidth(second.sizeHint().width())
        options = row(
            second,
            self.ranges,
            label("Budget", "muted"),
            self.budget,
            label("Run on", "muted"),
            self.scheduler,
        )
        options.setStretchFactor(self.ranges, 3)
        options.setStretchFactor(self.scheduler, 1)
        self.setLayout(column(row(first, self.shapes, self.start), options))
        self.setFocusProxy(self.ranges)
        self.shapes.textEdited.connect(self._on_edited)
        self.ranges.textEdited.connect(self._on_edited)

    def _field(self, name: str, hint: str, tip: str) -> QLineEdit:
        field = QLineEdit(placeholderText=hint)
        field.setAccessibleName(name)
        field.setToolTip(tooltip(tip))
        field.returnPressed.connect(self.submitted)
        return field

    def _on_edited(self) -> None:
        self.is_own = bool(self.shapes.text() or self.ranges.text())

    def request(self, case: Case) -> Sweep:
        if not self.is_own:
            return Sweep(case, budget=self.budget.value())
        tensors = dict(case.golden_options.tensors)
        attributes = dict(case.operator_options.attributes)
        for word in _words(self.shapes):
            name, _, text = word.partition("=")
            if not (name and text):
                raise InputError(f"{word!r} is not a shape; write it as x=float16[m,n]")
            (tensors if re.match(r"\w+\[", text) else attributes)[name] = text
        case = case.changed(tensors=tensors, attributes=attributes)
        return Sweep(case, parse_ranges(_words(self.ranges)), self.budget.value())

    def show_request(self, request: Sweep) -> None:
        named = request.named.items()
        self.shapes.setText("  ".join(f"{name}={text}" for name, text in named))
        self.ranges.setText("  ".join(f"{n}={t}" for n, t in request.ranges.items()))

    def state(self) -> tuple[str, str, int, str]:
        own = (field.text() * self.is_own for field in (self.shapes, self.ranges))
        return next(own), next(own), self.budget.value(), self.scheduler.text()

    def restore(self, shapes: str, ranges: str, budget: int, scheduler: str) -> None:
        self.shapes.setText(shapes)
        self.ranges.setText(ranges)
        self.budget.setValue(min(max(budget, 0), self.budget.maximum()))
        self.scheduler.setText(scheduler)
        self._on_edited()
