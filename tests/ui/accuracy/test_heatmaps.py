import ml_dtypes
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from opscope.accuracy import Context, Tiling
from opscope.tensors import dtype_named, round_to
from opscope.ui.views.accuracy._colours import SPECIALS
from opscope.ui.widgets import Details


def inspected(workbench):
    return workbench.view.details.toPlainText()


def test_one_bad_element_in_64_million_shows_and_can_be_clicked(
    workbench, show, pointer, settle
):
    golden = np.broadcast_to(np.linspace(1, 2, 8192, dtype=np.float32), (8192, 8192))
    actual = np.tile(golden[0].astype(ml_dtypes.bfloat16), (8192, 1))
    actual[5003, 1234] = 7
    panel = show(golden, actual)
    mouse = pointer(panel)

    place = mouse.at(5003, 1234)
    oranges = mouse.oranges()
    assert len(oranges) > 40
    assert np.abs(oranges - place.toTuple()).max() < 12

    mouse.click(place + QPoint(2, -2))
    assert "Element [5003, 1234]" in inspected(workbench)

    mouse.scroll(place, 8)
    coarse = panel.pages.map.heatmaps.raster.cell
    settle()
    assert panel.pages.map.heatmaps.raster.cell < coarse

    for _ in range(5):
        mouse.scroll(mouse.at(5003, 1234), 3)
        assert len(mouse.oranges())
    settle()
    assert panel.pages.map.heatmaps.maps[1].cell_texts()[5003, 1234] == "7"


def test_zoom_and_pan_move_all_three_heatmaps(show, pair, pointer):
    panel = show(*pair(200, 300))
    mouse, page = pointer(panel), panel.pages.map
    place = mouse.at(150, 100, box=0)
    mouse.scroll(place, 7)
    assert len(page.camera.window.columns) < 50
    assert (mouse.at(150, 100, box=0) - place).manhattanLength() < 15

    start, before = mouse.at(150, 100, box=1), mouse.at(150, 100)
    mouse.drag(start, start + QPoint(-40, -30))
    assert (mouse.at(150, 100) - before - QPoint(-40, -30)).manhattanLength() <= 2
    ranges = [box.viewRange() for box in page.heatmaps.maps]
    assert ranges[0] == ranges[1] == ranges[2]

    mouse.scroll(place, -20)
    assert page.camera.window == (range(200), range(300))
    mouse.drag(mouse.at(50, 60), mouse.at(100, 120), Qt.MouseButton.RightButton)
    rows, columns = page.camera.window
    ends = rows.start, rows.stop, columns.start, columns.stop
    assert ends == pytest.approx((50, 101, 60, 121), abs=2)


def test_hovering_reads_out_and_a_click_asks_who_wrote_it(workbench, show, pointer):
    golden = np.arange(48, dtype=np.float16).reshape(6, 8)
    actual = golden.copy()
    actual[2, 5] = -1.5
    panel = show(
        golden, actual, describe=lambda index: Details("", [("Core", f"AIV{index[0]}")])
    )
    mouse, selected = pointer(panel), []
    panel.element_selected.connect(selected.append)
    mouse.move(mouse.at(0, 0))
    mouse.move(mouse.at(2, 5))
    readout = panel.pages.map.readout.text()
    assert readout.startswith("[2, 5]   golden 21   actual -1.5   error 22.5")
    assert readout.endswith("mismatch")

    mouse.click(mouse.at(2, 5))
    assert selected == [(2, 5)]
    for text in ("0xBE00", "1 01111 1000000000", "byte 42", "AIV2"):
        assert text in inspected(workbench)


def test_the_keyboard_walks_zooms_and_fits(qtbot, workbench, show, pair, click):
    golden, actual = pair(300, 400)
    actual[299, 17] = 9
    page = show(golden, actual).pages.map
    click(page.worst_button)
    assert page.heatmaps.maps[1].cell_texts()[299, 17] == "9"
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Up, *[Qt.Key.Key_Right] * 10):
        qtbot.keyClick(workbench.focusWidget(), key)
    assert "Element [298, 27]" in inspected(workbench)
    assert 27 in page.camera.window.columns
    qtbot.keyClick(page.heatmaps, Qt.Key.Key_Home)
    assert page.camera.window == (range(300), range(400))
    qtbot.keyClick(page.heatmaps, Qt.Key.Key_Plus)
    assert len(page.camera.window.columns) == pytest.approx(200, abs=1)


