"""Keys against SoCs, to show where the chips differ."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox

from opscope.ascendc import SocTable, keys_by_soc
from opscope.ui.views.keys._inspection import InspectionPage, KeyInspection
from opscope.ui.widgets import Column, Table, column, explain, label, row, tooltip

_COLOURS = {SocTable.REJECTED: "error", SocTable.NOT_BUILT: "muted"}

Row = tuple[int, tuple[str, ...]]


class SocsPage(InspectionPage):
    def __init__(self, session: KeyInspection) -> None:
        super().__init__(session)
        self._rows: Sequence[Row] = ()
        self._differing: Sequence[Row] = ()
        self.table: Table[Row] = Table(
            [], filterable=False, empty="No keys to compare."
        )
        self.status = label(role="muted", wrap=True)
        self.differences = QCheckBox("Differences only")
        top = row(self.status, self.differences)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.table, margin=6))
        self.differences.toggled.connect(self._show_rows)
        self.table.selected.connect(self._on_selected)

    def show_report(self) -> None:
        self._rows = self._differing = []
        self.table.set_columns([])
        report = self.session.report
        if not report or not report.kernel or report.kernel.entry.suffix == ".i":
            self.status.setText("Open the kernel's .cpp to compare it across SoCs.")
            return
        self.status.setText("Preprocessing for each SoC…")
        self.session.start(
            "Keys by SoC",
            keys_by_soc,
            report.kernel,
            settings=self.session.services.settings,
            on_done=self._on_compared,
            on_error=lambda error: self.status.setText(str(error)),
        )

    def _on_compared(self, table: SocTable) -> None:
        self._rows, self._differing = table.rows, table.differences()
        key: Column[Row] = Column("Key", lambda r: r[0], help=explain("tiling key"))
        self.table.set_columns([key, *(_soc_column(table, soc) for soc in table.socs)])
        differing = len(self._differing)
        lines = [
            f"{differing:,} of {len(table.rows):,} keys differ between these SoCs."
        ]
        lines += (f"{soc}: {why}." for soc, why in table.errors.items())
        self.status.setText("\n".join(lines[:4]))
        self._show_rows()

    def _show_rows(self) -> None:
        only = self.differences.isChecked()
        self.table.set_rows(self._differing if only else self._rows)

    def _on_selected(self, chosen: Row) -> None:
        if key := self.session.keyset.find(chosen[0]):
            self.session.choose_key(key)


def _soc_column(table: SocTable, soc: str) -> Column[Row]:
    index = table.socs.index(soc)
    return Column(
        soc,
        lambda record: record[1][index],
        colour=lambda record: _COLOURS.get(record[1][index]),
        help=tooltip(table.errors.get(soc, "")),
    )
