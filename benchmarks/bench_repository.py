"""Opening a repository in the window: its first rows, all of them, and a reopening.

OPSCOPE_BENCH_REPOSITORY names a checkout, such as ops-nn's. Without it, 600 small
operators are generated.
"""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.measure import Figure, best_time
from opscope.ui.shell import Workbench

GENERATED = 600


def figures(scratch: Path) -> Iterator[Figure]:
    root = Path(os.environ.get("OPSCOPE_BENCH_REPOSITORY") or _generate(scratch))
    grep = ["grep", "-rlE", "OP_ADD|TILING_KEY_IS", "--exclude-dir=.git", str(root)]
    plain = best_time(lambda: subprocess.run(grep, capture_output=True, check=True))
    QApplication.instance() or QApplication([])
    workbench = Workbench()
    workbench.start()
    _wait(workbench.at_rest)

    def open_() -> tuple[float, float, float, int]:
        started, before = time.perf_counter(), sum(os.times()[:4])
        view = workbench.nav.open_path(root)
        _wait(view.table.rows)
        first = time.perf_counter() - started
        _wait(lambda: view.subject.answer)
        whole, work = time.perf_counter() - started, sum(os.times()[:4]) - before
        count = len(view.rows)
        workbench.tabs.close_tab(workbench.tabs.current(), confirm=False)
        return first, whole, work, count

    first, whole, work, count = open_()
    _, again, work_again, _ = open_()
    for title, seconds, limit in (
        (f"First rows of {root.name} ({count:,} operators)", first, 2),
        ("All of them checked", whole, 60),
        ("Reopening it", again, 3),
    ):
        target = f"under {limit} s"
        yield Figure(title, seconds, "s", "grep -r", plain, target, seconds < limit)
    yield Figure(
        "Processor time of the check, on all cores", work, "s", "grep -r", plain
    )
    yield Figure("Processor time of the reopening", work_again, "s", "grep -r", plain)
    workbench.jobs.shut_down()
    workbench.close()


def _generate(scratch: Path) -> Path:
    from opscope.project import new_operator

    for number in range(GENERATED):
        new_operator(scratch / f"generated/group{number % 12}", f"Op{number}", 2)
    return scratch / "generated"


def _wait(condition: Callable[[], object]) -> None:
    while not condition():
        loop = QEventLoop()
        QTimer.singleShot(20, loop.quit)
        loop.exec()
