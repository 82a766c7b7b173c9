import csv

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QFileDialog
from tests.tools.triage.conftest import msprobe  # noqa: F401
from tests.ui.driving import said

LEFT = Qt.MouseButton.LeftButton


def test_the_example_leads_from_the_plot_to_the_planted_fault(
    workbench, settle, qtbot, click_action, monkeypatch, tmp_path
):
    workbench.nav.open_example("model_triage")
    settle()
    view = workbench.view
    assert said(workbench).startswith("First divergence: 09_block2.gelu (")
    assert view.table.current().pair.name == "09_block2.gelu.output"
    assert (len(view.plot.passed.data), len(view.plot.failed.data)) == (17, 7)

    view.table.view.sortByColumn(4, Qt.SortOrder.DescendingOrder)
    errors = [row.result.error for row in view.table.rows()]
    assert errors == sorted(errors, reverse=True)

    report = tmp_path / "table.csv"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(report), ""))
    click_action("report.save")
    settle()
    rows = list(csv.DictReader(report.read_text("utf-8-sig").splitlines()))
    # Of the 64 elements that were lost, one is as good as 0.
    assert (rows[17]["Verdict"], rows[17]["Mismatches"]) == ("failed", "63")

    canvas, point = view.plot.canvas, view.plot.failed.data[0]
    at = canvas.getViewBox().mapViewToScene(QPointF(point["x"], point["y"]))
    qtbot.mouseClick(canvas.viewport(), LEFT, pos=canvas.mapFromScene(at))
    settle()
    pair = workbench.view.panel.pair
    assert np.array_equal(np.flatnonzero(~pair.actual.any(0)), range(64, 72))


def test_two_msprobe_dumps_opened_in_turn(workbench, settle, qtbot, msprobe):  # noqa: F811
    next((msprobe / "ranks/actual/step0/rank0").rglob("*.pt")).write_bytes(b"cut")
    view = workbench.nav.open_path(msprobe / "ranks/golden")
    assert "Now open the actual" in view.banner.text()
    workbench.nav.open_path(msprobe / "ranks/actual")
    settle()
    assert "step1/rank1/Functional.gelu.0.forward (" in said(workbench)
    assert view.tally.text() == "27 passed, 4 failed, 1 unreadable"
    table = view.table.view
    qtbot.mouseClick(
        table.viewport(), LEFT, pos=table.visualRect(table.currentIndex()).center()
    )
    settle()
    assert not workbench.view.panel.comparison.passed


def test_a_bad_form_says_why(workbench, click_action, settle, qtbot, tmp_path):
    click_action("triage.open")
    view = workbench.view
    for field, text, words in (
        (view.form.golden, str(tmp_path), "Choose both folders"),
        (view.form.actual, str(tmp_path), "holds no tensors"),
        (view.form.rtol, "1,5", "rtol must be a number"),
    ):
        qtbot.keyClicks(field, text)
        qtbot.keyClick(field, Qt.Key.Key_Return)
        settle()
        assert words in view.banner.text() + said(workbench)
