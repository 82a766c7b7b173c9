"""Keys against SoCs, to show where the chips differ."""

from collections.abc import Mapping

from opscope.ui.widgets import Column, Table, column, explain, label, row, tooltip
from PySide6.QtWidgets import QCheckBox

from opscope.ascendc import KeySet, keys_by_soc
from opscope.ui.keys._session import Page, Session

_NOT_BUILT = "not built"

Row = tuple[int, tuple[str, ...]]


class SocsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._rows: list[Row] = []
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
        self._rows = []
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
            settings=self.session.workbench.settings,
            on_done=self._on_compared,
        )

    def _on_compared(self, table: Mapping[str, KeySet]) -> None:
        labels = [
            {key.value: key.typing.label for key in s.keys} for s in table.values()
        ]
        values = sorted(set[int]().union(*labels))
        cells = zip(
            *([known.get(v, _NOT_BUILT) for v in values] for known in labels),
            strict=True,
        )
        self._rows = list(zip(values, cells, strict=True))
        errors = {
            soc: next((p.message for p in keyset.problems if p.severity == "error"), "")
            for soc, keyset in table.items()
        }
        columns = [
            _soc_column(index, *pair) for index, pair in enumerate(errors.items())
        ]
        self.table.set_columns(
            [Column("Key", lambda r: r[0], help=explain("tiling key")), *columns]
        )
        differing = sum(len(set(types)) > 1 for _, types in self._rows)
        lines = [f"{differing:,} of {len(values):,} keys differ between these SoCs."]
        lines += (
            f"{soc} rejects the kernel: {error}."
            for soc, error in errors.items()
            if error
        )
        self.status.setText("\n".join(lines[:4]))
        self._show_rows()

    def _show_rows(self) -> None:
        every = not self.differences.isChecked()
        self.table.set_rows(r for r in self._rows if every or len(set(r[1])) > 1)

    def _on_selected(self, chosen: Row) -> None:
        if key := self.session.keyset.find(chosen[0]):
            self.session.choose_key(key)


def _soc_column(index: int, soc: str, error: str) -> Column[Row]:
    def cell(record: Row) -> str:
        return (
            "rejected" if error and record[1][index] != _NOT_BUILT else record[1][index]
        )

    return Column(
        soc,
        cell,
        colour=lambda r: {"rejected": "error", _NOT_BUILT: "muted"}.get(cell(r)),
        help=tooltip(error),
    )
