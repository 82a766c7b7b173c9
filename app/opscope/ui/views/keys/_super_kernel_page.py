"""Super-kernel options, checked, with each dcci pattern against the kernel's names."""

from typing import NamedTuple

from PySide6.QtWidgets import QComboBox, QLineEdit

from opscope.ascendc import (
    SuperKernelCheck,
    check_super_kernel,
)
from opscope.base import OpscopeError
from opscope.ui.views.keys._inspection import InspectionPage, KeyInspection
from opscope.ui.widgets import Column, Debounce, Table, column, label, row


class _Row(NamedTuple):
    icon: str
    subject: str
    result: str


class SuperKernelPage(InspectionPage):
    def __init__(self, session: KeyInspection) -> None:
        super().__init__(session)
        self.options = QLineEdit(clearButtonEnabled=True)
        self.options.setPlaceholderText("early-start=1:dcci-disable-on-kernel=…")
        self.options.setAccessibleName("Super-kernel options")
        self.backend = QComboBox()
        self.backend.addItems(["GE", "aclgraph"])
        self.backend.setAccessibleName("Backend")
        self.names = label(role="muted", wrap=True)
        self.table: Table[_Row] = Table(
            [
                Column("Option", lambda r: r.subject, icon=lambda r: r.icon),
                Column("Result", lambda r: r.result, stretch=True),
            ],
            filterable=False,
            empty="Type the options of a super kernel, as name=value joined by colons.",
        )
        top = row(label("Options"), self.options, label("Backend"), self.backend)
        self.setLayout(column(top, self.names, self.table, margin=6))
        self.options.textChanged.connect(Debounce(self, 300, self.show_report).poke)
        self.backend.currentIndexChanged.connect(self.show_report)

    def show_report(self) -> None:
        report, backend = self.session.report, self.backend.currentText().lower()
        op_type, names = (report.op_type, report.symbols()) if report else ("", [])
        lists = f"operator types; this one is {op_type or 'not known'}"
        if backend != "ge":
            lists = f"patterns for whole kernel names, such as {next(iter(names), '?')}"
        self.names.setText(
            "Checked by the rules in CANN's source, not by a real build. "
            f"The dcci lists hold {lists}."
        )
        if report and (self.options.text().strip() or self.table.rows()):
            # In a child process, since a pattern can take any time to match.
            self.session.start(
                "Super-kernel options",
                check_super_kernel,
                *(self.options.text(), backend, report.soc, op_type, names),
                on_done=self._on_checked,
                on_error=self._on_failed,
                quiet=True,
            )

    def _on_failed(self, error: OpscopeError) -> None:
        self.table.set_rows([_Row("error", "error", error.message)])

    def _on_checked(self, checked: SuperKernelCheck) -> None:
        rows = [_Row(p.severity, p.severity, p.message) for p in checked.problems]
        lists = {match.option for match in checked.dcci}
        rows += (
            _Row("ok", n, value)
            for n, value in checked.options.items()
            if n not in lists
        )
        for match in checked.dcci:
            found = ", ".join(match.matches[:8]) or "nothing in this kernel"
            more = f" and {len(match.matches) - 8:,} more" * (len(match.matches) > 8)
            icon = "ok" if match.matches else "note"
            rows.append(
                _Row(icon, match.option, f"{match.pattern} matches {found}{more}")
            )
        self.table.set_rows(rows)
