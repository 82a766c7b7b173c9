import csv
import math
import random

import pytest
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QFileDialog, QProgressDialog, QPushButton

from opscope.ui.widgets import Column, Details, DetailsView, Table, tooltip
from opscope.ui.widgets._arranging import STEP_RECORDS
from opscope.ui.widgets._export import STEP_CELLS
from opscope.ui.widgets._table import _Model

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


@pytest.fixture
def long_rows(table):
    rng = random.Random(0)
    sizes = [None, math.nan, *range(50)]
    rows = [(f"row {n}", rng.choice(sizes)) for n in range(3 * STEP_RECORDS + 7)]
    table.set_rows(rows)
    return rows


@pytest.mark.parametrize("order", list(Qt.SortOrder))
def test_a_long_table_is_arranged_in_steps(table, long_rows, order, qtbot):
    table.select(long_rows[70])
    table.filter.setText("w 7")
    table.view.horizontalHeader().setSortIndicator(1, order)
    assert table.busy
    assert table.rows() == long_rows
    qtbot.wait(200)
    qtbot.waitUntil(lambda: not table.busy)
    kept = [row for row in long_rows if "7" in f"{row[0]} {row[1]}"]
    sized = [row for row in kept if isinstance(row[1], int)]
    sized.sort(key=lambda row: row[1], reverse=order == Qt.SortOrder.DescendingOrder)
    assert table.rows() == sized + [r for r in kept if not isinstance(r[1], int)]
    assert table.current() is long_rows[70]


def test_rows_added_or_selected_between_steps_are_kept(table, long_rows, qtbot):
    table.view.horizontalHeader().setSortIndicator(1, Qt.SortOrder.AscendingOrder)
    late = ("late", -1)
    table.add_rows([late])
    with qtbot.waitSignal(table.selected) as signal:
        table.select(late)
    assert signal.args[0][0] == "late"
    assert table.rows()[0] is table.current() is late
    assert len(table.rows()) == len(long_rows) + 1


def test_new_rows_end_the_steps_over_old_ones(table, long_rows, qtbot):
    table.view.horizontalHeader().setSortIndicator(0, Qt.SortOrder.AscendingOrder)
    table.set_rows(ROWS)
    assert not table.busy
    qtbot.wait(50)
    assert table.rows() == sorted(ROWS)


@pytest.fixture
def target(tmp_path, monkeypatch):
    path = tmp_path / "t.csv"
    path.write_text("old")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    return path


def saved(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def until_read(table, qtbot):
    qtbot.waitUntil(lambda: not table.findChild(QProgressDialog), timeout=30_000)


def test_csv_keeps_formulas_as_text(table, target):
    table.view.actions()[1].trigger()
    assert target.read_bytes().startswith(b"\xef\xbb\xbfName")
    assert saved(target)[:4] == [
        ["Name", "Size"],
        ["'=SUM(A1)", "10"],
        ["加法", "nan"],
        ["b, c", "-9.5"],
    ]


def test_rows_picked_one_by_one_are_copied_in_the_order_shown(table):
    flags = QItemSelectionModel.SelectionFlag
    for row in (2, 1):
        index = table.view.model().index(row, 0)
        table.view.selectionModel().select(index, flags.Select | flags.Rows)
    table.view.actions()[0].trigger()
    assert QApplication.clipboard().text().splitlines() == ["加法\tnan", "b, c\t-9.5"]


@pytest.mark.parametrize("count", [STEP_CELLS - 1, STEP_CELLS, 2 * STEP_CELLS + 7])
def test_a_long_table_is_exported_and_copied_in_steps(table, target, count, qtbot):
    rows = [[f"row {n}", str(n)] for n in range(count)]
    table.set_rows(rows)
    table.view.actions()[1].trigger()
    assert target.read_text() == "old"
    until_read(table, qtbot)
    assert saved(target) == [["Name", "Size"], *rows]
    table.view.selectAll()
    table.view.actions()[0].trigger()
    until_read(table, qtbot)
    copied = QApplication.clipboard().text().splitlines()
    assert [line.split("\t") for line in copied] == rows


def test_selecting_all_does_not_visit_every_row(qtbot, monkeypatch):
    calls, row_count = [], _Model.rowCount

    def counted(*args):
        calls.append(args)
        return row_count(*args)

    monkeypatch.setattr(_Model, "rowCount", counted)
    table = Table([Column("Key", str), Column("Hex", hex)])
    qtbot.addWidget(table)
    table.set_rows(range(20_000))
    table.view.selectAll()
    table.grab()
    assert 0 < len(calls) < 20_000
    assert table.view.selectionModel().isRowSelected(19_999)


def test_a_cancelled_export_leaves_the_file(table, long_rows, target, qtbot):
    table.view.actions()[1].trigger()
    table.findChild(QProgressDialog).findChild(QPushButton).click()
    until_read(table, qtbot)
    assert target.read_text() == "old"


def test_rows_replaced_during_an_export_are_not_mixed(table, long_rows, target, qtbot):
    table.view.actions()[1].trigger()
    with qtbot.captureExceptions() as errors:
        table.set_rows(long_rows[::-1])
        until_read(table, qtbot)
    assert ["The table changed" in str(error) for _, error, _ in errors] == [True]
    assert target.read_text() == "old"


def test_markup_in_names_is_shown_not_obeyed(qtbot):
    name = '<img src="x"> & <b>'
    view = DetailsView()
    qtbot.addWidget(view)
    view.show_details(Details(name, [(name, name)], name, [(name, print)]))
    assert view.toPlainText().count(name) == 5
    assert QTextDocumentFragment.fromHtml(tooltip(name)).toPlainText() == name
