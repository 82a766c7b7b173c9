"""The job of a new user. packaging/check-install runs this on the installed wheel."""

import os
import sys

import numpy as np
import pytest
from PySide6.QtCore import Qt

from opscope.base import Settings, has_tool

LEFT = Qt.MouseButton.LeftButton
KERNELS = ["bias_softmax", "rms_norm", "swiglu", "column_sum", "dynamic_axpy"]

needs_ascend = pytest.mark.skipif(
    not has_tool("bishengir-compile", Settings()), reason="no Ascend wheel here"
)


@needs_ascend
@pytest.mark.parametrize("name", KERNELS)
def test_open_compile_look_and_check(name, workbench, qtbot, click_action, settle):
    qtbot.mouseClick(workbench.show_gallery().cards[name], LEFT)
    click_action("compile")
    settle()
    pipeline = workbench.tabs.current()
    assert pipeline.run.status == "stopped"
    assert len(pipeline.run.stages) > 300

    table = pipeline.stages.table
    row = [stage.pass_name for stage in table.rows()].index("convert-hfusion-to-hivm")
    cell = table.view.model().index(row, 1)
    table.view.scrollTo(cell)
    place = table.view.visualRect(cell).center()
    qtbot.mouseClick(table.view.viewport(), LEFT, pos=place)
    settle()
    before, after = pipeline.tabs.diff.view.document.listings
    assert not any("hivm.hir.load" in line for line in before.lines)
    assert any("hivm.hir.load" in line for line in after.lines)

    workbench.run_bar.device.choose("iree")
    click_action("check.run")
    settle()
    accuracy = workbench.tabs.current().panel
    assert accuracy.comparison.passed
    assert accuracy.pair.actual_label == "IREE on CPU"
    assert np.any(accuracy.pair.actual != 0)
    assert accuracy.pages.map.canvas.isVisible()
    assert workbench.problems.all() == []


@needs_ascend
def test_an_edit_changes_both_golden_and_device(workbench, click_action, settle):
    workbench.open_example("rms_norm")
    source = workbench.tabs.current()
    click_action("check.run")
    settle()
    accuracy = workbench.tabs.current().panel
    assert accuracy.pair.actual_label == "simulated Ascend910B1"
    first = accuracy.pair.actual.astype(np.float32)

    # Summing over 2,048 but dividing by 8,192 doubles the reciprocal square root.
    source.editor.replace_text(source.text().replace("int 2048", "int 8192"))
    workbench.activate(source)
    click_action("check.run")
    settle()
    assert accuracy.comparison.passed
    np.testing.assert_allclose(accuracy.pair.actual.astype(np.float32), 2 * first, 0.01)


def test_without_the_ascend_wheel_the_rest_works(monkeypatch, request):
    monkeypatch.setitem(sys.modules, "ascendnpuir", None)  # as if not installed
    monkeypatch.setenv("PATH", os.defpath)
    workbench, settle = map(request.getfixturevalue, ("workbench", "settle"))
    assert "ascendnpu-ir wheel" in workbench.banner.text()
    workbench.open_example("swiglu")
    workbench.actions_.trigger("compile")
    settle()
    assert workbench.tabs.current().run.status == "ok"
    workbench.actions_.trigger("check.run")
    settle()
    accuracy = workbench.tabs.current().panel
    assert accuracy.comparison.passed
    assert accuracy.pair.actual_label == "IREE on CPU"
    assert workbench.problems.all() == []
