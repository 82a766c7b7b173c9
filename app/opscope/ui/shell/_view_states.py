"""What the user has set or seen in a view that no Case holds, as plain data."""

import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
from PySide6.QtCore import Qt

from opscope.base import OpscopeError
from opscope.ui.views import View

if TYPE_CHECKING:
    from opscope.ui.views.accuracy._panel import AccuracyPanel, PanelView
    from opscope.ui.views.keys._view import KeysView
    from opscope.ui.views.sweep._view import SweepView


class _Map(msgspec.Struct):
    measure: str
    shape: tuple[int, ...]
    rows: int
    columns: int
    fold: int
    positions: dict[int, int]


def _map_of(view: "PanelView") -> _Map | None:
    if (found := view.panel.comparison) is None:
        return None
    page = view.panel.pages.map
    return _Map(
        page.measure.currentData(),
        found.shape,
        page.axes.rows.currentIndex(),
        page.axes.columns.currentIndex(),
        page.axes.fold.value(),
        {axis: each.spin.value() for axis, each in page.axes.positions.items()},
    )


def _restore_map(view: "PanelView", state: object) -> None:
    # The choosers are filled once there is a result.
    choose = functools.partial(
        _choose, view.panel, msgspec.convert(state, _Map, str_keys=True)
    )
    view.panel.session.judged.connect(choose, Qt.ConnectionType.SingleShotConnection)


def _choose(panel: "AccuracyPanel", state: _Map, _: object) -> None:
    measure, axes = panel.pages.map.measure, panel.pages.map.axes
    measure.setCurrentIndex(max(measure.findData(state.measure), 0))
    if panel.comparison and panel.comparison.shape == state.shape:
        axes.rows.setCurrentIndex(state.rows)
        axes.columns.setCurrentIndex(state.columns)
        axes.fold.setValue(state.fold)
        for axis, each in axes.positions.items():
            each.spin.setValue(state.positions.get(axis, each.spin.value()))


def _key_of(view: "KeysView") -> str:
    return view.keys_page.decoder.entry.text()


def _restore_key(view: "KeysView", state: object) -> None:
    entry = view.keys_page.decoder.entry
    entry.setText(msgspec.convert(state, str))
    entry.returnPressed.emit()


def _restore_sweep(view: "SweepView", state: object) -> None:
    view.form.restore(*msgspec.convert(state, tuple[str, str, int, str]))


class _Keeper(NamedTuple):
    read: Callable[[Any], object]
    restore: Callable[[Any, Any], None]


_KEEPERS = {
    "accuracy": _Keeper(_map_of, _restore_map),
    "files": _Keeper(_map_of, _restore_map),
    "keys": _Keeper(_key_of, _restore_key),
    "explain": _Keeper(
        lambda view: view.source and str(view.source),
        lambda view, source: view.set_source(Path(msgspec.convert(source, str))),
    ),
    "sweep": _Keeper(lambda view: view.form.state(), _restore_sweep),
    "cases": _Keeper(lambda view: view.verdicts(), lambda view, s: view.recall(s)),
}


def state_of(name: str, view: View) -> object:
    """None if it has none, or none yet."""
    return _KEEPERS[name].read(view) if name in _KEEPERS else None


def restore_state(name: str, view: View, state: object) -> None:
    if state and name in _KEEPERS:
        with contextlib.suppress(msgspec.ValidationError, OpscopeError):
            _KEEPERS[name].restore(view, state)
