"""The Execution view on a million events: frames, steps and memory."""

import resource
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pyqtgraph as pg
from PySide6.QtWidgets import QApplication

from benchmarks.measure import Figure
from opscope.base import resource_path
from opscope.case import Case
from opscope.ui.shell import Workbench
from opscope.ui.views.execution._view import ExecutionView

_PLAIN = "a pyqtgraph curve through the same steps"
_TILE = 64  # elements, so that the events are many and the tensors small
_TILES = 50_100


def _settle(window: Workbench) -> float:
    started = time.perf_counter()
    while not window.at_rest():
        QApplication.processEvents()
        time.sleep(0.002)
    return time.perf_counter() - started


def _p95(moves: list[Callable[[], object]]) -> float:
    """Milliseconds from a move to its painted frame."""
    times = []
    for move in moves:
        started = time.perf_counter()
        move()
        QApplication.processEvents()
        times.append((time.perf_counter() - started) * 1000)
    return statistics.quantiles(times, n=20)[-1]


def _plain(view: ExecutionView) -> float:
    assert view.run
    plot = pg.PlotWidget()
    plot.plot(np.sort(view.run.plan.end), view.run.steps.pipe, autoDownsample=True)
    plot.resize(view.timeline.size())
    plot.show()
    zoom = partial(plot.getViewBox().scaleBy, (1 / 1.2, 1))
    found = _p95([zoom] * 20)
    plot.close()
    return found


def figures(scratch: Path) -> Iterator[Figure]:
    app = QApplication([])
    window = Workbench()
    window.resize(1366, 768)
    window.start()
    _settle(window)
    window.services.trust(folder := resource_path("examples", "scale_shift"))
    kernel = folder / "op_kernel/scale_shift.cpp"
    case = Case(folder).changed(
        tensors={"x": f"float32[{_TILES},{_TILE}]"},
        attributes={"scale": "2", "shift": "1"},
    )
    window.nav.open_case(case)
    editor = window.nav.open_source(kernel)
    assert editor
    editor.editor.replace_text(
        editor.text().replace("= tiling.tileLength", f"= {_TILE}")
    )
    for _ in range(2):  # the first builds it
        window.commands.trigger("check.run")
        checking = _settle(window)
    before = psutil.Process().memory_info().rss / 2**20
    tab = window.tabs.current()
    assert tab
    view = tab.show_view("execution")
    tracing = _settle(window)
    assert isinstance(view, ExecutionView)
    assert view.run
    timeline, events = view.timeline, view.run.recording.trace.events.size
    yield Figure(f"Trace {events:,} events", tracing, "s", "its check", checking)

    def pan() -> None:
        shift = (timeline.stop - timeline.start) / 20
        timeline.show_times(timeline.start + shift, timeline.stop + shift)

    plain = _plain(view)
    for name, fit in (
        ("all cores", timeline.show_all_cores),
        ("one", partial(timeline.show_core, 0)),
    ):
        fit()
        frame = _p95([partial(timeline.zoom, 1 / 1.2), pan] * 50)
        yield Figure(
            f"Pan and zoom, {name}, p95",
            frame,
            "ms",
            _PLAIN,
            plain,
            "33 ms",
            frame < 33,
        )
    view.pages.setCurrentWidget(view.buffers)
    view.go_to(len(view.run.steps) - 200)
    step = _p95([partial(view.move_by, -1)] * 60)
    yield Figure(
        "A step with its buffers, p95", step, "ms", _PLAIN, plain, "100 ms", step < 100
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    yield Figure(
        "Peak memory", peak, "MB", "before tracing", before, "1 GB", peak < 1024
    )
    for tab in window.tabs.all():
        window.tabs.close_tab(tab, confirm=False)
    window.close()
    app.quit()
