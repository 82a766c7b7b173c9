"""The two graphs of a stage: one at a time, or side by side."""

from PySide6.QtWidgets import QTabBar, QWidget

from opscope.ui.views.fusion._graph_view import GraphView
from opscope.ui.views.fusion._steps import LitGraph
from opscope.ui.widgets import ElidedLabel, column, row

_LIGHTS = ("mark", "added")


class StepPane(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.graphs = (GraphView("Graph before"), GraphView("Graph after"))
        self.summary = ElidedLabel()
        self.tabs = QTabBar(expanding=False, drawBase=False)
        self.tabs.setAccessibleName("Graph to show")
        for title in ("Before", "After", "Side by side"):
            self.tabs.addTab(title)
        self.setLayout(column(self.summary, self.tabs, row(*self.graphs), spacing=2))
        self.tabs.currentChanged.connect(self._on_tab_changed)
        self._on_tab_changed(0)

    def show_step(self, summary: str, sides: tuple[LitGraph, LitGraph]) -> None:
        self.summary.setText(summary)
        for number, side in enumerate(sides):
            self.tabs.setTabText(number, side.title)
            self.graphs[number].show_graph(side.graph, side.lit, _LIGHTS[number])

    def _on_tab_changed(self, tab: int) -> None:
        for number, graph in enumerate(self.graphs):
            graph.setVisible(tab in (number, len(self.graphs)))
