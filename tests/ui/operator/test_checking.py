from dataclasses import replace

import pytest
from PySide6.QtTest import QTest
from tests.ascendc.cpu.running import example, line_with
from tests.ui.driving import field, pick, said, subject, turn_to


@pytest.fixture
def opened(workbench, settle):
    def open_(name):
        workbench.nav.open_example(name)
        settle()
        return workbench.tabs.current()

    return open_


def type_into(edit, text):
    edit.setFocus()
    edit.selectAll()
    QTest.keyClicks(edit, text)


def test_a_race_is_shown_at_its_line_and_mended_without_saving(
    opened, workbench, settle, click_action
):
    tab = opened("row_softmax")
    editor = tab.editor
    (problem,) = workbench.services.problems.all()
    assert problem.line == line_with(editor.path, "DataCopyPad(yGm")
    assert (tab.subject.answer.level, problem.rule) == ("fail", "race")
    assert tab.panes.pages["hazards"].isVisible()
    assert editor.isVisible()

    editor.editor.replace_text(editor.text().replace("VECIN, 2> out", "VECOUT, 2> out"))
    settle()
    assert "edited" in tab.subject.stale
    click_action("check.run")
    settle()
    assert (tab.subject.answer.level, tab.subject.stale) == ("pass", "")
    assert workbench.services.problems.all() == []
    assert editor.save()
    settle()
    assert tab.subject.stale == ""


def test_tiling_follows_the_shape_as_it_is_typed(opened, workbench, settle):
    opened("row_softmax")
    view = turn_to(workbench, "call")
    settle()
    type_into(view.form.field("x"), "5, 300")
    settle()
    assert view.summary.text() == "Key 0 on 5 cores"
    assert view.form.field("y").placeholderText() == "float32[5, 300]"
    assert "float32[5, 300]" in field(workbench, "call").text()
    assert "choices have changed" in subject(workbench).stale
    type_into(view.form.numbers["cores"], "2")
    settle()
    assert view.summary.text() == "Key 0 on 2 cores"
    type_into(view.form.field("x"), "2x50000")
    settle()
    assert "a row has 50000 elements" in view.banner.text()


def test_check_takes_what_is_still_being_typed(opened, workbench, settle, click_action):
    opened("scale_shift")
    view = turn_to(workbench, "call")
    settle()
    type_into(view.form.field("x"), "float16[7]")
    click_action("check.run")
    settle()
    assert "key 2 on 1 core" in said(workbench)
    assert (subject(workbench).answer.level, subject(workbench).stale) == ("pass", "")
    turn_to(workbench, "keys")
    settle()
    assert "float16" in field(workbench, "target").variant.currentText()


def test_nothing_runs_until_the_folder_is_trusted(
    workbench, settle, click_action, tmp_path
):
    mark = tmp_path / "ran"
    touch = f'static auto* ran = fopen("{mark}", "w");\nnamespace ops {{'
    folder = example(
        "row_softmax",
        tmp_path,
        ("op_host/*.cpp", "namespace ops {", touch),
        ("op_kernel/*.cpp", "VECIN, 2> out", "VECOUT, 2> out"),
    )
    (folder / "golden.py").write_text(
        '__golden__ = {"kernel": {"row_softmax": "f"}}\nf = lambda x, **_: x\n'
    )
    view = workbench.nav.open_path(folder)
    click_action("check.run")
    settle()
    assert view.untrusted.isVisible()
    assert "not yet trusted" in said(workbench)
    assert not mark.exists()
    click_action("check.trust")
    settle()
    assert mark.exists()
    assert subject(workbench).answer.level == "clean"
    assert view.summary.text() == "Key 0 on 37 cores"
    pick(workbench, "operator_reference", "against its golden.py")
    click_action("check.run")
    settle()
    assert subject(workbench).answer.level == "fail"


def test_compile_errors_go_to_problems_and_prints_to_a_view(
    opened, workbench, settle, click_action
):
    editor = opened("direct_add").editor
    text, line = editor.text(), line_with(editor.path, "Add(sum")
    editor.editor.replace_text(text.replace("b, length);", "b, lenght);\nint n = ;"))
    click_action("check.run")
    settle()
    assert [p.line for p in workbench.services.problems.all()] == [line, line + 1]
    editor.editor.replace_text(
        text.replace("Add(sum", 'printf("<b>%d", length); Add(sum')
    )
    click_action("check.run")
    settle()
    assert "<b>203" in turn_to(workbench, "printed").text.toPlainText()


@pytest.mark.parametrize("is_trusted", [True, False])
def test_a_restart_checks_again_only_in_a_trusted_folder(
    open_window, qtbot, tmp_path, is_trusted
):
    window = open_window(example("row_softmax", tmp_path))
    subject(window).change(tensors={"x": "float32[3,40]"})
    window.commands.trigger("check.trust")
    qtbot.waitUntil(window.at_rest, timeout=180_000)
    if not is_trusted:
        settings = replace(window.services.settings, trusted_folders=())
        window.services.change_settings(settings)
    window.close()
    again = subject(open_window())
    assert again.case.golden_options.tensors == {"x": "float32[3,40]"}
    assert again.answer.level == "fail"
    assert (again.result is not None, not again.stale) == (is_trusted, is_trusted)


def test_an_operator_joins_a_workspace_with_its_choices(
    opened, workbench, settle, click_action, cli
):
    workspace = opened("scale_shift").subject.path.parent / "opscope.toml"
    workspace.write_text("version = 1\n")
    click_action("workspace.add")
    settle()
    result = cli("run", workspace, "--trust", "--json")
    assert (result.exit_code, len(result.json["cases"])) == (0, 1)
    assert "-0.25" in workspace.read_text()


def test_the_kernel_type_that_ran_takes_the_place_of_the_estimate(
    opened, workbench, settle
):
    opened("matmul_object")
    view = turn_to(workbench, "keys")
    settle()
    view.pages.setCurrentWidget(page := view.types_page)
    settle()
    assert page.heading.text().startswith("MIX_AIC_1_2: ")
    assert "The last check ran key 0 on " in page.origin.text()
    page.table.select(page.table.rows()[1])
    assert page.heading.text().startswith("MIX_AIC_1_2 (estimate)")
