"""The row above a check's plots: its verdict, its outputs and how to run it."""

import functools

from PySide6.QtWidgets import QCheckBox, QComboBox, QSpinBox, QWidget

from opscope.case import MAX_REPEATS
from opscope.check import Result
from opscope.tensors import dtype_of, format_shape
from opscope.ui import theme
from opscope.ui.shell import Workbench
from opscope.ui.widgets import ElidedLabel, button, row, set_role, tooltip


class CheckHeader(QWidget):
    def __init__(self, workbench: Workbench) -> None:
        super().__init__()
        self.status = ElidedLabel(role="muted")
        self.outputs = QComboBox()
        self.outputs.setAccessibleName("Output")
        self.outputs.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.outputs.setMaximumWidth(240)
        self.runs = QSpinBox(minimum=1, maximum=MAX_REPEATS, prefix="Runs: ")
        self.runs.setAccessibleName("Runs")
        self.runs.setToolTip(tooltip("Run the device this many times, to expose races"))
        self.all_stages = QCheckBox("All stages")
        self.all_stages.setToolTip(
            tooltip("Simulate every changed stage too, to find the first wrong pass")
        )

        def action(name: str, text: str, icon: str, tip: str) -> QWidget:
            trigger = functools.partial(workbench.actions_.trigger, name)
            return button(text, trigger, icon, tip)

        inputs = action("golden.open", "Inputs", "", "Seed, sizes and input files (F6)")
        self.launch = action(
            "simulate.launch", "Launch…", "", "The grid, scalars and buffer sizes"
        )
        self._keep = (
            action(
                "workspace.add", "To workspace", "add", "Add this check to a workspace"
            ),
            action("report.save", "Report…", "export", "Save an HTML report"),
        )
        layout = row(
            self.status,
            self.outputs,
            self.runs,
            self.all_stages,
            inputs,
            self.launch,
            *self._keep,
        )
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.list_outputs(None)

    def set_status(self, text: str, role: str = "muted") -> None:
        self.status.setText(text)
        set_role(self.status, role)

    def list_outputs(self, result: Result | None) -> None:
        """Chooses a wrong output if there is one, and else keeps the choice."""
        outputs = result.outputs if result else ()
        wrong = [i for i, output in enumerate(outputs) if not output.comparison.passed]
        chosen, fitting = self.outputs.currentIndex(), wrong or range(len(outputs))
        self.outputs.blockSignals(True)
        self.outputs.clear()
        for index, output in enumerate(outputs):
            self.outputs.addItem(
                theme.icon("error" if index in wrong else "ok"),
                f"Output {index}: {format_shape(output.golden.shape)} "
                f"{dtype_of(output.golden)}",
            )
        if fitting:
            self.outputs.setCurrentIndex(chosen if chosen in fitting else fitting[0])
        self.outputs.blockSignals(False)
        self.outputs.setVisible(len(outputs) > 1)
        for widget in self._keep:
            widget.setEnabled(result is not None)
