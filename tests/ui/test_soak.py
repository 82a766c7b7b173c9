import gc
import os
import random
import tempfile
from pathlib import Path

import psutil
from PySide6.QtCore import QCoreApplication, QEvent, QObject
from PySide6.QtWidgets import QApplication

from opscope.base import user_dir

ROUNDS, WARM_UP = 90, 20


def holdings(workbench, temporary):
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    process = psutil.Process()
    return {
        # Qt's own pool grows and shrinks by itself.
        "threads": sum(
            thread_name(t.id) not in (None, "Thread (pooled)")
            for t in process.threads()
        ),
        "processes": len(process.children(recursive=True)),
        "descriptors": process.num_fds(),
        "temporary files": len(list(temporary.iterdir())),
        "cached files": sum(path.is_file() for path in user_dir("cache").rglob("*")),
        "widgets": len(QApplication.allWidgets()),
        "children of the window": sum(
            # The style stops the busy bar's animation a frame after the bar is hidden.
            not child.inherits("QProgressStyleAnimation")
            for child in workbench.findChildren(QObject)
        ),
        "python objects": len(gc.get_objects()),
        "megabytes": process.memory_info().rss >> 20,
    }


def thread_name(number):
    try:
        return Path(f"/proc/self/task/{number}/comm").read_text().strip()
    except (FileNotFoundError, ProcessLookupError):  # it ended since it was listed
        return None


def test_open_compile_cancel_and_close_leak_nothing(
    workbench, settle, qtbot, tmp_path, monkeypatch
):
    monkeypatch.setitem(os.environ, "TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    chance = random.Random(0)
    for number in range(ROUNDS):
        if number == WARM_UP:
            before = holdings(workbench, tmp_path)
        workbench.nav.open_example(chance.choice(["rms_norm", "swiglu", "column_sum"]))
        workbench.commands.trigger("compile")
        panel = workbench.view
        # Some rounds are stopped before the compiler starts, some in mid-flow.
        if number % 10 == 0:
            qtbot.waitUntil(lambda panel=panel: panel.run is not None, timeout=60_000)
        else:
            qtbot.wait(chance.randrange(60))
        workbench.commands.trigger("cancel")
        if number % 2:
            qtbot.waitUntil(lambda: not workbench.jobs.running(), timeout=60_000)
        for tab in workbench.tabs.all():
            assert workbench.tabs.close_tab(tab)
        del panel, tab
        settle()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    after = holdings(workbench, tmp_path)
    grown = {name: after[name] - before[name] for name in after}
    # The Jobs and Log docks keep a bounded history, and the heap is not handed back.
    allowed = {"python objects": 5000, "megabytes": 30}
    assert {k: n for k, n in grown.items() if n > allowed.get(k, 0)} == {}
    assert after["processes"] == before["processes"]
    assert after["temporary files"] == 0
