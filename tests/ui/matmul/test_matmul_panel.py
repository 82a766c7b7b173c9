import dataclasses
import json
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from opscope.base import resource_path
from opscope.devices._iree import IreeDevice
from opscope.tools.matmul import load_suite


@pytest.fixture
def panel(workbench, click_action, settle):
    click_action("matmul.open")
    settle()
    return workbench.view


@pytest.fixture
def click(qtbot):
    def click(widget, **options):
        assert widget.isEnabled()
        qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, **options)

    return click


def type_into(qtbot, field, text):
    field.edit.selectAll()
    qtbot.keyClicks(field.edit, text)


def cells(panel):
    grid = panel.grid
    return [
        [
            grid.index(row, column).data(Qt.ItemDataRole.AccessibleTextRole)
            for column in range(grid.columnCount())
        ]
        for row in range(grid.rowCount())
    ]


def export(panel, title):
    (action,) = (a for a in panel.export_button.menu().actions() if title in a.text())
    assert action.isEnabled()
    action.trigger()


def test_the_gallery_suite_runs_and_can_be_cancelled(qtbot, workbench, settle):
    workbench.nav.open_example("matmul_suite")
    panel = workbench.view
    assert cells(panel) == [["waiting…"] * 4] * 10
    qtbot.waitUntil(lambda: len(panel.grid.results) >= 10, timeout=180_000)
    workbench.jobs.cancel_all()
    settle()
    assert {(line[0], line[-1]) for line in cells(panel)} == {("passed", "not run")}
    assert panel.grid.index(0, 0).data().endswith(" ms")
    assert panel.summary.text().endswith("not run")
    assert panel.run_button.isEnabled()


def test_a_suite_runs_on_a_chosen_operator(qtbot, workbench, panel, click, monkeypatch):
    folder = resource_path("examples", "matmul_object")
    workbench.services.trust(folder)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    type_into(qtbot, panel.form.types, "i8:i32")
    type_into(qtbot, panel.form.shapes, "33x50x17")
    click(panel.operator_button)
    click(panel.run_button)
    qtbot.waitUntil(workbench.at_rest, timeout=180_000)
    assert cells(panel) == [["passed"]]
    assert panel.form.device.currentText() == "operator matmul_object"


def test_a_wrong_case_is_opened_and_run_again(
    qtbot, workbench, panel, click, settle, monkeypatch, tmp_path
):
    real_run, calls_seen = IreeDevice.run, []

    def first_run_starts_from_one(self, kernel, calls, *, task):
        if not calls_seen:
            text = kernel.text.replace("constant 0.0", "constant 1.0")
            kernel = dataclasses.replace(kernel, text=text)
        calls_seen.append(len(calls))
        return real_run(self, kernel, calls, task=task)

    monkeypatch.setattr(IreeDevice, "run", first_run_starts_from_one)
    type_into(qtbot, panel.form.types, "f32:f32")
    type_into(qtbot, panel.form.shapes, "3x4x5+ 3x4x5")
    click(panel.run_button)
    settle()
    assert cells(panel) == [["passed"], ["wrong"]]
    assert panel.summary.text() == "IREE on CPU: 1 passed, 1 wrong"
    assert "15 of 15 elements are wrong" in panel.cell_bar.message.text()

    junit = tmp_path / "junit.xml"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(junit), ""))
    export(panel, "JUnit")
    click(panel.cell_bar.mismatch_button)
    settle()
    assert workbench.view.panel.comparison.mismatches == 15
    assert len(ElementTree.parse(junit).findall(".//failure")) == 1

    workbench.commands.trigger("matmul.open")
    click(panel.rerun_button)
    settle()
    assert (cells(panel), calls_seen) == ([["passed"], ["passed"]], [2, 1])
    assert not panel.rerun_button.isEnabled()


def test_a_click_opens_a_cases_source_and_pipeline(
    qtbot, workbench, panel, click, settle
):
    type_into(qtbot, panel.form.shapes, "1x1x1 2x3x4")
    settle()
    cell = panel.table.visualRect(panel.grid.index(1, 2)).center()
    click(panel.table.viewport(), pos=cell)
    assert panel.inspected.title == "i8_i32_2x3x4"
    assert not panel.cell_bar.mismatch_button.isEnabled()
    click(panel.cell_bar.source_button)
    assert "%rhs: tensor<3x4xi8>" in workbench.view.text()

    workbench.commands.trigger("matmul.open")
    click(panel.cell_bar.pipeline_button)
    settle()
    run = workbench.view.run
    assert (run.status, run.options.pipeline) == ("ok", "iree")
    assert "@matmul_i8_i32_2x3x4" in run.text(0)


def test_the_form_plans_the_grid_and_names_a_bad_choice(qtbot, panel, settle):
    for word in ("mx", "f16:f32"):
        (action,) = (a for a in panel.form.types.menu.actions() if a.data() == word)
        action.trigger()
    settle()
    assert panel.form.types.words() == ("f32:f32", "i8:i32", "mx")
    assert cells(panel) == [["not run"] * 5] * 14

    type_into(qtbot, panel.form.shapes, "4x4")
    settle()
    assert panel.summary.text().startswith("shapes '4x4': expected")
    assert not panel.run_button.isEnabled()


def test_a_suite_file_is_edited_saved_and_emitted(
    qtbot, workbench, settle, monkeypatch, tmp_path
):
    path = tmp_path / "我的 suite.matmul.toml"
    path.write_text('# 尾块\nshapes = ["2x2x2"]\n', "utf-8")
    panel = workbench.nav.open_path(path)
    assert not panel.is_modified()
    type_into(qtbot, panel.form.dynamic, "m, kn")
    assert panel.is_modified()
    assert panel.save()
    assert load_suite(path).dynamic == ("m", "kn")
    assert path.read_text("utf-8").startswith('# 尾块\nshapes = ["2x2x2"]\n')

    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    export(panel, "Functions")
    settle()
    emitted = json.loads((tmp_path / "cases.json").read_text())["cases"]
    assert [case["dynamic"] for case in emitted] == ["m", "kn"]
