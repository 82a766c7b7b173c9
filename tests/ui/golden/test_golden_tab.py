import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QPushButton
from tests.golden.kernels import kernel, tensor
from tests.ui.driving import activate, field

T = tensor("?,8", "f16")
KERNEL = kernel({"%x": T, "%y": T}, ("exp", ["%x"], T), ("mul.Tensor", ["%0", "%y"], T))


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "核 1.mlir").write_text(KERNEL)
    return path


@pytest.fixture
def view(workbench, settle, click_action, path):
    workbench.nav.open_path(path)
    click_action("golden.open")
    settle()
    return workbench.view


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

    options = view.subject.case.golden_options
    assert (options.dims, options.inputs) == ((5,), ("", str(file)))


def test_the_saved_script_serves_as_ones_own(
    workbench, settle, view, click, pick, tmp_path
):
    (expected,) = view.report.golden.outputs
    view.pages.setCurrentWidget(view.script)
    pick(script := tmp_path / "mine.py")
    click(view.script.save_button)
    assert script.read_text() == view.script.editor.text()
    script.write_text(script.read_text().replace("return [v1]", "return [-v1]"))
    field(workbench, "reference").textActivated.emit("against a script…")
    settle()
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
    pair = workbench.view.panel.pair
    np.testing.assert_array_equal(pair.golden, np.exp(x.astype(float)))
    np.testing.assert_array_equal(pair.actual, pair.golden.astype("f2"))

    workbench.nav.open_source(path, 3)
    click_action("golden.value")
    settle()
    np.testing.assert_array_equal(workbench.view.panel.pair.actual, output)


def test_an_unsaved_unsupported_op_leads_to_its_line(
    qtbot, workbench, settle, view, click, path
):
    editor = workbench.nav.open_source(path, 3).editor
    editor.selectAll()
    editor.insertPlainText(KERNEL.replace("aten.exp", "aten.i0"))
    settle()
    activate(workbench, view)
    settle()
    assert "torch.aten.i0 is not supported" in view.banner.text()
    assert not view.save_button.isEnabled()
    buttons = view.banner.findChildren(QPushButton)
    click(next(button for button in buttons if button.text() == "Go to line"))
    assert workbench.view.editor.line() == 2
