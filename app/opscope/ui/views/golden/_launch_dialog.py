"""The form for what a kernel on raw buffers needs beyond its own text."""

from PySide6.QtWidgets import (
    QDialog,
    QFormLayout,
    QFrame,
    QLineEdit,
    QScrollArea,
    QSpinBox,
    QWidget,
)

from opscope.base import InputError, Task
from opscope.case import Launch
from opscope.golden import signature_of
from opscope.simulate import Signature
from opscope.sources import read_kernel
from opscope.ui.model import Subject
from opscope.ui.widgets import Banner, button, column, label, row


def edit_launch(subject: Subject, parent: QWidget) -> None:
    services, path = subject.services, subject.path
    case, settings = subject.current_case(), services.settings

    def read(task: Task) -> Signature:
        kernel = read_kernel(case, settings=settings, task=task)
        return signature_of(kernel, settings=settings, task=task)

    def show(signature: Signature) -> None:
        if signature.takes_buffers:
            LaunchDialog(subject, signature, parent).open()
        else:
            services.tell(
                f"@{signature.entry} works on tensors, so the compiler decides how it "
                "is launched. Launch settings are for kernels on raw buffers."
            )

    title = f"Reading the arguments of {path.name}"
    services.jobs.start(title, read, owner=subject, key="launch", on_done=show)


class LaunchDialog(QDialog):
    def __init__(self, subject: Subject, signature: Signature, parent: QWidget) -> None:
        super().__init__(parent)
        self._subject, self._signature = subject, signature
        self.setWindowTitle(f"Launch of @{signature.entry}")
        launch = subject.case.launch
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
        self._subject.change(launch=launch)
        self.accept()
        return True

    def _check(self) -> None:
        if self._keep():
            self._subject.services.commands.trigger("check.run")


def _assignments(fields: dict[int, QLineEdit]) -> str:
    texts = {position: field.text().strip() for position, field in fields.items()}
    return " ".join(f"{position}={text}" for position, text in texts.items() if text)
