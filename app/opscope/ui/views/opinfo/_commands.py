"""Opening the right editor for a file, and the commands of the File menu."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from opscope.base import InputError, write_atomically
from opscope.opinfo import is_cpp, is_options_file
from opscope.ui.shell import TextView, Workbench
from opscope.ui.views.opinfo._ini_view import IniView
from opscope.ui.views.opinfo._op_view import OpView
from opscope.ui.views.opinfo._opdef_view import OpDefView
from opscope.ui.views.opinfo._options_view import OptionsView


def open_description(workbench: Workbench, path: Path) -> TextView:
    kind: type[OpDefView | OptionsView | IniView] = (
        OpDefView if is_cpp(path) else OptionsView if is_options_file(path) else IniView
    )
    plain = workbench.text_view(path)
    if plain and not isinstance(plain, kind) and not plain.is_modified():
        workbench.tabs.close_view(plain, confirm=False)
    return workbench.show_view(path, lambda: kind(workbench, path))


def new_op(workbench: Workbench) -> None:
    if view := _ini_to_extend(workbench):
        view.ask_for_op()


def import_msopgen(workbench: Workbench) -> None:
    if view := _ini_to_extend(workbench):
        view.ask_for_msopgen()


def export_ops_info(workbench: Workbench) -> None:
    view = workbench.tabs.current()
    if not isinstance(view, OpView):
        raise InputError("Open an op .ini or an OpDef source first.")
    view.ask_to_export()


def _ini_to_extend(workbench: Workbench) -> IniView | None:
    """The current op .ini, or else one that the user names; it is never replaced."""
    view = workbench.tabs.current()
    if isinstance(view, IniView) and not view.document.is_foreign:
        return view
    name, _ = QFileDialog.getSaveFileName(
        workbench,
        "The op .ini to start or add to",
        str(workbench.folder() / "ops-info.ini"),
        "Op descriptions (*.ini)",
        options=QFileDialog.Option.DontConfirmOverwrite,
    )
    if not name:
        return None
    path = Path(name if name.lower().endswith(".ini") else f"{name}.ini")
    if not path.exists():
        write_atomically(path, b"")
    view = workbench.open_path(path)
    return view if isinstance(view, IniView) else None
