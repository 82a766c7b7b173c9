"""Add to Workspace: what the current tab shows, as a case."""

import dataclasses
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from opscope.base import InputError, Task
from opscope.case import Case
from opscope.check import Result
from opscope.project import FILE_NAME, SavedCase, add_case, create_workspace
from opscope.tools.triage import Triage
from opscope.ui.shell import Workbench
from opscope.ui.views.accuracy import is_reinterpreted
from opscope.ui.views.check import current_request
from opscope.ui.views.workspace import workspace_view
from opscope.ui.views.workspace._view import WorkspaceView


def add_current(workbench: Workbench) -> None:
    case = _current_case(workbench)
    parts = ["unsaved edits"] * bool(case.request.unsaved)
    if is_reinterpreted(workbench.tabs.current()):
        parts.append("the reinterpretation")
    path = _workspace_for(workbench, case)
    if path is None:
        return

    def add(task: Task) -> str:
        create_workspace(path)
        return add_case(path, case).cases[-1].name

    def show(name: str) -> None:
        workspace_view(workbench, path).reveal(name)
        workbench.notify(f"Added {name} to {path}")
        if parts:
            workbench.banner.show_message(
                f"{name} was added without {' or '.join(parts)}, which a workspace "
                "does not hold, so its verdict may differ.",
                "warning",
            )

    workbench.jobs.start(
        f"Adding {case.name}", add, owner=workbench, on_done=show, quiet=True
    )


def _current_case(workbench: Workbench) -> SavedCase:
    view = workbench.tabs.current()
    result = getattr(view, "result", None)
    if isinstance(result, Result):
        request = dataclasses.replace(result.case, device=result.device.name)
        return SavedCase(f"{request.source.stem} on {request.device}", request)
    if isinstance(result, Triage):
        return SavedCase(result.request.source.name, result.request)
    if view and hasattr(view, "compared") and (compared := view.compared()):
        golden, actual, criteria, options = compared
        return SavedCase(
            Path(actual).name,
            Case(
                Path(actual),
                golden=Path(golden),
                criteria=criteria,
                read_options=options,
            ),
        )
    try:
        request = current_request(workbench)
    except InputError:
        raise InputError(
            "Show a kernel, a check, two tensor files or a model triage first."
        ) from None
    return SavedCase(f"{request.source.stem} on {request.device}", request)


def _workspace_for(workbench: Workbench, case: SavedCase) -> Path | None:
    """The nearest one above the case's files, else one that is open, else a new one."""
    beside = case.paths[0].absolute()
    nearest = (folder / FILE_NAME for folder in beside.parents)
    opened = (v.path for v in workbench.tabs.views() if isinstance(v, WorkspaceView))
    if found := next(filter(Path.is_file, nearest), None) or next(opened, None):
        return found
    name, _ = QFileDialog.getSaveFileName(
        workbench,
        "Choose or create a workspace",
        str(beside.parent / FILE_NAME),
        f"Workspace (*{FILE_NAME})",
        options=QFileDialog.Option.DontConfirmOverwrite,  # it is added to, not replaced
    )
    return Path(name) if name else None
