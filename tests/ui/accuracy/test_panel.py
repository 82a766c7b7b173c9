import gc
import weakref

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel
from tests.ui.driving import close, gallery

from opscope.accuracy import STANDARDS, Context, Tiling
from opscope.base import Settings
from opscope.case import Criteria


def kinds(panel):
    return [line.kind.text() for line in panel.findings.lines]


def said(panel):
    return " ".join(line.text.text() for line in panel.findings.lines)


def choose(panel, start):
    (action,) = (a for a in panel.menu.actions() if a.text().startswith(start))
    action.trigger()


@pytest.fixture
def example(workbench, settle):
    def open_(name):
        workbench.nav.open_example(name)
        settle()
        return workbench.view.panel

    return open_


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("tail_tile", "tail"),
        ("nz_output", "layout"),
        ("idle_core", "core"),
        ("softmax_overflow", "overflow"),
    ],
)
def test_each_triage_example_names_its_made_up_fault(example, name, cause):
    panel = example(name)
    assert panel.header.verdict.text() == "FAIL"
    assert kinds(panel)[0] == cause
    assert panel.pages.map.heatmaps.captions[1].text.startswith("made_up")


def test_a_click_on_a_cause_shows_it(example, click, open_page):
    panel = example("tail_tile")
    open_page(panel, "Details")
    click(panel.findings.lines[0].text)
    page = panel.pages.map
    assert page.isVisible()
    assert page.heatmaps.captions[2].text == "Mismatches"
    assert page.camera.window.columns == range(800, 1000)
    assert len(page.heatmaps.maps[2].picture.lines["tiles"]) == 3  # 832, 896 and 960


def test_the_plots_open_on_the_slice_of_a_fault_and_outline_it(example, qtbot, settle):
    page = example("attention_head").pages.map
    assert page.axes.projection.fixed == (1, 4, None, None)
    assert page.heatmaps.maps[2].picture.regions == [(21, 0, 22, 32)]
    assert np.argwhere(page.slices.shares).tolist() == [[1, 4]]
    qtbot.mouseClick(page.slices, Qt.MouseButton.LeftButton, pos=QPoint(2, 2))
    settle()
    assert page.axes.projection.fixed == (0, 0, None, None)
    assert page.heatmaps.maps[2].picture.regions == []


def test_rows_that_are_wrong_in_every_head_are_drawn_as_rows(show, pair):
    golden, actual = pair(2, 400, 8, 64)
    actual[:, 320:333] = 0
    page = show(golden, actual).pages.map
    assert (page.axes.projection.rows, page.axes.projection.columns) == (1, 3)
    assert page.heatmaps.maps[2].picture.regions == [(320, 0, 13, 64)]


def test_a_scale_is_shown_in_the_density_plot(show, pair, click):
    golden, actual = pair(50, 60)
    panel = show(golden, actual * 2)
    click(panel.findings.lines[0].buttons[0])
    assert kinds(panel)[0] == "scale"
    assert panel.pages.density.isVisible()


def test_a_reinterpretation_is_applied_labelled_and_undone(example, click):
    panel = example("nz_output")
    click(panel.findings.lines[0].buttons[1])
    assert panel.header.verdict.text() == "PASS if reinterpreted"
    assert "FRACTAL_NZ" in said(panel)
    assert not panel.pages.map.heatmaps.raster.wrong.any()
    click(panel.findings.lines[0].buttons[0])
    assert panel.header.verdict.text() == "FAIL"


def test_a_correct_result_has_no_cause(show, pair):
    panel = show(*pair(30, 40))
    assert panel.header.verdict.text() == "PASS"
    assert not panel.findings.isVisible()


def test_typing_a_tolerance_updates_verdict_and_plots(qtbot, show, pair, settle):
    golden, actual = pair(30, 40)
    actual[3, 4] += 0.25
    panel, changes = show(golden, actual), []
    panel.criteria_changed.connect(changes.append)
    qtbot.keyClicks(panel.header.atol, "3e-")
    settle()
    assert panel.header.summary.text() == "atol must be a number such as 1e-3"
    qtbot.keyClicks(panel.header.atol, "1")
    settle()
    assert panel.header.verdict.text() == "PASS"
    assert not panel.pages.map.heatmaps.raster.wrong.any()
    assert changes == [Criteria(atol=0.3)]
    qtbot.keyClicks(panel.header.rtol, "5")
    settle()
    assert "all-zero output would also pass" in said(panel)


