import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton
from tests.opinfo.samples import AICPU, CLEAN, changed
from tests.ui.driving import (
    activate,
    close,
)

from opscope.ui.views.opinfo._ini_view import IniView
from opscope.ui.views.opinfo._new_op_dialog import NewOpDialog
from opscope.ui.views.opinfo._opdef_view import OpDefView

LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def open_text(workbench, settle, tmp_path):
    def open_(text, name="算子 info.ini"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
        view = workbench.nav.open_path(path)
        settle()
        return view

    return open_


@pytest.fixture
def example(workbench, settle):
    def open_(name):
        workbench.nav.open_example(name)
        settle()
        return workbench.view

    return open_


class User:
    """Works the form with the mouse and the keyboard."""

    def __init__(self, qtbot, view):
        self.qtbot, self.view = qtbot, view

    def page(self, title):
        bar = self.view.form.pages.tabBar()
        index = next(i for i in range(bar.count()) if bar.tabText(i) == title)
        self.qtbot.mouseClick(bar, LEFT, pos=bar.tabRect(index).center())
        QApplication.processEvents()
        return self.view.form.pages.currentWidget()

    def click_cell(self, title, row, column):
        table = self.page(title).view
        index = table.model().index(row, column)
        table.scrollTo(index)
        self.qtbot.mouseClick(
            table.viewport(), LEFT, pos=table.visualRect(index).center()
        )
        table.setFocus()
        return table

    def type_in(self, title, row, column, text):
        table = self.click_cell(title, row, column)
        self.qtbot.keyClick(table, Qt.Key.Key_F2)
        editor = table.indexWidget(table.currentIndex())
        self.qtbot.keyClick(editor, Qt.Key.Key_Backspace)
        self.qtbot.keyClicks(editor, text)
        self.qtbot.keyClick(editor, Qt.Key.Key_Return)
        self.qtbot.waitUntil(lambda: table.state() != table.State.EditingState)
        QApplication.processEvents()

    def press(self, text, inside=None):
        buttons = (inside or self.view).findChildren(QPushButton)
        (target,) = (b for b in buttons if b.text() == text and b.isVisible())
        self.qtbot.mouseClick(target, LEFT)

    def cells(self, title):
        model = self.view.form.grids[title].view.model()
        columns = range(model.columnCount())
        return [
            [model.index(r, c).data() for c in columns] for r in range(model.rowCount())
        ]


def test_form_and_text_share_one_history(qtbot, open_text, settle):
    view = open_text(CLEAN)
    user = User(qtbot, view)
    user.type_in("Variants", 2, 1, "int8")
    assert view.text() == changed("bool,uint8", "bool,int8")
    assert view.editor.line() == 7

    view.go_to(3, 14)
    qtbot.keyClicks(view.editor, "b")
    settle()
    assert user.cells("Variants")[0] == ["bfloat16", "float32"]

    table = user.click_cell("Variants", 0, 0)
    for _ in range(2):
        qtbot.keyClick(table, Qt.Key.Key_Z, CONTROL)
    settle()
    assert view.text() == CLEAN
    assert user.cells("Variants")[2] == ["bool", "uint8"]


def test_columns_are_added_duplicated_and_removed_in_every_port(qtbot, open_text):
    view = open_text(CLEAN)
    user = User(qtbot, view)
    user.click_cell("Variants", 0, 1)
    user.press("Duplicate")
    user.press("Add")
    user.click_cell("Variants", 0, 0)
    user.press("Remove")
    assert (
        "input1.dtype=uint8,uint8,float16\ninput1.format=NHWC,NHWC,ND\n" in view.text()
    )
    assert {len(row) for row in user.cells("Variants")} == {3}
    for _ in range(3):
        view.editor.undo()
    assert view.text() == CLEAN


def test_ports_attributes_and_flags(qtbot, open_text, settle, workbench):
    view = open_text(CLEAN)
    user = User(qtbot, view)
    user.page("Ports")
    user.press("Add input")
    user.type_in("Ports", 2, 0, "bias")
    user.type_in("Attributes", 0, 0, "how")
    user.type_in("Attributes", 1, 3, "")
    user.type_in("Flags", 0, 0, "Mix")
    user.type_in("Flags", 4, 0, "false")
    settle()
    for line in (
        "[Mix]",
        "input2.name=bias",
        "attr_how.type=str",
        "Support.flag=false",
    ):
        assert f"{line}\n" in view.text()
    assert "attr_axes.defaultValue" not in view.text()
    assert view.problems == []

    before = view.text()
    user.type_in("Attributes", 0, 0, "a b")
    assert view.text() == before
    assert "letters, digits" in workbench.banner.text()


def test_a_cell_is_typed_picked_and_deleted(qtbot, qtlog, open_text, settle):
    view = open_text(CLEAN)
    user = User(qtbot, view)
    user.type_in("Variants", 2, 0, "int8")
    table = user.click_cell("Variants", 0, 1)
    qtbot.keyClick(table, Qt.Key.Key_F2)
    box = table.indexWidget(table.currentIndex())
    box.showPopup()
    qtbot.keyClick(box.view(), Qt.Key.Key_Down)
    qtbot.keyClick(box.view(), Qt.Key.Key_Return)
    settle()
    view.window().activateWindow()
    table = user.click_cell("Attributes", 0, 3)
    qtbot.waitUntil(table.hasFocus)
    qtbot.keyClick(table, Qt.Key.Key_Delete)
    expected = changed("float32", "bfloat16", changed("bool,", "int8,"))
    assert view.text() == changed("attr_mode.defaultValue=mean\n", "", expected)
    assert not [record for record in qtlog.records if "commitData" in record.message]


def test_a_form_edit_keeps_every_other_byte(qtbot, open_text):
    saved = "\ufeff" + changed("input1.name", "# 掩码\ninput1.name").replace(
        "\n", "\r\n"
    )
    view = open_text(saved)
    User(qtbot, view).type_in("Variants", 3, 0, "ND")
    assert view.save()
    assert view.path.read_bytes() == saved.replace("=NCHW", "=ND").encode()


ENDS = st.sampled_from(["\n", "\r\n", "\r", " \u00a0\n", "\n\n", " ; 注释\r\n"])


@settings(max_examples=10)
@given(st.booleans(), st.lists(ENDS, min_size=25, max_size=25))
def test_opening_then_saving_changes_nothing(workbench, tmp_path, bom, ends):
    lines = (line + end for line, end in zip(CLEAN.splitlines(), ends, strict=True))
    data = ("\ufeff" * bom + "".join(lines)).encode()
    (tmp_path / "a.ini").write_bytes(data)
    view = workbench.nav.open_path(tmp_path / "a.ini")
    view.editor.document().setModified(True)
    assert isinstance(view, IniView)
    assert view.save()
    assert view.path.read_bytes() == data
    close(workbench, view, confirm=False)


def test_lint_as_you_type_completion_and_hover(qtbot, open_text, settle):
    view = open_text(CLEAN)
    editor = view.editor
    editor.moveCursor(QTextCursor.MoveOperation.End)
    qtbot.keyClicks(editor, "heavy")
    qtbot.keyClick(editor.completer.list, Qt.Key.Key_Return)
    qtbot.keyClicks(editor, "True")
    settle()
    assert view.status.text() == "1 error"
    assert "use true" in editor.help_at(26, 3)
    assert "preferred format" in editor.help_at(26, 3)


def test_one_click_fixes_mend_the_faulty_example(qtbot, example, workbench, settle):
    view = example("op_ini_faulty")
    problems = workbench.docks.problems
    while fixable := [p for p in problems.table.rows() if p.fix]:
        problems.table.select(fixable[0])
        qtbot.mouseClick(problems.fix_button, LEFT)
        settle()
    (left,) = problems.table.rows()
    assert (left.rule, view.editor.line_text(left.line)) == (
        "column-count",
        "output0.dtype=float16,float32",
    )


def test_fixes_in_a_file_with_a_byte_order_mark(qtbot, open_text, settle):
    view = open_text("\ufeff" + changed("[Blend]", "[Blend"))
    (fix,) = view.editor.fixes_on(1)
    view.editor.apply_edits(fix.edits)
    User(qtbot, view).press("Remove it")
    settle()
    assert view.save()
    assert (view.path.read_bytes(), view.problems) == (CLEAN.encode(), [])


def test_the_op_list_and_the_cursor_follow_each_other(qtbot, open_text):
    view = open_text(CLEAN + AICPU)
    table = view.form.ops.view
    where = table.visualRect(table.model().index(1, 0)).center()
    qtbot.mouseClick(table.viewport(), LEFT, pos=where)
    assert view.editor.line() == 26
    assert User(qtbot, view).cells("Ports")[0][:2] == ["choices", "DT_FLOAT,DT_BF16"]
    view.go_to(5)
    assert view.form.section.name == "Blend"


def test_new_op_import_and_export(
    qtbot, open_text, settle, click_action, monkeypatch, tmp_path
):
    view = open_text("")
    click_action("new_op")
    dialog = view.findChild(NewOpDialog)
    qtbot.keyClicks(dialog.name, "My Op\r")
    assert "C identifier" in dialog.complaint.text()
    dialog.name.clear()
    qtbot.keyClicks(dialog.name, "MyOp\r")

    description = {"op": "Abs", "input_desc": [{"name": "x", "type": "fp16"}]}
    source, out = tmp_path / "abs.json", tmp_path / "out.json"
    source.write_text(json.dumps([description]))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(source), ""))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(out), ""))
    click_action("import_msopgen")
    settle()
    assert view.form.section.name == "Abs"
    User(qtbot, view).press("Export JSON…")
    assert list(json.loads(out.read_text())) == ["Abs", "MyOp"]

    view.remove_action.trigger()
    assert [section.name for section in view.document.sections] == ["MyOp"]


