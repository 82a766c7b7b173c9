"""Every buffer after the current step, as a typed tensor, with the queues and flags."""

import re
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtWidgets import QCheckBox, QSplitter, QTableView, QWidget

from opscope.base import OpscopeError
from opscope.tensors import dtype_of, format_shape
from opscope.tools.trace import UNWRITTEN, Execution, Region, Values
from opscope.ui import theme
from opscope.ui.model import Subject
from opscope.ui.widgets import (
    Column,
    Details,
    DetailsView,
    Table,
    button,
    column,
    row,
    tooltip,
)

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_ROOT = QModelIndex()
_FLAT_COLUMNS = 4
_PAGE = 256  # elements that are replayed at a time


class _Grid(QAbstractTableModel):
    """Only what is on screen is replayed."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.run: Execution | None = None
        self.region: Region | None = None
        self.step, self.width, self.size = 0, 1, 0
        self._pages: dict[int, Values] = {}

    def show_region(self, run: Execution, region: Region | None, step: int) -> None:
        is_alike = region and self.region and region.shape == self.region.shape
        if not is_alike:
            self.beginResetModel()
        self.run, self.region, self.step, self._pages = run, region, step, {}
        shape = region.shape if region else (0,)
        self.width = shape[-1] if len(shape) > 1 else _FLAT_COLUMNS
        self.size = region.form.size if region else 0
        if not is_alike:
            self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return -(-self.size // self.width)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return min(self.width, self.size)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if role != Role.DisplayRole or not self.region:
            return None
        outer = self.region.shape[:-1]
        if orientation == Qt.Orientation.Horizontal:
            return str(section) if outer else f"+{section}"
        index = np.unravel_index(section, outer) if outer else [section * self.width]
        return ", ".join(map(str, index))

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        element = index.row() * self.width + index.column()
        roles = (
            Role.DisplayRole,
            Role.BackgroundRole,
            Role.ForegroundRole,
            Role.ToolTipRole,
        )
        if role not in roles or element >= self.size or not (self.run and self.region):
            return None
        page, at = divmod(element, _PAGE)
        if page not in self._pages:
            count = min(_PAGE, self.size - page * _PAGE)
            self._pages[page] = self.run.replay.region(
                self.region, self.step, page * _PAGE, count
            )
        value, writer, is_lost = (each[at] for each in self._pages[page])
        made = self.run.steps.of_event[writer] if writer >= 0 else None
        if role == Role.BackgroundRole:
            return theme.colours()["mark"] if made == self.step else None
        if role == Role.ForegroundRole:
            return theme.colours()["muted"] if writer == UNWRITTEN else None
        if writer == UNWRITTEN or is_lost:
            return "not kept" if is_lost else "unwritten"
        if role == Role.DisplayRole:
            return str(value) if value.dtype.kind in "iubc" else f"{float(value):.5g}"
        by = (
            "given"
            if made is None
            else f"{self.run.steps.op(made)}, {self.run.steps.place(made)}"
        )
        return tooltip(f"{value}\n{by}")


class BuffersPage(QSplitter):
    """Signals: `step_wanted(step)`, and `why_wanted(region, element)`."""

    step_wanted = Signal(int)
    why_wanted = Signal(object, int)

    def __init__(self, subject: Subject) -> None:
        super().__init__(childrenCollapsible=False)
        self._subject = subject
        self._names: dict[int, str] = {}
        self._run: Execution | None = None
        self._step = 0
        self.regions: Table[Region] = Table(
            [
                Column("Buffer", self._name, tip=_described),
                Column(
                    "State",
                    lambda r: r.queue.state if r.queue and r.queue.queue >= 0 else "",
                ),
                Column("Type", _typed),
            ],
            filterable=False,
        )
        self.model, self.grid = _Grid(self), QTableView()
        self.grid.setAccessibleName("Elements; those that the step wrote are marked")
        self.grid.setModel(self.model)
        self.grid.setTabKeyNavigation(False)
        self.grid.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.grid.verticalHeader().setDefaultSectionSize(
            self.fontMetrics().height() + 4
        )
        self.grid.horizontalHeader().setDefaultSectionSize(
            self.fontMetrics().horizontalAdvance("-0.00012345") + 2
        )
        self.follows = QCheckBox("Follow")
        self.follows.setChecked(True)
        self.follows.setToolTip(tooltip("Turn to the buffer that each step writes"))
        self.facts = DetailsView()
        buttons = row(
            button(
                "Why?",
                self._ask_why,
                tip="List the instructions that made this element",
            ),
            button(
                "Last write",
                lambda: self.run_to_write(-1),
                tip="Run back to this element's",
            ),
            button(
                "Next write",
                lambda: self.run_to_write(1),
                tip="Run on to this element's",
            ),
            None,
            self.follows,
        )
        middle = QWidget()
        middle.setLayout(column(self.grid, buttons, spacing=2))
        for part in (self.regions, middle, self.facts):
            self.addWidget(part)
        self.setSizes([1200, 1850, 750])
        self.regions.selected.connect(self._show_region)
        self.regions.clicked.connect(lambda _: self.follows.setChecked(False))
        self.grid.activated.connect(lambda _: self._ask_why())

    def show_step(self, run: Execution, step: int, hazard: object = None) -> None:
        if run is not self._run:
            self._names.clear()
        self._run, self._step, before = run, step, self.model.region
        regions, events = run.replay.regions(step), run.recording.trace.events
        own = sorted(run.steps.accesses(step), key=lambda each: not each[1])
        places = [events[["target", "address"]][event].item() for event, _, _ in own]
        places = places[: self.follows.isChecked()]
        places += [(before.memory, before.form.first)] if before else []
        found = (
            (r, at) for memory, at in places for r in regions if r.holds(memory, at)
        )
        chosen, address = next(found, (next(iter(regions), None), None))
        self.regions.set_rows(regions)
        if chosen:
            self.regions.select(chosen)
        self._show_region(chosen)
        if chosen and address is not None and own and self.follows.isChecked():
            element = (address - chosen.form.first) // chosen.form.dtype.itemsize
            index = self.model.index(*divmod(element, self.model.width))
            self.grid.scrollTo(index, QTableView.ScrollHint.PositionAtTop)
        flags = "\n".join(run.replay.raised_flags(step)) or "none"
        facts = "\n".join(
            f"{name} = {value}" for name, value in run.recording.facts.items()
        )
        self.facts.show_details(Details("State", (), f"Flags set: {flags}\n\n{facts}"))

    def run_to_write(self, way: int) -> None:
        if self._run and (region := self.model.region):
            step = self._run.replay.next_write(region, self._element(), self._step, way)
            if step is None:
                self._subject.services.notify("No other step writes this element.")
            else:
                self.follows.setChecked(False)
                self.step_wanted.emit(step)

    def _element(self) -> int:
        index = self.grid.currentIndex()
        row = index.row() if index.isValid() else max(self.grid.rowAt(0), 0)
        return min(row * self.model.width + max(index.column(), 0), self.model.size - 1)

    def _ask_why(self) -> None:
        if self.model.region:
            self.why_wanted.emit(self.model.region, self._element())

    def _show_region(self, region: Region | None) -> None:
        if self._run:
            self.model.show_region(self._run, region, self._step)
            self.grid.viewport().update()

    def _name(self, region: Region) -> str:
        """A queue's buffer is called as its InitBuffer calls the queue."""
        if not (region.queue and self._run):
            return region.name
        if (number := region.queue.site) not in self._names:
            site, self._names[number] = self._run.recording.sites[number], ""
            if site.path and site.line:
                try:
                    lines = self._subject.services.files.text_of(site.path).splitlines()
                except OpscopeError:
                    lines = []
                line = "".join(lines[site.line - 1 : site.line])
                if named := re.search(r"InitBuffer\w*\(\s*(?:this->)?(\w+)", line):
                    self._names[number] = named[1]
        return self._names[number] or region.name


def _typed(region: Region) -> str:
    return f"{dtype_of(region.form.dtype)}{format_shape(region.shape)}"


def _described(region: Region) -> str:
    return f"{region.name}, {_typed(region)}"
