"""The verdict, the metrics, and the standard that they are judged by."""

import math

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QMenu, QPushButton, QWidget

from opscope.accuracy import STANDARDS
from opscope.case import Criteria
from opscope.tensors import format_shape
from opscope.ui.views.accuracy._judging import Judged
from opscope.ui.views.accuracy._words import briefly, sentence
from opscope.ui.widgets import (
    Debounce,
    ElidedLabel,
    column,
    label,
    row,
    set_role,
    tooltip,
)


class MetricsHeader(QWidget):
    """Signal: `criteria_edited(Criteria)`."""

    criteria_edited = Signal(object)

    def __init__(self, menu: QMenu) -> None:
        super().__init__()
        self.verdict = label()
        self.summary, self.metrics = ElidedLabel(), ElidedLabel(role="muted")
        self.standard = QComboBox(maxVisibleItems=len(STANDARDS))
        self.standard.setAccessibleName("Standard")
        self.standard.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.standard.setMinimumContentsLength(12)
        for at, standard in enumerate(STANDARDS.values()):
            self.standard.addItem(standard.title, standard.name)
            tip = tooltip(sentence(standard.summary))
            self.standard.setItemData(at, tip, Qt.ItemDataRole.ToolTipRole)
        self.standard.view().setMinimumWidth(
            self.standard.view().sizeHintForColumn(0) + 30
        )
        self.standard.currentIndexChanged.connect(self._on_standard_chosen)
        self.rtol, self.atol = QLineEdit(), QLineEdit()
        self._pause = Debounce(self, 200, self._on_edited)
        controls = row(self.verdict, self.summary, self.standard)
        for name, entry in (("rtol", self.rtol), ("atol", self.atol)):
            entry.setAccessibleName(name)
            entry.setToolTip(
                tooltip(f"Your own {name}; leave empty for the standard's")
            )
            entry.setFixedWidth(self.fontMetrics().horizontalAdvance("0.000000") + 12)
            entry.textEdited.connect(self._pause.poke)
            controls.addLayout(row(label(name, "muted"), entry, spacing=3))
        more = QPushButton("More")
        more.setMenu(menu)
        controls.addWidget(more)
        controls.setStretchFactor(self.summary, 1)
        layout = column(controls, self.metrics, spacing=2)
        layout.setContentsMargins(8, 4, 4, 4)
        self.setLayout(layout)

    def set_criteria(self, criteria: Criteria) -> None:
        self._pause.stop()
        with QSignalBlocker(self.standard):
            self.standard.setCurrentIndex(self.standard.findData(criteria.standard))
        standard = STANDARDS.get(criteria.standard)
        for entry, value in ((self.rtol, criteria.rtol), (self.atol, criteria.atol)):
            entry.setText("" if value is None else f"{value:.15g}")
            entry.setEnabled(bool(standard and standard.adjustable))

    def say(self, verdict: str, role: str, summary: str = "") -> None:
        self.verdict.setText(verdict)
        set_role(self.verdict, role)
        self.summary.setText(summary)

    def show_result(self, result: Judged) -> None:
        found = result.comparison
        verdict, _, summary = found.headline.partition(": ")
        if result.refusal:
            self.say("No verdict", "warning", "by this standard")
        elif result.applied:
            self.say(f"{verdict} if reinterpreted", "warning", summary)
        elif found.passed and result.pair.is_own_golden:
            self.say("SAME", "accent", "as the source itself gives; values not checked")
        else:
            self.say(verdict, "ok" if found.passed else "error", summary)
        self.verdict.setToolTip(tooltip(f"{found.standard}: {found.rule}"))
        parts = [
            format_shape(found.shape),
            f"largest error {briefly(found.max_abs_error)} (relative "
            f"{briefly(found.max_rel_error)}, {briefly(found.max_ulp_error)} ULP)",
            f"RMSE {briefly(found.rmse)}",
            f"cosine {briefly(found.cosine, 7)}",
        ]
        if found.non_finite:
            parts.insert(1, f"{found.non_finite:,} unmatched NaN or Inf")
        if (budget := found.error_budget) and budget.actual and not found.non_finite:
            parts.append(f"the dtype alone explains {budget.dtype_share:.0%}")
        self.metrics.setText("  ·  ".join(parts))
        tolerance = result.survey and result.survey.tolerance
        for entry, name in ((self.rtol, "rtol"), (self.atol, "atol")):
            known = tolerance and entry.isEnabled()
            entry.setPlaceholderText(f"{getattr(tolerance, name):.2g}" if known else "")

    def _on_standard_chosen(self) -> None:
        criteria = Criteria(self.standard.currentData())
        self.set_criteria(criteria)
        self.criteria_edited.emit(criteria)

    def _on_edited(self) -> None:
        values: list[float | None] = []
        for entry in (self.rtol, self.atol):
            text = entry.text().strip()
            try:
                value = float(text or 0)
            except ValueError:
                value = math.nan
            if not 0 <= value < math.inf:
                name = entry.accessibleName()
                self.say(
                    "No verdict", "warning", f"{name} must be a number such as 1e-3"
                )
                return
            values.append(value if text else None)
        self.criteria_edited.emit(Criteria(self.standard.currentData(), *values))
