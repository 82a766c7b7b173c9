import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pygments.token import Error
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from opscope.base import Fix, Problem, SavedText, TextEdit
from opscope.ui.editor import CPP, MLIR, CodeEditor, EditorPane, syntax_spans
from opscope.ui.editor._mlir_lexer import MlirLexer
from opscope.ui.theme import colours

Key = Qt.Key
LOOP = """\
func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
    "test.note"() {text = "}"} : () -> ()
  }
  return
}"""
AWKWARD = st.text("ab \t\n\0\u00a0\u2028\u2029\ufdd0\ufeff好😀\U000f0000", max_size=30)


@pytest.fixture
def pane(qtbot):
    pane = EditorPane(CodeEditor(MLIR))
    qtbot.addWidget(pane)
    pane.resize(700, 400)
    pane.show()
    return pane


@pytest.fixture
def editor(pane):
    return pane.editor


def roles(line):
    return {line[a : a + n]: role for a, n, role in syntax_spans(MLIR, line)}


def test_lexer_knows_the_awkward_tokens():
    line = r'%c-1_i32 = arith.addi %1#0, -1 {s = "a\"b"} : tensor<4x?xbf16> // end'
    assert roles(line) == {
        "%c-1_i32": "value",
        "arith.addi": "op",
        "%1#0": "value",
        "-1": "number",
        "s": "attribute",
        r'"a\"b"': "string",
        "tensor": "type",
        "4x?x": "number",
        "bf16": "type",
        "// end": "comment",
    }


def test_lexer_reads_real_kernels_without_error_tokens(cases):
    for path in cases.glob("*/*.mlir"):
        tokens = list(MlirLexer().get_tokens(path.read_text()))
        assert Error not in {kind for kind, _ in tokens}
        assert "".join(text for _, text in tokens).strip() == path.read_text().strip()


def test_a_comment_is_coloured_across_lines(qtbot):
    editor = CodeEditor(CPP)
    qtbot.addWidget(editor)
    editor.set_text("int a; /* one\nreturn two\n*/ return 3;")
    editor.show()

    def colours_of(number):
        ranges = editor.document().findBlockByNumber(number).layout().formats()
        return {each.format.foreground().color().name() for each in ranges}

    qtbot.waitUntil(lambda: colours_of(1) == {colours().comment})
    assert colours().keyword in colours_of(2)
    assert not editor.document().isModified()


@settings(max_examples=150)
@given(text=AWKWARD)
def test_any_text_survives_an_edit(editor, text):
    editor.set_text(text)
    editor.insertPlainText("x")
    assert editor.text() == "x" + text


@settings(max_examples=150)
@given(old=AWKWARD, new=AWKWARD)
def test_replace_text_is_one_undo_step(editor, old, new):
    editor.set_text(old)
    editor.replace_text(new)
    assert editor.text() == new
    editor.undo()
    assert editor.text() == old


@given(old=st.text("ab\r\n\ufeff", max_size=20), new=st.text("ab\n", max_size=20))
def test_saving_changes_only_what_was_edited(old, new):
    saved = SavedText(old)
    assert saved.with_text(saved.text).verbatim == old
    assert saved.with_text(new).text == new


def test_untouched_lines_keep_their_mixed_ends():
    saved = SavedText("\ufeffa\r\nb\nc\r\nd")
    assert saved.with_text("new\na\nb\nC\nd").verbatim == "\ufeffnew\r\na\r\nb\nC\r\nd"


def test_a_huge_constant_is_one_chip(editor, qtbot):
    text = f'%0 = arith.constant dense<"0x{"3F80" * 5_000_000}"> : tensor<?xi8>\nend'
    editor.set_text(text)
    editor.finish_loading()
    assert editor.document().characterCount() < 200
    editor.go_to(1, text.index("\n") + 1)
    qtbot.keyClicks(editor, " // ok")
    assert editor.text() == text.replace("\n", " // ok\n")
    editor.selectAll()
    editor.cut()
    assert len(QApplication.clipboard().text()) == len(text) + 6
    editor.paste()
    assert editor.text() == text.replace("\n", " // ok\n")
    assert editor.document().characterCount() < 200
    QApplication.clipboard().clear()


