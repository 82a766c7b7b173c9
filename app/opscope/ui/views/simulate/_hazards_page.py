"""The hazards of all stages, each under the pass where it first appears."""

import functools

from opscope.chip import Hazard
from opscope.ui.views.pipeline import PipelinePanel
from opscope.ui.views.simulate._marks import problem_of
from opscope.ui.views.simulate._provenance import site_rows, source_links
from opscope.ui.widgets import Column, Details, Table


class HazardsPage(Table[Hazard]):
    def __init__(self, panel: PipelinePanel) -> None:
        columns: list[Column[Hazard]] = [
            Column("Hazard", lambda h: h.kind, icon=lambda _: "error", tip=_summary),
            Column("Stage", lambda h: h.stage, tip=lambda h: h.pass_name or "input"),
            Column("Op", lambda h: h.site.op),
            Column("Core", lambda h: h.site.core),
            Column("Addresses", lambda h: h.addresses),
            Column("Source", lambda h: h.site.place),
        ]
        super().__init__(columns, filterable=False)
        self._panel = panel
        self.selected.connect(self._inspect)
        self.clicked.connect(self._inspect)
        self.activated.connect(self._go_to_source)

    def show_hazards(self, hazards: tuple[Hazard, ...], checked: bool) -> None:
        self.empty = "No hazard was found." if checked else "Not checked yet."
        self.set_rows(hazards)
        self._panel.workbench.problems.set(self, map(problem_of, hazards))

    def point_at(self, hazard: Hazard) -> None:
        """Light up the ops of its source line in the stage on show."""
        if (site := hazard.site).path and site.line:
            self._panel.source.select_line(site.path, site.line)

    def _inspect(self, hazard: Hazard) -> None:
        panel, site = self._panel, hazard.site
        assert hazard.stage is not None
        panel.select_stage(hazard.stage)
        self.point_at(hazard)
        links = source_links(panel.workbench, site)
        if site.path and site.line:
            lineage = functools.partial(panel.show_lineage, site.path, site.line)
            links.append(("Show that line below the IR", lineage))
        rows = [
            ("Pass", hazard.pass_name or "the input"),
            ("Op", site.op),
            *site_rows(site),
            ("Addresses", hazard.addresses or "none"),
        ]
        panel.inspect(Details(f"Hazard: {hazard.kind}", rows, hazard.message, links))

    def _go_to_source(self, hazard: Hazard) -> None:
        for _, jump in source_links(self._panel.workbench, hazard.site):
            jump()


def _summary(hazard: Hazard) -> str:
    return hazard.summary
