import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QLabel, QPushButton

from opscope.case import Case, Criteria, ReadOptions


def show_files(workbench, golden, actual, **choices):
    workbench.nav.open_case(Case(actual, golden=golden, **choices))
    return workbench.view


@pytest.fixture
def open_files(workbench, settle):
    """As a drop on the window does. Gives the dialog, if one is needed."""

    def open_(*paths):
        workbench.nav.open_paths(paths)
        settle()
        return QApplication.activeModalWidget()

    return open_


def test_two_npy_files_are_compared_at_once_whatever_their_order(
    workbench, open_files, pair, tmp_path
):
    paths = tmp_path / "<b>输出 1.npy", tmp_path / "expected.npy"
    for path, array in zip(paths, reversed(pair(8, 9)), strict=True):
        np.save(path, array)
    assert open_files(*paths) is None
    view = workbench.view
    assert view.panel.header.verdict.text() == "PASS"
    assert view.panel.pages.map.heatmaps.captions[1].text == "<b>输出 1.npy"
    assert view.subject.case == Case(paths[0], golden=paths[1])


def test_raw_files_are_described_with_a_live_preview(
    qtbot, workbench, open_files, pair, tmp_path, settle, click
):
    _, values = pair(20, 30)
    paths = tmp_path / "golden.bin", tmp_path / "z.bin"
    for path in paths:
        values.tofile(path)
    dialog = open_files(*paths)
    assert not dialog.compare.isEnabled()
    assert "no known dtype" in dialog.status.text()
    assert "--" not in dialog.status.text()

    dialog.golden.dtype.setCurrentText("float16")
    qtbot.keyClicks(dialog.shape, "20x31")
    settle()
    assert not dialog.compare.isEnabled()
    assert "1240 bytes" in dialog.status.text().replace(",", "")

    dialog.shape.setText("20, 30")
    settle()
    assert dialog.actual.values.text().startswith(
        f"float16 [20, 30]:  {values[0, 0]:.4g}"
    )
    assert not dialog.actual.picture.pixmap().isNull()
    click(dialog.compare)
    view = workbench.view
    assert view.panel.comparison.shape == (20, 30)
    assert view.subject.case.read_options == ReadOptions(
        shape=(20, 30), golden_dtype="float16"
    )


def test_the_reading_that_fits_best_is_offered_first(
    workbench, open_files, pair, tmp_path, click
):
    golden, actual = pair(20, 30)
    np.save(tmp_path / "golden.npy", golden)
    actual.tofile(tmp_path / "z.bin")
    dialog = open_files(tmp_path / "golden.npy", tmp_path / "z.bin")
    assert (
        dialog.suggestions[0].text()
        == "Try: Actual float16 (100% agree, values up to 2)"
    )
    click(dialog.suggestions[0])
    click(dialog.compare)
    assert workbench.view.panel.header.verdict.text() == "PASS"


def test_a_padded_layout_is_offered_and_its_padding_left_out(
    workbench, open_files, pair, tmp_path, click
):
    _, values = pair(20, 30)
    np.save(tmp_path / "golden.npy", values)
    padded = np.pad(values, ((0, 12), (0, 2)), constant_values=7)
    padded.reshape(32, 2, 16).transpose(1, 0, 2).tofile(tmp_path / "z.bin")
    dialog = open_files(tmp_path / "golden.npy", tmp_path / "z.bin")
    assert "FRACTAL_NZ" in dialog.suggestions[0].text()
    click(dialog.suggestions[0])
    click(dialog.compare)
    panel = workbench.view.panel
    assert panel.header.verdict.text() == "PASS"
    assert "424 elements of padding" in panel.findings.lines[0].text.text()


def test_one_file_asks_for_the_other_and_for_its_tensor(
    workbench, open_files, pair, tmp_path, settle, click
):
    golden, actual = pair(4, 5)
    np.save(tmp_path / "golden.npy", golden)
    np.savez(tmp_path / "run.npz", x=actual * 3, y=actual)
    dialog = open_files(tmp_path / "run.npz")
    assert dialog.golden.path.text() == ""
    dialog.golden.path.setText(str(tmp_path / "golden.npy"))
    settle()
    assert dialog.actual.member.isVisible()
    assert not dialog.compare.isEnabled()
    dialog.actual.member.setCurrentText("y")
    settle()
    click(dialog.compare)
    view = workbench.view
    assert (workbench.tabs.current().title, view.panel.header.verdict.text()) == (
        "run.npz:y",
        "PASS",
    )


def test_the_menu_command_opens_an_empty_dialog(click_action, settle):
    click_action("accuracy.compare")
    settle()
    dialog = QApplication.activeModalWidget()
    assert dialog.status.text() == "Choose both files."
    dialog.reject()


def test_an_unreadable_pair_says_why_and_can_be_described(
    workbench, pair, tmp_path, settle, click
):
    golden, actual = pair(20, 30)
    np.save(tmp_path / "golden.npy", golden)
    actual.tofile(tmp_path / "z.bin")
    view = show_files(workbench, tmp_path / "golden.npy", tmp_path / "z.bin")
    settle()
    texts = " ".join(each.text() for each in view.panel.message.findChildren(QLabel))
    assert "z.bin" in texts
    assert "float16" in texts
    (describe,) = (b for b in view.banner.findChildren(QPushButton) if b.text())
    click(describe)
    dialog = QApplication.activeModalWidget()
    click(dialog.suggestions[0])
    click(dialog.compare)
    assert view.panel.header.verdict.text() == "PASS"
    assert not view.banner.isVisible()


def test_a_third_output_outlasts_a_new_run_but_not_a_new_golden(
    workbench, pair, tmp_path, settle
):
    golden, actual = pair(4, 5)
    paths = tmp_path / "golden.npy", tmp_path / "actual.npy"
    np.save(paths[0], golden)
    np.save(paths[1], actual)
    panel = show_files(workbench, *paths, criteria=Criteria("three-way-l0")).panel
    settle()
    panel.load_further("third", str(paths[1]))
    settle()
    for path, verdict in zip(paths[::-1], ("FAIL", "No verdict"), strict=True):
        np.save(path, actual * 2)
        workbench.commands.trigger("check.run")
        settle()
        assert panel.header.verdict.text() == verdict


def test_a_large_file_may_be_cut_and_rewritten_while_it_is_shown(
    qtbot, workbench, tmp_path, settle, click
):
    values = np.ones((2048, 1100))
    paths = tmp_path / "golden.npy", tmp_path / "actual.npy"
    np.save(paths[0], values)
    values[2000, 1000] = 5
    np.save(paths[1], values)
    panel = show_files(workbench, *paths).panel
    settle()
    paths[1].write_bytes(b"")
    click(panel.pages.map.worst_button)
    assert panel.pages.map.heatmaps.maps[1].cell_texts()[2000, 1000] == "5"
    np.save(paths[1], np.ones_like(values))
    qtbot.waitUntil(lambda: panel.header.verdict.text() == "PASS", timeout=60_000)
