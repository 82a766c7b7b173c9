import sys
import threading

import psutil
from PySide6.QtCore import Qt
from tests.ui.driving import (
    close,
    gallery,
)

from opscope.base import InputError, run_process
from opscope.ui.jobs import JobManager


def hang(task):
    spin = [sys.executable, "-c", "print('up', flush=True)\nwhile True: pass"]
    run_process(spin, task=task, timeout=100, live_log=True)


def test_work_is_off_the_gui_thread_and_callbacks_are_on_it(workbench, settle):
    seen = []

    def work(task):
        task.publish({1: 2**40})
        return threading.get_ident()

    def note(value):
        seen.append((value, threading.get_ident()))

    workbench.jobs.start("Work", work, owner=workbench, on_partial=note, on_done=note)
    settle()
    gui = threading.get_ident()
    assert seen[0] == ({1: 2**40}, gui)
    assert seen[1][0] != gui == seen[1][1]


def test_a_superseded_result_never_arrives(workbench, settle):
    release, results = threading.Event(), []
    options = {"owner": workbench, "key": "k", "on_done": results.append}
    workbench.jobs.start("Old", lambda task: release.wait() and "old", **options)
    workbench.jobs.start("New", lambda task: "new", on_finished=release.set, **options)
    settle()
    assert results == ["new"]


def test_cancel_button_ends_the_process(workbench, settle, qtbot, click_action):
    before = set(psutil.Process().children(recursive=True))
    job = workbench.jobs.start("Hang", hang, owner=workbench)
    qtbot.waitUntil(lambda: "up" in job.log, timeout=60_000)
    click_action("cancel")
    settle()
    assert job.state == "cancelled"
    assert set(psutil.Process().children(recursive=True)) <= before
    assert "Hang: cancelled" in workbench.docks.log.toPlainText()


def test_closing_mid_job_leaves_nothing(workbench, qtbot):
    before = set(psutil.Process().children(recursive=True))
    job = workbench.jobs.start("Hang", hang, owner=workbench)
    qtbot.waitUntil(lambda: "up" in job.log, timeout=60_000)
    assert workbench.close()
    assert job.worker.isFinished()
    assert set(psutil.Process().children(recursive=True)) <= before


def test_closing_a_tab_cancels_its_jobs(workbench, settle):
    view = gallery(workbench)
    job = workbench.jobs.start("Hang", hang, owner=view)
    close(workbench, view)
    settle()
    assert job.state == "cancelled"


def test_the_jobs_dock_cancels_one_job(workbench, qtbot):
    first = workbench.jobs.start("First", hang, owner=workbench)
    second = workbench.jobs.start("Second", hang, owner=workbench)
    qtbot.mouseClick(workbench.docks.jobs.cancel_button, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: not second.running, timeout=60_000)
    assert first.running


def test_an_error_reaches_the_user_as_text(workbench, settle, tmp_path):
    def work(task):
        raise InputError("<b>bad</b>", tmp_path / "k.mlir", 3)

    workbench.jobs.start("Fail", work, owner=workbench)
    settle()
    assert workbench.banner.text() == "k.mlir:3: <b>bad</b>"


def test_a_bug_is_worded_and_its_traceback_logged(qtbot):
    jobs = JobManager()
    with qtbot.waitSignal(jobs.failed, timeout=60_000) as failure:
        job = jobs.start("Bug", lambda task: 1 / 0, owner=jobs)
    assert "ZeroDivisionError" in str(failure.args[0])
    assert "Traceback" in job.log[0]
    jobs.shut_down()
