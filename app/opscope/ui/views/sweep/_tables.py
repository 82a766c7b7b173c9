"""A sweep's failures, keys and unrun lines, each on a page of its own."""

from pathlib import Path

from PySide6.QtWidgets import QTabWidget

from opscope.tools.sweep import Failure, KeyCoverage, SweepResult
from opscope.ui.widgets import Column, Details, DetailsView, Table

Span = tuple[Path, int, int]

_MAX_KEYS = 5000


def _is_doubt(failure: Failure) -> bool:
    return failure.smallest.outcome.status == "doubt"


def _key_words(key: KeyCoverage) -> str:
    return (
        f"{key.failed:,} failed"
        if key.failed
        else "passed"
        if key.runs
        else "not reached"
    )


class SweepTables(QTabWidget):
    def __init__(self) -> None:
        super().__init__(documentMode=True)
        self.failures: Table[Failure] = Table(
            [
                Column(
                    "Failure",
                    lambda f: "in doubt" if _is_doubt(f) else f.fault.kind,
                    icon=lambda f: "warning" if _is_doubt(f) else "error",
                ),
                Column("Runs", lambda f: len(f.trials)),
                Column("Smallest case", lambda f: f.where),
            ],
            filterable=False,
            empty="No run has failed.",
        )
        self.keys: Table[KeyCoverage] = Table(
            [
                Column("Key", lambda k: int(k.key)),
                Column("Runs", lambda k: k.runs),
                Column(
                    "Verdict",
                    _key_words,
                    colour=lambda k: (
                        "error" if k.failed else "ok" if k.runs else "warning"
                    ),
                ),
            ],
            filterable=False,
        )
        self.lines: Table[Span] = Table(
            [
                Column(
                    "File",
                    lambda s: f"{s[0].parent.name}/{s[0].name}",
                    tip=lambda s: str(s[0]),
                ),
                Column(
                    "Lines",
                    lambda s: s[1],
                    lambda s: f"{s[1]}" + f" to {s[2]}" * (s[2] > s[1]),
                ),
            ],
            filterable=False,
            empty="Every statement has run.",
        )
        self.notes = DetailsView()
        for page in (self.failures, self.keys, self.lines, self.notes):
            self.addTab(page, "")

    def show_result(self, result: SweepResult) -> None:
        spans = [(file.path, *span) for file in result.files for span in file.unrun]
        self.failures.set_rows([*result.failures, *result.doubts])
        self.keys.set_rows(result.key_coverage[:_MAX_KEYS])
        self.lines.set_rows(spans)
        rows = [("Tried", ", ".join(result.tried))] * bool(result.tried)
        self.notes.show_details(
            Details(result.coverage, rows, "\n\n".join(result.notes))
        )
        keys = len(result.key_coverage)
        for page, title, is_shown in (
            (self.failures, f"Failures ({len(result.failures)})", True),
            (self.keys, f"Keys ({len(result.reached):,} of {keys:,})", keys > 0),
            (self.lines, f"Never ran ({len(spans):,})", bool(result.files)),
            (self.notes, f"Notes ({len(result.notes)})", True),
        ):
            self.setTabText(self.indexOf(page), title)
            self.setTabVisible(self.indexOf(page), is_shown)