def test_nan_and_the_infinities_have_their_own_colours(show, pair, pointer):
    golden, actual = pair(20, 40)
    actual[5, 5], actual[10, 10], actual[15, 15] = np.nan, np.inf, -np.inf
    panel = show(golden, actual)
    mouse = pointer(panel)
    colours = [mouse.colour(mouse.at(n, n, box=1)) for n in (5, 10, 15)]
    assert colours == list(SPECIALS.values())
    legends = panel.pages.map.heatmaps.legends
    assert [list(each.swatches) for each in legends[:2]] == [[], list(SPECIALS)]


@pytest.mark.parametrize(
    ("measure", "number"),
    [("Absolute error", "2"), ("Relative error", "0.5"), ("Error in ULP", "512")],
)
def test_each_measure_of_error(show, settle, measure, number):
    golden = np.full((2, 2), 4, np.float16)
    page = show(golden, golden + np.float16([[0, 2], [0, 0]])).pages.map
    page.measure.setCurrentText(measure)
    settle()
    assert page.heatmaps.maps[2].cell_texts()[0, 1] == number
    assert page.heatmaps.captions[2].text == measure


def test_any_two_axes_with_the_others_by_slider_or_at_their_worst(show, pair, settle):
    golden, actual = pair(3, 5, 7, 9)
    actual[2, 1, 4, 6] = 0
    page = show(golden, actual).pages.map

    def wrong_cells():
        settle()
        return np.argwhere(page.heatmaps.raster.wrong).tolist()

    assert wrong_cells() == [[4, 6]]
    page.axes.positions[0].slider.setValue(1)
    assert wrong_cells() == []
    page.axes.positions[0].slider.setValue(2)
    assert wrong_cells() == [[4, 6]]
    page.axes.rows.setCurrentText("Rows: axis 1")
    assert wrong_cells() == [[1, 6]]
    page.axes.columns.setCurrentText("Columns: axis 1")  # so the two swap
    assert wrong_cells() == [[6, 1]]
    assert [p.isVisible() for p in page.axes.positions.values()] == [1, 0, 1, 0]


def test_one_dimension_folds_at_any_width_or_is_a_line(
    workbench, show, pair, settle, pointer
):
    golden, actual = pair(1000)
    actual[99::100] = 0
    panel = show(golden, actual)
    page = panel.pages.map
    page.axes.fold.setValue(100)
    settle()
    assert np.argwhere(page.heatmaps.raster.wrong).tolist() == [
        [r, 99] for r in range(10)
    ]

    page.axes.rows.setCurrentText("Flat, as a line")
    settle()
    assert page.lines.isVisible()
    assert page.lines.marks.getData()[0].tolist() == [
        n + 0.5 for n in range(99, 1000, 100)
    ]
    mouse = pointer(panel)
    mouse.click(mouse.at(0, 499))
    assert "Element [499]" in inspected(workbench)


def test_overlays_follow_the_given_tiling_and_the_menu(show, pair):
    tiling = Tiling((32,), core_edges={0: (0, 5)}, source="simulated")
    golden, actual = pair(8, 64)
    page = show(golden, actual, context=Context(tiling=tiling)).pages.map
    box = page.heatmaps.maps[0]
    assert not box.picture.lines  # a result that passes is shown plain
    show(golden, -actual, context=Context(tiling=tiling))
    (tile,), (core,) = box.picture.lines["tiles"], box.picture.lines["cores"]
    assert tile.x1() == tile.x2() == pytest.approx(box.width() / 2)
    assert core.y1() == core.y2() == pytest.approx(box.height() * 5 / 8)
    assert "(simulated)" in page.readout.text()

    page.grid.toggles["tiles"].trigger()
    page.grid.toggles["bytes"].trigger()
    assert set(box.picture.lines) == {"bytes", "cores"}
    assert sum(line.dx() == 0 for line in box.picture.lines["bytes"]) == 3


