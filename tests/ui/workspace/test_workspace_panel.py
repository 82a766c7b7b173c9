import json
from xml.etree import ElementTree

import msgspec
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton
from tests.check.samples import RIGHT, SWAP, settings_with
from tests.ui.driving import (
    close,
    field,
    pick,
    subject,
)

from opscope.base import load_settings, resource_path
from opscope.project import annotate_case, load_workspace

X = np.linspace(1, 2, 100, dtype=np.float32)
TEXT = """\
version = 1
[[case]]
name = "raw"
golden = "x.npy"
actual = "out.bin"
rtol = 0.125
[[case]]
name = "lost"
golden = "x.npy"
actual = "absent.npy"
"""


@pytest.fixture
def file(tmp_path):
    np.save(tmp_path / "x.npy", X)
    (2 * X).tofile(tmp_path / "out.bin")
    (path := tmp_path / "opscope.toml").write_text(TEXT)
    return path


@pytest.fixture
def view(workbench, file, settle):
    opened = workbench.nav.open_path(file.parent)
    settle()
    return opened


@pytest.fixture
def press(qtbot, settle):
    def click(parent, text):
        buttons = parent.findChildren(QPushButton)
        (found,) = (b for b in buttons if b.accessibleName() == text and b.isVisible())
        qtbot.mouseClick(found, Qt.MouseButton.LeftButton)
        settle()

    return click


@pytest.fixture
def save_as(monkeypatch):
    def choose(path, kind=""):
        monkeypatch.setattr(
            QFileDialog, "getSaveFileName", lambda *_, **__: (str(path), kind)
        )

    return choose


def verdicts(view):
    return [entry.summary.verdict for entry in view.table.rows()]


def test_cases_run_on_request_and_again_when_a_file_changes(view, file, press, qtbot):
    assert verdicts(view) == ["skipped", "skipped"]
    press(view, "Run all")
    assert verdicts(view) == ["failed", "error"]
    X.tofile(file.parent / "out.bin")
    qtbot.waitUntil(lambda: verdicts(view) == ["passed", "error"], timeout=60_000)
    assert view.headline.text() == "1 of 2 cases passed"
    file.write_text(TEXT.replace("0.125", "0.5"))
    qtbot.waitUntil(lambda: verdicts(view) == ["skipped", "error"], timeout=60_000)


def test_verdicts_outlast_a_restart_as_stale(view, file, press, workbench, open_window):
    press(view, "Run all")
    workbench.close()
    file.write_text(TEXT.replace("absent", "x"))
    again = open_window().view
    assert verdicts(again) == ["failed", "skipped"]
    assert again.headline.text().endswith("1 stale")


def test_cancel_keeps_the_verdicts(workbench, tmp_path, press, settle, click_action):
    workbench.services.change_settings(settings_with(npu=RIGHT))
    (tmp_path / "swap.mlir").write_text(SWAP)
    (file := tmp_path / "opscope.toml").write_text(
        'version = 1\n[[case]]\nkernel = "swap.mlir"\ndevice = "npu"\n'
    )
    view = workbench.nav.open_path(file)
    settle()
    press(view, "Run all")
    workbench.services.change_settings(settings_with(npu="sleep 200"))
    view.check()
    click_action("cancel")
    settle()
    assert view.headline.text() == "1 of 1 cases passed; 1 stale"


@pytest.mark.parametrize("title", ["Relative error", "Mismatches"])
def test_a_report_plots_the_error_on_screen(
    title, workbench, view, file, press, save_as, click_action, settle
):
    press(view, "Open")
    workbench.view.panel.pages.map.measure.setCurrentText(title)
    save_as(page := file.parent / "pair.html")
    click_action("report.save")
    settle()
    _, caption, figure = page.read_text().partition(f"<figcaption>{title}<")
    assert caption
    assert "<span>1</span></div>" in figure  # the largest absolute error is 2


def test_reports_of_a_workspace_and_of_a_pair(
    workbench, view, file, press, save_as, click_action, settle
):
    press(view, "Run")
    save_as(file.parent / "ci", "JUnit XML (*.xml)")
    press(view, "Save report…")
    suite = ElementTree.parse(file.parent / "ci.xml").find("testsuite")
    assert (suite.get("failures"), suite.get("skipped")) == ("1", "1")

    press(view, "Open")
    save_as(page := file.parent / "pair.html")
    click_action("report.save")
    settle()
    assert "out.bin --rtol 0.125</pre>" in page.read_text()
    assert "<b>scale</b>" in page.read_text()
    click_action("workspace.add")
    settle()
    first, _, added = load_workspace(file).cases
    assert added.request == first.request


