"""The form: a list of ops, and the pages of the one that is selected."""

from collections import defaultdict
from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from opscope.base import Problem
from opscope.opinfo import (
    IniSection,
    attributes_sheet,
    flags_sheet,
    ports_sheet,
    variants_sheet,
)
from opscope.ui.views import TextView
from opscope.ui.views.opinfo._build_page import BuildPage
from opscope.ui.views.opinfo._grid import Grid
from opscope.ui.widgets import Column, EmptyState, Table, button, column

_SHEETS = {
    "Variants": variants_sheet,
    "Ports": ports_sheet,
    "Attributes": attributes_sheet,
    "Flags": flags_sheet,
}
_LIST_WIDTH = 150


def _op_name(op: tuple[int, str]) -> str:
    return op[1]


class Form(QWidget):
    """Signals: `op_picked()` when the user selects an op, and `keys_requested()`.

    Even in a `read_only` form the variants can be edited.
    """

    op_picked = Signal()
    keys_requested = Signal()

    def __init__(self, owner: TextView, read_only: bool) -> None:
        super().__init__()
        self._sections: Sequence[IniSection] = ()
        self._names: list[tuple[int, str]] = []
        self.index = 0
        self.ops: Table[tuple[int, str]] = Table(
            [Column("Op", _op_name, tip=_op_name, stretch=True)]
        )
        self.keys_button = button(
            "Tiling keys",
            self.keys_requested.emit,
            tip="Show the tiling keys that the kernel has in this variant",
        )
        self.grids = {
            title: Grid(title, False, self.keys_button)
            if title == "Variants"
            else Grid(title, read_only)
            for title in _SHEETS
        }
        self.build = BuildPage(owner)
        self.pages = QTabWidget()
        self.pages.setAccessibleName("Pages of the op")
        for title, grid in self.grids.items():
            self.pages.addTab(grid, title)
        self.pages.addTab(self.build, "Build")
        self.grids["Flags"].view.horizontalHeader().setStretchLastSection(True)
        self.empty = EmptyState("")
        self._body = QSplitter(childrenCollapsible=False)
        self._body.addWidget(self.ops)
        self._body.addWidget(self.pages)
        self._body.setStretchFactor(1, 1)
        self._body.setSizes([_LIST_WIDTH, 3 * _LIST_WIDTH])
        self.setLayout(column(self._body, self.empty))
        self.setFocusProxy(self.pages)
        self.ops.selected.connect(self._on_op_selected)
        header = self.grids["Variants"].view.horizontalHeader()
        header.sectionDoubleClicked.connect(self.keys_requested)

    @property
    def section(self) -> IniSection | None:
        return self._sections[self.index] if self._sections else None

    def show_sections(self, sections: Sequence[IniSection]) -> None:
        """The selected op stays selected, found by its name or else its place."""
        names = list(enumerate(section.name for section in sections))
        if names != self._names:
            if (old := self.section) and len(names) != len(self._names):
                same = (index for index, name in names if name == old.name)
                self.index = next(same, self.index)
            self._names = names
            self.ops.set_rows(names)
        self._sections = sections
        self._body.setVisible(bool(sections))
        self.empty.setVisible(not sections)
        self.ops.setVisible(len(sections) > 1)
        self.select(self.index)

    def show_problems(self, problems: Sequence[Problem]) -> None:
        """Tint the cells. The problems' lines are those of the sections."""
        by_line = defaultdict(list)
        for problem in problems:
            by_line[problem.line].append(problem)
        for grid in self.grids.values():
            grid.show_problems(by_line)

    def select(self, index: int) -> None:
        self.index = max(min(index, len(self._sections) - 1), 0)
        if section := self.section:
            if self._names[self.index] in self.ops.rows():
                self.ops.select(self._names[self.index])
            sheets = {title: make(section) for title, make in _SHEETS.items()}
            for title, sheet in sheets.items():
                self.grids[title].show_sheet(sheet)
            variant_count = len(sheets["Variants"].columns)
            self.build.show_section(section, variant_count)
            self.keys_button.setEnabled(variant_count > 0)

    def _on_op_selected(self, op: tuple[int, str]) -> None:
        if op[0] != self.index:
            self.select(op[0])
            self.op_picked.emit()
