"""The Two SoCs view: one kernel's checks on both, side by side."""

import functools

from PySide6.QtWidgets import QComboBox, QStackedWidget

from opscope.base import OpscopeError, Task
from opscope.check import Fact, Side, SideBySide, check_side_by_side
from opscope.socs import SOCS, find_soc
from opscope.ui.model import KernelSubject
from opscope.ui.views import View
from opscope.ui.views._trust import ask_for_trust
from opscope.ui.widgets import (
    Column,
    Details,
    DetailsView,
    EmptyState,
    Table,
    button,
    column,
    label,
    row,
)

_ICONS = {"pass": "ok", "fail": "error", "inconclusive": "warning"}


class SocsView(View):
    subject: KernelSubject

    def __init__(self, subject: KernelSubject) -> None:
        super().__init__(subject)
        self.found: SideBySide | None = None
        self.other = QComboBox()
        self.other.setAccessibleName("The other SoC")
        self.other.addItems(
            [soc.name for soc in SOCS if soc.simulated and soc.ir_reader]
        )
        is_new = subject.soc.short_name == "ascend950"
        self.other.setCurrentText(
            find_soc("ascend910b" if is_new else "ascend950").name
        )
        self._own, self.status = label(), label(wrap=True)
        self.table: Table[Fact] = Table([], filterable=False)
        self.details = DetailsView()
        self._pages = QStackedWidget()
        self._pages.addWidget(
            EmptyState(
                "Does it hold on the other chip too?",
                "Check Both compiles this for each SoC, and simulates both on the same "
                "inputs.",
            )
        )
        self._pages.addWidget(self.table)
        bar = row(self._own, self.other, button("Check Both", self.start))
        bar.addStretch()
        layout = column(bar, self.status, self._pages, self.details, margin=8)
        layout.setStretch(2, 2)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.other)
        self.table.selected.connect(self._inspect)
        subject.case_changed.connect(self._name_own)
        self._name_own()

    def _name_own(self) -> None:
        self._own.setText(f"{self.subject.soc.name} beside")

    def start(self) -> None:
        case, other = self.subject.current_case(), self.other.currentText()
        if not ask_for_trust(self.services, [case], self.subject.path, self):
            return
        settings = self.services.settings

        def work(task: Task) -> SideBySide:
            return check_side_by_side(case, other, settings=settings, task=task)

        def finish() -> None:
            if job.state == "cancelled":
                self.status.setText("Cancelled")

        self.status.setText("Checking on both…")
        job = self.services.jobs.start(
            "Check on two SoCs",
            work,
            owner=self,
            key="socs",
            on_done=self._show,
            on_error=self._refuse,
            on_finished=finish,
        )

    def _refuse(self, error: OpscopeError) -> None:
        self.status.setText(str(error))

    def _show(self, found: SideBySide) -> None:
        def of_side(number: int, side: Side) -> Column[Fact]:
            def icon(fact: Fact) -> str | None:
                return _ICONS[side.verdict] if fact is found.facts[0] else None

            return Column(side.soc, lambda f: f.values[number], icon=icon, stretch=True)

        self.found = found
        self.status.setText(f"{found.headline} (simulated).")
        sides = (of_side(*each) for each in enumerate(found.sides))
        self.table.set_columns([Column("", lambda fact: fact.name), *sides])
        self.table.set_rows(found.facts)
        self._pages.setCurrentWidget(self.table)
        self.table.select(found.facts[1])

    def _inspect(self, fact: Fact) -> None:
        assert self.found
        sides = self.found.sides
        rows = [(s.soc, value) for s, value in zip(sides, fact.values, strict=True)]
        links = [
            (f"Look into {s.soc}", functools.partial(self._open, s)) for s in sides
        ]
        self.inspect(Details(fact.name, rows, "", [*links]))

    def _open(self, side: Side) -> None:
        """The tab turns to that SoC, with all its views."""
        assert self.found
        self.other.setCurrentText(
            next(s.soc for s in self.found.sides if s is not side)
        )
        self.subject.change(soc=side.case.compile_options.soc)
        self.subject.check()
