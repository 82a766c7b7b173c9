"""Refusals, overflows, hangs and crashes, and the way from each to its cause."""

import dataclasses
import subprocess
import sys

import pytest
from PySide6.QtWidgets import QApplication, QFileDialog
from tests.ui.driving import activate, pick, said

HANGING_PASS = "normalize-last-dim-unaligned-tensor-op"


def fake_tool(folder, last_words):
    """No real pass crashes or stalls on demand."""
    tool = folder / "my-opt"
    tool.write_text(
        f"#!{sys.executable}\nimport os, sys, time\n"
        "sys.stdout = sys.stderr\n"
        "for name in 'cse', 'fold', 'boom':\n"
        "    print(f'// -----// IR Dump Before P ({name}) //----- //')\n"
        "    print('module {\\n}\\n', flush=True)\n"
        f"{last_words}\n"
    )
    tool.chmod(0o755)
    return tool


def test_a_refusal_leads_to_its_line_and_a_reproducer(
    user, workbench, ascend, tmp_path, monkeypatch
):
    workbench.nav.open_example("refused_matmul")
    user.settle()
    panel, page = user.panel, user.panel.tabs.diff
    assert panel.current_stage.failed
    assert page.right_caption.text() == "Input of convert-linalg-to-hfusion"
    lit = [page.view.document.listings[0].lines[n] for n in page.view.lit[0]]
    assert any("linalg.generic" in line for line in lit)
    assert [p.line for p in workbench.services.problems.in_file(panel.run.source)] == [
        3
    ]

    path = tmp_path / "复现 1.mlir"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    user.click_button(user.answer, "Go to line 3")
    editor = workbench.view.editor
    assert "torch.aten.mm" in editor.textCursor().block().text()
    activate(workbench, panel)
    user.click_button(user.answer, "Save Reproducer…")
    user.click_button(workbench.banner, "Copy command")
    command = QApplication.clipboard().text()
    again = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert "failed to legalize operation 'linalg.generic'" in again.stderr


def test_an_overflow_opens_on_its_memory_plan(user, workbench, ascend):
    workbench.nav.open_example("ub_overflow")
    user.settle()
    memory = workbench.view
    assert "it holds, in bytes: %x f32[?] (64,512), " in memory.advice.text()
    assert "at most 76% the size would fit" in memory.advice.text()
    assert memory.summary.text().startswith("UB needs 258,080 of 196,608 bytes")
    (above,) = (b for b in memory.table.rows() if b.writer == "hivm.hir.vmul")
    user.click_plot(memory.plot, above.first + 2, (above.end - 20_000) / 1024)
    assert memory.table.current() is above
    assert memory.selection.line[1] == 5  # the negation
    assert "past the capacity" in memory.inspected.text


def test_a_hang_is_stopped_and_pinned(user, workbench, ascend, cases):
    # The limit must outlast the passes before it, also on a busy machine.
    for limit in (2, 20):
        workbench.services.settings = dataclasses.replace(
            workbench.services.settings, time_limit=limit
        )
        panel = user.compile(cases / "kernels" / "pad_scatter.mlir")
        if panel.current_stage and panel.current_stage.label == HANGING_PASS:
            break
    assert f"{HANGING_PASS} ran into the time" in said(workbench)
    assert panel.tabs.diff.right_caption.text() == f"Input of {HANGING_PASS}"
    assert "time limit" in user.answer.sentence.text()


def test_a_crash_is_pinned(user, cases, tmp_path):
    user.add_pipeline(fake_tool(tmp_path, "os.kill(os.getpid(), 9)"), "cse")
    panel = user.compile(cases / "two_functions.mlir", pipeline="mine")
    assert user.answer.sentence.text() == "my-opt crashed (Killed) in boom"
    assert (panel.current_stage.label, panel.current_stage.failed) == ("boom", True)


def test_stages_arrive_while_it_runs_and_outlast_cancel(
    user, workbench, qtbot, click_action, cases, tmp_path
):
    user.add_pipeline(fake_tool(tmp_path, "time.sleep(600)"), "cse")
    workbench.nav.open_path(cases / "two_functions.mlir")
    pick(workbench, "pipeline", "mine")
    click_action("compile")
    qtbot.waitUntil(lambda: "boom" in user.answer.state.text(), timeout=60_000)
    qtbot.waitUntil(lambda: bool(user.panel.stages.table.rows()), timeout=60_000)
    click_action("cancel")
    user.settle()
    assert said(workbench).startswith("Cancelled")
    assert user.panel.tabs.diff.view.document.listings[0].lines == ["module {", "}"]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("func.func @f() {\n  nonsense\n}\n", "", "bad.mlir:2"),
        ("func.func @f() {\n  return\n}\n", "--no-such-flag", "--no-such-flag"),
    ],
)
def test_what_cannot_be_compiled_is_named(text, flags, message, user, tmp_path):
    (tmp_path / "bad.mlir").write_text(text)
    panel = user.compile(tmp_path / "bad.mlir", pipeline="linalg", flags=flags)
    assert message in user.answer.sentence.text()
    assert panel is None
