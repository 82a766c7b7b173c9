"""The accuracy panel on 64M elements: first picture, pan and zoom, and the bad one."""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QApplication

from benchmarks.measure import Figure
from opscope.ui._app import make_workbench
from opscope.ui.accuracy import show_files
from opscope.ui.widgets import Debounce

_SIDE = 8192
_BAD = (5003, 1234)
_FRAME_MS = 33


def _write_pair(scratch: Path) -> tuple[Path, Path]:
    rows = np.random.default_rng(0).standard_normal((256, _SIDE), np.float32)
    golden = np.tile(rows.astype(np.float16), (_SIDE // 256, 1))
    paths = scratch / "golden.npy", scratch / "actual.npy"
    np.save(paths[0], golden)
    golden[_BAD] += 1
    np.save(paths[1], golden)
    return paths


def _frames(moves: list[Callable[[], object]]) -> list[float]:
    """Milliseconds from each move to its painted frame."""
    times = []
    for move in moves:
        started = time.perf_counter()
        move()
        QApplication.processEvents()
        times.append((time.perf_counter() - started) * 1000)
    return times


def _plain_image(paths: tuple[Path, Path]) -> tuple[float, float]:
    """Seconds to first show just the error in a plain ImageItem; ms per zoom step."""
    started = time.perf_counter()
    golden, actual = (np.load(path, mmap_mode="r") for path in paths)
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


def figures(scratch: Path) -> Iterator[Figure]:
    app = QApplication.instance() or QApplication([])
    paths = _write_pair(scratch)
    plain_seconds, plain_frame = _plain_image(paths)
    baseline = "one pyqtgraph ImageItem, downsampled"
    window = make_workbench()
    window.resize(1366, 768)
    window.show()

    def settle() -> None:
        timers = window.findChildren(Debounce)
        while not window.jobs.idle or any(timer.isActive() for timer in timers):
            app.processEvents()
            time.sleep(0.002)

    try:
        started = time.perf_counter()
        page = show_files(window, *paths).panel.pages.map
        settle()
        seconds = time.perf_counter() - started
        name = "64M fp16 pair: verdict, causes and three heatmaps"
        yield Figure(name, seconds, "s", baseline, plain_seconds)
        if len(page.heatmaps.maps[2].picture.rings) != 1:
            raise RuntimeError("the one bad element is not marked")
        camera = page.camera
        zoom_in = [lambda: camera.zoom(1.4, _BAD)]
        pan = [lambda: camera.pan(5, 9)] * 10 + [lambda: camera.pan(-5, -9)] * 10
        zooms, pans = [], []
        for _ in range(7):  # from the whole tensor down to numbers in the cells
            zooms += _frames(zoom_in * 3)
            settle()
            pans += _frames(pan)
        for what, times in (("zoom", zooms), ("pan", pans)):
            for kind, value in (
                ("median", statistics.median(times)),
                ("95th percentile", statistics.quantiles(times, n=20)[-1]),
            ):
                yield Figure(
                    f"64M fp16 pair: one frame of {what}, {kind}",
                    value,
                    "ms",
                    f"{baseline}, median zoom step",
                    plain_frame,
                    f"under {_FRAME_MS} ms",
                    value < _FRAME_MS,
                )
    finally:
        window.shut_down()
        window.hide()