def test_standards_stand_side_by_side_and_one_can_be_chosen(
    qtbot, show, pair, open_page, settle
):
    panel = show(*pair(30, 40))
    open_page(panel, "Standards")
    table = panel.pages.standards
    verdicts = {verdict.standard: verdict for verdict in table.rows()}
    assert set(verdicts) == set(STANDARDS)
    assert [verdicts[n].passed for n in ("default", "numpy", "three-way-l0")] == [
        True,
        False,
        None,
    ]
    table.select(verdicts["numpy"])
    qtbot.keyClick(table.view, Qt.Key.Key_Return)
    settle()
    assert panel.header.standard.currentText() == "numpy.testing"
    assert panel.header.verdict.text() == "FAIL"


def test_a_three_way_standard_asks_for_its_third_output(
    show, pair, click, settle, tmp_path, monkeypatch
):
    golden, actual = pair(30, 40)
    actual.tofile(tmp_path / "gpu.bin")
    panel = show(golden, actual)
    panel.header.standard.setCurrentText("Three-way ratios, L1")
    settle()
    assert panel.header.verdict.text() == "No verdict"
    assert "--third" not in said(panel)
    answer = (str(tmp_path / "gpu.bin"), "")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: answer)
    click(panel.findings.lines[0].buttons[0])
    assert panel.header.verdict.text() == "PASS"
    assert panel.comparison.standard == "three-way-l1"


def test_a_second_run_reveals_a_race(workbench, show, pair, settle, tmp_path):
    golden, first = pair(64, 64)
    second = first.copy()
    first[10, 16:32], second[40, 32:48] = 0, 0
    np.save(tmp_path / "second.npy", second)
    np.save(tmp_path / "other.npy", second[:5])
    panel = show(golden, first)
    panel.load_further("second_run", str(tmp_path / "other.npy"))
    settle()
    assert "[5, 64]" in workbench.banner.text()
    panel.load_further("second_run", str(tmp_path / "second.npy"))
    settle()
    assert "second run differs in 32 elements" in said(panel)


def test_a_float64_golden_says_what_the_dtype_explains(show, pair):
    golden, actual = pair(30, 40)
    panel = show(golden, actual, context=Context(exact=golden.astype(np.float64)))
    assert "the dtype alone explains 100%" in panel.header.metrics.text()
    assert "against float64, the RMSE is" in panel.pages.facts.toPlainText()


def test_the_worst_elements_lead_to_their_cells(
    qtbot, workbench, show, pair, open_page, settle
):
    golden, actual = pair(4, 300, 200)
    actual[1, 20, 30], actual[3, 250, 150] = 100, 50
    panel = show(golden, actual)
    open_page(panel, "Worst elements")
    table = panel.pages.worst
    assert [e.index for e in table.rows()[:2]] == [(1, 20, 30), (3, 250, 150)]
    table.select(table.rows()[1])
    settle()
    assert panel.pages.map.heatmaps.selected == (250, 150)
    assert "0x5240" in workbench.view.details.toPlainText()
    qtbot.keyClick(table.view, Qt.Key.Key_Return)
    settle()
    page = panel.pages.map
    assert page.isVisible()
    assert page.axes.positions[0].spin.value() == 3
    assert page.heatmaps.maps[1].cell_texts()[250, 150] == "50"


def test_a_click_on_a_profile_goes_to_that_slice(qtbot, show, pair, open_page, settle):
    panel = show(*pair(5, 30, 40))
    open_page(panel, "Profiles")
    profiles = panel.pages.profiles
    middle = profiles.mapFromScene(profiles.boxes[0].sceneBoundingRect().center())
    qtbot.mouseClick(profiles.viewport(), Qt.MouseButton.LeftButton, pos=middle)
    settle()
    assert panel.pages.map.isVisible()
    assert panel.pages.map.camera.plane.projection.fixed == (2, None, None)


