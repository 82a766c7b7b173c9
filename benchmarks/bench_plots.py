"""The accuracy panel on large pairs: the first picture, then pan and zoom."""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QApplication

from benchmarks.measure import Figure
from opscope.case import Case
from opscope.ui.model import ArrayPair
from opscope.ui.shell import Workbench
from opscope.ui.widgets import Debounce

_SIDE = 8192
_BAD = (5003, 1234)
_FRAME_MS = 33
_PLAIN = "the error alone in a pyqtgraph ImageItem"


def _pair(path: Path, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Two mappings of one file, of which the second has one element changed."""
    block = np.random.default_rng(0).standard_normal((256, _SIDE)).astype(np.float16)
    with path.open("wb") as file:
        for _ in range(rows // len(block)):
            block.tofile(file)
    golden, actual = (np.memmap(path, np.float16, m, shape=(rows, _SIDE)) for m in "rc")
    actual[_BAD] += 1
    return golden, actual


def _frames(moves: list[Callable[[], object]]) -> list[float]:
    """Milliseconds from each move to its painted frame."""
    times = []
    for move in moves:
        started = time.perf_counter()
        move()
        QApplication.processEvents()
        times.append((time.perf_counter() - started) * 1000)
    return times


def _plain_image(golden: np.ndarray, actual: np.ndarray) -> tuple[float, float]:
    """Seconds to first show just the error in a plain ImageItem; ms per zoom step."""
    started = time.perf_counter()
    plot = pg.PlotWidget()
    error = np.abs(np.subtract(actual, golden, dtype=np.float32))
    plot.addItem(pg.ImageItem(error, autoDownsample=True, levels=(0, 1)))
    plot.resize(950, 330)
    plot.show()
    plot.grab()
    seconds = time.perf_counter() - started
    zooms = [lambda: plot.getViewBox().scaleBy((1 / 1.4, 1 / 1.4))] * 10
    times = _frames(zooms)
    plot.close()
    return seconds, statistics.median(times)


def _settle(window: Workbench) -> None:
    timers = window.findChildren(Debounce)
    while not window.jobs.idle or any(timer.isActive() for timer in timers):
        QApplication.processEvents()
        time.sleep(0.002)


def _open(window: Workbench, golden: np.ndarray, actual: np.ndarray) -> float:
    started = time.perf_counter()
    tab = window.nav.new_tab("pair", Case(Path("pair.bin")))
    window.tabs.activate(tab)
    tab.subject.show_pair(ArrayPair(golden, actual))
    _settle(window)
    if len(window.view.panel.pages.map.heatmaps.maps[2].picture.rings) != 1:
        raise RuntimeError("the one bad element is not marked")
    return time.perf_counter() - started


def _moves(window: Workbench, name: str, plain_frame: float) -> Iterator[Figure]:
    camera = window.view.panel.pages.map.camera
    zoom = [lambda: camera.zoom(1.4, _BAD)] * 3
    pan = [lambda: camera.pan(5, 9)] * 10 + [lambda: camera.pan(-5, -9)] * 10
    times = []
    while len(camera.window.columns) > 8:  # down to numbers in the cells
        times += _frames(zoom + pan)
        _settle(window)
    for kind, value in (
        ("median", statistics.median(times)),
        ("95th percentile", statistics.quantiles(times, n=20)[-1]),
    ):
        yield Figure(
            f"{name}: a frame of pan or zoom, {kind}",
            value,
            "ms",
            f"{_PLAIN}, 64M, median",
            plain_frame,
            f"under {_FRAME_MS} ms",
            value < _FRAME_MS,
        )


def figures(scratch: Path) -> Iterator[Figure]:
    app = QApplication.instance() or QApplication([])
    small = _pair(scratch / "small.bin", _SIDE)
    plain_seconds, plain_frame = _plain_image(*small)
    window = Workbench()
    window.resize(1366, 768)
    window.show()
    app.processEvents()
    try:
        seconds = _open(window, *small)
        first = "verdict, causes and three heatmaps"
        yield Figure(f"64M fp16 pair: {first}", seconds, "s", _PLAIN, plain_seconds)
        yield from _moves(window, "64M fp16 pair", plain_frame)
        tenfold = _open(window, *_pair(scratch / "large.bin", 10 * _SIDE))
        yield Figure(f"640M fp16 pair: {first}", tenfold, "s", "64M", seconds)
        yield from _moves(window, "640M fp16 pair", plain_frame)
    finally:
        window.shut_down()
        window.hide()
