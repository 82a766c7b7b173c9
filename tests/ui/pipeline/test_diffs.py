"""Stepping through stages and reading their diffs."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication
from tests.ui.driving import (
    activate,
)

from opscope.check import StageVerdict
from opscope.ui.views.pipeline import _document
from opscope.ui.views.pipeline._short_types import shortened

PASSES = (
    "builtin.module(cse,func.func(cse,canonicalize),symbol-dce,func.func(lower-affine))"
)
HEADER = "// -----// IR Dump {} P ({}) //----- //\n"


@pytest.fixture
def panel(user, cases):
    user.add_pipeline("iree-opt", PASSES)
    return user.compile(cases / "two_functions.mlir", pipeline="mine")


def chain(first_number=0, swap=None, file="k.mlir"):
    lines = ["module {", "  func.func @f(%a: f32, %b: f32) {"]
    last = "%a"
    for n in range(40):
        operands = f"%b, {last}" if swap and n in swap else f"{last}, %b"
        last = f"%{n + first_number}"
        lines.append(
            f'    {last} = arith.subf {operands} : f32 loc("{file}":{n + 1}:1)'
        )
    return "\n".join([*lines, "    return", "  }", "}", "", ""])


def write_log(path, *stages):
    after = (HEADER.format("After", name) + text for name, text in stages)
    path.write_text(HEADER.format("Before", stages[0][0]) + chain() + "".join(after))
    return path


def marked_words(page):
    diff = page.view.document.diff
    return [
        [diff.right.lines[diff.right_rows[row]][a:b] for a, b in diff.marks(row)[1]]
        for change in diff.changes
        for row in change
    ]


def shown(page, pane=-1):
    return "\n".join(page.view.document.listings[pane].lines)


def test_a_pipeline_from_settings_lists_its_changes(user, panel):
    def listed():
        return [stage.label for stage in panel.stages.table.rows()]

    assert user.answer.sentence.text() == "6 of 10 passes changed the IR"
    assert listed()[:3] == ["input", "cse", "canonicalize"]
    assert panel.current_stage.label == "cse"
    assert panel.tabs.diff.summary.text() == "−2 +1"
    user.click(panel.stages.changed_only)
    assert len(listed()) == 11
    user.press(panel.stages.table.view, Qt.Key.Key_Down)
    assert panel.tabs.diff.summary.text() == "no change"

    user.click_stage("symbol-dce")
    assert "@unused" in shown(panel.tabs.diff, 0)
    user.click_tab(panel.tabs, panel.tabs.ir)
    assert "@unused" not in shown(panel.tabs.ir)
    user.press(panel.tabs.ir.view, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    user.press(panel.tabs.ir.view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text() == shown(panel.tabs.ir)

    user.click_tab(panel.tabs, panel.tabs.times)
    runs = {name: count for name, count, _ in panel.tabs.times.table.rows()}
    assert (runs["canonicalize"], runs["symbol-dce"]) == (3, 1)


def test_any_two_stages_of_one_function(user, panel):
    user.click_stage("input")
    user.click(panel.tabs.pin)
    user.choose(panel.stages.functions, "@first")
    assert [s.function for s in panel.stages.table.rows()] == ["", "first", "first"]
    user.click_stage("lower-affine")
    diff = panel.tabs.diff
    assert diff.left_caption.text().startswith("− Stage 0")
    assert "arith.constant 0" in shown(diff, 0)
    assert "affine.apply" not in shown(diff)
    assert "@second" not in shown(diff, 0) + shown(diff)


@pytest.mark.parametrize("large", [1 << 20, 0], ids=["in a thread", "in a child"])
def test_renumbering_is_hidden_but_a_swap_is_marked(large, user, tmp_path, monkeypatch):
    monkeypatch.setattr(_document, "LARGE_TEXT", large)
    stages = [("rename", chain(100, file="b.mlir")), ("swap", chain(7, {10, 30}))]
    panel = user.open(write_log(tmp_path / "a.log", *stages))
    page = panel.tabs.diff
    assert page.summary.text() == "only names differ"
    user.click_stage("swap")
    assert marked_words(page) == [["%b", "%16"], ["%b", "%36"]]


def test_folding_and_stepping_through_changes(user, tmp_path):
    panel = user.open(write_log(tmp_path / "a.log", ("swap", chain(0, {10, 30}))))
    page, view = panel.tabs.diff, panel.tabs.diff.view
    assert page.stacked.isChecked()  # a laptop has no room for two panes
    user.click(page.stacked)
    assert [len(item) for item in view.items if isinstance(item, range)] == [9, 13, 9]
    assert view.current_row == 12
    user.click(page.next)
    assert view.current_row == 32
    user.press(panel.stages.table.view, Qt.Key.Key_Up, Qt.KeyboardModifier.AltModifier)
    assert view.current_row == 12
    user.click_item(view, 0)
    assert view.items[:9] == list(range(9))
    user.click(page.fold)
    assert view.items == list(range(45))
    user.click(page.stacked)
    assert (len(view.items), view.metrics.panes) == (47, 1)


def test_long_lines_wrap_and_the_last_can_be_reached(user, tmp_path):
    long = chain().replace(" : f32 loc", f" {{{'a = 1, ' * 40}z}} : f32 loc")
    view = user.open(write_log(tmp_path / "a.log", ("p", long))).tabs.diff.view
    assert not view.horizontalScrollBar().isVisible()
    bar = view.verticalScrollBar()
    bar.setValue(3)  # the first long line
    user.click(view.viewport(), QPoint(200, int(1.5 * view.metrics.row)))
    assert view.selected_text().startswith("    %0 = arith.subf %a, %b {a = 1")
    user.press(view, Qt.Key.Key_End)
    assert bar.value() == bar.maximum() == len(view.items) - bar.pageStep()
    assert bar.pageStep() < view.metrics.rows


def test_tab_reaches_every_control(qtbot, panel):
    page, stages = panel.tabs.diff, panel.stages
    panel.setFocus()
    assert stages.table.view.hasFocus()
    seen = set()
    for _ in range(80):
        qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
        seen.add(QApplication.focusWidget())
    assert seen >= {
        *(panel.runs.chooser, panel.runs.compare, panel.tabs.pin),
        *(stages.changed_only, stages.functions, stages.table.filter),
        *(page.short_types, page.stacked, page.fold, page.previous, page.next),
    }


def test_names_have_room_beside_the_source(user, workbench, panel):
    workbench.tabs.current().panes.split([workbench.tabs.current().panes.last_file()])
    stage = user.click_stage("symbol-dce")
    width = panel.stages.width()
    panel.subject.verdicts = [StageVerdict(stage.index, stage.label, "mismatch", "off")]
    panel.subject.verdicts_changed.emit()
    user.settle()
    assert panel.stages.width() == width
    assert panel.stages.table.view.columnWidth(1) > 220
    assert panel.tabs.tabBar().width() >= panel.tabs.tabBar().sizeHint().width()


def test_runs_say_how_they_differ_and_none_is_not_running(user, workbench, panel):
    chooser = panel.runs.chooser
    user.compile()
    assert chooser.currentText().endswith("a repeat of run 1")
    editor = workbench.nav.open_source(panel.run.source).editor
    editor.replace_text(panel.run.source_text.replace("arith.subi", "arith.xori"))
    user.compile()
    assert chooser.currentText().endswith("edited since run 2")
    editor.replace_text("not IR")
    user.compile()
    panel.subject.check()
    user.settle()
    assert (chooser.currentIndex(), chooser.placeholderText()) == (-1, "No recent run")


def test_two_runs_part_at_the_pass_that_an_extra_flag_adds(user, workbench, cases):
    user.add_pipeline("iree-opt", "cse")
    panel = user.compile(cases / "two_functions.mlir", pipeline="mine")
    user.compile(flags="--symbol-dce")
    assert panel.runs.chooser.currentText().endswith("mine, --symbol-dce")
    panel.runs.compare_menu.aboutToShow.emit()
    (other,) = panel.runs.compare_menu.actions()
    other.trigger()
    user.settle()
    comparison = workbench.view
    assert comparison.verdict.text() == "The runs first differ after symbol-dce."
    assert [pair.same for pair in comparison.table.rows()] == [True, True, False]
    assert comparison.page.summary.text() == "−1 +0"

    activate(workbench, panel)
    user.choose(panel.runs.chooser, "1. ")
    assert panel.run.options.flags == ()


def test_an_edit_marks_the_run_as_old_and_compiles_unsaved(user, workbench, panel):
    user.click_stage("symbol-dce")
    editor = workbench.nav.open_source(panel.run.source).editor
    editor.replace_text(panel.run.source_text.replace("arith.subi", "arith.xori"))
    user.settle()
    assert user.answer.state.text() == "Stale: the kernel has been edited since"
    user.compile()
    assert panel.current_stage.label == "symbol-dce"
    assert "arith.xori" in shown(panel.tabs.diff)


def test_verdicts_sit_beside_their_stages(user, panel):
    stage = user.click_stage("symbol-dce")
    panel.subject.verdicts = [StageVerdict(stage.index, stage.label, "mismatch", "off")]
    panel.subject.verdicts_changed.emit()
    user.settle()
    table = panel.stages.table
    assert table.current() == stage
    assert table.view.currentIndex().siblingAtColumn(2).data() == "mismatch"
    assert ("Verdict", "Simulated: off.") in panel.inspected.rows


def test_types_are_shortened_unless_they_have_changed():
    kind = "memref<8xf32, strided<[1], offset: {}>, #hivm.address_space<ub>>"
    line = f"cast %a : {kind.format(0)} to {kind.format(4)} extra"
    marks = [(at := line.index("4>"), at + 1), (len(line) - 5, len(line))]
    short, moved = shortened(line, marks)
    assert short == (
        "cast %a : memref<8xf32, strided<…>, ub> to "
        "memref<8xf32, strided<[1], offset: 4>, ub> extra"
    )
    assert [short[start:end] for start, end in moved] == ["4", "extra"]


def test_two_runs_differ_in_their_memory_plans(user, workbench, ascend, cases):
    panel = user.compile(cases / "kernels" / "rms_norm.mlir")
    user.compile(flags="--enable-auto-multi-buffer")
    panel.runs.compare_menu.aboutToShow.emit()
    panel.runs.compare_menu.actions()[0].trigger()
    user.settle()
    before, after = workbench.view.memory.text().removeprefix("UB: ").split(" → ")
    assert before != after
    assert "bytes in" in before
