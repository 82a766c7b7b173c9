"""The view that shows, rewrite by rewrite, whether an epilogue can be fused."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QLayout, QSplitter, QStackedWidget, QWidget

from opscope.base import OpscopeError, call_in_child
from opscope.tools.fusion import CAVEAT, FusionExplanation, explain_fusion, headline
from opscope.ui.editor import MLIR, CodeEditor
from opscope.ui.model import (
    Subject,
)
from opscope.ui.theme import icon
from opscope.ui.views import View
from opscope.ui.views.fusion._result import ResultPane
from opscope.ui.views.fusion._step_pane import StepPane
from opscope.ui.views.fusion._steps import RewriteStep, list_stages
from opscope.ui.widgets import (
    Column,
    Details,
    ElidedLabel,
    EmptyState,
    Table,
    button,
    column,
    label,
    row,
    set_role,
)


class FusionView(View):
    """Follows the edits to its source."""

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._path = subject.path
        self.explanations: tuple[FusionExplanation, ...] = ()
        self._error_line: int | None = None

        self.matmuls = QComboBox()
        self.matmuls.setAccessibleName("Matmul")
        self.matmuls.setMaximumWidth(380)
        self.matmuls.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.verdict = label(wrap=True)
        self.disclaimer = ElidedLabel(CAVEAT, "muted")
        self.stages = Table[RewriteStep](
            [
                Column("Step", lambda s: s.number, _step_title, icon=lambda s: s.icon),
                Column("Rewrite", lambda s: s.change, stretch=True),
            ],
            filterable=False,
        )
        self.step = StepPane()
        self.result = ResultPane()
        self.source = CodeEditor(MLIR, read_only=True)
        self.source.setAccessibleName("Source")
        self._details = QStackedWidget()
        self.empty = EmptyState(
            "No verdict yet",
            "It is worked out after each edit.",
            [("Open the source", self._edit)],
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)
        self._pages.addWidget(self._arrange())
        self.setLayout(column(self._pages))
        self.setFocusProxy(self.stages)

        self.matmuls.currentIndexChanged.connect(self._show_matmul)
        self.stages.selected.connect(self._show_stage)
        for origin in (*self.step.graphs, self.result):
            origin.line_clicked.connect(self._point_at)
        self.services.files.edited.connect(self._on_text_edited)
        self._on_text_edited(self._path)

    def _arrange(self) -> QWidget:
        self._details.addWidget(self.step)
        self._details.addWidget(self.result)
        upper = _splitter(
            Qt.Orientation.Horizontal, {self.stages: 300, self._details: 620}
        )
        body = _splitter(Qt.Orientation.Vertical, {upper: 400, self.source: 110})
        edit = button("Edit", self._edit, tip="Open the source at the current line")
        header = row(self.matmuls, self.disclaimer, edit)
        header.setStretchFactor(self.disclaimer, 1)
        layout = column(header, self.verdict, body, margin=8)
        layout.setStretchFactor(body, 1)
        return _holding(layout)

    def explain(self, text: str) -> None:
        path, settings = self._path, self.services.settings
        self.services.jobs.start(
            f"Explain fusion in {path.name}",
            lambda task: call_in_child(
                explain_fusion, text, path, settings=settings, task=task
            ),
            owner=self,
            key="explain",
            on_done=lambda explanations: self._on_explained(text, explanations),
            on_error=self._on_error,
            quiet=bool(self.explanations),
        )

    def _on_text_edited(self, path: Path) -> None:
        file = self.services.files.by_path.get(path) if path == self._path else None
        if file and file.text() != self.source.text():
            self.explain(file.text())

    def _on_explained(
        self, text: str, explanations: tuple[FusionExplanation, ...]
    ) -> None:
        chosen = self.matmuls.currentIndex()
        if not 0 <= chosen < len(explanations):
            blocked = (n for n, each in enumerate(explanations) if not each.fusible)
            chosen = next(blocked, 0)
        self.explanations, self._error_line = explanations, None
        self.source.set_text(text)
        self._pages.setCurrentIndex(1)
        with QSignalBlocker(self.matmuls):
            self.matmuls.clear()
            for each in explanations:
                title = f"{each.matmul.result} = {each.matmul}"
                self.matmuls.addItem(icon("ok" if each.fusible else "error"), title)
            self.matmuls.setCurrentIndex(chosen)
        self._show_matmul()

    def _on_error(self, error: OpscopeError) -> None:
        """A verdict on text that has since changed would mislead, so it goes."""
        self.source.set_text("")
        self._error_line = error.line
        self.empty.set_text("No fusion verdict", str(error))
        self._pages.setCurrentIndex(0)
        self.inspect(None)

    def _show_matmul(self) -> None:
        explanation = self.explanations[self.matmuls.currentIndex()]
        self.verdict.setText(headline(explanation))
        set_role(self.verdict, "ok" if explanation.fusible else "error")
        self.result.show_result(explanation)
        stages = list_stages(explanation)
        self.stages.set_rows(stages)
        self.stages.select(stages[-1])

    def _show_stage(self, stage: RewriteStep) -> None:
        explanation = self.explanations[self.matmuls.currentIndex()]
        self._details.setCurrentIndex(0 if stage.sides else 1)
        if stage.sides:
            self.step.show_step(stage.summary, stage.sides)
        blocker = None if stage.sides else explanation.blocker
        blocking = [blocker.source.line] if blocker and blocker.source.line else []
        self.source.mark_lines("matched", stage.lines)
        self.source.mark_lines("blocker", blocking, "removed")
        if lines := blocking or stage.lines:
            self.source.go_to(lines[0], 1)
        rows = [("Function", f"@{explanation.function}"), ("Step", stage.change)]
        if stage.lines:
            rows.append(("Lines", ", ".join(map(str, sorted(set(stage.lines))))))
        self.inspect(Details(stage.name, rows, stage.summary))

    def _point_at(self, line: int) -> None:
        self.source.mark_lines("matched", [line])
        self.source.go_to(line, 1)

    def _edit(self) -> None:
        self.services.nav.open_source(
            self._path, self._error_line or self.source.line(), None
        )


def _step_title(stage: RewriteStep) -> str:
    return f"{stage.number}  {stage.name}" if stage.number else stage.name


def _holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def _splitter(orientation: Qt.Orientation, sizes: dict[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False)
    for widget in sizes:
        splitter.addWidget(widget)
    splitter.setSizes(list(sizes.values()))
    return splitter
