"""Workspaces in the window, and saving any result as a case or a report."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from opscope.ui.shell import Workbench

if TYPE_CHECKING:
    from opscope.ui.views.workspace._view import WorkspaceView

_FILE_NAME = "opscope.toml"  # opscope.project has it too, but is slow to import


def install(workbench: Workbench) -> None:
    def add() -> None:
        from opscope.ui.views.workspace._adding import add_current

        add_current(workbench)

    def report() -> None:
        from opscope.ui.views.workspace._reporting import save_report

        save_report(workbench)

    register = functools.partial(workbench.actions_.add, menu="File", section=2)
    register(
        "workspace.add",
        "Add to &Workspace",
        add,
        shortcut="Ctrl+Shift+A",
        icon="add",
        tip="Keep this check or comparison as a case in opscope.toml",
    )
    register(
        "report.save",
        "Save Re&port…",
        report,
        shortcut="Ctrl+Shift+R",
        icon="export",
        tip="Save this result as one self-contained HTML file",
    )
    workbench.add_opener(
        "Workspace", _is_workspace, functools.partial(workspace_view, workbench), 20
    )


def workspace_view(workbench: Workbench, path: Path) -> "WorkspaceView":
    from opscope.ui.views.workspace._view import WorkspaceView

    file = (path / _FILE_NAME if path.is_dir() else path).resolve()
    return workbench.show_view(
        ("workspace", file), lambda: WorkspaceView(workbench, file)
    )


def _is_workspace(path: Path) -> bool:
    return path.name.endswith(_FILE_NAME) or (path / _FILE_NAME).is_file()
