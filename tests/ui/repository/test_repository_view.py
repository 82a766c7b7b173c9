from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication
from tests.ascendc.operators import operator


def test_from_a_repository_to_the_code_of_a_key(workbench, settle, qtbot, tmp_path):
    root = tmp_path / "repo"
    operator(root / "a/plain", "Plain", stem="plain", dtypes="ge::DT_INT8")
    operator(
        root / "b/demo",
        tiling="context->SetTilingKey(3);",
        head='#include "worker.h"',
        body="\nif (TILING_KEY_IS(1)) {\nWorker<half> op;\n}"
        "\nif (TILING_KEY_IS(2)) {\nWorker<float> op;\n}\n",
        files={
            "op_kernel/worker.h": "\ntemplate <class T> struct Worker { Worker() {} };"
        },
    )
    view = workbench.nav.open_path(root)
    settle()
    assert view.subject.answer.text == "1 of 2 operators has errors: Demo"
    qtbot.keyClicks(view.query, "bf16")
    settle()
    (row,) = view.table.rows()
    view.table.select(row)
    assert [problem.rule for problem in view.problems.rows()] == ["key-missing"]

    qtbot.keyClick(view.query, Qt.Key.Key_Return)
    settle()
    page = workbench.view.keys_page
    page.table.select(page.table.rows()[1])
    settle()
    assert page.code_bar.lines[0].text() == "Runs Worker<T = float>"
    source = workbench.nav.open_source(row.path / "op_kernel/demo.cpp", 8, 2)
    settle()
    assert source.editor.dimmed == {4, 5, 6}
    assert "not built for key 2" in source.dim_note.text()
    assert ("    key 2", 7) in source.outline

    workbench.commands.trigger("edit.definition")
    settle()
    header = workbench.tabs.current().editor
    assert (header.path.name, header.editor.line()) == ("worker.h", 2)
    workbench.commands.trigger("edit.search")
    search = workbench.view
    qtbot.keyClicks(search.query, "worker<\r")
    settle()
    assert [match.line for match in search.table.rows()] == [5, 8]


def test_a_new_operator_passes_and_its_matrix_edits_the_opdef(
    workbench, settle, qtbot, tmp_path
):
    workbench.commands.trigger("new_operator")
    dialog = QApplication.activeModalWidget()
    dialog.folder.setText(str(tmp_path))
    dialog.inputs.setCurrentIndex(1)
    dialog.name.setText("FoldQKGrad")
    dialog.accept()
    assert "try FoldQkGrad" in dialog.complaint.text()
    dialog.name.setText("RowSum")
    dialog.accept()
    settle()
    assert workbench.view.subject.answer.level == "pass"
    assert not workbench.services.problems.all()

    view = workbench.nav.open_source(tmp_path / "row_sum/op_host/row_sum.cpp")
    settle()
    before, grid = view.text(), view.form.grids["Variants"].view
    grid.model().setData(grid.model().index(0, 2), "int8")
    settle()
    assert view.text() == before.replace("DT_BF16", "DT_INT8", 1)
    assert grid.model().index(0, 2).data() == "int8"
    view.editor.undo()
    assert view.text() == before
