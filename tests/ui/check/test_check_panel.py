import dataclasses

import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialog, QPushButton
from tests.check.samples import (
    DOUBLED,
    RIGHT,
    SECOND_UNWRITTEN,
    SWAP,
    on_third_run,
    settings_with,
)
from tests.ui.driving import (
    field,
    pick,
    said,
    subject,
)

from opscope.case import Criteria


@pytest.fixture
def editor(workbench, tmp_path):
    (path := tmp_path / "swap.mlir").write_text(SWAP)
    return workbench.nav.open_path(path)


@pytest.fixture
def use(workbench):
    def choose(command):
        workbench.services.change_settings(settings_with(npu=command))
        pick(workbench, "device", "npu")

    return choose


@pytest.fixture
def check(workbench, click_action, settle):
    def run():
        click_action("check.run")
        settle()
        return workbench.view

    return run


def test_the_device_follows_the_pipeline_until_one_is_picked(workbench, editor, settle):
    def device_after(pipeline):
        pick(workbench, "pipeline", pipeline)
        settle()
        return field(workbench, "device").currentText()

    assert (device_after("ascend"), device_after("linalg")) == ("simulator", "iree")
    workbench.services.change_settings(settings_with(npu=RIGHT))
    pick(workbench, "device", "npu")
    assert device_after("ascend") == "npu"


def test_an_example_on_the_simulator_and_then_on_iree(workbench, check):
    workbench.nav.open_example("swiglu")
    view = check()
    assert workbench.tabs.current().answer.verdict.text() == "PASS"
    assert len(view.subject.result.stages.ran) > 20
    (x,) = view.subject.result.golden.inputs
    expected = x[:, :513] / (1 + np.exp(-x[:, :513])) * x[:, 513:]
    np.testing.assert_allclose(view.panel.pair.actual, expected, 1e-5, 1e-6)

    pick(workbench, "device", "iree")
    assert check() is view
    assert said(workbench).startswith("IREE on CPU matches")
    assert view.panel.pair.actual_label == "IREE on CPU"
    np.testing.assert_allclose(view.panel.pair.actual, expected, 1e-4, 1e-5)


def test_the_wrong_output_is_shown_first(workbench, editor, use, check, qtbot):
    use(SECOND_UNWRITTEN)
    view = check()
    assert said(workbench).startswith("Output 1: ")
    assert not view.panel.pair.actual.any()
    qtbot.keyClick(view.outputs, Qt.Key.Key_Left)
    qtbot.waitUntil(
        lambda: bool(view.panel.comparison and view.panel.comparison.passed)
    )
    assert np.array_equal(view.panel.pair.actual, view.subject.result.golden.inputs[1])


def test_edit_and_go_again(workbench, editor, use, check, settle):
    use(RIGHT)
    view = check()
    assert view.subject.result.passed
    editor.editor.replace_text(DOUBLED)
    settle()
    assert "edited since" in view.subject.stale
    assert not check().subject.result.passed
    assert (view.subject.stale, editor.path.read_text()) == ("", SWAP)

    editor.editor.replace_text(SWAP.replace("%0, %1 :", "%0, %9 :"))
    assert check().subject.result is None
    assert said(workbench).startswith("swap.mlir:6:")
    assert "accuracy" not in workbench.tabs.current().panes.pages


def test_another_standard_does_not_run_the_device(editor, use, check, settle, tmp_path):
    use(f"echo >> {tmp_path}/runs; {SECOND_UNWRITTEN}")
    view = check()
    view.panel.criteria_changed.emit(loose := Criteria(atol=100))
    settle()
    assert (view.subject.result.passed, (tmp_path / "runs").read_text()) == (True, "\n")
    assert check().subject.result.case.criteria == loose


def test_a_standard_that_does_not_apply_is_no_dead_end(
    workbench, editor, use, check, settle, qtbot
):
    use(RIGHT)
    check().panel.criteria_changed.emit(Criteria("three-way-l0"))
    settle()
    check()
    assert "needs a third output" in said(workbench)
    settle()
    bar = workbench.tabs.current().answer
    buttons = [b for b in bar.findChildren(QPushButton) if b.isVisible()]
    (default,) = (b for b in buttons if b.text() == "Use the Default Standard")
    qtbot.mouseClick(default, Qt.MouseButton.LeftButton)
    settle()
    assert editor.subject.result.passed


def test_many_runs_expose_a_race(
    workbench, editor, use, click_action, settle, tmp_path
):
    def enter_four():
        dialog = QApplication.activeModalWidget()
        dialog.setIntValue(4)
        dialog.accept()

    use(on_third_run(SECOND_UNWRITTEN, tmp_path / "runs"))
    QTimer.singleShot(0, enter_four)
    click_action("check.repeat")
    settle()
    view = workbench.view
    assert said(workbench).startswith("4 runs gave 2 different results")
    assert not view.panel.pair.actual.any()


def test_the_log_is_live_and_cancel_leaves_no_verdict(
    workbench, editor, use, click_action, settle, qtbot
):
    use("echo launched; sleep 200")
    click_action("check.run")
    (job,) = workbench.jobs.running()
    qtbot.waitUntil(lambda: "launched" in job.log, timeout=120_000)
    click_action("cancel")
    settle()
    assert (subject(workbench).result, said(workbench)) == (None, "Cancelled")


def test_test_connection_tries_what_is_typed(workbench, click_action, settle, qtbot):
    workbench.services.change_settings(
        dataclasses.replace(
            workbench.services.settings, devices=settings_with(npu="cp").devices
        )
    )
    click_action("check.devices")
    dialog = workbench.findChild(QDialog)
    for typed, words in (("", "Files go both ways"), ("-absent", "cp-absent is not")):
        qtbot.keyClicks(dialog.devices.fields["command"], typed)
        qtbot.mouseClick(dialog.test_button, Qt.MouseButton.LeftButton)
        settle()
        assert words in dialog.banner.text()
    dialog.reject()


def test_only_a_kernel_can_be_checked(workbench, click_action, tmp_path):
    (path := tmp_path / "notes.txt").write_text("")
    workbench.nav.open_path(path)
    click_action("check.run")
    assert workbench.banner.text().startswith("Open a kernel first")
