"""Files that someone edits by hand while the window is open."""

import pytest

from opscope.base import settings_path, user_dir, write_atomically
from opscope.project import annotate_case, load_workspace
from opscope.ui.shell._settings_dialog import SettingsDialog

BY_HAND = """\
time_limit = 0.05  # finer than the dialog's field
trusted_folders = ["/src"]

[devices.npu]
command = "./run.sh"
"""
WORKSPACE = """\
version = 1
[[case]]
name = "a"
golden = "x.npy"
actual = "y.npy"
notes = "seen"
"""


def test_the_theme_changes_one_line_of_the_settings(workbench):
    write_atomically(settings_path(), BY_HAND.encode())
    workbench.commands.trigger("view.theme")
    assert settings_path().read_text().replace('theme = "dark"\n', "") == BY_HAND
    assert "npu" in workbench.services.settings.devices


def test_the_dialog_saves_only_what_was_changed_in_it(workbench):
    write_atomically(settings_path(), BY_HAND.encode())
    dialog = SettingsDialog(workbench.services, workbench)
    settings_path().write_text(later := BY_HAND + 'host = "npu1"\n')
    dialog.font_size.setValue(12)
    dialog.buttons.accepted.emit()
    assert settings_path().read_text().replace("font_size = 12\n", "") == later


@pytest.fixture
def view(workbench, tmp_path, settle):
    (tmp_path / "opscope.toml").write_text(WORKSPACE)
    view = workbench.nav.open_path(tmp_path)
    settle()
    view.editor.notes.moveCursor(view.editor.notes.textCursor().MoveOperation.End)
    return view


def test_two_edits_of_one_note_are_both_kept(view, qtbot, settle):
    qtbot.keyClicks(view.editor.notes, " mine")
    annotate_case(view.path, "a", notes="seen theirs")
    settle()
    assert load_workspace(view.path).cases[0].notes == "seen mine\n\ntheirs"
    assert view.editor.notes.toPlainText() == "seen mine\n\ntheirs"


def test_a_note_typed_during_a_merge_conflict_is_kept(view, qtbot, settle):
    def copies():
        return [p.read_text() for p in user_dir("state").glob("recovery/*/*.txt")]

    view.path.write_text(f"<<<<<<< HEAD\n{WORKSPACE}=======\n>>>>>>> theirs\n")
    qtbot.waitUntil(lambda: "TOML" in view.banner.text(), timeout=30_000)
    qtbot.keyClicks(view.editor.notes, " mine")
    settle()
    assert "seen mine" in copies()[0]
    view.path.write_text(WORKSPACE.replace("seen", "resolved"))
    qtbot.waitUntil(lambda: not view.is_modified(), timeout=30_000)
    settle()
    assert load_workspace(view.path).cases[0].notes == "seen mine\n\nresolved"
    assert not copies()
