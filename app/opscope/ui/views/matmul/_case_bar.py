"""The selected case: what became of it, and the ways to look closer."""

import dataclasses

from PySide6.QtWidgets import QWidget

from opscope.accuracy import Context
from opscope.case import Criteria
from opscope.pipeline import compile_source
from opscope.tools.matmul import (
    STATUS_WORDS,
    MatmulCase,
    MatmulResult,
    case_data,
    case_source,
)
from opscope.ui.shell import TextView, Workbench
from opscope.ui.views.accuracy import show_arrays
from opscope.ui.views.matmul._grid import times
from opscope.ui.views.pipeline import compile_options, pipeline_panel
from opscope.ui.widgets import Details, ElidedLabel, button, row

_HINT = "Cells show compile · run time. Select one to open its case."


class CaseBar(QWidget):
    def __init__(self, workbench: Workbench, parent: QWidget) -> None:
        super().__init__(parent)
        self._workbench = workbench
        self._case: MatmulCase | None = None
        self._result: MatmulResult | None = None
        self._device = ""
        self.message = ElidedLabel(role="muted")
        self.source_button = button("MLIR", self._open_source, tip="Open the function")
        self.pipeline_button = button(
            "Pipeline", self._open_pipeline, tip="Compile it, pass by pass"
        )
        self.mismatch_button = button(
            "Mismatch", self._open_mismatch, tip="Open it in the accuracy panel"
        )
        layout = row(
            self.message, self.source_button, self.pipeline_button, self.mismatch_button
        )
        layout.setStretchFactor(self.message, 1)
        self.setLayout(layout)

    def show_case(
        self, case: MatmulCase | None, result: MatmulResult | None, device: str
    ) -> None:
        self._case, self._result, self._device = case, result, device
        self.message.setText(
            (result and result.message) or (case.name if case else _HINT)
        )
        self.source_button.setEnabled(case is not None)
        self.pipeline_button.setEnabled(case is not None)
        self.mismatch_button.setEnabled(bool(result and result.actual is not None))

    def details(self) -> Details | None:
        case, result = self._case, self._result
        if case is None:
            return None
        narrow = "exact, unless a sum can outgrow the accumulator"
        rows = [
            ("Types", str(case.types)),
            ("M x K x N", str(case.shape)),
            ("Computes", "C + A·B" if case.accumulate else "A·B"),
            ("Right side", "N x K" if case.transpose_rhs else "K x N"),
            ("Dynamic", case.dynamic or "none"),
            ("Tiling", case.tiling.summary),
            ("Check", narrow if case.types.narrow else "exact"),
        ]
        if result:
            compiling, running = times(result)
            rows[:0] = [
                ("Result", STATUS_WORDS[result.status]),
                ("Device", result.device),
            ]
            if result.status != "cannot-compile":
                rows += [("Compile", f"{compiling} of its batch"), ("Run", running)]
        return Details(case.name, rows, result.message if result else "")

    def open_most_telling(self) -> None:
        if self.mismatch_button.isEnabled():
            self._open_mismatch()
        elif self._case:
            self._open_source()

    def _open_source(self) -> TextView:
        assert self._case
        name = f"{self._case.name}.mlir"
        return self._workbench.open_scratch(name, case_source(self._case))

    def _open_pipeline(self) -> None:
        assert self._case
        workbench, case = self._workbench, self._case
        source = workbench.source_of(self._open_source().path)
        options, settings = compile_options(workbench), workbench.settings
        if self._device == "iree":
            options = dataclasses.replace(
                options, pipeline="iree", flags=case.tiling.iree_flags
            )
        panel = pipeline_panel(workbench)
        panel.source_path = source.path
        panel.start(
            f"Compiling {source.path.name}",
            source.path,
            lambda task: compile_source(
                source.text, source.path, options, settings=settings, task=task
            ),
        )

    def _open_mismatch(self) -> None:
        result = self._result
        assert result
        actual = result.actual
        assert actual is not None
        self._workbench.jobs.start(
            f"Expected result of {result.case.name}",
            lambda _: case_data(result.case),
            owner=self,
            key="mismatch",
            on_done=lambda data: show_arrays(
                self._workbench,
                data.expected,
                actual,
                golden_label="Exact product",
                actual_label=result.device,
                key="matmul",
                title="Accuracy",
                criteria=Criteria(rtol=0, atol=0),
                context=Context(inputs=data.inputs),
            ),
        )