def test_an_edit_inside_a_chip_keeps_the_rest(editor):
    text = "dense<" + "1, " * 3000 + ">"
    editor.set_text(text)
    editor.apply_edits([TextEdit(1, 4000, 1, 4003, "X")])
    assert editor.text() == text[:3999] + "X" + text[4002:]


def test_typing_while_a_long_text_loads_loses_nothing(editor, qtbot):
    text = "\n".join(f"%{n} = arith.constant {n} : index" for n in range(40_000))
    editor.set_text(text)
    assert editor.loading
    qtbot.keyClicks(editor, "// ")
    assert editor.text() == "// " + text


def test_comment_toggle_and_indent(editor, qtbot):
    editor.set_text("  a\n\n    b")
    editor.selectAll()
    editor.toggle_comment()
    assert editor.text() == "  // a\n\n  //   b"
    editor.toggle_comment()
    qtbot.keyClick(editor, Key.Key_Backtab)
    assert editor.text() == "a\n\n  b"
    editor.go_to(3, 4)
    qtbot.keyClicks(editor, " {")
    qtbot.keyClick(editor, Key.Key_Return)
    assert editor.text() == "a\n\n  b {\n    "


def test_brackets_match_past_strings(editor):
    editor.set_text(LOOP)
    editor.go_to(2, 34)
    marked = [editor.place_of(c) for c in editor.marked_spans("brackets")]
    assert marked == [(2, 34), (4, 4)]


def test_folding_by_click_and_unfolding_by_jump(editor, qtbot):
    def shown():
        return [block.blockNumber() + 1 for block, _ in editor.visible_blocks()]

    editor.set_text(LOOP)
    gutter, (_, area) = editor._gutter, list(editor.visible_blocks())[1]
    arrow = area.center().toPoint()
    arrow.setX(gutter.width() - 5)
    qtbot.mouseClick(gutter, Qt.MouseButton.LeftButton, pos=arrow)
    assert shown() == [1, 2, 4, 5, 6]
    editor.toggle_fold()
    assert shown() == [1, 6]
    assert editor.text() == LOOP
    editor.go_to(3)
    assert shown() == [1, 2, 3, 4, 5, 6]


def test_find_wraps_and_replace_all_is_one_step(pane, editor, qtbot):
    editor.set_text("😀 add\nAdd adder\nadd")
    bar = pane.find_bar
    bar.open(replace=True)
    bar.whole_words.setChecked(True)
    qtbot.keyClicks(bar.query, "add")
    qtbot.waitUntil(lambda: bar.status.text() == "3 found")
    lines = []
    for _ in range(3):
        qtbot.keyClick(bar.query, Key.Key_Return)
        lines.append(editor.line())
    assert lines == [2, 3, 1]
    bar.replacement.setText(r"\1sub")
    qtbot.keyClick(bar.replacement, Key.Key_Return)
    assert editor.text() == "😀 \\1sub\nAdd adder\nadd"
    bar.regex.setChecked(True)
    bar.query.setText("(a)dd")
    qtbot.mouseClick(bar.replace_all_button, Qt.MouseButton.LeftButton)
    assert editor.text() == "😀 \\1sub\nAsub adder\nasub"
    editor.undo()
    assert editor.text() == "😀 \\1sub\nAdd adder\nadd"


def test_a_squiggle_follows_its_text_and_a_stale_fix_is_withheld(editor, qtbot):
    fix = Fix("Mend", (TextEdit(2, 3, 2, 6, "good"),))
    editor.set_text("a\n好 bad word")
    editor.set_problems([Problem("error", "wrong", None, 2, 3, fix=fix)])
    selections = editor.extraSelections()
    assert selections[-1].cursor.selectedText() == "bad"
    assert editor.fixes_on(2) == [fix]
    qtbot.keyClick(editor, Key.Key_Return)
    assert editor.help_at(3, 1) == "wrong"
    assert editor.fixes_on(3) == []
