"""Triage of 10,000 pairs: its time, its memory, and the window while it runs."""

import itertools
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from benchmarks.measure import Figure, best_time

_PAIRS = 10_000
_SHAPE = (32, 256)
_WRONG_FROM = 0.95  # of the way through the model
_TARGET_GAP_MS = 100
_TICK_MS = 16


def _write_dumps(folder: Path, count: int) -> tuple[Path, Path]:
    sides = folder / "golden", folder / "actual"
    for side in sides:
        side.mkdir(parents=True)
    random = np.random.default_rng(0)
    for index in range(count):
        name = f"op{index // 2}.{('input', 'output')[index % 2]}.npy"
        tensor = random.normal(size=_SHAPE).astype(np.float16)
        np.save(sides[0] / name, tensor)
        if index > count * _WRONG_FROM:
            tensor[:, -8:] = 0
        np.save(sides[1] / name, tensor)
    return sides


def _allclose_loop(golden: Path, actual: Path) -> None:
    for file in golden.iterdir():
        np.allclose(np.load(actual / file.name), np.load(file), 1e-3, 1e-3)


def _command(golden: Path, actual: Path) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the command and its workers together."""
    argv = [sys.executable, "-m", "opscope", "compare", str(golden), str(actual)]
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(argv, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        try:
            family = (process, *process.children(recursive=True))
            peak = max(peak, sum(each.memory_info().rss for each in family))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.1)
    if process.returncode != 1:
        raise RuntimeError("the planted fault was not found")
    return time.perf_counter() - started, peak / 1e6


def _longest_gaps(folder: Path) -> tuple[float, float]:
    """Between the ticks of a repaint timer: with an idle window, and during triage."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    from opscope.ui.shell import Workbench

    app = QApplication.instance() or QApplication([])
    window = Workbench()
    window.start()

    def longest_gap() -> float:
        ticks: list[float] = []
        loop, timer = QEventLoop(), QTimer(interval=_TICK_MS)

        def tick() -> None:
            ticks.append(time.perf_counter())
            if len(ticks) > 60 and window.jobs.idle:
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        loop.exec()
        timer.stop()
        return max(b - a for a, b in itertools.pairwise(ticks)) * 1000

    window.nav.open_kind("folders")
    longest_gap()
    idle = longest_gap()
    window.nav.open_path(folder)
    busy = longest_gap()
    window.close()
    app.processEvents()
    return idle, busy


def figures(scratch: Path) -> Iterator[Figure]:
    sides = _write_dumps(scratch / "large", _PAIRS)
    seconds, peak = _command(*sides)
    _, small_peak = _command(*_write_dumps(scratch / "small", _PAIRS // 10))
    plain = best_time(lambda: _allclose_loop(*sides), rounds=1)
    name = f"Triage of {_PAIRS:,} pairs of 16 KB"
    yield Figure(name, seconds, "s", "a loop of np.allclose, with no causes", plain)
    yield Figure(f"{name}: peak memory", peak, "MB", "a tenth as many", small_peak)
    idle, busy = _longest_gaps(scratch / "large")
    yield Figure(
        f"{name}: longest stall of the window",
        busy,
        "ms",
        "an idle window",
        idle,
        f"under {_TARGET_GAP_MS} ms",
        busy < _TARGET_GAP_MS,
    )
