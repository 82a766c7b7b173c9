import gc
import threading

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, Qt, QTimer
from PySide6.QtWidgets import QApplication

from opscope.ui.shell import Workbench

PATIENCE_MS = 180_000


@pytest.fixture
def open_window(qtbot):
    """Opens workbenches, and checks afterwards that they left nothing behind."""
    windows, bugs = [], []
    threads = set(threading.enumerate())

    def watch(job):
        if "Opscope itself failed" in job.message:
            bugs.append("\n".join(job.log))

    def open_(*paths):
        window = Workbench()
        windows.append(window)
        window.jobs.changed.connect(watch)
        window.resize(1366, 768)
        window.start(paths)
        window.activateWindow()
        qtbot.waitUntil(window.at_rest, timeout=PATIENCE_MS)
        return window

    yield open_
    for window in windows:
        window.jobs.shut_down()
        for tab in window.tabs.all():
            window.tabs.close_tab(tab, confirm=False)
        window.close()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not bugs, bugs[0]
    assert gc.isenabled()
    assert not {t for t in threading.enumerate() if not t.daemon} - threads


@pytest.fixture
def workbench(open_window):
    return open_window()


@pytest.fixture
def settle(qtbot, workbench):
    """Waits until no job runs and no pause in typing is awaited."""

    def wait():
        QCoreApplication.processEvents()
        qtbot.waitUntil(workbench.at_rest, timeout=PATIENCE_MS)

    return wait


@pytest.fixture
def click_action(qtbot, workbench):
    """Clicks a toolbar button, or triggers a command that has none."""

    def click(name):
        action = workbench.commands[name]
        assert action.isEnabled()
        if tool_button := workbench.buttons.get(name):
            qtbot.mouseClick(tool_button, Qt.MouseButton.LeftButton)
        else:
            action.trigger()

    return click


@pytest.fixture
def answer(qtbot):
    """Clicks the button with this text in the next question that is asked."""
    timer = QTimer(interval=10)
    wanted = []

    def look():
        box = QApplication.activeModalWidget()
        if box and wanted:
            text = wanted.pop(0)
            (choice,) = (b for b in box.buttons() if b.text().replace("&", "") == text)
            qtbot.mouseClick(choice, Qt.MouseButton.LeftButton)

    timer.timeout.connect(look)
    timer.start()
    yield wanted.append
    timer.stop()
    assert not wanted, "the question was never asked"
