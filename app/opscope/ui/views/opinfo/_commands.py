"""Opening the right editor for a file, and the commands of the File menu."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from opscope.base import InputError, write_atomically
from opscope.opinfo import is_cpp, is_options_file
from opscope.ui.model import (
    Services,
    Subject,
)
from opscope.ui.views import TextView
from opscope.ui.views.opinfo._ini_view import IniView
from opscope.ui.views.opinfo._op_view import OpView
from opscope.ui.views.opinfo._opdef_view import OpDefView
from opscope.ui.views.opinfo._options_view import OptionsView


def op_editor(subject: Subject, path: Path) -> TextView:
    kind: type[OpDefView | OptionsView | IniView] = (
        OpDefView if is_cpp(path) else OptionsView if is_options_file(path) else IniView
    )
    return kind(subject, path)


def new_op(services: Services, editor: TextView | None, parent: QWidget) -> None:
    if view := _ini_to_extend(services, editor, parent):
        view.ask_for_op()


def import_msopgen(
    services: Services, editor: TextView | None, parent: QWidget
) -> None:
    if view := _ini_to_extend(services, editor, parent):
        view.ask_for_msopgen()


def export_ops_info(_: Services, editor: TextView | None, __: QWidget) -> None:
    if not isinstance(editor, OpView):
        raise InputError("Open an op .ini or an OpDef source first.")
    editor.ask_to_export()


def _ini_to_extend(
    services: Services, editor: TextView | None, parent: QWidget
) -> IniView | None:
    """The current op .ini, or else one that the user names; it is never replaced."""
    if isinstance(editor, IniView) and not editor.document.is_foreign:
        return editor
    name, _ = QFileDialog.getSaveFileName(
        parent,
        "The op .ini to start or add to",
        str(services.nav.folder() / "ops-info.ini"),
        "Op descriptions (*.ini)",
        options=QFileDialog.Option.DontConfirmOverwrite,
    )
    if not name:
        return None
    path = Path(name if name.lower().endswith(".ini") else f"{name}.ini")
    if not path.exists():
        write_atomically(path, b"")
    view = services.nav.open_path(path)
    return view if isinstance(view, IniView) else None
