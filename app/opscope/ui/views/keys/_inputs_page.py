"""What preprocessing went by: entry functions, defines, and what was missing."""

from collections.abc import Iterator
from typing import NamedTuple

from opscope.ascendc import KernelReport
from opscope.cpp import SourceLine
from opscope.ui.views.keys._inspection import InspectionPage, KeyInspection
from opscope.ui.widgets import Column, Table, column


class _Row(NamedTuple):
    kind: str
    name: str
    meaning: str
    place: SourceLine | None = None
    icon: str = "dot"


class InputsPage(InspectionPage):
    def __init__(self, session: KeyInspection) -> None:
        super().__init__(session)
        self.table: Table[_Row] = Table(
            [
                Column("What", lambda r: r.kind, icon=lambda r: r.icon),
                Column("Name", lambda r: r.name),
                Column("Meaning", lambda r: r.meaning, stretch=True),
                Column(
                    "Source",
                    lambda r: r.place and str(r.place),
                    colour=lambda _: "accent",
                ),
            ],
            empty="No source was preprocessed.",
        )
        self.setLayout(column(self.table, margin=6))
        self.table.activated.connect(self._on_activated)

    def show_report(self) -> None:
        self.table.set_rows(_rows(self.session.report) if self.session.report else ())

    def _on_activated(self, chosen: _Row) -> None:
        self.session.open_place(chosen.place)


def _rows(report: KernelReport) -> Iterator[_Row]:
    keyset, kernel = report.keyset, report.kernel
    for entry in keyset.entries:
        meaning = f"({', '.join(entry.parameters)})"
        if keyset.direct_launch:
            kind = entry.kind.name if entry.kind else "no declared kernel type"
            meaning = f"{kind}; launched with <<<>>>"
        yield _Row("entry function", entry.name, meaning, entry.place, "ok")
    for missing in sorted(keyset.missing_includes, key=lambda found: found.toolkit):
        meaning, icon = "may declare keys; add its folder with -I", "warning"
        if missing.toolkit:
            meaning, icon = "comes with CANN, and is not needed here", "note"
        yield _Row("include not found", missing.name, meaning, missing.place, icon)
    for name in sorted(
        keyset.undefined_names, key=lambda found: not found.read_as_zero
    ):
        meaning, icon = "tested with defined()", "note"
        if name.read_as_zero:
            meaning, icon = "taken as 0 by an #if", "warning"
        yield _Row("undefined name", name.name, meaning, name.place, icon)
    if kernel and keyset.files:
        for macros in kernel.soc.macros():
            yield _Row(
                "SoC defines",
                kernel.soc.name,
                " ".join(f"{n}={v}" for n, v in macros.items()),
            )
        yield from (_Row("define", *define) for define in kernel.defines.items())
    for file in keyset.files:
        yield _Row(
            "file read", file.name, str(file.parent), SourceLine(file, 1), "file"
        )
