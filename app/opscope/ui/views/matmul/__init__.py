"""The matmul suites panel."""

from pathlib import Path
from typing import TYPE_CHECKING

from opscope.ui.shell import Workbench

if TYPE_CHECKING:
    from opscope.ui.views.matmul._view import MatmulView

SUITE_SUFFIX = ".matmul.toml"


def install(workbench: Workbench) -> None:
    workbench.actions_.add(
        "matmul.open",
        "&Matmul Suites",
        lambda: _show(workbench),
        menu="Tools",
        tip="Generate matmul tests over types, shapes and tile sizes",
    )
    workbench.actions_.add(
        "matmul.run",
        "Run &Matmul Suite",
        lambda: _current(workbench).run(),
        section=7,
        shortcut="Ctrl+Shift+M",
        tip="Run every case of this suite",
    )
    workbench.add_opener(
        "Matmul suite",
        lambda path: path.name.lower().endswith(SUITE_SUFFIX),
        lambda path: _show(workbench, path),
        priority=10,
    )


def _show(workbench: Workbench, path: Path | None = None) -> "MatmulView":
    from opscope.ui.views.matmul._view import MatmulView

    return workbench.show_view(("matmul", path), lambda: MatmulView(workbench, path))


def _current(workbench: Workbench) -> "MatmulView":
    from opscope.ui.views.matmul._view import MatmulView

    view = workbench.tabs.current()
    return view if isinstance(view, MatmulView) else _show(workbench)
