"""Starts the application."""

import faulthandler
import gc
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from opscope.ui.shell import Workbench
from opscope.ui.theme import icon


def run(paths: Sequence[Path]) -> int:
    if sys.stderr:
        faulthandler.enable()  # a crash inside Qt then says where Python was
    app = QApplication(sys.argv[:1])
    app.setApplicationName("Opscope")
    app.setDesktopFileName("opscope")
    app.setWindowIcon(icon("opscope"))
    workbench = Workbench()
    sys.excepthook = lambda _kind, error, _trace: workbench.report_exception(error)
    if workbench.size() == workbench.screen().availableSize():
        # Else the title bar would push the status bar off a laptop's screen.
        workbench.setWindowState(Qt.WindowState.WindowMaximized)
    workbench.start(paths)
    gc.freeze()  # what exists now lives for good; collections need not visit it

    # Ctrl+C or a logout ends the jobs too. Unsaved edits are recovered next time.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: app.exit(1))
    heartbeat = QTimer(interval=250)  # Python handles signals only while it runs
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    try:
        return app.exec()
    finally:
        workbench.shut_down()
