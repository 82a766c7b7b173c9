import dataclasses
import json
import shlex
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QPushButton
from tests.ascendc.kernels import announce, digits, product, source, write
from tests.ui.driving import activate, field, said


@pytest.fixture
def example(workbench, settle):
    def open_(name):
        workbench.nav.open_example(name)
        settle()
        return workbench.view

    return open_


@pytest.fixture
def show(settle):
    def show_(view, page):
        view.pages.setCurrentWidget(page)
        settle()
        return page

    return show_


@pytest.fixture
def press(qtbot, settle):
    def press_(parent, text):
        settle()
        buttons = parent.findChildren(QPushButton)
        (found,) = (b for b in buttons if b.isVisible() and b.text().startswith(text))
        qtbot.mouseClick(found, Qt.MouseButton.LeftButton)
        settle()

    return press_


@pytest.fixture
def enter(qtbot, settle):
    def enter_(line_edit, text):
        line_edit.selectAll()
        qtbot.keyClicks(line_edit, text)
        qtbot.keyClick(line_edit, Qt.Key.Key_Return)
        settle()

    return enter_


def listed(view):
    return [key.value for key in view.keys_page.table.rows()]


def problems(workbench):
    return [problem.message for problem in workbench.services.problems.all()]


def test_decoding_picking_and_searching_a_key(qtbot, workbench, example, enter, press):
    view = example("tiled_matmul")
    decoder, table = view.keys_page.decoder, view.keys_page.table
    enter(decoder.entry, "[INFO] tiling key is [17435146].")
    assert "is built, as AIC_ONLY" in decoder.verdict.text()
    assert [p.currentText() for p in decoder.strip.pickers[2:4]] == ["MM_FP16", "128"]
    assert table.current().value == 17435146
    assert decoder.entry.text().startswith("[INFO]")

    qtbot.keyClick(decoder.strip.pickers[3], Qt.Key.Key_Down)
    assert decoder.entry.text() == "34212362"
    assert "lacks TILE_M = 256" in decoder.verdict.text()
    press(decoder, "Search variants")
    assert field(workbench, "any_soc").currentText() == "Ascend950PR_9599"
    assert "34212362 (0x20a0a0a) is built" in decoder.verdict.text()
    assert table.current().value == 34212362

    enter(decoder.entry, "657931")
    press(decoder, "Search variants")
    assert "No variant builds key 657931" in view.banner.text()
    press(decoder, "657930")
    assert table.current().value == 657930
    qtbot.keyClick(table.view, Qt.Key.Key_Down)
    assert decoder.entry.text() == "17435146"


def test_an_unbuilt_key_replaces_the_details_of_the_last(example, enter, settle):
    view = example("tiled_matmul")
    decoder, table = view.keys_page.decoder, view.keys_page.table
    before = table.current()
    enter(decoder.entry, "657931")
    assert (view.inspected.title, table.current()) == ("Tiling key 657931", None)
    view.reload()
    settle()
    assert view.inspected.text.startswith("Not built")
    table.select(before)
    assert view.inspected.title == f"Tiling key {before.value}"
    assert decoder.entry.text() == str(before.value)


def test_keys_are_stale_until_the_new_ones_are_read(example, settle):
    view = example("row_scale")
    verdict = view.keys_page.decoder.verdict
    view.subject.choose_variant(1)
    assert view.subject.stale
    assert (verdict.text(), view.inspected) == ("The keys below are out of date.", None)
    settle()
    assert not view.subject.stale
    assert "is built" in verdict.text()


def test_keys_follow_the_pickers_the_ini_and_unsaved_edits(
    qtbot, workbench, settle, example, enter
):
    view = example("row_scale")
    assert listed(view) == [0, 100, 101, 200]
    assert "instead of 300" in problems(workbench)[0]
    qtbot.keyClick(field(workbench, "target").variant, Qt.Key.Key_Down)
    settle()
    assert (listed(view), workbench.services.problems.of(view)) == ([100, 101, 200], ())

    form = workbench.nav.open_source(view.subject.path / "row_scale.ini").form
    form.build.variant.setValue(2)
    form.keys_requested.emit()
    settle()
    assert workbench.view is view
    assert "bfloat16" in field(workbench, "target").variant.currentText()
    enter(field(workbench, "target").flags, "-D__CCE_AICORE__=310")
    assert listed(view) == [0, 100, 101, 200, 400]

    table = view.keys_page.table
    table.select(table.rows()[2])
    qtbot.keyClick(table.view, Qt.Key.Key_Return)
    editor = workbench.view.editor
    assert "IS(KEY_SPLIT_ROWS)" in editor.textCursor().block().text()
    editor.go_to(17, 1)
    qtbot.keyClicks(editor, "TILING_KEY_IS(7);")
    settle()
    activate(workbench, view)
    assert listed(view) == [0, 7, 100, 101, 200, 400]


def test_a_misread_key_is_fixed_from_the_problems(workbench, example, press):
    view = example("row_scale")
    workbench.docks.problems.table.select(workbench.services.problems.all()[0])
    workbench.docks.reveal("Problems")
    press(workbench.docks.problems, "Fix")
    activate(workbench, view)
    assert (listed(view), problems(workbench)) == ([100, 101, 200, 300], [])


