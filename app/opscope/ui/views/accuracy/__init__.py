"""The accuracy panel: where an output differs from its golden, and why."""

from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from opscope.ui.shell import View, Workbench
from opscope.ui.widgets import Debounce, Details

if TYPE_CHECKING:
    from opscope.accuracy import Comparison, Context, Tiling
    from opscope.case import Criteria, ReadOptions
    from opscope.tensors import Array, Shape
    from opscope.ui.views.accuracy._judging import ShownPair
    from opscope.ui.views.accuracy._panel import AccuracyPanel
    from opscope.ui.views.accuracy._view import AccuracyView


class _Panels(QObject):
    """Knows which panel was shown last, and gathers files that arrive together."""

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self._workbench = workbench
        self.by_recency: list[tuple[View, AccuracyPanel]] = []
        self.waiting_tiling: Tiling | None = None
        self._arrived: list[Path] = []
        self._pause = Debounce(self, 0, self._open_arrived)
        workbench.tabs.current_changed.connect(self._on_current_changed)
        workbench.tabs.view_closed.connect(self._on_view_closed)

    def latest(self) -> "tuple[View, AccuracyPanel] | None":
        return next((e for e in reversed(self.by_recency) if e[1].pair), None)

    def arrive(self, path: Path) -> None:
        self._arrived.append(path)
        self._pause.poke()

    def _open_arrived(self) -> None:
        from opscope.ui.views.accuracy._files import open_files

        paths, self._arrived = self._arrived, []
        open_files(self._workbench, paths)

    def _on_current_changed(self, view: View | None) -> None:
        self.by_recency.sort(key=lambda entry: entry[0] is view)

    def _on_view_closed(self, view: View) -> None:
        self.by_recency = [entry for entry in self.by_recency if entry[0] is not view]


def _panels(workbench: Workbench) -> _Panels:
    return workbench.findChild(_Panels) or _Panels(workbench)


def _is_tensor_file(path: Path) -> bool:
    # Asked of every file that is opened, so the usual ones must not load NumPy.
    if path.suffix.lower() in (".mlir", ".ini", ".cpp", ".h", ".toml", ".json", ".log"):
        return False
    from opscope.tensors import is_tensor_file

    return path.is_file() and is_tensor_file(path)


def install(workbench: Workbench) -> None:
    def ask_for_files() -> None:
        from opscope.ui.views.accuracy._files import open_files

        open_files(workbench, [])

    workbench.add_opener("Accuracy", _is_tensor_file, _panels(workbench).arrive, 10)
    workbench.actions_.add(
        "accuracy.compare",
        "Compare Two &Tensor Files…",
        ask_for_files,
        menu="Tools",
        shortcut="Ctrl+Shift+C",
        tip="See where and why a device's output differs from its golden",
    )


def make_panel(view: View) -> "AccuracyPanel":
    """A panel to put inside `view`, whose Inspector it fills."""
    from opscope.ui.views.accuracy._panel import AccuracyPanel

    panels, panel = _panels(view.workbench), AccuracyPanel(view)
    panels.by_recency.append((view, panel))
    panel.session.tiling, panels.waiting_tiling = panels.waiting_tiling, None
    return panel


def _tab(
    workbench: Workbench, key: Hashable, title: str, activate: bool
) -> "AccuracyView":
    from opscope.ui.views.accuracy._view import AccuracyView

    view = workbench.show_view(
        ("accuracy", key), lambda: AccuracyView(workbench, title), activate
    )
    view.set_title(title)
    return view


def show_arrays(
    workbench: Workbench,
    golden: "Array",
    actual: "Array",
    *,
    key: Hashable,
    title: str,
    golden_label: str = "Golden",
    actual_label: str = "Device",
    criteria: "Criteria | None" = None,
    context: "Context | None" = None,
    comparison: "Comparison | None" = None,
    describe: "Callable[[Shape], Details] | None" = None,
    activate: bool = True,
) -> "AccuracyView":
    """Compare two arrays in the tab with this key. See `AccuracyPanel.show_pair`."""
    view = _tab(workbench, key, title, activate)
    view.forget_files()
    view.panel.show_pair(
        golden,
        actual,
        golden_label=golden_label,
        actual_label=actual_label,
        criteria=criteria,
        context=context,
        comparison=comparison,
        describe=describe,
    )
    return view


def show_files(
    workbench: Workbench,
    golden: str | Path,
    actual: str | Path,
    *,
    key: Hashable = None,
    title: str | None = None,
    criteria: "Criteria | None" = None,
    options: "ReadOptions | None" = None,
    context: "Context | None" = None,
    activate: bool = True,
) -> "AccuracyView":
    """Compare two of ``FILE`` or ``FILE:NAME``, and again whenever they change."""
    from opscope.case import ReadOptions
    from opscope.ui.views.accuracy._reading import Files, name_of

    files = Files(str(golden), str(actual), options or ReadOptions())
    key = (files.golden, files.actual) if key is None else key
    view = _tab(workbench, key, title or name_of(files.actual), activate)
    view.show_files(files, criteria, context)
    return view


def shown_pair(workbench: Workbench) -> "ShownPair | None":
    """What the accuracy panel that was shown last compares."""
    latest = _panels(workbench).latest()
    return latest[1].pair if latest else None


def is_reinterpreted(view: View | None) -> bool:
    """Whether this tab shows its pair with a cause applied."""
    panels = _panels(view.workbench).by_recency if view else []
    return any(panel.session.applied for owner, panel in panels if owner is view)


def use_tiling(workbench: Workbench, source: str, fields: Mapping[str, object]) -> None:
    """Give decoded tiling data to the panel last shown, or else to the next one."""
    from opscope.accuracy import Tiling
    from opscope.base import InputError

    tiling, panels = Tiling.from_fields(fields, source), _panels(workbench)
    if not (tiling.tile or tiling.cores or tiling.block):
        workbench.report(
            InputError(
                f"No field of {source} is named like a tile size or a core count. "
                "Enter them in the accuracy panel, under Grid."
            )
        )
    elif latest := panels.latest():
        latest[1].set_tiling(tiling)
        workbench.activate(latest[0])
    else:
        panels.waiting_tiling = tiling
        workbench.banner.show_message(
            f"The next comparison that you open will use {source}.",
            buttons=[
                ("Compare files…", workbench.actions_["accuracy.compare"].trigger)
            ],
        )
