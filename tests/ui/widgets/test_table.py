import csv
import math

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QApplication

from opscope.ui.widgets import Column, Details, DetailsView, Table, tooltip
from opscope.ui.widgets._export import export_csv

ROWS = [("=SUM(A1)", 10.0), ("加法", math.nan), ("b, c", -9.5), ("<b>d</b>", 2**63)]


@pytest.fixture
def table(qtbot):
    table = Table([Column("Name", lambda r: r[0]), Column("Size", lambda r: r[1])])
    qtbot.addWidget(table)
    table.set_rows(ROWS)
    table.show()
    return table


def test_sorting_is_by_value_and_keeps_the_selection(table, qtbot):
    table.select(ROWS[0])
    header = table.view.horizontalHeader()
    at = header.rect().center()
    at.setX(header.sectionViewportPosition(1) + 20)
    qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=at)
    assert table.rows() == [ROWS[2], ROWS[0], ROWS[3], ROWS[1]]
    assert table.current() is ROWS[0]


def test_filter_then_copy(table, qtbot):
    qtbot.keyClicks(table.filter, "B, 9.5")
    qtbot.waitUntil(lambda: table.rows() == [ROWS[2]])
    table.view.selectAll()
    table.view.actions()[0].trigger()
    assert QApplication.clipboard().text() == "b, c\t-9.5"


def test_csv_keeps_formulas_as_text(table, tmp_path):
    export_csv(table.view, tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text("utf-8-sig").splitlines()
    assert list(csv.reader(lines))[:4] == [
        ["Name", "Size"],
        ["'=SUM(A1)", "10"],
        ["加法", "nan"],
        ["b, c", "-9.5"],
    ]


def test_markup_in_names_is_shown_not_obeyed(qtbot):
    name = '<img src="x"> & <b>'
    view = DetailsView()
    qtbot.addWidget(view)
    view.show_details(Details(name, [(name, name)], name, [(name, print)]))
    assert view.toPlainText().count(name) == 5
    assert QTextDocumentFragment.fromHtml(tooltip(name)).toPlainText() == name
