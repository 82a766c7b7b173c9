"""How a case is listed, described and opened."""

from collections.abc import Callable, Sequence
from pathlib import Path

from opscope.check import Result
from opscope.project import SavedCase
from opscope.tools.run_workspace import CaseResult
from opscope.tools.triage import Triage
from opscope.ui.model import (
    KernelSubject,
    Services,
)
from opscope.ui.views.workspace._runner import CaseRow
from opscope.ui.widgets import Column, Details, tooltip

_ICONS = {"passed": "ok", "failed": "error", "error": "warning", "running": "run"}


def _verdict(entry: CaseRow) -> str:
    verdict = entry.last.verdict if entry.last else "not run"
    return entry.activity or verdict + " (stale)" * entry.stale


COLUMNS: tuple[Column[CaseRow], ...] = (
    Column("Case", lambda entry: entry.case.name),
    Column("Verdict", _verdict, icon=lambda entry: _ICONS.get(_verdict(entry), "dot")),
    Column(
        "Status",
        lambda entry: entry.case.status,
        help=tooltip("Your own word for it. It has no effect on the verdict."),
    ),
    Column("Finding", lambda e: e.last.message if e.last else "", stretch=True),
    Column(
        "Time",
        lambda entry: entry.last.seconds if entry.last else None,
        lambda e: f"{e.last.seconds:.1f} s" if e.last and e.last.seconds else "",
    ),
)


def details_of(
    entry: CaseRow, folder: Path, links: Sequence[tuple[str, Callable[[], object]]]
) -> Details:
    table = entry.case.to_table(folder)
    rows = [(k, v) for k, v in table.items() if k not in ("name", "status", "notes")]
    return Details(
        entry.case.name, rows, entry.last.message if entry.last else "", links
    )


def open_case(services: Services, case: SavedCase, result: CaseResult | None) -> None:
    """In its own tab, which runs it unless there is a result to show."""
    outcome = result.outcome if result else None
    subject = services.nav.open_case(case.request)
    if isinstance(outcome, Result | Triage):
        subject.show_result(outcome)
    elif isinstance(subject, KernelSubject):
        subject.check()
