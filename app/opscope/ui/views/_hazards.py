"""The Hazards view: each with both of its accesses, and what would order them."""

import functools

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from opscope.chip import Access, Hazard
from opscope.ui.model import KernelSubject
from opscope.ui.views import View
from opscope.ui.views._sites import source_links
from opscope.ui.widgets import Column, Details, DetailsView, Table, column


class HazardsView(View):
    subject: KernelSubject

    def __init__(self, subject: KernelSubject) -> None:
        super().__init__(subject)
        self.details = DetailsView()
        self.table: Table[Hazard] = Table(
            [
                Column("Hazard", lambda h: h.kind, icon=lambda _: "error"),
                Column("Source", lambda h: h.site.place),
                Column("Op", lambda h: h.site.op),
                Column("Core", lambda h: h.site.core),
                Column("Addresses", lambda h: h.addresses),
                *[Column[Hazard]("Pass", lambda h: h.pass_name or "none")]
                * (subject.kind != "operator"),
            ],
            filterable=False,
        )
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.table)
        splitter.addWidget(self.details)
        splitter.setSizes([1000, 2000])
        self.setLayout(column(splitter))
        self.setFocusProxy(self.table)
        self.table.selected.connect(self._inspect)
        self.table.activated.connect(self._go_to_source)
        subject.result_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        hazards = self.subject.result.hazards if self.subject.result else ()
        self.table.set_rows(hazards)
        if hazards:
            self.table.select(hazards[0])

    def _inspect(self, hazard: Hazard) -> None:
        site, other = hazard.site, hazard.other
        if site.path and site.line and not self.subject.edited:
            self.selection.select_line(site.path, site.line)
        links = dict(source_links(self.subject, site))
        if self.subject.result and self.subject.result.is_traceable:
            links["See it happen"] = functools.partial(self.subject.show_step, hazard)
        rows = [("This", _describe(hazard.access))]
        if other:
            links |= source_links(self.subject, other.site)
            rows.insert(0, ("Earlier", _describe(other)))
        if hazard.remedy:
            rows.append(("It needs", str(hazard.remedy)))
        if hazard.stage is not None:
            links["Show it in the IR"] = functools.partial(self._show, hazard.stage)
        text = f"Simulated: {hazard.message}."
        self.inspect(Details(hazard.kind.capitalize(), rows, text, [*links.items()]))

    def _show(self, stage: int) -> None:
        self.subject.show_checked_run()
        self.subject.show("passes")
        self.selection.select_stage(stage)

    def _go_to_source(self, hazard: Hazard) -> None:
        for _, jump in source_links(self.subject, hazard.site):
            jump()


def _describe(access: Access) -> str:
    pipe = access.pipe and f"on pipe {access.pipe}"
    words = access.site.op, pipe, access.verb, str(access.bytes or "")
    return f"{' '.join(filter(None, words))}\n{access.site}"
