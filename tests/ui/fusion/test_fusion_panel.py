import itertools

from PySide6.QtCore import Qt

from opscope.ui.views.fusion._view import FusionView


def click_stage(qtbot, view, name):
    table = view.stages.view
    number = [stage.name for stage in view.stages.rows()].index(name)
    table.scrollTo(index := table.model().index(number, 1))
    centre = table.visualRect(index).center()
    qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=centre)


def lit(graph):
    return {(node.op, node.name) for node in graph.graph if node.id in graph.lit}


def marked(view, layer="matched"):
    """The names that the marked source lines define."""
    lines = view.source.marked_lines(layer)
    return {view.source.line_text(line).split()[0] for line in lines}


def test_stepping_through_a_fusible_epilogue(qtbot, workbench, settle):
    workbench.nav.open_example("fusible_epilogue")
    settle()
    view = workbench.view
    assert view.verdict.text() == "Fusible: 4 ops, with 3 extra inputs."
    assert view.disclaimer.isVisible()
    assert "not of a compiler" in view.disclaimer.text()
    assert [(load.name, load.offset) for load in view.result.inputs.rows()] == [
        ("%token_scale", "b*M + row"),
        ("%bias", "col"),
        ("%residual", "b*M*N + row*N + col"),
    ]
    assert "# %biased, stored" in view.result.code.text()

    click_stage(qtbot, view, "D3")
    before, after = view.step.graphs
    assert (before.isVisible(), after.isVisible()) == (True, False)
    assert lit(before) == {("binary", "%scaled"), ("down", "")}
    assert lit(after) == {("down", ""), ("up", "")}
    assert marked(view) == {"%scaled"}
    for one, other in itertools.combinations(before.boxes.values(), 2):
        assert not one.intersects(other)

    (gelu,) = (box for node, box in before.boxes.items() if node.name == "%active")
    position = before.mapFromScene(gelu.center())
    qtbot.mouseClick(before.viewport(), Qt.MouseButton.LeftButton, pos=position)
    assert marked(view) == {"%active"}

    qtbot.keyClick(view.stages.view, Qt.Key.Key_Down)
    assert view.stages.current().name == view.inspected.title == "U4"
    both = view.step.tabs.tabRect(2).center()
    qtbot.mouseClick(view.step.tabs, Qt.MouseButton.LeftButton, pos=both)
    assert (before.isVisible(), after.isVisible()) == (True, True)
    click_stage(qtbot, view, "Index")
    assert before.graph == ()


def test_a_blocker_is_shown_and_the_verdict_follows_edits(qtbot, workbench, settle):
    workbench.nav.open_example("blocked_epilogue")
    settle()
    view = workbench.view
    assert "blocked by torch.aten.softmax.int at line 12" in view.verdict.text()
    assert (marked(view), marked(view, "blocker")) == ({"%scaled", "%masked"}, {"%p"})
    click_stage(qtbot, view, "Index")
    assert lit(view.step.graphs[0]) == {("other", "%p")}

    editor = workbench.tabs.current().editor.editor
    original = editor.text()
    editor.replace_text(original.replace("return %p", "return %nothing"))
    settle()
    assert view.empty.isVisible()
    assert not view.verdict.isVisible()

    editor.replace_text(original.replace("return %p", "return %masked"))
    settle()
    assert view.verdict.isVisible()
    assert view.verdict.text() == "Fusible: 2 ops, with 1 extra input."


def test_each_matmul_can_be_chosen(qtbot, workbench, settle, click_action, cases):
    workbench.nav.open_path(cases / "pytorch" / "causal_attention.mlir")
    click_action("fusion.explain")
    settle()
    view = workbench.view
    assert isinstance(view, FusionView)
    assert view.verdict.text().startswith("Not fusible")
    qtbot.keyClick(view.matmuls, Qt.Key.Key_Down)
    assert view.matmuls.currentText() == "%26 = torch.aten.bmm at line 43"
    assert view.verdict.text().startswith("Fusible")
