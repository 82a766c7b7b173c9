"""The end of an explanation: each input's offset, and the fused scalar code."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from opscope.tools.fusion import (
    FusionExplanation,
    InputAccess,
    code_lines,
    notes,
    shape_text,
)
from opscope.ui.editor import PYTHON, CodeEditor
from opscope.ui.widgets import Column, Table, column, label, tooltip

_SHOWN_INPUTS = 4
_SHOWN_NOTES = 3


class ResultPane(QWidget):
    """Signals: `line_clicked(line)`, with the source line of the current statement."""

    line_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[int | None] = []
        self.inputs = Table[InputAccess](
            [
                Column("Extra input", lambda load: load.name),
                Column("Type", lambda load: f"{shape_text(load.shape)} {load.element}"),
                Column(
                    "Offset",
                    lambda load: load.offset,
                    help=tooltip("In elements, from the result's coordinates"),
                    stretch=True,
                ),
            ],
            filterable=False,
        )
        self.notes = label(role="warning", wrap=True)
        self.code = CodeEditor(PYTHON, read_only=True)
        self.code.setAccessibleName("Fused epilogue")
        self.code.line_changed.connect(self._on_line_changed)
        layout = column(self.inputs, self.notes, self.code, spacing=4)
        layout.setStretchFactor(self.code, 1)
        self.setLayout(layout)

    def show_result(self, explanation: FusionExplanation) -> None:
        self.inputs.set_rows(explanation.inputs)
        self.inputs.setVisible(bool(explanation.inputs))
        view = self.inputs.view
        rows = min(len(explanation.inputs), _SHOWN_INPUTS)
        self.inputs.setFixedHeight(
            view.horizontalHeader().sizeHint().height()
            + rows * view.verticalHeader().defaultSectionSize()
        )
        remarks = list(notes(explanation))
        more = ["…"] * (len(remarks) > _SHOWN_NOTES)
        self.notes.setText(" ".join(remarks[:_SHOWN_NOTES] + more))
        self.notes.setToolTip(tooltip("\n".join(remarks)))
        self.notes.setVisible(bool(remarks))
        code = code_lines(explanation)
        self._lines = []
        self.code.set_text("\n".join(text for text, _ in code))
        self._lines = [line for _, line in code]

    def _on_line_changed(self, number: int) -> None:
        if number <= len(self._lines) and (line := self._lines[number - 1]):
            self.line_clicked.emit(line)