def test_tiling_data_is_decoded_from_a_file_or_the_clipboard(example, show, press):
    view = example("row_scale")
    page = show(view, view.tiling_page)
    page.load(view.path.parents[1] / "tiling.hex")
    assert [(row.name, row.offset, row.value) for row in page.table.rows()][:3] == [
        ("rowsPerCore", 0, 6),
        ("(padding)", 4, None),
        ("columns", 8, 1000),
    ]
    QApplication.clipboard().setText("09 00 00 00")
    press(page, "Paste data")
    assert page.table.rows()[0].value == 9
    assert "Only 4 of the 24 bytes" in page.banner.text()


def test_the_type_pages_follow_the_chosen_key(tmp_path, settle, example, show, enter):
    view = example("tiled_matmul")
    types = show(view, view.types_page)
    assert "0 of 48 vector" in types.cores.caption
    types.table.select(types.table.rows()[-1])
    assert types.heading.text().startswith("MIX_AIC_1_2")
    assert "48 of 48 vector" in types.cores.caption
    assert types.allowed.text() == "Allowed on Ascend910B1."
    assert not types.cores.grab().isNull()

    socs = show(view, view.socs_page)
    socs.differences.click()
    assert [key for key, _ in socs.table.rows()] == [34212362, 101321226]

    plan = show(view, view.plan_page)
    assert "TiledMatmul_218761738_mix_aiv" in plan.text.toPlainText()
    plan.options["oom"].click()
    assert "-DASCENDC_OOM=1" in plan.text.toPlainText()
    plan.export(tmp_path / "commands.json")
    settle()
    assert len(json.loads((tmp_path / "commands.json").read_text())) == 4 + 2 * 2

    options = show(view, view.super_kernel_page)
    options.backend.setCurrentText("aclgraph")
    enter(options.options, "dcci-disable-on-kernel=.*_657930")
    assert options.table.rows()[0].result.endswith("matches TiledMatmul_657930")


def test_build_reports_errors_and_reloads_the_products(
    workbench, example, click_action, settle
):
    view = example("row_scale")
    click_action("build")
    settle()
    assert "none is set" in view.banner.text()

    write(view.path.parents[1], product("ready/RowScale_a", [0, 100, 101]))
    script = (
        "import os; os.rename('ready', 'build_out'); "
        "exit('op_kernel/row_scale.cpp:21:9: error: no such core')"
    )
    command = shlex.join([sys.executable, "-c", script])
    workbench.services.change_settings(
        dataclasses.replace(workbench.services.settings, build_command=command)
    )
    click_action("build")
    settle()
    (error,) = (p for p in workbench.services.problems.all() if p.severity == "error")
    assert (error.path, error.line, error.message) == (view.path, 21, "no such core")
    facts = [fact.value for fact in view.products_page.facts.rows()]
    assert facts[0].startswith("key 200 is in the source but not in this binary")
    assert "tiling, direct, 32 bytes" in facts


def test_a_refused_kernel_recovers_when_it_is_mended(
    qtbot, tmp_path, workbench, settle
):
    path = write(tmp_path, {"demo.cpp": source(head='#include "demo.cpp"')})
    view = workbench.nav.open_path(path)
    settle()
    assert "include cycle" in said(workbench)
    for index in range(view.pages.count()):
        view.pages.setCurrentIndex(index)
    view.pages.setCurrentIndex(0)
    path.write_text(source(announce(2**64 - 1)))
    qtbot.waitUntil(lambda: listed(view) == [2**64 - 1], timeout=60_000)
    assert "include cycle" not in said(workbench)


def test_a_direct_launch_source_shows_its_entries(tmp_path, workbench, settle):
    text = source("}\nvoid run() { demo<<<8, nullptr, 0>>>(0, 0, 0, 0);")
    view = workbench.nav.open_path(write(tmp_path, {"demo.cpp": text}))
    settle()
    assert "direct-launch" in said(workbench)
    assert view.source_page.table.rows()[0].name == "demo"


def test_many_keys_are_sorted_and_filtered(tmp_path, workbench, settle, enter):
    view = workbench.nav.open_path(
        write(tmp_path, {"demo.cpp": source(head=digits(5))})
    )
    settle()
    page = view.keys_page
    page.table.view.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    settle()
    assert listed(view)[0] == 0x99999
    enter(page.filter, "A=1 E=2")
    assert (page.count.text(), listed(view)[0]) == ("1,000 of 100,000 keys", 0x29991)
    enter(page.decoder.entry, "0x33333")
    assert page.table.current().value == 0x33333


def test_a_survey_during_a_sort_brings_back_no_old_keys(tmp_path, workbench, settle):
    view = workbench.nav.open_path(
        write(tmp_path, {"demo.cpp": source(head=digits(5))})
    )
    settle()
    page = view.keys_page
    page.filter.setText("A=1 E=2")
    page.table.view.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    settle()
    page.filter.blockSignals(True)  # or the pause in typing would filter again
    page.filter.clear()
    page.apply_filter()
    assert page.table.busy
    view.session.set_survey(view.session.survey)
    settle()
    assert len(listed(view)) == 100_000
