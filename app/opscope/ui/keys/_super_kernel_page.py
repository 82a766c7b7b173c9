"""Super-kernel options, checked, with each dcci pattern against the kernel's names."""

import contextlib
import itertools
from typing import NamedTuple

from PySide6.QtWidgets import QComboBox, QLineEdit

from opscope.ascendc import (
    BuildOptions,
    BuildPlan,
    SuperKernelCheck,
    check_super_kernel,
)
from opscope.base import OpscopeError
from opscope.ui.keys._session import Page, Session
from opscope.ui.widgets import Column, Debounce, Table, column, label, row

_MAX_STEPS = 1000


class _Row(NamedTuple):
    icon: str
    subject: str
    result: str


class SuperKernelPage(Page):
    def __init__(self, session: Session) -> None:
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
        op_type, names = self._names()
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
                quiet=True,
            )

    def _names(self) -> tuple[str, list[str]]:
        report = self.session.report
        if not report:
            return "", []
        operator = report.kernel.operator if report.kernel else None
        names = []
        if report.product and report.product.object:
            names = [entry.symbol for entry in report.product.object.entries]
        elif report.kernel:
            with contextlib.suppress(OpscopeError):
                steps = BuildPlan(report.kernel, report.keyset, BuildOptions()).steps()
                names = [
                    n
                    for step in itertools.islice(steps, _MAX_STEPS)
                    for n in step.symbols
                ]
        return operator.name if operator else "", names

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
