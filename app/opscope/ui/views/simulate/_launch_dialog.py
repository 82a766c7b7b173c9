"""The form for what a kernel on raw buffers needs beyond its own text."""

import functools
from pathlib import Path

from PySide6.QtWidgets import (
    QDialog,
    QFormLayout,
    QFrame,
    QLineEdit,
    QScrollArea,
    QSpinBox,
    QWidget,
)

from opscope.base import InputError
from opscope.case import Launch
from opscope.golden import signature_of
from opscope.simulate import Signature
from opscope.sources import Kernel
from opscope.ui.shell import Workbench
from opscope.ui.views.simulate import launch_for, set_launch
from opscope.ui.widgets import Banner, button, column, label, row


def edit_launch(workbench: Workbench) -> None:
    source, settings = workbench.current_source(), workbench.settings
    workbench.jobs.start(
        f"Reading the arguments of {source.path.name}",
        lambda task: signature_of(
            Kernel(source.text, source.path), settings=settings, task=task
        ),
        owner=workbench,
        key="launch",
        on_done=functools.partial(_open, workbench, source.path),
    )


def _open(workbench: Workbench, path: Path, signature: Signature) -> None:
    if signature.takes_buffers:
        LaunchDialog(workbench, path, signature).open()
    else:
        workbench.banner.show_message(
            f"@{signature.entry} works on tensors, so the compiler decides how it is "
            "launched. Launch settings are for Triton and HIVM kernels on raw buffers."
        )


class LaunchDialog(QDialog):
    def __init__(self, workbench: Workbench, path: Path, signature: Signature) -> None:
        super().__init__(workbench)
        self._workbench, self._path, self._signature = workbench, path, signature
        self.setWindowTitle(f"Launch of @{signature.entry}")
        launch = launch_for(workbench, path)
        self.banner = Banner()
        self.grid = [QSpinBox(minimum=1, maximum=65535, value=n) for n in launch.grid]
        self.scalars: dict[int, QLineEdit] = {}
        self.buffers: dict[int, QLineEdit] = {}
        form = QFormLayout()
        form.setContentsMargins(0, 0, 0, 0)
        self._add_grid(form)
        self._add_arguments(form, launch)
        fields = QWidget()
        fields.setLayout(form)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(fields)
        hint = "Empty fields get defaults, which the check's notes state."
        self.check = button("Check", self._check, "check", "Keep these and check")
        self.check.setDefault(True)
        self.keep = button("OK", self._keep)
        buttons = row(None, self.check, self.keep, button("Cancel", self.reject))
        self.setLayout(
            column(self.banner, scroll, label(hint, "muted", True), buttons, margin=12)
        )
        self.resize(480, min(fields.sizeHint().height() + 100, 600))
        self.finished.connect(self.deleteLater)

    def _add_grid(self, form: QFormLayout) -> None:
        triton = self._signature.triton
        for axis, box in zip("xyz", self.grid, strict=True):
            box.setAccessibleName(f"Grid {axis}" if triton else "Blocks")
            box.setPrefix(f"{axis}: " if triton else "")
        shown = self.grid if triton else self.grid[:1]
        form.addRow("Grid" if triton else "Blocks", row(*shown))

    def _add_arguments(self, form: QFormLayout, launch: Launch) -> None:
        for parameter in self._signature.parameters:
            position, kind = parameter.position, parameter.dtype.name
            if parameter.shape is None:
                field = self.scalars[position] = QLineEdit(placeholderText="Value")
                field.setText(str(launch.scalars.get(position, "")))
            elif parameter.shape == (None,):
                hint = "Elements; by default, as many as it touches"
                field = self.buffers[position] = QLineEdit(placeholderText=hint)
                field.setText(str(launch.buffers.get(position, "")))
                kind += "[]"
            else:
                continue
            field.setAccessibleName(parameter.name)
            form.addRow(label(f"{position}: {parameter.name}  {kind}"), field)

    def _keep(self) -> bool:
        grid = ",".join(str(box.value()) for box in self.grid)
        try:
            launch = Launch.parse(
                grid, _assignments(self.scalars), _assignments(self.buffers)
            )
        except InputError as error:
            self.banner.show_message(error.message, "error")
            return False
        set_launch(self._workbench, self._path, launch)
        self.accept()
        return True

    def _check(self) -> None:
        if self._keep():
            self._workbench.actions_.trigger("check.run")


def _assignments(fields: dict[int, QLineEdit]) -> str:
    texts = {position: field.text().strip() for position, field in fields.items()}
    return " ".join(f"{position}={text}" for position, text in texts.items() if text)
