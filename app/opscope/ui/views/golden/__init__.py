"""The Golden tab: a kernel's inputs, its expected outputs and its NumPy script."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu

from opscope.base import InputError
from opscope.ui.shell import TextView, Workbench

if TYPE_CHECKING:
    from opscope.case import GoldenOptions


class _Goldens(QObject):
    """Keeps each kernel's options, whether or not its tab is open."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench = workbench
        self.options: dict[Path, GoldenOptions] = {}
        workbench.editor_menu_requested.connect(self._on_editor_menu)

    def open_tab(self) -> None:
        from opscope.ui.views.golden._view import GoldenView

        workbench = self._workbench
        path = workbench.current_source().path.resolve()

        def make() -> GoldenView:
            view = GoldenView(workbench, path, options_for(workbench, path))
            view.options_chosen.connect(self._on_chosen)
            return view

        workbench.show_view(("golden", path), make)

    def open_value(self) -> None:
        view = self._workbench.tabs.current()
        if not isinstance(view, TextView) or view.path.suffix.lower() != ".mlir":
            raise InputError("Put the cursor on a line of an MLIR kernel first.")
        self._open_value_at(view, view.editor.line())

    def _open_value_at(self, view: TextView, line: int) -> None:
        from opscope.ui.views.golden._values import open_line

        open_line(view, view.path, line, options_for(self._workbench, view.path))

    def _on_editor_menu(self, view: TextView, menu: QMenu, line: int) -> None:
        if view.path.suffix.lower() == ".mlir":
            action = menu.addAction("Open the Value of This Line")
            action.triggered.connect(lambda: self._open_value_at(view, line))

    def _on_chosen(self, path: Path, options: "GoldenOptions") -> None:
        self.options[path] = options

    def set(self, path: Path, options: "GoldenOptions") -> None:
        self.options[path] = options
        if view := self._workbench.tabs.find(("golden", path)):
            from opscope.ui.views.golden._view import GoldenView

            assert isinstance(view, GoldenView)
            view.set_options(options)


def _goldens(workbench: Workbench) -> _Goldens:
    return workbench.findChild(_Goldens) or _Goldens(workbench)


def install(workbench: Workbench) -> None:
    goldens = _goldens(workbench)
    workbench.actions_.add(
        "golden.open",
        "&Inputs and Golden",
        goldens.open_tab,
        shortcut="F6",
        tip="Choose the kernel's inputs, and see its golden and its NumPy script",
    )
    workbench.actions_.add(
        "golden.value",
        "Open the &Value of This Line",
        goldens.open_value,
        shortcut="Shift+F6",
        tip="Plot what the line under the cursor computes in the golden",
    )


def options_for(workbench: Workbench, path: Path) -> "GoldenOptions":
    """What the user has chosen for the kernel at `path`."""
    from opscope.case import GoldenOptions

    return _goldens(workbench).options.get(path.resolve(), GoldenOptions())


def set_options(workbench: Workbench, path: Path, options: "GoldenOptions") -> None:
    _goldens(workbench).set(path.resolve(), options)
