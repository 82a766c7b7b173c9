"""The selected case: what became of it, and the ways to look closer."""

from PySide6.QtWidgets import QWidget

from opscope.accuracy import Context
from opscope.case import Case, Criteria
from opscope.tools.matmul import (
    STATUS_WORDS,
    MatmulCase,
    MatmulResult,
    case_data,
    case_source,
)
from opscope.ui.model import ArrayPair, Subject, scratch_file
from opscope.ui.views.matmul._grid import times
from opscope.ui.widgets import Details, ElidedLabel, button, row

_HINT = "Cells show compile · run time. Select one to open its case."


class CellBar(QWidget):
    def __init__(self, subject: Subject) -> None:
        super().__init__()
        self._subject, self._services = subject, subject.services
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

    def _open_source(self) -> Subject:
        assert self._case
        path = scratch_file(f"{self._case.name}.mlir", case_source(self._case))
        case = Case(path, compile_options=self._subject.case.compile_options)
        if self._device == "iree":
            flags = self._case.tiling.iree_flags
            case = case.changed(pipeline="iree", device="iree", flags=flags)
        return self._services.nav.open_case(case)

    def _open_pipeline(self) -> None:
        self._open_source()
        self._services.commands.trigger("compile")

    def _open_mismatch(self) -> None:
        result = self._result
        assert result
        actual = result.actual
        assert actual is not None
        self._services.jobs.start(
            f"Expected result of {result.case.name}",
            lambda _: case_data(result.case),
            owner=self,
            key="mismatch",
            on_done=lambda data: self._subject.show_pair(
                ArrayPair(
                    data.expected,
                    actual,
                    "Exact product",
                    result.device,
                    "Accuracy",
                    Criteria(rtol=0, atol=0),
                    Context(inputs=data.inputs),
                )
            ),
        )
