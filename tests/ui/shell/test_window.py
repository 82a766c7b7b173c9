import collections
import subprocess
import sys

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QDialogButtonBox

from opscope.base import (
    CustomPipeline,
    Problem,
    load_settings,
    user_dir,
    write_atomically,
)
from opscope.ui.shell import RunOptions
from opscope.ui.shell._examples import examples
from opscope.ui.shell._palette import Palette
from opscope.ui.shell._settings_dialog import SettingsDialog
from opscope.ui.theme import colours

LEFT = Qt.MouseButton.LeftButton


def test_a_card_opens_the_users_own_copy(workbench, qtbot):
    original = next(e for e in examples() if e.name == "rms_norm").folder
    text = (original / "rms_norm.mlir").read_text()
    qtbot.mouseClick(workbench.show_gallery().cards["rms_norm"], LEFT)
    view = workbench.tabs.current()
    qtbot.keyClicks(view.editor, " ")
    view.save()
    workbench.tabs.close_view(view)
    workbench.open_example("rms_norm")
    assert workbench.current_source().text == " " + text
    assert "edited copy" in workbench.tabs.current().banner.text()
    assert (original / "rms_norm.mlir").read_text() == text


def test_layout_files_and_options_return(open_window, tmp_path):
    path = tmp_path / "a, 文件.txt"
    path.write_text("x")
    first = open_window(path)
    first.docks.by_name["Inspector"].hide()
    first.addDockWidget(Qt.DockWidgetArea.TopDockWidgetArea, first.docks.by_name["Log"])
    first.run_bar.set_options(RunOptions(block_dim=20, flags="--a=1,2"))
    chosen = first.run_bar.options()
    first.close()

    second = open_window()
    docks = second.docks.by_name
    assert docks["Inspector"].isHidden()
    assert second.dockWidgetArea(docks["Log"]) == Qt.DockWidgetArea.TopDockWidgetArea
    assert second.tabs.current().path == path
    assert second.run_bar.options() == chosen
    assert second.session.recent() == [path]
    second.actions_.trigger("view.reset")
    assert docks["Inspector"].isVisible()


def test_panels_return_in_their_order(open_window, tmp_path):
    (file := tmp_path / "opscope.toml").write_text("version = 1\n")
    first = open_window(file)
    workspace = first.tabs.current()
    first.open_source(file)
    first.activate(workspace)
    titles = [view.title for view in first.tabs.views()]
    first.close()

    second = open_window()
    assert [view.title for view in second.tabs.views()] == titles
    assert second.tabs.current().title == f"Workspace: {tmp_path.name}"


def test_tab_goes_round_the_window_and_only_to_what_is_seen(workbench, qtbot):
    start = workbench.show_gallery().cards["rms_norm"]
    start.setFocus()
    visited = []
    while (focused := workbench.focusWidget()) not in visited:
        assert workbench.rect().contains(focused.mapTo(workbench, QPoint()))
        visited.append(focused)
        qtbot.keyClick(focused, Qt.Key.Key_Tab)
    assert focused is start
    assert workbench.problems.table.view in visited


def test_problems_go_with_the_tab_that_found_them(workbench):
    gallery = workbench.show_gallery()
    workbench.problems.set(gallery.cards["rms_norm"], [Problem("error", "wrong")])
    workbench.tabs.close_view(gallery)
    assert not workbench.problems.all()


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
    assert workbench.current_source().text == "hello"


def test_the_palette_runs_a_command(workbench, qtbot, click_action):
    click_action("view.palette")
    palette = workbench.findChild(Palette)
    qtbot.keyClicks(palette.query, "example swiglu")
    qtbot.keyClick(palette.query, Qt.Key.Key_Return)
    assert workbench.tabs.current().title == "swiglu.mlir"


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
        for entry in workbench.actions_.entries.values()
        for key in entry.action.shortcuts()
    )
    assert [key for key, count in keys.items() if count > 1 or not key] == []


def test_the_window_is_built_without_the_heavy_libraries():
    code = (
        "import sys; from PySide6.QtWidgets import QApplication as A; app = A([]);"
        "from opscope.ui._app import make_workbench; window = make_workbench();"
        "print(*{'numpy', 'pyqtgraph', 'iree'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
