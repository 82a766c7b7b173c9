import collections
import dataclasses
import subprocess
import sys

import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QDialogButtonBox
from tests.check.samples import RIGHT, SWAP, settings_with
from tests.ui.driving import (
    activate,
    close,
    gallery,
    pick,
    said,
    subject,
)

from opscope.base import (
    CustomPipeline,
    Problem,
    load_settings,
    save_settings,
    user_dir,
    write_atomically,
)
from opscope.ui.model import examples
from opscope.ui.shell._palette import Palette
from opscope.ui.shell._settings_dialog import SettingsDialog
from opscope.ui.theme import colours

LEFT = Qt.MouseButton.LeftButton


def test_a_card_opens_the_users_own_copy(workbench, qtbot):
    original = next(e for e in examples() if e.name == "rms_norm").folder
    text = (original / "rms_norm.mlir").read_text()
    qtbot.mouseClick(gallery(workbench).cards["rms_norm"], LEFT)
    view = workbench.view
    qtbot.keyClicks(view.editor, " ")
    view.save()
    close(workbench, view)
    workbench.nav.open_example("rms_norm")
    assert workbench.view.text() == " " + text
    assert "edited copy" in workbench.view.banner.text()
    assert (original / "rms_norm.mlir").read_text() == text


def test_layout_files_and_choices_return(open_window, tmp_path):
    path = tmp_path / "a, 文件.mlir"
    path.write_text(SWAP)
    first = open_window(path)
    first.docks.reveal("Log")
    first.addDockWidget(Qt.DockWidgetArea.TopDockWidgetArea, first.docks.by_name["Log"])
    subject(first).change(block_dim=20, flags=("--a=1,2",), seed=7, expect={"0": "-x"})
    chosen = subject(first).case
    first.close()

    second = open_window()
    log = second.docks.by_name["Log"]
    assert second.dockWidgetArea(log) == Qt.DockWidgetArea.TopDockWidgetArea
    assert (second.view.path, subject(second).case) == (path, chosen)
    assert second.state.paths("recent") == [path]
    second.commands.trigger("view.reset")
    assert log.isHidden()


@pytest.mark.parametrize("device", ["iree", "npu"])
def test_the_last_result_returns_but_no_code_of_the_users_runs(
    device, open_window, tmp_path, qtbot
):
    save_settings(settings_with(npu=f"echo >> {tmp_path}/runs; {RIGHT}"))
    (path := tmp_path / "swap.mlir").write_text(SWAP)
    first = open_window(path)
    pick(first, "device", device)
    first.commands.trigger("check.run")
    qtbot.waitUntil(first.at_rest, timeout=120_000)
    answer = said(first)
    first.close()

    second = open_window()
    assert said(second) == answer
    if device == "iree":
        assert second.view.panel.comparison.passed
    else:
        assert (bool(subject(second).stale), (tmp_path / "runs").read_text()) == (
            1,
            "\n",
        )


def test_tabs_return_in_their_order(open_window, tmp_path, qtbot):
    (file := tmp_path / "opscope.toml").write_text("version = 1\n")
    first = open_window(file)
    for name in ("tail_tile", "row_scale", "model_triage"):
        first.nav.open_example(name)
        qtbot.waitUntil(first.at_rest, timeout=120_000)
    first.tabs.activate(first.tabs.all()[2])
    titles = [tab.title for tab in first.tabs.all()]
    first.close()

    second = open_window()
    assert [tab.title for tab in second.tabs.all()] == titles
    assert second.view.panel.comparison.causes[0].kind == "tail"


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_work_gets_the_screen(theme, workbench, settle):
    services = workbench.services
    services.change_settings(dataclasses.replace(services.settings, theme=theme))
    workbench.nav.open_example("planted_miscompile")
    settle()
    view = workbench.view
    assert view.width() * view.height() >= 0.7 * 1366 * 768
    code = view.tabs.diff.view
    assert code.viewport().height() // code._wrapper.metrics.row >= 30


def test_source_and_view_sit_side_by_side_on_a_desktop(workbench, settle, click_action):
    workbench.resize(1920, 1080)
    workbench.nav.open_example("ub_overflow")
    settle()
    tab = workbench.tabs.current()
    source, view = tab.editor, tab.panes.pages["memory"].built
    assert [source.isVisible(), view.isVisible()] == [True, True]
    assert all(v.width() >= v.minimumSizeHint().width() for v in (source, view))
    activate(workbench, view)
    click_action("page.maximise")
    assert not source.isVisible()
    click_action("page.maximise")
    click_action("page.tear")
    assert view.window() is not workbench
    view.window().close()
    assert view.window() is workbench


