"""The first page: the pair as heatmaps or lines, with the controls for them."""

import math
from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from opscope.accuracy import Cause, Tiling, axis_nouns
from opscope.accuracy.plots import (
    MAX_SLICES,
    MEASURES,
    PairErrors,
    Plane,
    Raster,
    wrong_shares,
)
from opscope.base import Task
from opscope.tensors import Array, dtype_of, format_shape
from opscope.ui.views.accuracy._axes_bar import AxesBar
from opscope.ui.views.accuracy._camera import Camera, Span
from opscope.ui.views.accuracy._colours import ErrorScale
from opscope.ui.views.accuracy._grid_menu import GRID_NAMES, GridMenu, grids_of
from opscope.ui.views.accuracy._heatmaps import Heatmaps
from opscope.ui.views.accuracy._judging import Judged, Judging
from opscope.ui.views.accuracy._lines import Lines
from opscope.ui.views.accuracy._plane_canvas import PlaneCanvas
from opscope.ui.views.accuracy._slices import SliceOverview
from opscope.ui.views.accuracy._words import briefly, exactly, tiling_text
from opscope.ui.widgets import ElidedLabel, EmptyState, button, column, explain, row

_HINT = "Scroll to zoom, drag to pan, click an element to inspect it"


class MapPage(QWidget):
    """Signal: `picked(flat index)`."""

    picked = Signal(object)

    def __init__(self, session: Judging) -> None:
        super().__init__()
        self._session = session
        self._survey: PairErrors | None = None
        self._selected: int | None = None
        self._drawing = False
        self._once_drawn: Callable[[], None] | None = None
        self.camera, self.axes = Camera(session, self), AxesBar(self)
        self.heatmaps, self.lines = Heatmaps(self.camera), Lines(self.camera)
        self._waiting = EmptyState("Drawing…")
        self.stack = QStackedWidget()
        for widget in (self._waiting, self.heatmaps, self.lines):
            self.stack.addWidget(widget)
        self.measure = QComboBox()
        self.measure.setAccessibleName("The error to show")
        self.measure.setToolTip(explain("ULP"))
        for name, title in MEASURES.items():
            self.measure.addItem(title, name)
        self.grid = GridMenu()
        self.worst_button = button(
            "Worst", self.go_to_worst, tip="Zoom in on the worst element"
        )
        self.fit_button = button("Fit", self.camera.fit, tip="Show everything (Home)")
        self.readout = ElidedLabel(role="muted")
        self.readout.setContentsMargins(8, 2, 8, 2)
        controls = row(self.axes.choosers, self.measure, self.grid, None, margin=4)
        for each in (self.worst_button, self.fit_button):
            controls.addWidget(each)
        self.slices = SliceOverview()
        self._sliced: tuple[PairErrors | None, tuple[int, ...]] = None, ()
        choosing = row(self.slices, self.axes.sliders)
        choosing.setContentsMargins(8, 0, 0, 0)
        choosing.setStretch(1, 1)
        layout = column(controls, choosing, self.stack, self.readout, spacing=0)
        self.slices.picked.connect(self._on_slice_picked)
        layout.setStretchFactor(self.stack, 1)
        self.setLayout(layout)
        self.axes.changed.connect(self._project)
        self.measure.currentIndexChanged.connect(self._project)
        self.grid.changed.connect(self._redraw)
        self.camera.changed.connect(self._redraw)
        for canvas in (self.heatmaps, self.lines):
            canvas.hovered.connect(self._on_hovered)
            canvas.picked.connect(self._on_picked)

    @property
    def canvas(self) -> PlaneCanvas | None:
        shown = self.stack.currentWidget()
        return shown if isinstance(shown, PlaneCanvas) else None

    def show_result(self, result: Judged) -> None:
        survey, pair = result.survey, result.pair
        assert survey
        inferred = next((c.tiling for c in result.comparison.causes[:1]), None)
        regions = [cause.region for cause in result.comparison.causes if cause.region]
        if self._survey is None or self._survey.shape != survey.shape:
            self.clear()
            self.axes.set_shape(survey.shape)
            # Boundaries that are only inferred say less than a region with a name.
            if not regions or regions[0].narrowed_axes < 2:
                self.axes.suit(inferred or Tiling())
            if first := result.comparison.first_mismatch:
                self.axes.open_on(next(iter(regions), None), first)
        self.heatmaps.regions = [r for r in dict.fromkeys(regions) if r.share < 1]
        self._survey = survey
        for canvas in (self.heatmaps, self.lines):
            canvas.labels = (pair.golden_label, pair.actual_label)
        wanted = bool(result.comparison.mismatches or self._session.tiling)
        self.grid.set_tiling(pair.context.tiling or inferred, wanted)
        self._project()

    def clear(self) -> None:
        self._survey = self._selected = self._once_drawn = None
        self._drawing, self._sliced = False, (None, ())
        self._wait("Drawing…")

    def show_cause(self, cause: Cause) -> None:
        measure = cause.plot if cause.plot in MEASURES else "absolute"
        self.measure.setCurrentIndex(self.measure.findData(measure))
        if cause.tiling:
            self.grid.set_tiling(cause.tiling, True)
            self.grid.insist(*grids_of(cause.tiling))
            self.axes.suit(cause.tiling)
        if cause.region and cause.region.share < 1:
            self.axes.slice_at(tuple(each[0] for each in cause.region.ranges))
        if cause.kind in ("short-copy", "overrun"):
            self.grid.insist("bytes")
        self._when_drawn(self._frame_mismatches)

    def mark(self, flat: int) -> None:
        """Outline the element that was selected elsewhere."""
        self._selected = flat
        if self._survey and self.camera.plane and not self.camera.plane.shows(flat):
            self.axes.slice_at(self._survey.element(flat).index)
        self._redraw()

    def go_to(self, flat: int) -> None:
        """Zoom in on one element, in the slice that holds it."""
        if self._survey:
            self._selected = flat
            self.axes.slice_at(self._survey.element(flat).index)
            self._when_drawn(self._close_in)
            (self.canvas or self).setFocus()

    def go_along(self, axis: int, index: int) -> None:
        """Show one index of an axis: its slice, or else its row or column."""
        if (survey := self._survey) is None or not survey.shape:
            return
        index = min(max(index, 0), survey.shape[axis] - 1)
        projection, whole = self.axes.projection, list(self.camera.whole)
        if projection.fold:
            self.go_to(index * math.prod(survey.shape[axis + 1 :]))
        elif axis in (projection.rows, projection.columns):
            whole[axis == projection.columns] = Span(index - 15.5, 32)
            self.camera.look_at(*whole)
        else:
            self.axes.positions[axis].spin.setValue(index)

    def go_to_worst(self) -> None:
        if self.camera.overview:
            flat = self.camera.overview.worst()
            self.picked.emit(flat)
            self.go_to(flat)

    def _close_in(self) -> None:
        if self.camera.plane and self._selected is not None:
            self.camera.close_in(self.camera.plane.position(self._selected))

    def _frame_mismatches(self) -> None:
        if window := self.camera.overview and self.camera.overview.wrong_window():
            self.camera.frame(window)
        else:
            self.camera.fit()

    def _when_drawn(self, then: Callable[[], None]) -> None:
        if self._drawing:
            self._once_drawn = then
        else:
            then()

    def _wait(self, title: str, hint: str = "") -> None:
        self._waiting.set_text(title, hint)
        self.stack.setCurrentWidget(self._waiting)
        self.camera.set_plane(None, None)
        self.heatmaps.raster = self.lines.raster = None

    def _project(self) -> None:
        if (survey := self._survey) is None:
            return
        projection, measure = self.axes.projection, self.measure.currentData()

        def work(task: Task) -> tuple[Plane, Raster, ErrorScale]:
            plane = Plane(survey, projection, measure)
            overview = plane.overview(task=task)
            return plane, overview, ErrorScale.of(overview.errors)

        self._show_slices(survey)
        # A slider would fill the list of jobs.
        is_slice = any(index is not None for index in projection.fixed)
        self._drawing = True
        self.readout.setText("Drawing…")
        self._session.derive(
            "Draw the heatmaps", work, self._on_drawn, self._on_ended, quiet=is_slice
        )

    def _show_slices(self, survey: PairErrors) -> None:
        axes, shape = self.axes.hidden[:2], survey.shape
        at = tuple(self.axes.positions[axis].spin.value() for axis in axes)
        self.slices.chosen = (0, *at)[-2:] if axes and min(at) >= 0 else ()
        self.slices.update()
        if self._sliced == (survey, axes):
            return
        self._sliced = survey, axes
        self.slices.show_shares(None)
        names = " and ".join(axis_nouns(shape, axis)[0] for axis in axes)

        def show(shares: Array) -> None:
            if self._sliced == (survey, axes) and shares.any():
                self.slices.show_shares(shares, names)

        if axes and math.prod(shape[axis] for axis in axes) <= MAX_SLICES:
            self._session.derive(
                "PairErrors the slices",
                lambda task: wrong_shares(survey, axes, task=task),
                show,
                quiet=True,
            )

    def _on_slice_picked(self, *at: int) -> None:
        for axis, index in zip(self._sliced[1][::-1], at[::-1], strict=False):
            self.axes.positions[axis].spin.setValue(index)

    def _on_drawn(self, drawn: tuple[Plane, Raster, ErrorScale]) -> None:
        plane, overview, scale = drawn
        canvas = self.lines if self.axes.is_line else self.heatmaps
        self._drawing, canvas.error_scale = False, scale
        self.camera.set_plane(plane, overview)
        if canvas is not self.canvas:
            self.stack.setCurrentWidget(canvas)
            self._redraw()
        then, self._once_drawn = self._once_drawn, None
        if then:
            then()

    def _on_ended(self) -> None:
        if self._drawing:
            self._drawing = False
            self._wait(
                "Drawing was stopped", "Choose an axis or an error to draw again."
            )

    def _redraw(self) -> None:
        canvas, plane = self.canvas, self.camera.plane
        if canvas is None or plane is None:
            self.readout.setText("")
            return
        canvas.tiling, canvas.grids = self.grid.tiling, self.grid.chosen
        selected = self._selected
        shown = selected is not None and plane.shows(selected)
        canvas.selected = plane.position(selected or 0) if shown else None
        canvas.redraw()
        self._on_hovered(None)

    def _on_picked(self, flat: int, close_in: bool) -> None:
        self._selected = flat
        self.picked.emit(flat)
        if close_in:
            self._close_in()
        elif self.camera.plane:
            self.camera.reveal(self.camera.plane.position(flat))
        self._on_hovered(flat)

    def _on_hovered(self, flat: int | None) -> None:
        canvas, plane = self.canvas, self.camera.plane
        if canvas is None or canvas.raster is None or plane is None:
            return
        if flat is None:
            self.readout.setText(_summary(canvas, plane, self.grid.tiling))
            return
        survey, element = plane.survey, plane.survey.element(flat)
        self.readout.setText(
            f"{format_shape(element.index)}   "
            f"golden {exactly(element.golden, dtype_of(survey.golden))}   "
            f"actual {exactly(element.actual, dtype_of(survey.actual))}   "
            f"error {briefly(element.absolute)}, relative {briefly(element.relative)}, "
            f"{briefly(element.ulps)} ULP{'   mismatch' * element.wrong}"
        )


def _summary(canvas: PlaneCanvas, plane: Plane, tiling: Tiling) -> str:
    assert canvas.raster
    parts = []
    if (each := canvas.raster.cell[0] * canvas.raster.cell[1] * plane.depth) > 1:
        parts.append(f"Each cell shows the worst of {each:,} elements")
    if {"tiles", "cores"} & set(canvas.grids):
        parts.append(f"Grid: {tiling_text(tiling)}")
    if canvas.too_fine:
        names = " and ".join(GRID_NAMES[grid] for grid in canvas.too_fine)
        parts.append(f"Zoom in to see the {names}")
    return ". ".join([*parts, _HINT] if len(parts) < 2 else parts) + "."
