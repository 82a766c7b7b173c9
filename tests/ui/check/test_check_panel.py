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

from opscope.case import Criteria


@pytest.fixture
def editor(workbench, tmp_path):
    (path := tmp_path / "swap.mlir").write_text(SWAP)
    return workbench.open_path(path)


@pytest.fixture
def use(workbench):
    def choose(command):
        workbench.change_settings(settings_with(npu=command))
        workbench.run_bar.device.choose("npu")

    return choose


@pytest.fixture
def check(workbench, click_action, settle):
    def run():
        click_action("check.run")
        settle()
        return workbench.tabs.current()

    return run


def test_the_device_follows_the_pipeline_until_one_is_picked(workbench):
    bar = workbench.run_bar
    assert bar.options().device == "simulator"
    bar.pipeline.choose("linalg")
    assert bar.options().device == "iree"
    workbench.change_settings(settings_with(npu=RIGHT))
    bar.device.choose("npu")
    bar.pipeline.choose("ascend")
    assert bar.options().device == "npu"


def test_an_example_on_the_simulator_and_then_on_iree(workbench, check):
    workbench.open_example("swiglu")
    view = check()
    assert view.header.status.text().startswith("Check passed: simulated Ascend910B1")
    assert len(view.result.stages.ran) > 20
    (x,) = view.result.golden.inputs
    expected = x[:, :513] / (1 + np.exp(-x[:, :513])) * x[:, 513:]
    np.testing.assert_allclose(view.panel.pair.actual, expected, 1e-5, 1e-6)

    workbench.run_bar.device.choose("iree")
    assert check() is view
    assert view.header.status.text() == "Check passed: IREE on CPU"
    assert view.panel.pair.actual_label == "IREE on CPU"
    np.testing.assert_allclose(view.panel.pair.actual, expected, 1e-4, 1e-5)


def test_the_wrong_output_is_shown_first(editor, use, check, qtbot):
    use(SECOND_UNWRITTEN)
    view = check()
    assert view.header.status.text().endswith("1 of 2 outputs match")
    assert not view.panel.pair.actual.any()
    qtbot.keyClick(view.header.outputs, Qt.Key.Key_Up)
    qtbot.waitUntil(
        lambda: bool(view.panel.comparison and view.panel.comparison.passed)
    )
    assert np.array_equal(view.panel.pair.actual, view.result.golden.inputs[1])


def test_edit_and_go_again(workbench, editor, use, check, settle):
    use(RIGHT)
    view = check()
    assert view.result.passed
    editor.editor.replace_text(DOUBLED)
    settle()
    assert "edited since" in view.edited.text()
    assert not check().result.passed
    assert (view.edited.text(), editor.path.read_text()) == ("", SWAP)

    editor.editor.replace_text(SWAP.replace("%0, %1 :", "%0, %9 :"))
    assert check().result is None
    assert view.banner.text().startswith("swap.mlir:6:")
    assert not view.panel.isVisible()


def test_another_standard_does_not_run_the_device(editor, use, check, settle, tmp_path):
    use(f"echo >> {tmp_path}/runs; {SECOND_UNWRITTEN}")
    view = check()
    view.panel.criteria_changed.emit(loose := Criteria(atol=100))
    settle()
    assert (view.result.passed, (tmp_path / "runs").read_text()) == (True, "\n")
    assert check().result.case.criteria == loose


def test_a_standard_that_does_not_apply_is_no_dead_end(
    editor, use, check, settle, qtbot
):
    use(RIGHT)
    check().panel.criteria_changed.emit(Criteria("three-way-l0"))
    settle()
    view = check()
    assert "needs a third output" in view.banner.text()
    buttons = [b for b in view.banner.findChildren(QPushButton) if b.isVisible()]
    (default,) = (b for b in buttons if b.text() == "Use the default standard")
    qtbot.mouseClick(default, Qt.MouseButton.LeftButton)
    settle()
    assert view.result.passed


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
    view = workbench.tabs.current()
    assert view.banner.text().startswith("4 runs gave 2 different results")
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
    view = workbench.tabs.current()
    assert (view.result, view.header.status.text()) == (None, "Cancelled")


def test_test_connection_tries_what_is_typed(workbench, click_action, settle, qtbot):
    workbench.change_settings(
        dataclasses.replace(workbench.settings, devices=settings_with(npu="cp").devices)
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
    (path := tmp_path / "golden.py").write_text("")
    workbench.open_path(path)
    click_action("check.run")
    assert workbench.banner.text().startswith("Open a kernel first")