def test_widening_splits_a_tab_unless_the_user_has_arranged_it(
    workbench, settle, click_action
):
    workbench.nav.open_example("rms_norm")
    click_action("golden.open")
    for splits in (True, False):
        for width in (1366, 1920):
            workbench.resize(width, 768)
            settle()
        assert workbench.tabs.current().panes.is_split == splits
        click_action("page.split")


def test_a_torn_off_view_checks_its_own_kernel(workbench, settle, click_action, qtbot):
    workbench.nav.open_example("rms_norm")
    click_action("golden.open")
    torn, own = workbench.view, subject(workbench)
    click_action("page.tear")
    workbench.nav.open_example("swiglu")
    other = subject(workbench)
    settle()
    assert torn.window().windowTitle() == "Inputs – rms_norm.mlir"
    torn.window().activateWindow()
    qtbot.waitUntil(torn.window().isActiveWindow)
    qtbot.keyClick(torn.window(), Qt.Key.Key_F5)
    assert (bool(own.job), bool(other.job)) == (True, False)


def test_a_triton_cache_offers_its_kernels(workbench, tmp_path, click_action, settle):
    write_atomically(tmp_path / "cache/AB12/first.ttadapter", b"module {}")
    workbench.nav.open_paths([tmp_path / "cache"])
    settle()
    assert subject(workbench).path.name == "first.ttadapter"
    close(workbench, workbench.view)
    write_atomically(tmp_path / "cache/CD34/second.ttadapter", b"module {}")
    workbench.nav.open_paths([tmp_path / "cache"])
    settle()
    assert "a Triton cache of 2 kernels" in workbench.banner.text()
    click_action("compile")
    assert workbench.banner.text().startswith("Open a kernel first")


def test_tab_goes_round_the_window_and_only_to_what_is_seen(workbench, qtbot):
    start = gallery(workbench).cards["rms_norm"]
    start.setFocus()
    visited = []
    while (focused := workbench.focusWidget()) not in visited:
        assert workbench.rect().contains(focused.mapTo(workbench, QPoint()))
        visited.append(focused)
        qtbot.keyClick(focused, Qt.Key.Key_Tab)
    assert focused is start
    assert workbench.dock_buttons["Problems"] in visited


def test_problems_go_with_the_tab_that_found_them(workbench):
    view = gallery(workbench)
    workbench.services.problems.set(view.cards["rms_norm"], [Problem("error", "wrong")])
    close(workbench, view)
    assert not workbench.services.problems.all()


def test_drop_and_file_tree(workbench, tmp_path, qtbot):
    (tmp_path / "note.txt").write_text("hello")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(tmp_path))])
    none = Qt.KeyboardModifier.NoModifier
    workbench.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, none)
    )
    files = workbench.docks.files
    files.tree.setCurrentIndex(files.model.index(str(tmp_path / "note.txt")))
    qtbot.keyClick(files.tree, Qt.Key.Key_Return)
    assert workbench.view.text() == "hello"


def test_the_palette_runs_a_command(workbench, qtbot, click_action):
    click_action("view.palette")
    palette = workbench.findChild(Palette)
    qtbot.keyClicks(palette.query, "example swiglu")
    qtbot.keyClick(palette.query, Qt.Key.Key_Return)
    assert workbench.view.title == "swiglu.mlir"


def test_settings_are_applied_and_stored(workbench, qtbot, click_action):
    click_action("file.settings")
    dialog = workbench.findChild(SettingsDialog)
    dialog.theme.setCurrentText("dark")
    page = dialog.pipelines
    qtbot.mouseClick(page.add_button, LEFT)
    qtbot.keyClicks(page.name, "tidy")
    qtbot.keyClicks(page.fields["tool"], "iree-opt")
    qtbot.keyClicks(page.fields["passes"], "--cse")
    qtbot.mouseClick(dialog.buttons.button(QDialogButtonBox.StandardButton.Save), LEFT)
    assert load_settings().pipelines == {"tidy": CustomPipeline("iree-opt", "--cse")}
    assert colours().dark


def test_broken_settings_do_not_keep_the_window_shut(open_window):
    write_atomically(user_dir("config") / "settings.toml", b"theme = 3")
    assert "settings.toml: theme must be one of" in open_window().banner.text()


def test_no_two_commands_share_a_shortcut(workbench):
    keys = collections.Counter(
        key.toString()
        for entry in workbench.commands.by_name.values()
        for key in entry.action.shortcuts()
    )
    assert [key for key, count in keys.items() if count > 1 or not key] == []


def test_the_window_is_built_without_the_heavy_libraries():
    code = (
        "import sys; from PySide6.QtWidgets import QApplication as A; app = A([]);"
        "from opscope.ui.shell import Workbench; window = Workbench(); window.start();"
        "print(*{'numpy', 'pyqtgraph', 'iree'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
