import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from tests.ascendc.cpu.running import line_with
from tests.ui.driving import subject, turn_to

from opscope.ui.views.execution._instruction import OVERRUN


@pytest.fixture
def opened(workbench, settle):
    def open_(name):
        workbench.nav.open_example(name)
        settle()
        return workbench.tabs.current().views()[-1]

    return open_


def follow(view, link, settle):
    dict(view.inspected.links)[link]()
    settle()


def centre(view, step):
    timeline, plan = view.timeline, view.run.plan
    x = timeline.camera.x((plan.start[step] + plan.end[step]) / 2)
    return QPoint(int(x), int(timeline.camera.y(timeline.lanes.row[step] + 0.5)))


def test_a_race_is_two_bars_that_can_be_stepped_through(
    opened, workbench, settle, qtbot
):
    follow(opened("row_softmax"), "See it happen", settle)
    view, path = workbench.view, workbench.tabs.current().editor.path
    steps = view.run.steps
    write, read = view.run.hazards[view.timeline.marks.hazard]
    assert [steps.pipe_name(step) for step in (write, read)] == ["V", "MTE3"]
    assert view.run.plan.start[read] < view.run.plan.end[write]
    assert "needs a flag from V to MTE3" in view.instruction.details.toPlainText()

    area = view.timeline.viewport()
    qtbot.mouseClick(area, Qt.MouseButton.LeftButton, pos=centre(view, write))
    assert view.selection.line == (path, line_with(path, "Muls("))
    view.pages.setCurrentWidget(view.buffers)
    model = view.buffers.model
    cell, y = model.index(0, 1), subject(workbench).result.outputs[0].actual
    assert model.data(cell) == f"{y[0, 1]:.5g}"
    assert model.data(cell, Qt.ItemDataRole.BackgroundRole)

    view.unit.setCurrentText("by loop turn")
    qtbot.keyClick(view.timeline, Qt.Key.Key_Right)
    assert model.data(cell) == f"{y[1, 1]:.5g}"
    qtbot.keyClick(view.timeline, Qt.Key.Key_Left)
    assert view.step == write
    workbench.nav.open_source(path, line_with(path, "Exp("))
    assert steps.op(view.step) == "Exp"


def test_an_overrun_is_red_past_the_end_of_its_tensor(opened, workbench, settle):
    follow(opened("triton_missing_mask"), "See it happen", settle)
    strip = workbench.view.instruction.picture.strips[-1]
    assert (strip.cells == OVERRUN).sum() * strip.unit == 4 * (5120 - 5000)


def test_a_cell_of_the_heatmap_is_followed_to_its_input(opened, workbench, settle):
    opened("scale_shift")
    accuracy = turn_to(workbench, "accuracy")
    settle()
    accuracy.panel.pages.map.worst_button.click()
    settle()
    index = accuracy.inspected.title.removeprefix("Element ")
    follow(accuracy, "Why?", settle)
    first, *_, last = workbench.view.why.table.rows()
    assert (first.where, last.where) == (f"y{index}", f"x{index}")
    assert first.value == np.float32(last.value) * 1.5 - 0.25
