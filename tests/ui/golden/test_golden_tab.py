import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QPushButton
from tests.golden.kernels import kernel, tensor

from opscope.ui.views.accuracy import shown_pair
from opscope.ui.views.golden import options_for

T = tensor("?,8", "f16")
KERNEL = kernel({"%x": T, "%y": T}, ("exp", ["%x"], T), ("mul.Tensor", ["%0", "%y"], T))


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "核 1.mlir").write_text(KERNEL)
    return path


@pytest.fixture
def view(workbench, settle, click_action, path):
    workbench.open_path(path)
    click_action("golden.open")
    settle()
    return workbench.tabs.current()


@pytest.fixture
def click(qtbot, settle):
    def click_(button):
        assert button.isEnabled()
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        settle()

    return click_


@pytest.fixture
def pick(monkeypatch):
    """Answers the system's file dialogs."""

    def pick_(path):
        for name in ("getOpenFileName", "getSaveFileName"):
            monkeypatch.setattr(QFileDialog, name, lambda *_: (str(path), ""))
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))

    return pick_


def test_chosen_inputs_are_shown_saved_and_kept_for_check(
    qtbot, workbench, settle, view, click, pick, path, tmp_path
):
    assert "%x is [37, 8]" in view.status.text()
    qtbot.keyClicks(view.form.sizes, "5")
    qtbot.keyClicks(view.tensors.distribution, "z")
    settle()
    np.save(file := tmp_path / "y.npy", y := np.arange(40, dtype="f2").reshape(5, 8))
    view.tensors.table.select(view.tensors.table.rows()[1])
    pick(file)
    click(view.tensors.file_button)
    rows = view.tensors.table.rows()
    assert [row.source for row in rows] == ["zeros", str(file), "NumPy golden"]
    assert (rows[2].statistics.most, rows[2].statistics.mean) == (39, 19.5)
    pick(tmp_path / "out")
    click(view.save_button)
    np.testing.assert_array_equal(np.load(tmp_path / "out/output_0.npy"), y)

    workbench.tabs.close_view(view)
    options = options_for(workbench, path)
    assert (options.dims, options.inputs) == ((5,), ("", str(file)))


def test_the_saved_script_serves_as_ones_own(view, click, pick, tmp_path):
    (expected,) = view.report.golden.outputs
    view.pages.setCurrentWidget(view.script)
    pick(script := tmp_path / "mine.py")
    click(view.script.save_button)
    assert script.read_text() == view.script.editor.text()
    script.write_text(script.read_text().replace("return [v1]", "return [-v1]"))
    click(view.own_script_button)
    assert view.tensors.table.rows()[-1].source == "mine.py"
    np.testing.assert_array_equal(view.report.golden.outputs[0], -expected)


def test_a_value_opens_from_the_list_and_from_its_line(
    workbench, settle, view, click, click_action, path
):
    x, (output,) = view.report.golden.inputs[0], view.report.golden.outputs
    view.pages.setCurrentWidget(page := view.intermediates)
    settle()
    assert [(row.line, row.name) for row in page.table.rows()] == [(2, "%0"), (3, "%1")]
    click(page.plot_button)
    pair = shown_pair(workbench)
    np.testing.assert_array_equal(pair.golden, np.exp(x.astype(float)))
    np.testing.assert_array_equal(pair.actual, pair.golden.astype("f2"))

    workbench.open_source(path, 3)
    click_action("golden.value")
    settle()
    np.testing.assert_array_equal(shown_pair(workbench).actual, output)


def test_an_unsaved_unsupported_op_leads_to_its_line(
    qtbot, workbench, settle, view, click, path
):
    editor = workbench.open_source(path, 3).editor
    editor.selectAll()
    editor.insertPlainText(KERNEL.replace("aten.exp", "aten.i0"))
    settle()
    workbench.activate(view)
    settle()
    assert "torch.aten.i0 is not supported" in view.banner.text()
    assert not view.save_button.isEnabled()
    buttons = view.banner.findChildren(QPushButton)
    click(next(button for button in buttons if button.text() == "Go to line"))
    assert workbench.tabs.current().editor.line() == 2
