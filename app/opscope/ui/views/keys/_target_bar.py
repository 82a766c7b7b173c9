"""The pickers that say what a kernel is built for."""

import shlex
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from opscope.base import InputError, OpscopeError
from opscope.ui.model import OperatorSubject
from opscope.ui.widgets import explain, label, row, tooltip

_SHORT_LABEL = 90  # characters
_NO_VARIANT = "none: no dtype is defined"


class TargetBar(QWidget):
    def __init__(self, subject: OperatorSubject) -> None:
        super().__init__()
        self._subject = subject
        self.variant = QComboBox(maxVisibleItems=30)
        self.variant.setToolTip(explain("variant"))
        self.variant.setAccessibleName("Variant")
        self.variant.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.variant.view().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.deterministic = QCheckBox("Deterministic")
        self.deterministic.setToolTip(tooltip("Build with DETERMINISTIC_MODE=1"))
        self.flags = QLineEdit(placeholderText="-DNAME=VALUE  -I folder")
        self.flags.setAccessibleName("Defines and include folders")
        self._title = label("Variant")
        layout = row(self._title, self.variant, self.deterministic, self.flags)
        layout.setStretch(1, 3)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self.variant.activated.connect(self._on_variant)
        self.deterministic.clicked.connect(self._on_deterministic)
        self.flags.editingFinished.connect(self._on_flags_edited)
        subject.report_changed.connect(self._show_report)
        self._show_report()

    def refresh(self) -> None:
        options = self._subject.case.build_options
        self.deterministic.setChecked(options.deterministic)
        if not self.flags.isModified():
            defines = (f"-D{name}={value}" for name, value in options.defines.items())
            folders = (f"-I{folder}" for folder in options.include_dirs)
            self.flags.setText(shlex.join([*defines, *folders]))

    def commit(self) -> None:
        from opscope.ascendc import parse_defines

        if self.flags.isModified():
            defines, folders = self._read_flags(self._subject.case.source)
            parsed = parse_defines(defines)
            self.flags.setModified(False)
            self._subject.change(defines=parsed, include_dirs=tuple(folders))

    def _show_report(self) -> None:
        report = self._subject.report
        kernel = report.kernel if report and not report.product else None
        variants = kernel.operator.variants if kernel and kernel.operator else ()
        built = report.product.variant if report and report.product else None
        self.variant.clear()
        for index, text in enumerate(_told_apart([v.label for v in variants])):
            self.variant.addItem(f"{index}: {text}")
            tip = tooltip(variants[index].label)
            self.variant.setItemData(index, tip, Qt.ItemDataRole.ToolTipRole)
        self.variant.addItem(built.label if built else _NO_VARIANT * bool(report))
        chosen = kernel.variant if kernel else None
        matches = (i for i, variant in enumerate(variants) if variant is chosen)
        self.variant.setCurrentIndex(next(matches, len(variants)))
        self.variant.setEnabled(bool(variants))
        for widget in (self._title, self.variant):
            widget.setVisible(bool(report))
        self.flags.setEnabled(
            not report or bool(kernel and kernel.entry.suffix != ".i")
        )
        self.deterministic.setEnabled(kernel is not None)

    def _on_variant(self, index: int) -> None:
        is_variant = index < self.variant.count() - 1
        self._subject.choose_variant(index if is_variant else None)

    def _on_deterministic(self, checked: bool) -> None:
        self._subject.change(deterministic=checked)

    def _on_flags_edited(self) -> None:
        try:
            self.commit()
        except OpscopeError as error:
            self._subject.services.report(error)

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


def _told_apart(labels: list[str]) -> list[str]:
    """Of long labels, the ports that tell variants apart; those alike, together."""
    if max(map(len, labels), default=0) <= _SHORT_LABEL or len(labels) < 2:
        return labels
    ports = zip(*(label.split(", ") for label in labels), strict=False)
    alike: dict[tuple[str, ...], list[str]] = {}
    for port in ports:
        kinds = tuple(text.partition(" ")[2].removesuffix(" ND") for text in port)
        alike.setdefault(kinds, []).append(port[0].partition(" ")[0])
    varying = {kinds: names for kinds, names in alike.items() if len(set(kinds)) > 1}
    return [
        ", ".join(
            f"{names[0]}{f' (+{len(names) - 1})' * (len(names) > 1)} {kinds[index]}"
            for kinds, names in varying.items()
        )
        or label
        for index, label in enumerate(labels)
    ]