def test_the_users_tiling_reaches_the_causes(qtbot, show, pair, settle):
    golden, actual = pair(20, 1000)
    actual[:, 960:] = 0
    panel = show(golden, actual)
    panel.pages.map.grid.enter.trigger()
    dialog = QApplication.activeModalWidget()
    qtbot.keyClicks(dialog.tile, "x")
    qtbot.keyClick(dialog.tile, Qt.Key.Key_Return)
    assert "is not a shape" in dialog.problem.text()
    dialog.tile.setText("120")
    qtbot.keyClick(dialog.tile, Qt.Key.Key_Return)
    settle()
    assert "8 whole tiles of 120" in said(panel)


def test_decoded_tiling_data_goes_to_the_next_panel_or_the_last(
    workbench, show, pair, settle
):
    golden, actual = pair(20, 1000)
    actual[:, 960:] = 0

    def use_tiling(source, fields):
        workbench.nav.use_tiling(Tiling.from_fields(fields, source))

    use_tiling("Tiling from a.bin", {"tileLength": 120})
    panel = show(golden, actual)
    assert "tiles of 120" in said(panel)
    gallery(workbench)
    use_tiling("Tiling from b.bin", {"tileLength": 96})
    settle()
    assert panel.isVisible()
    assert "tiles of 96" in said(panel)
    assert workbench.view.panel.pair.actual is actual


def test_png_export_and_the_copied_summary(example, tmp_path, monkeypatch):
    panel, path = example("tail_tile"), tmp_path / "误差 图.png"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    choose(panel, "Export")
    shown = panel.pages.map.heatmaps.grab().toImage()
    assert QImage(str(path)).convertToFormat(shown.format()) == shown
    choose(panel, "Copy")
    assert QApplication.clipboard().text() == panel.comparison.report()


def test_unequal_shapes_and_empty_tensors_get_a_message(show, pair):
    golden, actual = pair(3, 4)
    panel = show(golden, actual.T)
    assert panel.comparison is None
    assert any("[4, 3]" in each.text() for each in panel.message.findChildren(QLabel))
    assert show(golden[:0], actual[:0]).header.verdict.text() == "PASS"
    assert not panel.pages.isVisible()


def test_a_cancelled_comparison_can_be_started_again(workbench, show, settle):
    golden = np.broadcast_to(np.float32(1), (2048, 4096))
    panel = show(golden, golden, wait=False)
    workbench.jobs.cancel_all()
    settle()
    assert panel.comparison is None
    choose(panel, "Compare again")
    settle()
    assert panel.header.verdict.text() == "PASS"


def test_closing_the_tab_frees_its_tensors(workbench, show, pair, open_page):
    golden, actual = pair(30, 40)
    panel, alive = show(golden, actual), weakref.ref(actual)
    open_page(panel, "Profiles")
    close(workbench, workbench.view)
    del panel, actual
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert alive() is None


def test_every_page_follows_the_theme(workbench, show, pair, open_page):
    panel = show(*pair(30, 40))
    open_page(panel, "Histograms")
    for theme, is_light in (("dark", False), ("light", True)):
        workbench.services.change_settings(Settings(theme=theme))
        for title in ("Heatmaps", "Profiles", "Histograms", "Density"):
            open_page(panel, title)
            corner = panel.pages.picture().grab().toImage().pixelColor(1, 1)
            assert (corner.lightness() > 128) == is_light


def test_a_box_among_noise_opens_on_its_slice_with_the_overview(show):
    golden, noise = np.random.default_rng(0).standard_normal((2, 4, 6, 40, 64))
    actual = golden + 0.002 * noise
    actual[1, ..., 48:] *= 1.3
    page = show(golden.astype("f2"), actual.astype("f2")).pages.map
    assert page.axes.projection.fixed == (1, 0, None, None)
    assert page.heatmaps.maps[2].picture.regions == [(0, 48, 40, 16)]
    assert page.slices.shares.shape == (4, 6)
