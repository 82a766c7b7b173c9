"""Add to Workspace: the current tab's Case, kept in an opscope.toml."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtWidgets import QFileDialog

from opscope.base import InputError, Task
from opscope.check import Result
from opscope.project import (
    FILE_NAME,
    SavedCase,
    add_case,
    create_workspace,
    fingerprint,
)
from opscope.reports import CaseSummary
from opscope.tools.run_workspace import CaseResult, Outcome
from opscope.tools.triage import Triage
from opscope.ui.model import NOTHING, KernelSubject
from opscope.ui.shell._subject_tab import SubjectTab
from opscope.ui.shell._tabs import Tabs
from opscope.ui.views import load

if TYPE_CHECKING:
    from opscope.ui.views.accuracy._panel import PanelView

_Added = tuple[str, tuple[CaseResult, CaseSummary] | None]


def add_current(tabs: Tabs) -> None:
    tab = tabs.current()
    case = _saved_case(tab) if tab else None
    if tab is None or case is None:
        raise InputError("Show a kernel, two tensor files or a model triage first.")
    services = tab.services
    parts = ["its unsaved edits"] * bool(case.request.unsaved)
    parts += filter(None, (view.caveat() for view in tab.views()))
    if (path := _workspace_for(tabs, case)) is None:
        return

    outcome = None if parts else _outcome(tab)

    def add(task: Task) -> _Added:
        create_workspace(path)
        added = add_case(path, case).cases[-1]
        if outcome is None:
            return added.name, None
        result = CaseResult(added, outcome, 0.0, fingerprint(added.paths))
        return added.name, (result, CaseSummary.of(result, plots=True, task=task))

    def show(added: _Added) -> None:
        name, ran = added
        view = services.nav.open_path(path)
        if isinstance(view, load("workspace._view:WorkspaceView")):
            view.reveal(name, ran)
        services.notify(f"Added {name} to {path}")
        if parts:
            services.tell(
                f"{name} was added without {' or '.join(parts)}, which a workspace "
                "does not hold, so its verdict may differ.",
                "warning",
            )

    services.jobs.start(
        f"Adding {case.name}", add, owner=tabs, on_done=show, quiet=True
    )


def _saved_case(tab: SubjectTab) -> SavedCase | None:
    subject = tab.subject
    tab.bar.commit()
    case = (tab.current and tab.current.shown_case()) or subject.current_case()
    if case.golden and case.source != NOTHING:
        return SavedCase(case.source.name, case)
    if not (isinstance(subject, KernelSubject) and "check.run" in tab.kind.commands):
        return None
    device = case.device or subject.setup.device
    return SavedCase(f"{case.source.stem} on {device}", case.changed(device=device))


def _outcome(tab: SubjectTab) -> Outcome | None:
    """That of the case that is added, if it is on show and still holds."""
    subject, view = tab.subject, tab.current
    if view and view.shown_case():  # two tensor files
        judged = cast("PanelView", view).panel.session.result
        return judged.comparison if judged and not judged.refusal else None
    holds = not (subject.stale or subject.job)
    result = subject.result
    return result if holds and isinstance(result, Result | Triage) else None


def _workspace_for(tabs: Tabs, case: SavedCase) -> Path | None:
    """The nearest one above the case's files, else one that is open, else a new one."""
    beside = case.paths[0].absolute()
    nearest = (folder / FILE_NAME for folder in beside.parents)
    opened = (t.subject.path for t in tabs.all() if t.subject.kind == "workspace")
    if found := next(filter(Path.is_file, nearest), None) or next(opened, None):
        return found
    name, _ = QFileDialog.getSaveFileName(
        tabs,
        "Choose or create a workspace",
        str(beside.parent / FILE_NAME),
        f"Workspace (*{FILE_NAME})",
        options=QFileDialog.Option.DontConfirmOverwrite,  # it is added to, not replaced
    )
    return Path(name) if name else None
