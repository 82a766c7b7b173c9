import gc
import subprocess
import sys
import weakref

# Dropping `receiver` disconnects it. Qt calls into Python for that with a lock held,
# one of a small pool, which the destructor of one of the timers needs too.
COLLECTION_DUE_IN_A_DISCONNECT = """
import gc
from PySide6.QtCore import QCoreApplication, QTimer
from opscope.ui.jobs import JobManager

class Receiver:
    def slot(self): pass

app, jobs = QCoreApplication([]), JobManager()
for margin in range(-3, 10):
    gc.collect()
    gc.set_threshold(10**6)
    sender, receiver = QTimer(), Receiver()
    sender.timeout.connect(receiver.slot)
    for _ in range(2000):
        timer = QTimer()
        timer.timeout.connect(timer.stop)
        timer.cycle = timer
    gc.set_threshold(gc.get_count()[0] + margin)
    del receiver
"""


class Cycle:
    def __init__(self):
        self.itself = self


def test_no_collection_deadlocks_inside_qt():
    argv = [sys.executable, "-c", COLLECTION_DUE_IN_A_DISCONNECT]
    assert subprocess.run(argv, timeout=60).returncode == 0


def test_garbage_is_collected_by_the_event_loop_alone(workbench, qtbot):
    cycles = [weakref.ref(Cycle()) for _ in range(50_000)]
    assert all(cycle() for cycle in cycles)
    qtbot.waitUntil(lambda: not any(cycle() for cycle in cycles), timeout=60_000)


def test_garbage_that_was_long_in_use_is_collected_too(workbench, qtbot):
    old = Cycle()
    gc.collect()
    old = weakref.ref(old)

    def churn():
        for _ in range(5000):
            Cycle()
        return old() is None

    qtbot.waitUntil(churn, timeout=120_000)


def test_python_collects_again_only_after_the_last_window(open_window):
    first, second = open_window(), open_window()
    first.close()
    assert not gc.isenabled()
    second.close()
    assert gc.isenabled()
