"""The Problems dock: every panel's findings in one list."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from opscope.base import Fix, Problem
from opscope.ui.widgets import Column, Table, button, column, row, tooltip

if TYPE_CHECKING:
    from opscope.ui.shell._workbench import Workbench

_RANK = {"error": 0, "warning": 1, "note": 2}


def _place(problem: Problem) -> str:
    name = problem.path.name if problem.path else ""
    return f"{name}:{problem.line}" if name and problem.line else name


class Problems(QWidget):
    changed = Signal()

    def __init__(self, workbench: "Workbench") -> None:
        super().__init__()
        self._workbench = workbench
        self._by_owner: dict[Hashable, tuple[Problem, ...]] = {}
        self.table: Table[Problem] = Table(
            [
                Column(
                    "Place",
                    lambda p: (str(p.path), p.line or 0),
                    text=_place,
                    icon=lambda p: p.severity,
                    tip=lambda p: f"{p.severity} in {p.path or 'no file'}",
                ),
                Column("Problem", lambda p: p.message, stretch=True),
                Column("Rule", lambda p: p.rule),
            ],
            empty="No problems.",
        )
        self.fix_button = button("Fix", self._fix)
        self.fix_button.setEnabled(False)
        self.table.filter.setFixedWidth(130)
        side = column(self.table.filter, self.fix_button, None, margin=4)
        self.setLayout(row(self.table, side, spacing=0))
        self.setFocusProxy(self.table)
        self.table.selected.connect(self._update_fix)
        self.table.clicked.connect(self._jump)
        self.table.activated.connect(self._jump)

    def set(self, owner: Hashable, problems: Iterable[Problem]) -> None:
        """Replace the problems that `owner` reported before."""
        old, new = self._by_owner.pop(owner, ()), tuple(problems)
        if new:
            self._by_owner[owner] = new
        for path in {p.path for p in (*old, *new) if p.path}:
            if view := self._workbench.text_view(path):
                view.editor.set_problems(self.in_file(view.path))
        if old != new:
            self.table.set_rows(sorted(self.all(), key=lambda p: _RANK[p.severity]))
            self.changed.emit()
        self._update_fix()

    def drop(self, view: QWidget) -> None:
        """Forget what a view, or any widget in it, has reported."""
        for owner in list(self._by_owner):
            if isinstance(owner, QWidget) and view.isAncestorOf(owner):
                self.set(owner, ())

    def all(self) -> list[Problem]:
        # The verifier and a compile often find the same thing.
        unique = {
            (p.path, p.line, p.column, p.message): p
            for problems in self._by_owner.values()
            for p in problems
        }
        return list(unique.values())

    def in_file(self, path: Path) -> list[Problem]:
        problems = self.all()
        names = {p for p in {p.path for p in problems} if p and p.resolve() == path}
        return [problem for problem in problems if problem.path in names]

    def _current_fix(self) -> Fix | None:
        problem = self.table.current()
        return problem.fix if problem and problem.path and problem.line else None

    def _update_fix(self) -> None:
        fix = self._current_fix()
        self.fix_button.setEnabled(fix is not None)
        self.fix_button.setToolTip(tooltip(fix.title if fix else ""))

    def _jump(self, problem: Problem) -> None:
        if problem.path and problem.line:
            self._workbench.open_source(problem.path, problem.line, problem.column)
        elif problem.path and self._workbench.text_view(problem.path):
            self._workbench.open_source(problem.path)

    def _fix(self) -> None:
        problem, fix = self.table.current(), self._current_fix()
        if problem and problem.path and problem.line and fix:
            view = self._workbench.open_source(problem.path, problem.line)
            if view and fix in view.editor.fixes_on(problem.line):
                view.editor.apply_edits(fix.edits)
            elif view:
                self._workbench.notify("The fix no longer applies to this text")
