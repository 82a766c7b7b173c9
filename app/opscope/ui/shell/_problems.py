"""The Problems dock: every tab's findings in one list."""

from PySide6.QtWidgets import QWidget

from opscope.base import Fix, Problem
from opscope.ui.jobs import is_within
from opscope.ui.model import Services
from opscope.ui.shell._navigator import Navigator
from opscope.ui.shell._tabs import Tabs
from opscope.ui.widgets import Column, Table, button, column, row, tooltip

_RANK = {"error": 0, "warning": 1, "note": 2}


def _place(problem: Problem) -> str:
    name = problem.path.name if problem.path else ""
    return f"{name}:{problem.line}" if name and problem.line else name


class ProblemList(QWidget):
    def __init__(self, services: Services, tabs: Tabs, nav: Navigator) -> None:
        super().__init__()
        self._services, self._tabs, self._nav = services, tabs, nav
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
        services.problems.changed.connect(self._refresh)

    def _refresh(self) -> None:
        problems = self._services.problems.all()
        self.table.set_rows(sorted(problems, key=lambda p: _RANK[p.severity]))
        self._update_fix()

    def _current_fix(self) -> Fix | None:
        problem = self.table.current()
        return problem.fix if problem and problem.path and problem.line else None

    def _update_fix(self) -> None:
        fix = self._current_fix()
        self.fix_button.setEnabled(fix is not None)
        self.fix_button.setToolTip(tooltip(fix.title if fix else ""))

    def _jump(self, problem: Problem) -> None:
        """In the tab that found it; without a line, to that tab's evidence."""
        owner = self._services.problems.owner_of(problem)
        tab = next((t for t in self._tabs.all() if is_within(owner, t)), None)
        if tab:
            self._tabs.activate(tab)
        if problem.path and problem.line:
            self._nav.open_source(problem.path, problem.line, problem.column)
        elif tab:
            tab.show_evidence()

    def _fix(self) -> None:
        problem, fix = self.table.current(), self._current_fix()
        if problem and problem.path and problem.line and fix:
            self._jump(problem)
            view = self._nav.open_source(problem.path, problem.line)
            if view and fix in view.editor.fixes_on(problem.line):
                view.editor.apply_edits(fix.edits)
            elif view:
                self._services.notify("The fix no longer applies to this text")
