"""The job of a new user. packaging/check-install runs this on the installed wheel."""

import os
import sys

import numpy as np
import pytest
from PySide6.QtCore import Qt
from tests.ui.driving import (
    activate,
    gallery,
    pick,
    turn_to,
)

from opscope.base import Settings, has_tool

LEFT = Qt.MouseButton.LeftButton
KERNELS = ["bias_softmax", "rms_norm", "swiglu", "column_sum", "dynamic_axpy"]

needs_ascend = pytest.mark.skipif(
    not has_tool("bishengir-compile", Settings()), reason="no Ascend wheel here"
)


@needs_ascend
@pytest.mark.parametrize("name", KERNELS)
def test_open_compile_look_and_check(name, workbench, qtbot, click_action, settle):
    qtbot.mouseClick(gallery(workbench).cards[name], LEFT)
    click_action("compile")
    settle()
    pipeline = workbench.view
    assert pipeline.run.status == "stopped"
    assert len(pipeline.run.stages) > 300

    table = pipeline.stages.table
    qtbot.keyClicks(table.filter, "convert-hfusion-to-hivm")
    settle()
    cell = table.view.model().index(0, 1)
    table.view.scrollTo(cell)
    place = table.view.visualRect(cell).center()
    qtbot.mouseClick(table.view.viewport(), LEFT, pos=place)
    settle()
    before, after = pipeline.tabs.diff.view.document.listings
    assert not any("hivm.hir.load" in line for line in before.lines)
    assert any("hivm.hir.load" in line for line in after.lines)

    pick(workbench, "device", "iree")
    click_action("check.run")
    settle()
    accuracy = turn_to(workbench, "accuracy").panel
    settle()
    assert accuracy.comparison.passed
    assert accuracy.pair.actual_label == "IREE on CPU"
    assert np.any(accuracy.pair.actual != 0)
    assert accuracy.pages.map.canvas.isVisible()
    assert workbench.services.problems.all() == []


@needs_ascend
def test_an_edit_changes_both_golden_and_device(workbench, click_action, settle):
    workbench.nav.open_example("rms_norm")
    source = workbench.view
    click_action("check.run")
    settle()
    accuracy = workbench.view.panel
    assert accuracy.pair.actual_label == "simulated Ascend910B1"
    first = accuracy.pair.actual.astype(np.float32)

    # Summing over 2,048 but dividing by 8,192 doubles the reciprocal square root.
    source.editor.replace_text(source.text().replace("int 2048", "int 8192"))
    activate(workbench, source)
    click_action("check.run")
    settle()
    assert accuracy.comparison.passed
    np.testing.assert_allclose(accuracy.pair.actual.astype(np.float32), 2 * first, 0.01)


def test_without_the_ascend_wheel_the_rest_works(monkeypatch, request):
    monkeypatch.setitem(sys.modules, "ascendnpuir", None)  # as if not installed
    monkeypatch.setenv("PATH", os.defpath)
    workbench, settle = map(request.getfixturevalue, ("workbench", "settle"))
    assert "ascendnpu-ir wheel" in workbench.banner.text()
    workbench.nav.open_example("swiglu")
    workbench.commands.trigger("compile")
    settle()
    assert workbench.view.run.status == "ok"
    workbench.commands.trigger("check.run")
    settle()
    accuracy = turn_to(workbench, "accuracy").panel
    settle()
    assert accuracy.comparison.passed
    assert accuracy.pair.actual_label == "IREE on CPU"
    assert workbench.services.problems.all() == []


def test_an_operator_is_checked_and_traced(workbench, settle):
    workbench.nav.open_example("row_softmax")
    settle()
    result = workbench.view.subject.result
    assert result.outputs_passed
    assert [hazard.kind for hazard in result.hazards] == ["race"]
    execution = turn_to(workbench, "execution")
    settle()
    assert execution.run.estimates[0].bound_by == "MTE2"
