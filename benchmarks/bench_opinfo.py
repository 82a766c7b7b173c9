"""Opening, linting and typing in an op .ini of 1,000 ops."""

import configparser
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from benchmarks.measure import Figure, best_time
from opscope.opinfo import op_from_template, read_ops
from opscope.ui.shell import Workbench

OPS = 1_000


def figures(scratch: Path) -> Iterator[Figure]:
    path = scratch / "ops-info.ini"
    kinds = itertools.cycle(("Two inputs", "Reduction"))
    text = "".join(op_from_template(next(kinds), f"Op{n}") for n in range(OPS))
    path.write_text(text)
    name = f"{OPS:,} ops ({text.count(chr(10)):,} lines)"

    seconds = best_time(lambda: read_ops(path))
    plain = best_time(lambda: configparser.RawConfigParser().read(path))
    yield Figure(
        f"Read and lint {name}",
        seconds,
        "s",
        "configparser, no lint",
        plain,
        "< 1 s",
        seconds < 1,
    )

    application = QApplication.instance() or QApplication([])
    bare = QPlainTextEdit(lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
    bare.show()
    shown = best_time(lambda: (bare.setPlainText(text), application.processEvents()))
    workbench = Workbench()
    workbench.start()
    _wait(lambda: workbench.jobs.idle)
    times = []
    for _ in range(3):
        if workbench.tabs.with_file(path):
            workbench.tabs.close_tab(workbench.tabs.current(), confirm=False)
        started = time.perf_counter()
        view = workbench.nav.open_path(path)
        _wait(lambda view=view: view.problems is not None and not view.editor.loading)
        times.append(time.perf_counter() - started)
    yield Figure(
        f"Open {name} in the window, until linted",
        min(times),
        "s",
        "QPlainTextEdit, no lint",
        shown,
        "< 1 s",
        min(times) < 1,
    )

    view.go_to(text.count("\n") // 2, 1)
    delays, bare_delays = _type(view.editor), _type(bare)
    for label, pick, limit in (
        ("Median", statistics.median, 30),
        ("Longest", max, 100),
    ):
        delay = pick(delays)
        yield Figure(
            f"{label} keystroke there, with lint running",
            delay,
            "ms",
            "QPlainTextEdit",
            pick(bare_delays),
            f"< {limit} ms",
            delay < limit,
        )
    workbench.jobs.shut_down()
    workbench.tabs.close_tab(workbench.tabs.current(), confirm=False)
    workbench.close()


def _type(editor: QPlainTextEdit) -> list[float]:
    """Milliseconds from when each key is due until it is shown.

    Every fifth comes after a pause, which starts a lint that the next ones overlap.
    """
    delays = []
    for number in range(50):
        pause = 60 if number % 5 else 380
        due = time.perf_counter() + pause / 1000
        _sleep(pause)
        QTest.keyClick(editor, Qt.Key.Key_Backspace if number % 2 else Qt.Key.Key_X)
        QApplication.processEvents()
        delays.append((time.perf_counter() - due) * 1000)
    return delays


def _sleep(milliseconds: int) -> None:
    loop = QEventLoop()
    timer = QTimer(timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(loop.quit)
    timer.start(milliseconds)
    loop.exec()


def _wait(condition: Callable[[], bool]) -> None:
    while not condition():
        _sleep(5)
