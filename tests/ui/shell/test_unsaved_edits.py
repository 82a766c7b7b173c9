import os
import subprocess
import sys

import pytest
from PySide6.QtWidgets import QFileDialog
from tests.check.samples import DOUBLED, SWAP
from tests.ui.driving import pick, subject

from opscope.base import protect_inputs, user_dir, write_atomically

SAVED = "\ufeffone\r\n二\u00a0two\r\n".encode()

TYPE_THEN_CRASH = """
import os, signal, sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from opscope.base import user_dir
from opscope.ui.shell import Workbench

app = QApplication([])
window = Workbench()
for name in sys.argv[1:]:
    window.nav.open_path(Path(name)).editor.insertPlainText("unsaved ")
while len(list(user_dir("state").glob("recovery/*/*.txt"))) < len(sys.argv) - 1:
    app.processEvents()
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "笔记 1.txt"
    path.write_bytes(SAVED)
    return path


@pytest.fixture
def view(workbench, path, qtbot):
    view = workbench.nav.open_path(path)
    qtbot.keyClicks(view.editor, "1 ")
    return view


def test_save_keeps_bom_line_ends_and_spaces(view, path, click_action, workbench):
    assert workbench.tabs.tabText(1).endswith("•")
    click_action("file.save")
    assert path.read_bytes() == SAVED.replace(b"one", b"1 one")
    assert workbench.tabs.tabText(1) == path.name


@pytest.mark.parametrize(
    ("choice", "closes", "saves"),
    [("Cancel", False, False), ("Discard", True, False), ("Save", True, True)],
)
def test_closing_asks(view, path, workbench, settle, answer, choice, closes, saves):
    settle()
    answer(choice)
    assert workbench.close() == closes
    assert (path.read_bytes() != SAVED) == saves
    assert bool(list(user_dir("state").glob("recovery/*/*.txt"))) != closes


def test_a_clean_tab_follows_the_disk(workbench, path, qtbot):
    view = workbench.nav.open_path(path)
    for text in ("first\n", "second\n"):
        write_atomically(path, text.encode())
        qtbot.waitUntil(lambda text=text: view.text() == text, timeout=30_000)
    assert not view.is_modified()


def test_neither_side_of_a_conflict_is_lost_unasked(view, path, qtbot, answer):
    path.write_text("theirs")
    qtbot.waitUntil(
        lambda: "changed on disk" in view._disk_banner.text(), timeout=30_000
    )
    answer("Cancel")
    assert not view.save()
    assert path.read_text() == "theirs"
    view.reload()
    assert view.text() == "theirs"
    view.editor.undo()
    assert view.text().startswith("1 one")
    assert view.is_modified()


def test_a_deleted_file_can_be_put_back(workbench, path, qtbot):
    view = workbench.nav.open_path(path)
    path.unlink()
    qtbot.waitUntil(view.is_modified, timeout=30_000)
    assert view.save()
    assert path.read_bytes() == SAVED


def test_save_as_leaves_the_original(view, path, workbench, click_action, monkeypatch):
    copy = path.with_name("copy.txt")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(copy), ""))
    click_action("file.save_as")
    assert (path.read_bytes(), copy.read_bytes()) == (
        SAVED,
        SAVED.replace(b"one", b"1 one"),
    )
    assert workbench.view.path == copy


@pytest.mark.parametrize("name", ["copy.mlir", "copy.txt", "open.mlir"])
def test_save_as_keeps_the_rest_of_the_tab(
    name, path, workbench, click_action, settle, monkeypatch
):
    kernel, copy = path.with_name("swap.mlir"), path.with_name(name)
    for each in (path.with_name("open.mlir"), kernel):
        each.write_text(SWAP)
        source = workbench.nav.open_path(each)
    tab = workbench.tabs.current()
    pick(workbench, "device", "iree")
    click_action("check.run")
    settle()
    result = tab.subject.result
    guest = workbench.nav.open_source(path)
    guest.editor.insertPlainText("unsaved ")
    workbench.nav.open_source(kernel)
    source.editor.replace_text(DOUBLED)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(copy), ""))
    click_action("file.save_as")
    settle()
    assert (kernel.read_text(), copy.read_text()) == (SWAP, DOUBLED)
    assert (workbench.view.path, workbench.view.text()) == (copy, DOUBLED)
    assert workbench.services.files.unsaved() == {path: guest.text()}
    assert result
    assert tab.subject.result is result
    if name == "copy.mlir":
        assert (tab.title, tab.subject.stale) == (name, "It is about swap.mlir")
        click_action("check.run")
        settle()
        assert subject(workbench).result.case.source == copy
        assert not tab.subject.stale


def test_edits_outlive_a_crash(path, open_window):
    gone = path.with_name("gone.txt")
    gone.write_text("text")
    subprocess.run([sys.executable, "-c", TYPE_THEN_CRASH, path, gone], timeout=200)
    gone.unlink()

    window = open_window()
    files = window.services.files.by_path
    texts = {path.name: view.text() for path, view in files.items()}
    assert texts == {
        path.name: "unsaved one\n二\u00a0two\n",
        "gone.txt": "unsaved text",
    }
    assert files[path].is_modified()
    assert path.read_bytes() == SAVED
    # The first window is alive, so a second one leaves its copies alone.
    assert not open_window().services.files.unsaved()


def test_recovery_leaves_a_newer_file_alone(path, open_window):
    subprocess.run([sys.executable, "-c", TYPE_THEN_CRASH, path], timeout=200)
    path.write_text("newer")
    window = open_window()
    copy = window.view
    assert copy.text() == "unsaved one\n二\u00a0two\n"
    assert "changed since" in copy.banner.text()
    assert all(view.save() for view in window.services.files.by_path.values())
    assert path.read_text() == "newer"


def test_a_change_that_keeps_size_and_time_is_seen(view, path, answer):
    before = path.stat()
    path.write_bytes(theirs := SAVED.replace(b"one", b"uno"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    answer("Cancel")
    assert not view.save()
    assert path.read_bytes() == theirs


def test_an_editor_saves_its_input_unless_it_is_read_only(workbench, path, qtbot):
    with protect_inputs():
        view = workbench.nav.open_path(path)
        qtbot.keyClicks(view.editor, "1 ")
        path.chmod(0o444)
        assert not view.save()
        assert "read-only" in view._disk_banner.text()
        assert path.read_bytes() == SAVED
        path.chmod(0o644)
        assert view.save()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("a\n加".encode("gbk"), ":2: not UTF-8"),
        ("a".encode("utf-16"), "save it as UTF-8"),
        (b"\x7fELF\0\xff", "a compiled program"),
        (b"\x89PNG\r\n", "a PNG picture"),
        (b"\xc3\0\0", "not a text file"),
    ],
)
def test_other_files_are_refused_untouched(workbench, path, data, cause):
    path.write_bytes(data)
    assert workbench.nav.open_source(path) is None
    assert cause in workbench.banner.text()
    assert path.read_bytes() == data
