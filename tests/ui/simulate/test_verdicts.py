from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFileDialog
from tests.ui.driving import (
    activate,
    close,
    said,
    subject,
    turn_to,
)

from opscope.base import Settings, has_tool
from opscope.ui.views.golden._launch_dialog import LaunchDialog

pytestmark = pytest.mark.skipif(
    not has_tool("bishengir-compile", Settings()), reason="needs the Ascend compiler"
)
KERNELS = Path(__file__).parents[2] / "simulate" / "kernels"
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def load_device_output(qtbot, workbench, monkeypatch, settle, tmp_path):
    def load(array):
        panel = turn_to(workbench, "passes")
        panel.show_overview(page := panel.errors)
        array.tofile(path := tmp_path / "device.bin")
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        settle()
        assert page.device_button.isEnabled()
        qtbot.mouseClick(page.device_button, LEFT)
        settle()
        return workbench.banner.text()

    return load


def inspected(workbench):
    return dict(workbench.view.inspected.rows)


def test_from_the_miscompile_to_the_store(qtbot, workbench, settle, load_device_output):
    workbench.nav.open_example("planted_miscompile")
    settle()
    panel = workbench.view
    page, stages, result = panel.errors, panel.run.stages, panel.subject.result
    wrong = panel.current_stage
    assert wrong.label == "hivm-flatten-ops"
    assert panel.tabs.currentWidget() is panel.tabs.diff
    assert said(workbench).startswith("First wrong pass: hivm-flatten-ops")
    *marks, closed = [panel.stages.mark(stage).text for stage in stages]
    assert closed == "not run"
    assert marks == ["match"] * wrong.index + ["mismatch"] * (len(marks) - wrong.index)
    assert "at or before" in load_device_output(result.outputs[0].actual)

    dict(panel.inspected.links)["Show its output"]()
    settle()
    accuracy = workbench.view.panel
    assert accuracy.comparison.mismatches == 3000
    accuracy._select(202 * 1000)
    assert inspected(workbench)["Written by"] == "nothing"
    accuracy._select(110 * 1000)  # the tenth tile of 12 rows, on 8 cores
    rows = inspected(workbench)
    assert (rows["On"], rows["Loop index"]) == ("vector core 1", "8")
    assert rows["Source"].startswith("scale_shift.mlir:")

    activate(workbench, panel)
    canvas = page.plot.canvas
    point = canvas.getViewBox().mapViewToScene(QPointF(20, page.plot.points.data[0][1]))
    qtbot.mouseClick(canvas.viewport(), LEFT, pos=canvas.mapFromScene(point))
    assert panel.current_stage.index == 20
    dict(panel.inspected.links)["Show its output"]()
    settle()
    assert workbench.view.panel.comparison.passed


def test_a_hazard_leads_to_its_line(qtbot, workbench, settle, click_action):
    workbench.nav.open_example("planted_race")
    settle()
    view, editor = workbench.view, workbench.tabs.current().editor.editor
    hazards = turn_to(workbench, "hazards")
    (hazard,) = hazards.table.rows()
    (problem,) = workbench.services.problems.all()
    assert (problem.rule, problem.line) == ("race", hazard.site.line)
    assert (editor.isVisible(), editor.line()) == (True, hazard.site.line)
    assert "hivm.hir.load" in editor.textCursor().block().text()
    assert "UB buffer bytes 0..1023" in inspected(workbench)["Earlier"]
    assert inspected(workbench)["It needs"] == "a flag from V to MTE2"
    dict(hazards.inspected.links)["Show it in the IR"]()
    settle()
    diff = workbench.view.tabs.diff.view
    (lit,) = diff.lit[-1]
    assert "hivm.hir.load" in diff.document.listings[-1].lines[lit]

    editor.replace_text(editor.text().replace("// hivm", "hivm"))
    click_action("check.run")
    settle()
    assert workbench.services.problems.all() == []
    assert view.subject.answer.level == "clean"


def test_a_triton_launch(qtbot, workbench, settle, click_action, load_device_output):
    path = KERNELS / "masked_scale.ttadapter.mlir"
    workbench.nav.open_path(path)
    click_action("simulate.launch")
    settle()
    dialog = workbench.findChild(LaunchDialog)
    dialog.grid[0].setValue(3)
    qtbot.keyClicks(dialog.scalars[4], "7oo")
    qtbot.mouseClick(dialog.check, LEFT)
    assert "7oo" in dialog.banner.text()
    dialog.scalars[4].setText("700")
    qtbot.mouseClick(dialog.check, LEFT)
    settle()
    assert subject(workbench).case.launch.grid == (3, 1, 1)
    assert subject(workbench).result.golden.outputs[0].shape == (700,)
    assert workbench.view.panel.header.verdict.text() == "SAME"
    zeros = np.zeros(700, np.float32)
    assert "after the last simulated stage" in load_device_output(zeros)


def test_cancel_keeps_the_verdicts_so_far(qtbot, workbench, settle, click_action):
    workbench.nav.open_path(KERNELS / "attention.ttadapter.mlir")
    click_action("check.run")
    qtbot.waitUntil(lambda: bool(subject(workbench).verdicts), timeout=120_000)
    workbench.jobs.cancel_all()
    settle()
    assert subject(workbench).result is None
    assert "the check ended after" in said(workbench)
    panel = turn_to(workbench, "passes")
    assert panel.stages.mark(panel.run.stages[0]).text == "match"


@pytest.mark.parametrize("command", ["check.run", "compile"])
def test_cancel_keeps_the_last_result(command, workbench, settle, click_action):
    workbench.nav.open_example("rms_norm")
    source, kernel = workbench.view, subject(workbench)
    click_action("check.run")
    settle()
    before = kernel.result, kernel.answer, kernel.run, kernel.verdicts
    source.editor.replace_text(source.text().replace("int 2048", "int 8192"))
    click_action(command)
    kernel.run_changed.connect(
        workbench.jobs.cancel_all, Qt.ConnectionType.SingleShotConnection
    )
    settle()
    assert (kernel.result, kernel.answer, kernel.run, kernel.verdicts) == before
    assert kernel.stale
    assert "accuracy" in workbench.tabs.current().panes.pages


def test_mending_a_stage_by_hand(workbench, settle, click_action):
    workbench.nav.open_example("planted_miscompile")
    settle()
    dict(workbench.view.inspected.links)["Open this IR in an editor"]()
    settle()
    view = workbench.view
    planted = view.text()
    for rows, words in ((200, "3,000 of 203,000"), (203, "equal"), (204, "but its")):
        view.editor.replace_text(planted.replace("+ 200,", f"+ {rows},"))
        click_action("simulate.edited")
        settle()
        assert words in view.banner.text()

    def problems():
        return workbench.services.problems.in_file(view.path)

    found = problems()
    assert "hivm.hir.load" in view.text().splitlines()[found[0].line - 1]
    workbench.services.settings_changed.emit()  # verifies the same text again
    settle()
    assert problems() == found
    view.editor.replace_text(planted)
    settle()
    assert problems() == []
    view.editor.replace_text(planted.replace("+ 200,", "+ 204,"))
    settle()
    assert problems() == found
    close(workbench, view, confirm=False)
    assert workbench.services.problems.all() == []
