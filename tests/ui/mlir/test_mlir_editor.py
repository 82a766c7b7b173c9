import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import Qt

from opscope.base import Settings, Task, find_tool, has_tool, run_process
from opscope.ui.views.mlir import _names
from opscope.ui.views.mlir._view import op_names

TEXT = """\
#map = affine_map<(d0) -> (d0)>
func.func private @helper(%a: f32,
                          %b: f32) -> f32 {
  %0 = arith.addf %a, %b : f32  // %0 in a comment
  return %0 : f32
}
func.func @main(%a: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %0 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]}
      ins(%a: tensor<4xf32>) outs(%a : tensor<4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %10 = func.call @helper(%in, %out) : (f32, f32) -> f32
    linalg.yield %10 : f32
  } -> tensor<4xf32>
  %r:2 = scf.for %i = %n to %n step %n iter_args(%t = %0, %k = %n)
      -> (tensor<4xf32>, index) {
    scf.yield %t, %i : tensor<4xf32>, index
  }
  scf.forall (%i, %j) in (2, 2) {
    %s = arith.addi %i, %j : index
  }
  return %r#0 : tensor<4xf32>
}
"""


def line_of(offset):
    return TEXT.count("\n", 0, offset) + 1


@pytest.mark.parametrize(
    ("line", "name", "defined", "lines"),
    [
        (4, "%b", 3, [3, 4]),
        (5, "%0", 4, [4, 5]),
        (9, "%a", 7, [7, 9, 9]),
        (14, "%0", 8, [8, 14]),
        (11, "%out", 10, [10, 11]),
        (16, "%i", 14, [14, 16]),
        (19, "%i", 18, [18, 19]),
        (16, "%t", 14, [14, 16]),
        (21, "%r", 14, [14, 21]),
        (11, "@helper", 2, [2, 11]),
        (8, "#map", 1, [1, 8, 8]),
    ],
)
def test_definition_and_uses(line, name, defined, lines):
    above = TEXT.split("\n")[: line - 1]
    offset = TEXT.index(name, sum(len(each) + 1 for each in above))
    found = _names.occurrences(TEXT, offset + 1)
    assert (found.name, line_of(found.definition)) == (name, defined)
    assert [line_of(at) for at in found.all] == lines


@given(cut=st.integers(0, len(TEXT)), gap=st.integers(0, 40), at=st.integers(0, 500))
def test_broken_text_gives_only_real_occurrences(cut, gap, at):
    text = TEXT[:cut] + TEXT[cut + gap :]
    if found := _names.occurrences(text, at):
        assert all(text.startswith(found.name, offset) for offset in found.all)


def test_outline_reads_both_forms():
    generic = '// func.func @no\n"func.func"() <{sym_name = "g"}> ({\n}) : () -> ()'
    assert _names.outline(TEXT) == [("@helper", 2), ("@main", 7)]
    assert _names.outline(generic) == [("@g", 2)]


@pytest.mark.skipif(not has_tool("bishengir-opt", Settings()), reason="no Ascend wheel")
def test_the_real_tool_knows_every_offered_op():
    ops = [f"{name} ?" for name in (*op_names(), "arith.no_such")]
    outcome = run_process(
        [find_tool("bishengir-opt", Settings()), "--split-input-file"],
        stdin="\n// -----\n".join(ops).encode(),
        task=Task(),
        timeout=120,
    )
    assert re.findall("custom op '(.*?)' is unknown", outcome.stderr) == [
        "arith.no_such"
    ]


@pytest.fixture
def view(workbench, settle, tmp_path):
    path = tmp_path / "内核 one.mlir"
    path.write_text(TEXT)
    view = workbench.nav.open_path(path)
    settle()
    return view


def test_the_verifier_follows_typing(view, workbench, settle, qtbot):
    assert workbench.services.problems.all() == []
    view.go_to(4, 25)
    qtbot.keyClicks(view.editor, "ad ")
    settle()
    (problem,) = workbench.services.problems.all()
    assert (problem.line, problem.path) == (4, view.path)
    assert "undeclared SSA value" in view.editor.help_at(4, 1)

    view.go_to(1)
    table = workbench.docks.problems.table.view
    cell = table.visualRect(table.model().index(0, 1)).center()
    qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=cell)
    assert view.editor.line() == 4
    view.editor.undo()
    settle()
    assert workbench.services.problems.all() == []


def test_outline_uses_and_definition(view, workbench, settle, qtbot, click_action):
    workbench.docks.reveal("Outline")
    outline = workbench.docks.outline.table.view
    cell = outline.visualRect(outline.model().index(1, 0)).center()
    qtbot.mouseClick(outline.viewport(), Qt.MouseButton.LeftButton, pos=cell)
    assert view.editor.line() == 7
    view.go_to(12, 20)
    settle()
    assert [c.selectedText() for c in view.editor.marked_spans("uses")] == ["%10"] * 2
    click_action("edit.definition")
    assert view.editor.place_of(view.editor.textCursor()) == (11, 5)


def test_completion_of_ops_and_values(view, qtbot):
    editor = view.editor
    editor.go_to(11, 999)
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    for typed in ("%y = math.rsq", " %ou"):
        qtbot.keyClicks(editor, typed)
        qtbot.keyClick(editor.completer.list, Qt.Key.Key_Return)
    assert editor.line_text(12) == "    %y = math.rsqrt %out"
