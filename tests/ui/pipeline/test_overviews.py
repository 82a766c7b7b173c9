"""Where stages come from, and the views across all of them."""

import gc

import pytest
from PySide6.QtCore import Qt
from tests.pipeline.kernels import HIVM
from tests.ui.driving import (
    close,
    said,
    turn_to,
)

from opscope.base import Settings, Task, find_tool, run_process


@pytest.fixture
def dump(cases):
    def run(*flags):
        tool = find_tool("iree-opt", Settings())
        passes = "--pass-pipeline=builtin.module(cse,func.func(lower-affine),cse)"
        argv = [tool, cases / "two_functions.mlir", passes, "--mlir-disable-threading"]
        return run_process([*argv, *flags], task=Task(), timeout=100).stderr

    return run


def lit_lines(page):
    lines = page.view.document.listings[-1].lines
    return [lines[number] for number in sorted(page.view.lit[-1])]


def test_a_cut_crlf_log_with_other_output(user, dump, tmp_path):
    text = dump("--mlir-print-ir-after-all", "--mlir-print-debuginfo")
    text = "make: 编译\n" + text[: text.rindex("arith.")]
    (tmp_path / "构建 1.txt").write_bytes(text.replace("\n", "\r\n").encode())
    panel = user.open(tmp_path / "构建 1.txt")
    assert "cut short: 1" in said(user.workbench)
    assert panel.tabs.diff.summary.text() == "the log lacks the IR before it"
    user.click_stage("lower-affine")
    assert panel.tabs.diff.left_caption.text().startswith("− Previous dump")
    view = panel.tabs.diff.view
    user.click_item(view, view.items.index((view.document.diff.changes[0].start, 0)))
    assert panel.lineage.caption.text().startswith("two_functions.mlir:3 became")
    user.press(view, Qt.Key.Key_Return)
    assert "affine.apply" in user.workbench.view.editor.textCursor().block().text()


def test_a_dump_folder(user, dump, tmp_path):
    dump("--mlir-print-ir-after-all", f"--mlir-print-ir-tree-dir={tmp_path / 'tree'}")
    panel = user.open(tmp_path / "tree")
    changed = {(s.label, s.function) for s in panel.stages.table.rows()}
    assert changed == {("cse", ""), *(("lower-affine", f) for f in ("first", "second"))}


def test_closing_the_panel_removes_its_dumps(user, workbench, cases):
    panel = user.compile(cases / "two_functions.mlir", pipeline="linalg")
    folder = panel.run.folder.path
    assert folder.is_dir()
    close(workbench, panel)
    del panel
    user.settle()
    user.qtbot.wait(1)
    gc.collect()
    assert not folder.exists()


def test_op_counts_and_search_lead_to_a_stage(user, ascend):
    panel = user.look_at("rms_norm")
    assert panel.run.status == "stopped"
    user.click(panel.toggles[panel.op_counts])
    counts = panel.op_counts.counts["hivm"]
    first = next(n for n, count in enumerate(counts) if count)
    user.click_plot(panel.op_counts.plot, first, 10)
    assert panel.current_stage.label == "convert-hfusion-to-hivm"

    user.press(
        panel.stages.table.view, Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier
    )
    assert panel.searching.query.hasFocus()
    user.qtbot.keyClicks(panel.searching.query, "hivm.hir.vreduce")
    user.settle()
    assert f"first appears in stage {first} " in panel.searching.answer.text()
    user.press(panel.searching.query, Qt.Key.Key_Return)
    assert "hivm.hir.vreduce" in panel.tabs.diff.view.selected_text()
    user.click_row(panel.searching.table, lambda step: step[2] == 0)
    assert panel.current_stage.label == "convert-hivm-to-std"


