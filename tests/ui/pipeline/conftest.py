import dataclasses

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QPushButton
from tests.pipeline.kernels import compile_kernel
from tests.ui.driving import (
    field,
    pick,
    subject,
    turn_to,
)

from opscope.base import CustomPipeline, Settings, has_tool

LEFT = Qt.MouseButton.LeftButton


class User:
    """Works the Pipeline panel with the mouse and the keyboard."""

    def __init__(self, qtbot, workbench, settle, click_action):
        self.qtbot, self.workbench, self.settle = qtbot, workbench, settle
        self._click_action = click_action

    @property
    def panel(self):
        return self.workbench.tabs.current().panes.pages["passes"].build()

    @property
    def answer(self):
        return self.workbench.tabs.current().answer

    def compile(self, path=None, **options):
        if path:
            self.workbench.nav.open_path(path)
        self.qtbot.keyClicks(field(self.workbench, "flags"), options.pop("flags", ""))
        for name, text in options.items():
            pick(self.workbench, name, text)
        self._click_action("compile")
        self.settle()
        return subject(self.workbench).run and self.panel

    def add_pipeline(self, tool, passes):
        pipelines = {"mine": CustomPipeline(str(tool), passes)}
        settings = dataclasses.replace(
            self.workbench.services.settings, pipelines=pipelines
        )
        self.workbench.services.change_settings(settings)

    def look_at(self, kernel):
        run = compile_kernel(kernel)
        self.workbench.nav.open_path(run.source)
        subject(self.workbench).show_run(run)
        turn_to(self.workbench, "passes")
        self.settle()
        return self.panel

    def open(self, path):
        self.workbench.nav.open_path(path)
        self.settle()
        return self.panel

    def click(self, widget, at=None):
        at = at or QPoint(8, widget.height() // 2)
        self.qtbot.mouseClick(widget, LEFT, pos=at)
        self.settle()

    def press(self, widget, key, modifier=Qt.KeyboardModifier.NoModifier):
        widget.setFocus()
        self.qtbot.keyClick(widget, key, modifier)
        self.settle()

    def click_button(self, parent, text):
        self.settle()  # new buttons are shown by the event loop
        buttons = parent.findChildren(QPushButton)
        (button,) = (b for b in buttons if b.text() == text and b.isVisible())
        self.click(button)

    def click_tab(self, tabs, page):
        self.click(tabs.tabBar(), tabs.tabBar().tabRect(tabs.indexOf(page)).center())

    def click_row(self, table, wanted):
        number = next(n for n, record in enumerate(table.rows()) if wanted(record))
        index = table.view.model().index(number, 0)
        table.view.scrollTo(index)
        self.click(table.view.viewport(), table.view.visualRect(index).center())
        return table.rows()[number]

    def click_stage(self, label):
        stages, table = self.panel.stages, self.panel.stages.table
        wanted = next(
            s for s in self.panel.run.stages if s.label == label and s.changed
        )
        if (phase := stages.phase_of(wanted)) and wanted not in table.rows():
            self.click_row(table, lambda row: row is phase)
        return self.click_row(table, lambda row: getattr(row, "label", "") == label)

    def click_item(self, view, index):
        """In the last pane of a code view."""
        bar = view.verticalScrollBar()
        bar.setValue(index)
        above = sum(map(view._wrapper.height, view.items[bar.value() : index]))
        y = int((above + 0.5) * view.metrics.row)
        self.click(view.viewport(), QPoint(view.viewport().width() - 30, y))

    def click_plot(self, plot, x, y):
        self.settle()
        plot.grab()  # a plot fits its range when it is painted
        scene = plot.canvas.getViewBox().mapViewToScene(QPointF(x, y))
        self.click(plot.canvas.viewport(), plot.canvas.mapFromScene(scene))

    def choose(self, box, text):
        """With the arrow keys, which a combo box reports as the user's choice."""
        index = box.findText(text, Qt.MatchFlag.MatchContains)
        assert index >= 0
        while (step := index - box.currentIndex()) != 0:
            self.press(box, Qt.Key.Key_Down if step > 0 else Qt.Key.Key_Up)


@pytest.fixture
def user(qtbot, workbench, settle, click_action):
    return User(qtbot, workbench, settle, click_action)


@pytest.fixture
def ascend():
    if not has_tool("bishengir-compile", Settings()):
        pytest.skip("the Ascend compiler has no wheel for this platform")
