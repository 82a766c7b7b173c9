"""MLIR in the editor: verification, outline, definitions, uses and completion."""

import importlib
from pathlib import Path

from opscope.ui.editor import MLIR, language_for
from opscope.ui.shell import TextView, View, Workbench
from opscope.ui.views.mlir._services import MlirServices


def install(workbench: Workbench) -> None:
    def attach(view: View) -> None:
        if isinstance(view, TextView) and view.editor.language is MLIR:
            MlirServices(view)

    def accepts(path: Path) -> bool:
        return path.is_file() and language_for(path) is MLIR

    def preload() -> None:
        """Importing NumPy competes for the GIL; better now than at the first edit."""
        workbench.jobs.start(
            "Load the MLIR reader",
            lambda _: importlib.import_module("opscope.mlir.ir"),
            owner=workbench,
            quiet=True,
        )

    workbench.started.connect(preload)
    workbench.view_opened.connect(attach)
    workbench.add_opener("MLIR editor", accepts, workbench.open_source)
