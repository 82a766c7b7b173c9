"""What comes back at the next start, besides the tabs and their Cases."""

import numpy as np
import pytest
from tests.check.samples import SWAP
from tests.ui.driving import pick, subject

from opscope.base import Settings, save_settings, user_dir
from opscope.case import Case


@pytest.fixture
def rest(qtbot):
    return lambda window: qtbot.waitUntil(window.at_rest, timeout=120_000)


def test_the_axes_and_the_kind_of_error(open_window, tmp_path, rest):
    golden = np.ones((3, 4, 5), np.float32)
    np.save(tmp_path / "g.npy", golden)
    np.save(tmp_path / "a.npy", 2 * golden)
    first = open_window()
    first.nav.open_case(Case(tmp_path / "a.npy").changed(golden=tmp_path / "g.npy"))
    rest(first)
    page = first.view.panel.pages.map
    page.measure.setCurrentText("Relative error")
    page.axes.rows.setCurrentIndex(2)
    page.axes.columns.setCurrentIndex(0)
    page.axes.positions[1].spin.setValue(3)
    chosen = first.view.axes
    first.close()

    open_window(tmp_path).close()  # also over a start at which nobody looks
    second = open_window()
    second.commands.trigger("view.next")
    rest(second)
    plane = second.view.panel.pages.map.camera.plane
    assert (plane.projection, plane.measure) == (chosen, "relative")


def test_the_split(open_window, tmp_path, rest):
    (path := tmp_path / "swap.mlir").write_text(SWAP)
    first = open_window(path)
    pick(first, "device", "iree")
    first.commands.trigger("check.run")
    rest(first)
    first.commands.trigger("page.move")
    panes = first.tabs.current().panes
    panes.setSizes([800, 560])
    sizes = panes.sizes()
    first.close()
    (user_dir("state") / "window.ini").unlink()  # or it shrinks to the tests' screen

    panes = open_window().tabs.current().panes
    assert panes.pane_of(panes.pages["accuracy"]) is panes.left
    assert panes.sizes() == pytest.approx(sizes, abs=20)


def test_a_pasted_key(open_window, rest, qtbot):
    first = open_window()
    first.nav.open_example("row_scale")
    rest(first)
    decoder = first.view.keys_page.decoder
    decoder.entry.selectAll()
    qtbot.keyClicks(decoder.entry, "tilingKey=987654")
    rest(first)
    verdict = decoder.verdict.text()
    first.close()

    decoder = open_window().view.keys_page.decoder
    assert (decoder.entry.text(), decoder.verdict.text()) == (
        "tilingKey=987654",
        verdict,
    )


@pytest.mark.parametrize("trusted", [False, True])
def test_code_runs_again_only_in_a_trusted_folder(trusted, open_window, tmp_path, rest):
    save_settings(Settings(trusted_folders=(str(tmp_path),) * trusted))
    (path := tmp_path / "swap.mlir").write_text(SWAP)
    first = open_window(path)
    subject(first).change(device="iree", expect={"0": "-x"})
    first.commands.trigger("check.run")
    rest(first)
    first.close()

    second = open_window()
    assert bool(subject(second).result) == trusted
    for command in () if trusted else ("view.evidence", "report.save"):
        second.commands.trigger(command)
        assert "Press Check (F5)" in second.banner.text()
