"""The editor on huge files against a bare QPlainTextEdit, and the start-up time."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from benchmarks.measure import Figure, best_time
from opscope.ui.shell import Workbench
from opscope.ui.views import TextView

LINES = 100_000

_PAINTED = """
import os, sys
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication, QMainWindow

class Exit(QObject):
    def eventFilter(self, target, event):
        if event.type() == QEvent.Type.Paint:
            os._exit(0)
        return False

app, watcher = QApplication([]), Exit()
{}
window.installEventFilter(watcher)
app.exec()
"""
_BARE = "window = QMainWindow(); window.show()"
_OURS = (
    "import opscope.cli; from opscope.ui.shell import Workbench;"
    "window = Workbench(); window.start()"
)


def _start_up(code: str) -> float:
    command = [sys.executable, "-c", _PAINTED.format(code)]
    return best_time(
        lambda: subprocess.run(command, check=True, capture_output=True), 5
    )


def _kernel(lines: int) -> str:
    tensor = "tensor<64x128xf32>"
    body = (f"  %{n + 1} = arith.addf %{n}, %0 : {tensor}" for n in range(lines - 3))
    return "\n".join(
        [f"func.func @f(%0: {tensor}) {{", *body, "  return", "}"],
    )


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    for _ in range(3):  # paint, colour, paint again
        QApplication.processEvents()
    return time.perf_counter() - started


def _keystroke_ms(editor: QPlainTextEdit) -> float:
    def press(key: str) -> float:
        return _seconds(
            lambda: QTest.keyClick(QApplication.activePopupWidget() or editor, key)
        )

    times = [press(key) for key in "%v = arith.mulf %0, %0 : f32 " * 2]
    QTest.keyClick(QApplication.activePopupWidget() or editor, Qt.Key.Key_Escape)
    return 1000 * statistics.quantiles(times, n=20)[-1]


def _open(window: Workbench, path: Path) -> TextView:
    view = window.nav.open_source(path)
    assert view
    while view.editor.loading:
        QApplication.processEvents()
    return view


def figures(scratch: Path) -> Iterator[Figure]:
    ours = _start_up(_OURS)
    yield Figure(
        "Process start to first paint", ours, "s", "an empty Qt window",
        _start_up(_BARE), "under 1.5 s", ours < 1.5,
    )  # fmt: skip

    app = QApplication([])
    window = Workbench()
    window.resize(1366, 768)
    window.start()
    while not window.at_rest():
        QApplication.processEvents()
    bare = QPlainTextEdit(lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
    bare.resize(950, 560)
    bare.show()
    long_file, wide_file = scratch / "long.mlir", scratch / "wide.mlir"
    long_file.write_text(text := _kernel(LINES))
    wide_file.write_text(
        f'%0 = arith.constant dense<"0x{"3F80" * 5_000_000}"> : tensor<10000000xi8>\n'
    )
    baseline = "a bare QPlainTextEdit"
    bare_open = _seconds(lambda: bare.setPlainText(text))
    bare_key = _keystroke_ms(bare)
    for name, path, line, of in (
        ("100,000 lines", long_file, LINES // 2, baseline),
        ("a 20 MB line", wide_file, 1, f"{baseline} with 100,000 lines"),
    ):
        opened = _seconds(lambda path=path: _open(window, path))
        yield Figure(
            f"Open {name}", opened, "s", of, bare_open, "under 1 s", opened < 1
        )
        view = _open(window, path)
        view.go_to(line, 1)
        view.edited.emit()  # so that the verifier runs beside the typing
        key = _keystroke_ms(view.editor)
        yield Figure(
            f"Keystroke in {name} while verifying, 95th percentile",
            key, "ms", of, bare_key,
            "under 30 ms", key < 30,
        )  # fmt: skip
        window.tabs.close_tab(window.tabs.current(), confirm=False)
    window.close()
    app.quit()
