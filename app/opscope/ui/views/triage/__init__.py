"""Whole-model triage of two dump folders."""

from pathlib import Path
from typing import TYPE_CHECKING

from opscope.ui.shell import Workbench

if TYPE_CHECKING:
    from opscope.ui.views.triage._view import TriageView


def install(workbench: Workbench) -> None:
    def open_folder(path: Path) -> "TriageView":
        view = triage_view(workbench)
        if _holds_both_sides(path):
            view.set_folders(path / "golden", path / "actual")
            view.start()
        else:
            view.offer_folder(path)
        return view

    workbench.actions_.add(
        "triage.open",
        "Compare Two &Dump Folders",
        lambda: triage_view(workbench),
        menu="Tools",
        tip="Find the first op of a model whose inputs agree and whose output does not",
    )
    workbench.add_opener(
        "Model triage", lambda p: _holds_both_sides(p) or _is_msprobe(p), open_folder
    )


def triage_view(workbench: Workbench) -> "TriageView":
    from opscope.ui.views.triage._view import TriageView

    return workbench.show_view("triage", lambda: TriageView(workbench))


def _holds_both_sides(path: Path) -> bool:
    return (path / "golden").is_dir() and (path / "actual").is_dir()


def _is_msprobe(path: Path) -> bool:
    indexes = path.glob("step*/*/dump.json") if path.is_dir() else ()
    return (path / "dump_tensor_data").is_dir() or any(indexes)