def test_errors_stop_the_export(qtbot, open_text, workbench):
    User(qtbot, open_text(changed("=bool,", "=bol,"))).press("Export JSON…")
    assert "not exported: input1.dtype" in workbench.banner.text()


def test_build_page_follows_variant_and_unsaved_options(
    qtbot, example, settle, workbench
):
    view = example("op_ini_clean")
    user = User(qtbot, view)
    assert workbench.services.problems.all() == []
    user.click_cell("Variants", 0, 2)
    page = user.page("Build")
    qtbot.keyClicks(page.iterate, "ScaledAdd")
    settle()
    facts = {fact.value: fact for fact in page.table.rows()}
    assert {"-DDTYPE_X=bfloat16_t", "-Werror", "iterator"} <= facts.keys()
    assert sum(fact.kind == "binary" for fact in facts.values()) == 3

    page.table.select(facts["-DTILE_BYTES=16384"])
    qtbot.keyClick(page.table.view, Qt.Key.Key_Return)
    options = workbench.view
    assert (options.path.name, options.editor.line()) == (
        "custom_compile_options.ini",
        2,
    )
    qtbot.keyClicks(options.editor, "X")
    settle()
    assert [problem.rule for problem in workbench.services.problems.all()] == [
        "unknown-op"
    ]
    activate(workbench, view)
    settle()
    assert [f.value for f in page.table.rows() if f.kind == "option"] == ["-Werror"]


