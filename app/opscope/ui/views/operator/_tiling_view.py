"""An operator's inputs, and what its tiling makes of them as they are typed."""

import functools

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QSplitter, QStackedLayout, QWidget

from opscope.ascendc.cpu import Definition, OperatorTiling, tile_case
from opscope.base import CompileError, OpscopeError
from opscope.case import Case
from opscope.ui.model import OperatorSubject, briefly, problem_of
from opscope.ui.views import View
from opscope.ui.views.operator._call_form import CallForm
from opscope.ui.widgets import (
    Banner,
    Column,
    Debounce,
    EmptyState,
    Table,
    column,
    label,
)

_MAX_FIELDS = 20_000


class OperatorTilingView(View):
    subject: OperatorSubject

    def __init__(self, subject: OperatorSubject) -> None:
        super().__init__(subject)
        self.tiling: OperatorTiling | None = None
        self._asked: Case | None = None
        self._is_direct = False
        self.form = CallForm(subject)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(self.form)
        self.banner = Banner()
        self.summary = label(role="heading", wrap=True)
        self.facts = label(role="muted", wrap=True)
        self.table: Table[tuple[str, object]] = Table(
            [Column("Field", lambda f: f[0]), Column("Value", lambda f: f[1])]
        )
        answer = QWidget()
        parts = column(
            self.summary, self.facts, self.banner, self.table, None, margin=8
        )
        parts.setStretchFactor(self.table, 1000)
        answer.setLayout(parts)
        splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        splitter.addWidget(scroll)
        splitter.addWidget(answer)
        splitter.setSizes([900, 1100])
        self.untrusted = EmptyState(
            "This view runs the operator's host code",
            f"The code in {subject.folder} can do anything that you can.",
            [("Trust this folder", subject.trust)],
        )
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.untrusted)
        self._pages.addWidget(splitter)
        soon = Debounce(self, 30, self._tile)
        self.form.refused.connect(self._on_error)
        subject.case_changed.connect(soon.poke)
        self.services.files.edited.connect(soon.poke)
        self.services.settings_changed.connect(soon.poke)
        self._tile()

    def check(self) -> bool:
        self.form.commit()
        self._asked = None  # files may have changed on disk
        self._tile()
        return False

    def _tile(self) -> None:
        self._pages.setCurrentIndex(self.subject.is_trusted)
        case, settings = self.subject.current_case(), self.services.settings
        if not self.subject.is_trusted or case == self._asked:
            return
        self._asked = case
        self.table.setEnabled(False)
        self.summary.setText(self.summary.text() or "Compiling the host code…")
        self.services.jobs.start(
            f"Tiling of {self.subject.path.name}",
            lambda task: tile_case(case, settings=settings, task=task),
            owner=self,
            key="tiling",
            on_partial=self._on_definition,
            on_done=self._on_tiled,
            on_error=self._on_error,
            quiet=True,
        )

    def _on_definition(self, definition: Definition) -> None:
        self._is_direct = not definition.has_tiling
        self.form.show_definition(definition)

    def _on_tiled(self, tiling: OperatorTiling) -> None:
        self.tiling, summary = tiling, tiling.summary
        self.form.show_call(tiling.call)
        self.subject.show_call(tiling.call)
        self.summary.setText(summary[0].upper() + summary[1:])
        struct = tiling.struct.name if tiling.struct else "Tiling data"
        facts = (
            f"{struct}, {len(tiling.data):,} bytes. "
            f"Workspace: {sum(tiling.workspaces):,} bytes."
        )
        self.facts.setText("\n".join([facts, *tiling.notes]))
        fields = [(m.name, m.value) for m in tiling.members[:_MAX_FIELDS]]
        self.table.set_rows(fields or [("bytes", tiling.data.hex(" ", -4))])
        self.table.setEnabled(True)
        self.table.show()
        self.banner.hide()
        missing = tiling.problem
        if missing:
            self.banner.show_message(missing.message, "error")
        self.services.problems.set(self, [missing] if missing else [])

    def _on_error(self, error: OpscopeError) -> None:
        self.tiling, self._asked = None, None
        self.table.hide()
        self.subject.show_call(None)
        is_fault = isinstance(error, CompileError)
        errors = [error, *error.others] if isinstance(error, CompileError) else []
        self.services.problems.set(self, map(problem_of, errors))
        if self._is_direct and error.path and not is_fault:
            self.summary.setText("This kernel is launched directly")
            self.facts.setText(
                "It has no tiling. Give its parameters, and press Check."
            )
            self.banner.hide()
            return
        self.summary.setText("No tiling")
        self.facts.clear()
        place = error.path or self.subject.path, error.line
        jump = functools.partial(self.services.nav.open_source, *place)
        self.banner.show_message(
            briefly(error),
            "error" if is_fault else "warning",
            [(f"Go to line {error.line}", jump)] * bool(error.path and error.line),
        )
