from tests.ascendc.cpu.running import line_with
from tests.ui.driving import field, subject, turn_to

from opscope.ui.model import example_named


def test_a_missing_mask_is_shown_at_its_line_and_mended_without_saving(
    workbench, settle, click_action
):
    workbench.nav.open_example("triton_missing_mask")
    settle()
    tab = workbench.tabs.current()
    script, editor = tab.subject, tab.editor
    (problem,) = workbench.services.problems.all()
    assert problem.line == line_with(editor.path, "tl.store")
    assert (script.answer.level, problem.rule) == ("fail", "out-of-bounds")
    assert tab.panes.pages["hazards"].isVisible()
    assert not field(workbench, "device").isVisible()
    assert "5000 elements match" in turn_to(workbench, "printed").text.toPlainText()

    table = turn_to(workbench, "launches").table
    assert [launch.verdict for launch in script.launches] == ["pass", "fail"]
    table.select(script.launches[0])
    settle()
    assert script.result.passed
    assert "hazards" not in tab.panes.pages
    assert any(stage.pass_name == "hivm-plan-memory" for stage in script.run.stages)

    editor.editor.replace_text(editor.text().replace("result)  #", "result, inside) #"))
    click_action("check.run")
    settle()
    assert (script.answer.level, script.stale) == ("pass", "")
    assert "result, inside" not in editor.path.read_text()


def test_a_script_runs_only_once_trusted_and_is_offered_a_python(
    workbench, settle, click_action, tmp_path, monkeypatch
):
    source = example_named("triton_missing_mask").folder / "gated_silu.py"
    (path := tmp_path / "own.py").write_text(source.read_text())
    monkeypatch.setenv("PATH", str(tmp_path))
    workbench.nav.open_path(path)
    click_action("check.run")
    settle()
    assert subject(workbench).answer.commands == ("check.trust",)
    workbench.commands.trigger("check.trust")
    settle()
    assert subject(workbench).answer.commands == ("python.setup",)
