import pytest
from PySide6.QtCore import Qt
from tests.ui.driving import (
    gallery,
)

from opscope.ui.shell.tours import TOURS

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def start(workbench, qtbot):
    """Starts a tour from its card; `press` clicks a button and waits for the step."""

    def start_(name):
        qtbot.mouseClick(gallery(workbench).cards[f"tour.{name}"], LEFT)
        player = workbench.tours.player

        def press(button=None):
            if button:
                qtbot.mouseClick(button, LEFT)
            qtbot.waitUntil(lambda: not player.busy, timeout=180_000)
            return workbench.view

        press()
        return player, press

    return start_


def seen_in_compiler_tour(view, index):
    if index == 0:
        return "torch.aten.rsqrt" in view.text()
    text = view.subject.run.text(view.selection.stage)
    signs = ["linalg.reduce", "tiling_function", "hivm.hir.vreduce", "pointer_cast"]
    return [*signs, "wait_flag"][index - 1] in text


def seen_in_operator_tour(view, index):
    if index < 2:
        return view.form.section.name == "TiledMatmul"
    key = view.session.key
    if index == 5:
        return (
            key.value == 151652874 and "MIX_AIC_1_2" in view.types_page.heading.text()
        )
    return key.value == 17435146 and key.typing.label == "AIC_ONLY"


def seen_in_mismatch_tour(view, index):
    if index >= 3:
        after = view.run.text(view.current_stage.index)
        return "+ 200" in after and "+ 200" not in view.run.text_before(
            view.current_stage.index
        )
    shown = view.details.toPlainText()
    found = view.panel.comparison
    if index == 2:
        return "ULP" in shown and "nothing" in shown.lower()
    return found.first_mismatch == (200, 0) and "unwritten" in [
        c.kind for c in found.causes
    ]


def seen_in_ascendc_tour(view, index):
    result = view.subject.result
    if index < 2:
        return view.summary.text() == "Key 0 on 34 cores"
    if index == 2:
        return result.outputs_passed
    if index == 3:
        return result.hazards[0].remedy == ("flag", "V", "MTE3")
    editor = view.services.files.by_path[result.hazards[0].site.path].editor
    return "VECIN" in editor.toPlainText().splitlines()[editor.line() - 1]


def seen_in_pipes_tour(view, index):
    advice = [each.kind for each in view.run.advice[1]]
    if index >= 3:
        before = view.time.others.currentData().microseconds
        return "no-overlap" in advice and view.time.estimate.microseconds > before
    op = ("DataCopyPad", "DeQue", "Muls")[index]
    return "no-overlap" not in advice and view.run.steps.op(view.step) == op


SEEN = {
    "pipes": seen_in_pipes_tour,
    "ascendc": seen_in_ascendc_tour,
    "mismatch": seen_in_mismatch_tour,
    "compiler": seen_in_compiler_tour,
    "operator": seen_in_operator_tour,
}


@pytest.mark.parametrize("name", TOURS)
def test_each_step_shows_what_it_says_forwards_and_back(name, start, workbench):
    player, press = start(name)
    count = len(TOURS[name].steps)
    for button in [None, *[player.next] * (count - 1), *[player.back] * 2]:
        view = press(button)
        assert not player.failure
        assert player.spotlight.target.isVisible()
        assert player.visibleRegion()
        assert SEEN[name](view, player.index), player.index
    for _ in range(3):
        press(player.next)
    assert player.isHidden()
    assert (workbench.width(), workbench.height()) == (1366, 768)


def test_a_step_reopens_what_the_user_closed(start, workbench):
    player, press = start("operator")
    press(player.next)
    for tab in workbench.tabs.all():
        workbench.tabs.close_tab(tab)
    assert seen_in_operator_tour(press(player.next), 2)


def test_a_step_that_cannot_be_shown_says_so(start, workbench):
    player, press = start("compiler")
    workbench.view.editor.replace_text("not MLIR")
    press(player.next)
    assert "This step needs" in player.text.toPlainText()