def test_a_grid_line_does_not_cover_a_wrong_row(show, pair, pointer):
    golden, actual = pair(1024, 200)
    actual[500:524] = np.nan
    panel = show(golden, actual, context=Context(tiling=Tiling(cores=2)))
    assert panel.pages.map.heatmaps.maps[2].picture.lines["cores"]
    mouse = pointer(panel)
    across = {mouse.colour(mouse.at(512, 100) + QPoint(0, n)) for n in (-1, 0, 1)}
    assert across == {SPECIALS["NaN"]}


@pytest.mark.parametrize("axis", [0, 1])
def test_a_wrong_last_row_shows_when_it_is_alone_in_its_cell(show, pair, pointer, axis):
    def show_rows(count):
        golden, actual = pair(count, 40)
        actual[-1] = 0
        return show(*(np.moveaxis(array, 0, axis) for array in (golden, actual)))

    heatmaps = show_rows(4000).pages.map.heatmaps
    count = next(n for n in range(4000, 4100) if n % heatmaps.raster.cell[axis] == 1)
    panel = show_rows(count)
    if count % heatmaps.raster.cell[axis] != 1:  # the cells have just grown by one
        panel = show_rows(count + -(count - 1) % heatmaps.raster.cell[axis])
    assert len(pointer(panel).oranges()) > 100


def test_the_note_on_cells_follows_the_windows_size(workbench, show, pair, settle):
    page = show(*pair(2, 3000)).pages.map
    before = page.heatmaps.raster.cell[1]
    workbench.resize(2400, 768)
    settle()
    each = page.heatmaps.raster.cell[1]
    assert each < before
    assert f"the worst of {each} elements" in page.readout.text()


def test_zoom_and_selection_outlast_a_new_result_of_the_same_shape(
    workbench, show, pair, click
):
    golden, actual = pair(100, 100)
    broken = actual.copy()
    broken[70, 30] = 0
    page = show(golden, broken).pages.map
    click(page.worst_button)
    window = page.camera.window
    show(golden, actual)
    assert page.camera.window == window
    assert "within the tolerance" in inspected(workbench)
    show(*pair(5, 6))
    assert page.camera.window == (range(5), range(6))
    assert not inspected(workbench).strip()


def odd_pairs():
    values = np.random.default_rng(0).uniform(0.5, 3, (6, 10))
    for dtype in map(dtype_named, ("hifloat8", "int4", "bool", "complex64")):
        yield round_to(values, dtype), round_to(values[::-1], dtype)
    yield np.array(1.0), np.array(2.0)
    yield np.ones((1, 1, 1)), np.ones((1, 1, 1))
    yield np.ones((2,) * 6), np.zeros((2,) * 6)
    yield values.T, np.asfortranarray(values.T + 1).astype(">f4")
    yield np.full(9, np.nan), np.full(9, np.inf)
    yield np.array([1.7e308, -1.7e308, 5e-324]), np.array([-1.7e308, 0, 0])
    yield np.array([2**63 - 1, 0]), np.array([2**63 - 2, -(2**63)])
    yield np.full(3, 1e-320), np.full(3, 2e-320)


@pytest.mark.filterwarnings("error")
def test_odd_types_shapes_and_values_draw_on_every_page(workbench, show, settle):
    for golden, actual in odd_pairs():
        panel = show(golden, actual)
        pages = panel.pages
        pages.map.go_to_worst()
        settle()
        assert inspected(workbench).startswith("Element"), (golden.dtype, golden.shape)
        assert pages.map.heatmaps.raster.wrong.any() == bool(
            panel.comparison.mismatches
        )
        pages.map.axes.rows.setCurrentText("Flat, as a line")
        for at in reversed(range(5)):
            pages.setCurrentIndex(at)
            settle()
            assert pages.picture().isVisible()
        pages.map.axes.rows.setCurrentIndex(0)
