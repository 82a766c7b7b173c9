import os
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
import pytest

from opscope.base import (
    Cancelled,
    InputError,
    Task,
    ToolError,
    call_in_child,
    run_process,
)

SPAWN_AND_HANG = (
    "import subprocess, sys, time;"
    "p = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'],"
    " start_new_session=True);"
    "print(p.pid, flush=True); time.sleep(60)"
)


def python(code, task=None, **options):
    options.setdefault("timeout", 60)
    return run_process([sys.executable, "-c", code], task=task or Task(), **options)


def is_gone(pid):
    for _ in range(200):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


def test_streams_and_status():
    outcome = python(
        "import sys; print(input()); sys.exit('no')", stdin="好\n".encode()
    )
    assert (outcome.stdout, outcome.stderr, outcome.returncode) == ("好\n", "no\n", 1)


def test_crash_is_named():
    outcome = python("import os; os.abort()")
    assert outcome.crashed
    assert "Abort" in outcome.describe()


def test_time_limit():
    outcome = python("while True: pass", timeout=0.3)
    assert (outcome.timed_out, outcome.crashed, outcome.ok) == (True, False, False)


def test_cancel_ends_descendants_too():
    pids = []

    def on_log(line):
        if line.isdigit():
            pids.append(int(line))
            task.cancel()

    task = Task(on_log=on_log)
    with pytest.raises(Cancelled):
        python(SPAWN_AND_HANG, task, live_log=True)
    assert is_gone(pids[0])


def test_a_killed_program_leaves_no_temporary_file():
    folders = []

    def on_log(line):
        if line.startswith("/"):
            folders.append(Path(line))
            task.cancel()

    task = Task(on_log=on_log)
    with pytest.raises(Cancelled):
        run_process(
            ["sh", "-c", "mktemp -d; sleep 60"], task=task, timeout=60, live_log=True
        )
    assert not folders[0].exists()


def test_missing_program(tmp_path):
    with pytest.raises(ToolError, match="absent: cannot be started"):
        run_process([tmp_path / "absent"], task=Task(), timeout=1)


def work(how, *, task):
    print("noise on standard output")
    task.progress(1, 2, "half")
    task.publish(os.getpid())
    if how == "refuse":
        raise InputError("bad", "a.mlir", 3, 4)
    if how == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    while how == "spin":
        pass
    return how.upper()


def crash_in_a_temporary_folder(*, task):
    with tempfile.TemporaryDirectory() as folder:
        task.publish(Path(folder))
        os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture
def importable(monkeypatch, request):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath), prepend=os.pathsep)


@pytest.mark.usefixtures("importable")
class TestChild:
    def test_result_and_progress(self):
        seen = []
        task = Task(on_progress=lambda *progress: seen.append(progress))
        assert call_in_child(work, "fine", task=task) == "FINE"
        assert seen == [(1, 2, "half")]

    def test_error_keeps_its_place(self):
        with pytest.raises(InputError, match=r"a\.mlir:3:4: bad"):
            call_in_child(work, "refuse", task=Task())

    def test_crash_is_an_error(self):
        with pytest.raises(ToolError, match=r"the kernel crashed \(Segmentation"):
            call_in_child(work, "crash", task=Task(), label="the kernel")

    def test_crash_leaves_no_temporary_file(self):
        folders = []
        with pytest.raises(ToolError, match="crashed"):
            call_in_child(
                crash_in_a_temporary_folder, task=Task(on_partial=folders.append)
            )
        assert not folders[0].exists()

    def test_cancel_ends_a_child_that_never_checks(self):
        pids, threads = [], threading.active_count()
        task = Task(on_partial=lambda pid: (pids.append(pid), task.cancel()))
        with pytest.raises(Cancelled):
            call_in_child(work, "spin", task=task)
        assert is_gone(pids[0])
        assert threading.active_count() == threads

    def test_time_limit(self):
        with pytest.raises(ToolError, match="time limit"):
            call_in_child(work, "spin", task=Task(), time_limit=0.5)