@pytest.mark.parametrize(
    ("name", "kernel"), [("op_ini_clean", "scaled_add"), ("op_def", "row_quant")]
)
def test_a_column_leads_to_its_tiling_keys(
    qtbot, example, settle, workbench, name, kernel
):
    view = example(name)
    user = User(qtbot, view)
    user.click_cell("Variants", 0, 2)
    user.press("Tiling keys")
    settle()
    assert workbench.banner.text() == ""
    assert kernel in workbench.view.session.report.path.name


def test_opdef_form_links_to_the_source(qtbot, example, settle):
    view = example("op_def")
    user = User(qtbot, view)
    assert isinstance(view, OpDefView)
    assert user.cells("Variants")[4] == ["int8", "int4", "int8", "int4"]
    user.click_cell("Variants", 4, 1)
    assert "DT_INT4" in view.editor.line_text(view.editor.line())
    assert view.form.grids["Ports"].buttons == []

    qtbot.keyClick(view.config, Qt.Key.Key_Down)
    assert user.cells("Variants")[4] == ["int8"]
    view.editor.replace_text(view.text().replace("1e-6f", "Epsilon()"))
    settle()
    assert [(p.line, p.rule) for p in view.problems] == [(19, "not-evaluated")]


def test_an_opdef_problem_tints_only_its_cell_and_config(qtbot, example, settle):
    view = example("op_def")
    view.editor.replace_text(view.text().replace("DT_INT4", "DT_INT3"))
    settle()
    model = view.form.grids["Variants"].view.model()

    def tinted():
        cells = (model.index(4, c) for c in range(model.columnCount()))
        return [bool(cell.data(Qt.ItemDataRole.BackgroundRole)) for cell in cells]

    assert tinted()[:3] == [False, True, False]
    qtbot.keyClick(view.config, Qt.Key.Key_Down)
    assert tinted() == [False]


def test_generated_and_foreign_files(open_text, workbench):
    assert "will be overwritten" in open_text(CLEAN, "autogen/a.ini").banner.text()
    view = open_text("[pytest]\naddopts = -q\n", "pytest.ini")
    assert (view.problems, view.form.empty.isVisible()) == ([], True)
    assert not view.ops_button.isEnabled()
    assert not view.is_modified()


def test_a_large_file_is_linted_in_full(open_text):
    ops = [CLEAN.replace("Blend", f"Op{n}") for n in range(200)]
    view = open_text("".join(ops) + "opFile.value=again\n")
    assert [(p.line, p.rule) for p in view.problems] == [(5001, "repeated-key")]
    assert len(view.form.ops.rows()) == 200