@pytest.mark.parametrize(
    ("kernel", "written", "became"),
    [
        ("rms_norm", "aten.sum", "hivm.hir.vreduce"),
        ("dot_exp.ttadapter", "math.exp", "hivm.hir.vexp"),
    ],
)
def test_lineage_both_ways(kernel, written, became, user, workbench, ascend):
    panel = user.look_at(kernel)
    source = panel.run.source_text.split("\n")
    number = next(n for n, line in enumerate(source) if written in line)
    user.click_stage("convert-hfusion-to-hivm")
    user.click_tab(panel.tabs, panel.tabs.ir)
    editor = workbench.nav.open_source(panel.run.source, number + 1).editor
    user.settle()
    (op,) = (line for line in lit_lines(panel.tabs.ir) if became in line)

    editor.go_to(1)
    assert lit_lines(panel.tabs.ir) == []
    view = panel.tabs.ir.view
    user.click_item(view, view.document.listings[0].lines.index(op))
    assert editor.marked_lines("selection") == {number + 1}
    user.press(view, Qt.Key.Key_Return)
    assert editor.textCursor().blockNumber() == number
    user.press(editor, Qt.Key.Key_Up)
    assert panel.selection.line[1] == number


def test_tiling_is_named_and_drawn(user, workbench, ascend):
    user.look_at("bias_softmax")
    view = turn_to(workbench, "tiling")
    user.settle()
    assert view.data.rows()[0].meaning.endswith("100 elements in 25 tiles")
    assert view.cut.text().startswith("100×1000 is cut into tiles of 4×1000")
    assert view.cores.caption.endswith("8 of 48 vector cores (AIV)")
    user.look_at("dynamic_axpy")
    view = turn_to(workbench, "tiling")
    user.settle()
    entries = view.kernels.rows()
    facts = {(e.tiling_key, e.block_dim, e.core_type) for e in entries}
    assert facts == {(0, 8, "AIV"), (1, 8, "AIV")}


def test_each_memory_of_a_triton_kernel(user, ascend):
    user.look_at("dot_exp.ttadapter")
    memory = turn_to(user.workbench, "memory")
    user.settle()
    user.choose(memory.chooser, "L1")
    # The two f16 operands, of 32x64 and 64x32.
    assert [buffer.size for buffer in memory.table.rows()] == [4096, 4096]
    assert memory.summary.text().startswith("L1 needs 8,192 of 524,288 bytes")


def test_the_bar_chooses_the_soc(user, ascend, tmp_path):
    (tmp_path / "k.mlir").write_text(HIVM)
    panel = user.compile(tmp_path / "k.mlir", soc="Ascend950PR_9589")
    assert panel.run.status == "stopped"
    assert "Ascend950PR_9589" in panel.run.text(-1)
    assert [s.label for s in panel.run.stages].count("hacc-append-device-spec") == 1


def test_a_tiny_kernel_is_drawn_and_worded_to_its_size(user, ascend, tmp_path):
    source, result = "!torch.vtensor<[64],ui8>", "!torch.vtensor<[64],f32>"
    path = tmp_path / "cast.mlir"
    path.write_text(
        f"func.func @k(%x: {source}) -> {result} {{\n"
        "  %t = torch.constant.int 6\n"
        "  %f = torch.constant.bool false\n"
        "  %n = torch.constant.none\n"
        f"  %0 = torch.aten.to.dtype %x, %t, %f, %f, %n : {source}, !torch.int,"
        f" !torch.bool, !torch.bool, !torch.none -> {result}\n"
        f"  return %0 : {result}\n}}\n"
    )
    user.compile(path)
    memory = turn_to(user.workbench, "memory")
    user.settle()
    loaded, *others = memory.table.rows()
    assert (loaded.value, loaded.dtype) == ("%x", "i8")
    assert {(buffer.value, buffer.location) for buffer in others} == {("", None)}
    assert memory.plot.canvas.getViewBox().viewRange()[1][1] < 1  # KiB
    tiling = turn_to(user.workbench, "tiling")
    user.settle()
    assert tiling.cut.text() == "64 fits into one tile. One block does all the work."
