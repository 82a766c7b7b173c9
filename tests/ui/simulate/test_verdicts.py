from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFileDialog

from opscope.base import Settings, has_tool
from opscope.ui.views.simulate import launch_for
from opscope.ui.views.simulate._launch_dialog import LaunchDialog
from opscope.ui.views.simulate._verdicts_page import find_page

pytestmark = pytest.mark.skipif(
    not has_tool("bishengir-compile", Settings()), reason="needs the Ascend compiler"
)
KERNELS = Path(__file__).parents[2] / "simulate" / "kernels"
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def load_device_output(qtbot, monkeypatch, settle, tmp_path):
    def load(page, array):
        array.tofile(path := tmp_path / "device.bin")
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        qtbot.mouseClick(page.device_button, LEFT)
        settle()
        return page.panel.banner.text()

    return load


def inspected(workbench):
    return dict(workbench.tabs.current().inspected.rows)


def test_from_the_miscompile_to_the_store(qtbot, workbench, settle, load_device_output):
    workbench.open_example("planted_miscompile")
    settle()
    page = find_page(workbench)
    panel, stages = page.panel, page.panel.run.stages
    assert workbench.tabs.current() is panel
    wrong = panel.current_stage
    assert wrong.label == "hivm-flatten-ops"
    assert panel.tabs.currentWidget() is panel.tabs.diff
    assert panel.banner.text().startswith("First wrong pass: hivm-flatten-ops")
    marks = [panel.stages.mark(stage).text for stage in stages]
    assert marks == ["match"] * wrong.index + ["mismatch"] * (len(marks) - wrong.index)
    assert "at or before" in load_device_output(page, page.result.outputs[0].actual)

    qtbot.mouseClick(page.open_button, LEFT)
    settle()
    accuracy = workbench.tabs.current().panel
    assert accuracy.comparison.mismatches == 3000
    accuracy._select(202 * 1000)
    assert inspected(workbench)["Written by"] == "nothing"
    accuracy._select(110 * 1000)  # the tenth tile of 12 rows, on 8 cores
    rows = inspected(workbench)
    assert (rows["On"], rows["Loop index"]) == ("vector core 1", "8")
    assert rows["Source"].startswith("scale_shift.mlir:")

    workbench.activate(panel)
    canvas = page.plot.canvas
    point = canvas.getViewBox().mapViewToScene(QPointF(20, page.plot.points.data[0][1]))
    qtbot.mouseClick(canvas.viewport(), LEFT, pos=canvas.mapFromScene(point))
    assert panel.current_stage.index == 20
    qtbot.mouseClick(page.open_button, LEFT)
    settle()
    assert workbench.tabs.current().panel.comparison.passed


def test_a_hazard_leads_to_its_line(qtbot, workbench, settle, click_action):
    workbench.open_example("planted_race")
    settle()
    page = find_page(workbench)
    assert page.panel.overviews.currentWidget() is page.hazards
    (hazard,) = page.hazards.rows()
    (problem,) = workbench.problems.all()
    assert (problem.rule, problem.line) == ("race", hazard.site.line)
    diff = page.panel.tabs.diff.view
    (lit,) = diff.lit[-1]
    assert "hivm.hir.load" in diff.document.listings[-1].lines[lit]
    page.hazards.select(hazard)
    assert inspected(workbench)["Addresses"] == "UB buffer bytes 0..1023"
    qtbot.keyClick(page.hazards.view, Qt.Key.Key_Return)
    cursor = workbench.tabs.current().editor.textCursor()
    assert "hivm.hir.load" in cursor.block().text()

    click_action("compile")  # another run has no verdicts yet
    assert page.hazards.rows() == []
    settle()
    assert page.hazards.rows() == workbench.problems.all() == []
    assert page.hazards.view.empty_text == "Not checked yet."
    assert not page.open_button.isEnabled()


def test_a_triton_launch(qtbot, workbench, settle, click_action, load_device_output):
    path = KERNELS / "masked_scale.ttadapter.mlir"
    workbench.open_path(path)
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
    assert launch_for(workbench, path).grid == (3, 1, 1)
    page = find_page(workbench)
    assert page.result.golden.outputs[0].shape == (700,)
    workbench.activate(page.panel)
    zeros = np.zeros(700, np.float32)
    assert "after the last simulated stage" in load_device_output(page, zeros)


def test_cancel_keeps_the_verdicts_so_far(qtbot, workbench, settle, click_action):
    workbench.open_path(KERNELS / "attention.ttadapter.mlir")
    click_action("check.run")
    qtbot.waitUntil(
        lambda: bool((page := find_page(workbench)) and page.legend.text()),
        timeout=120_000,
    )
    workbench.jobs.cancel_all()
    settle()
    page = find_page(workbench)
    assert page.result is None
    assert page.panel.banner.text().startswith("The check ended after")
    assert page.panel.stages.mark(page.panel.run.stages[0]).text == "match"


def test_mending_a_stage_by_hand(workbench, settle, click_action):
    workbench.open_example("planted_miscompile")
    settle()
    dict(workbench.tabs.current().inspected.links)["Open this IR in an editor"]()
    settle()
    view = workbench.tabs.current()
    planted = view.text()
    for rows, said in ((200, "3,000 of 203,000"), (203, "equal"), (204, "but its")):
        view.editor.replace_text(planted.replace("+ 200,", f"+ {rows},"))
        click_action("simulate.edited")
        settle()
        assert said in view.banner.text()
    (problem,) = workbench.problems.all()
    assert "hivm.hir.load" in view.text().splitlines()[problem.line - 1]
    workbench.settings_changed.emit()  # verifies the same text again
    settle()
    assert workbench.problems.all() == [problem]
    view.editor.replace_text(planted)
    settle()
    assert workbench.problems.all() == []
    view.editor.replace_text(planted.replace("+ 200,", "+ 204,"))
    click_action("simulate.edited")
    settle()
    assert workbench.problems.all() == [problem]
    workbench.tabs.close_view(view, confirm=False)
    assert workbench.problems.all() == []