def test_a_reinterpreted_pair_is_reported_and_kept_as_it_is(
    workbench, view, file, press, save_as, click_action, settle
):
    press(view, "Open")
    press(pair := workbench.view, "Apply")
    assert pair.panel.comparison.passed
    save_as(page := file.parent / "pair.html")
    click_action("report.save")
    settle()
    assert "<b>scale</b>" in page.read_text()
    assert "not as reinterpreted" in workbench.banner.text()
    click_action("workspace.add")
    settle()
    assert "without its reinterpretation" in workbench.banner.text()


def test_notes_save_themselves_beside_a_colleagues_edit(
    workbench, view, file, qtbot, settle
):
    qtbot.keyClicks(view.editor.notes, "tail")
    annotate_case(file, "lost", status="theirs")
    settle()
    assert [(c.status, c.notes) for c in load_workspace(file).cases] == [
        ("", "tail"),
        ("theirs", ""),
    ]
    qtbot.keyClicks(view.editor.notes, " tile")
    assert close(workbench, view)
    assert load_workspace(file).cases[0].notes == "tail tile"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("= 1", "= 2", "format version 2"), ('"raw"', '"x"', "no longer has the case")],
)
def test_notes_that_cannot_be_saved_are_kept(
    view, file, qtbot, settle, press, old, new, words
):
    qtbot.keyClicks(view.editor.notes, "precious")
    file.write_text(changed := TEXT.replace(old, new))
    settle()
    assert words in view.banner.text()
    assert (view.is_modified(), file.read_text()) == (True, changed)
    press(view, "Cut notes")
    assert QApplication.clipboard().text().endswith("precious")


def test_removing_asks_first(view, file, press, answer):
    answer("Remove")
    press(view, "Remove")
    assert [case.name for case in load_workspace(file).cases] == ["lost"]
    assert view.table.current().case.name == "lost"


def test_a_check_becomes_a_case_and_opens_with_its_choices(
    workbench, click_action, settle, press, save_as, tmp_path
):
    (kernel := tmp_path / "swap.mlir").write_text(SWAP)
    workbench.services.change_settings(settings_with(npu=RIGHT))
    workbench.nav.open_path(kernel)
    pick(workbench, "device", "npu")
    subject(workbench).change(seed=7)
    click_action("check.run")
    settle()
    checked = subject(workbench).result
    workbench.nav.open_path(kernel)
    save_as(page := tmp_path / "from the editor.html")
    click_action("report.save")
    settle()
    assert "--seed 7" in page.read_text()
    save_as(file := tmp_path / "opscope.toml")
    press(workbench.tabs.current().answer, "Add to a workspace")
    assert 'kernel = "swap.mlir"' in file.read_text()
    assert verdicts(workbench.view) == ["passed"]

    workbench.tabs.close_tab(workbench.tabs.with_file(kernel))
    press(workbench.view, "Open")
    again = subject(workbench).result
    assert np.array_equal(again.golden.inputs, checked.golden.inputs)
    assert field(workbench, "device").currentText() == "npu"


def test_one_case_gives_one_result_everywhere(workbench, cli, settle, press, tmp_path):
    source = resource_path("examples", "planted_miscompile", "planted.log")
    (file := tmp_path / "opscope.toml").write_text(
        f'version = 1\n[[case]]\nkernel = "{source}"\nseed = 3\nall_stages = true\n'
    )
    printed = cli("check", source, "--all-stages", "--seed", "3", "--json").json
    assert printed["first_wrong_pass"] == "hivm-flatten-ops"
    assert cli("run", file, "--json").json["cases"][0]["result"] == printed
    view = workbench.nav.open_path(file)
    settle()
    press(view, "Open")
    assert (
        json.loads(msgspec.json.encode(subject(workbench).result.to_json())) == printed
    )


def test_a_case_with_code_runs_once_its_folder_is_trusted(
    workbench, settle, press, answer, tmp_path
):
    (tmp_path / "swap.mlir").write_text(SWAP)
    ran = tmp_path / "ran"
    (file := tmp_path / "opscope.toml").write_text(
        'version = 1\n[[case]]\nkernel = "swap.mlir"\ndevice = "iree"\n'
        f"expect = {{0 = \"open('{ran}', 'w').close()\"}}\n"
    )
    view = workbench.nav.open_path(file)
    settle()
    for action in ("Open", "Run all"):
        answer("Cancel")
        press(view, action)
    assert (verdicts(view), ran.exists()) == (["skipped"], False)
    answer("Trust and run")
    press(view, "Run all")
    assert ran.exists()
    assert load_settings().trusted_folders == (str(tmp_path),)
