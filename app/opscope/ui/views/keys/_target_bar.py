"""The pickers that say what a kernel is built for."""

import shlex
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from opscope.ascendc import KernelReport, parse_defines
from opscope.base import InputError
from opscope.case import Case
from opscope.socs import SOCS, find_soc
from opscope.ui.widgets import column, explain, label, row, tooltip

_NO_VARIANT = "none: no dtype is defined"


class TargetBar(QWidget):
    """Signal `changed` is for the user's changes only."""

    changed = Signal()

    def __init__(self, *buttons: QWidget) -> None:
        super().__init__()
        self.soc, self.variant = QComboBox(), QComboBox()
        self.soc.addItems([soc.name for soc in SOCS])
        self.soc.setCurrentIndex(-1)
        self.soc.setMaxVisibleItems(20)
        self.variant.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        for picker, term in ((self.soc, "SoC"), (self.variant, "variant")):
            picker.setAccessibleName(term)
            picker.setToolTip(explain(term))
            picker.activated.connect(self.changed)
        self.deterministic = QCheckBox("Deterministic")
        self.deterministic.setToolTip(tooltip("Build with DETERMINISTIC_MODE=1"))
        self.deterministic.clicked.connect(self.changed)
        self.flags = QLineEdit(placeholderText="-DNAME=VALUE  -I folder")
        self.flags.setAccessibleName("Defines and include folders")
        self.flags.editingFinished.connect(self._on_flags_edited)
        first = row(
            label("SoC"), self.soc, label("Variant"), self.variant, self.deterministic
        )
        first.setStretch(3, 1)
        self.setLayout(
            column(first, row(label("Flags"), self.flags, *buttons), spacing=4)
        )
        self._shown_soc = ""

    def applied_to(self, case: Case) -> Case:
        soc, index = self.soc.currentText(), self.variant.currentIndex()
        if soc and soc != self._shown_soc:  # else the operator's own choice stands
            case = case.changed(soc=find_soc(soc, full_only=True).unique_name)
        if self.variant.count() > 1:
            chosen = index if index < self.variant.count() - 1 else None
            case = case.changed(variant=chosen)
        defines, folders = self._read_flags(case.source)
        return case.changed(
            defines=parse_defines(defines),
            include_dirs=tuple(folders),
            deterministic=self.deterministic.isChecked(),
        )

    def show_report(self, report: KernelReport) -> None:
        """Leaves `changed` silent."""
        kernel = None if report.product else report.kernel
        variants = kernel.operator.variants if kernel and kernel.operator else ()
        self.soc.setCurrentText(report.soc.name)
        self._shown_soc = report.soc.name
        self.variant.clear()
        self.variant.addItems([f"{i}: {v.label}" for i, v in enumerate(variants)])
        built = report.product.variant if report.product else None
        self.variant.addItem(built.label if built else _NO_VARIANT)
        chosen = kernel.variant if kernel else None
        matches = (i for i, variant in enumerate(variants) if variant is chosen)
        self.variant.setCurrentIndex(next(matches, len(variants)))
        self.variant.setEnabled(bool(variants))
        self.flags.setEnabled(bool(kernel and kernel.entry.suffix != ".i"))
        self.deterministic.setEnabled(kernel is not None)

    def _on_flags_edited(self) -> None:
        if self.flags.isModified():
            self.flags.setModified(False)
            self.changed.emit()

    def _read_flags(self, path: Path) -> tuple[list[str], list[Path]]:
        try:
            words = iter(shlex.split(self.flags.text()))
        except ValueError as error:
            raise InputError(f"the flags cannot be read: {error}") from None
        defines, folders = [], []
        for word in words:
            flag = word[:2] if word.startswith(("-D", "-I")) else ""
            value = word.removeprefix(flag) or next(words, "")
            if flag == "-I":
                base = path if path.is_dir() else path.parent
                folders.append(base / Path(value).expanduser())
            else:
                defines.append(value)
        return defines, folders
