"""A dataflow graph, with some of its nodes lit up."""

from collections.abc import Collection
from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QFont,
    QFontMetricsF,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPen,
    QResizeEvent,
    QTransform,
)
from PySide6.QtWidgets import QGraphicsScene, QGraphicsView

from opscope.tools.fusion import Graph, Node, node_caption
from opscope.ui.theme import colours, on_theme_change
from opscope.ui.views.fusion._layout import lay_out
from opscope.ui.widgets import tooltip

_WIDEST = 150
_LAYER_GAP = 16
_SMALLEST_SCALE = 0.75

# Outline colour, a sign that says the same without colour, and hover help.
_MARKERS = {
    "down": ("accent", "↓ ", "down(x): a value that is indexed just like x"),
    "up": ("warning", "↑ ", "up(a, b): b, on the right, must be indexed like a"),
    "sum": ("muted", "", "Computes nothing; records which coordinates are kept"),
    "other": ("error", "✕ ", "No rule matches this op"),
}
_PLAIN = ("muted", "", "")


class GraphView(QGraphicsView):
    """Signals: `line_clicked(line)` for a node that has a place in the source."""

    line_clicked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.graph: Graph = ()
        self.lit: Collection[int] = ()
        self._role = "mark"
        self.boxes: dict[Node, QRectF] = {}
        self.setScene(QGraphicsScene(self))
        self.setAccessibleName(name)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        on_theme_change(self._draw)

    def show_graph(
        self, graph: Graph, lit: Collection[int] = (), role: str = "mark"
    ) -> None:
        self.graph, self.lit, self._role = graph, lit, role
        self._draw()

    def _draw(self) -> None:
        scene = self.scene()
        scene.clear()
        title_font, note_font = QFont(self.font()), QFont(self.font())
        title_font.setBold(True)
        note_font.setPointSizeF(note_font.pointSizeF() * 0.88)
        fonts = (title_font, note_font)
        metrics = [QFontMetricsF(font) for font in fonts]
        captions, widths = {}, {}
        for node in self.graph:
            title, note = node_caption(node)
            texts = (_MARKERS.get(node.op, _PLAIN)[1] + title, note)
            captions[node] = [
                (m.elidedText(text, Qt.TextElideMode.ElideMiddle, _WIDEST), font)
                for text, font, m in zip(texts, fonts, metrics, strict=True)
                if text
            ]
            advances = map(QFontMetricsF.horizontalAdvance, metrics, texts)
            widths[node.id] = min(max(advances), _WIDEST) + 16

        height = sum(m.height() for m in metrics) + 2
        layout = lay_out(self.graph, widths)
        depth = max((layer for _, layer in layout.places.values()), default=0)
        pitch = height + _LAYER_GAP * (2 if depth < 4 else 1)
        boxes = {}
        for node in self.graph:
            box = QRectF(
                0, 0, widths[node.id], height * (0.4 + 0.3 * len(captions[node]))
            )
            x, layer = layout.places[node.id]
            box.moveCenter(QPointF(x, layer * pitch))
            boxes[node.id] = box
        for node in self.graph:
            box = boxes[node.id]
            for number, operand in enumerate(node.operands, 1):
                start = QPointF(boxes[operand].center().x(), boxes[operand].bottom())
                bends = [
                    QPointF(x, layer * pitch + side * height / 3)
                    for x, layer in layout.bends[operand, node.id]
                    for side in (-1, 1)
                ]
                entry = box.left() + box.width() * number / (len(node.operands) + 1)
                self._draw_edge([start, *bends, QPointF(entry, box.top())])
        self.boxes = {node: boxes[node.id] for node in self.graph}
        for node, box in self.boxes.items():
            self._draw_node(node, box, captions[node])
        if not self.graph:
            text = scene.addSimpleText("Nothing is left:\nevery obligation is met.")
            text.setBrush(colours()["ok"])
        self.setSceneRect(scene.itemsBoundingRect().adjusted(-6, -6, 6, 6))
        self._fit()

    def _draw_edge(self, points: list[QPointF]) -> None:
        path = QPainterPath(points[0])
        for upper, lower in pairwise(points):
            middle = (upper.y() + lower.y()) / 2
            path.cubicTo(QPointF(upper.x(), middle), QPointF(lower.x(), middle), lower)
        self.scene().addPath(path, QPen(colours()["muted"], 1.1))

    def _draw_node(
        self, node: Node, box: QRectF, lines: list[tuple[str, QFont]]
    ) -> None:
        outline, _, meaning = _MARKERS.get(node.op, _PLAIN)
        lit = node.id in self.lit
        shape = QPainterPath()
        radius = box.height() / 2 if node.op in ("down", "up") else 4
        shape.addRoundedRect(box, radius, radius)
        item = self.scene().addPath(
            shape,
            QPen(colours()[outline], 2.2 if lit else 1),
            colours()[self._role if lit else "window"],
        )
        source = f"{node.name} {node.detail}" + f", line {node.line}" * bool(node.line)
        item.setToolTip(tooltip(f"{meaning}\n{source.strip(', ')}".strip()))
        texts = [self.scene().addSimpleText(text, font) for text, font in lines]
        top = box.center().y() - sum(t.boundingRect().height() for t in texts) / 2
        for text in texts:
            text.setParentItem(item)
            text.setBrush(colours()["text"])
            text.setPos(box.center().x() - text.boundingRect().width() / 2, top)
            top += text.boundingRect().height()

    def _fit(self) -> None:
        """Shrink to fit while that stays readable; beyond, scroll to what is lit."""
        whole, room = self.sceneRect(), self.maximumViewportSize()
        if whole.isEmpty():
            return
        fitting = min(room.width() / whole.width(), room.height() / whole.height())
        scale = max(min(fitting * 0.98, 1), _SMALLEST_SCALE)
        self.setTransform(QTransform.fromScale(scale, scale))
        focus = QRectF()
        for node, box in self.boxes.items():
            if node.id in self.lit:
                focus = focus.united(box)
        if not focus.isNull():
            self.centerOn(focus.center())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        point = self.mapToScene(event.position().toPoint())
        for node, box in self.boxes.items():
            if node.line and box.contains(point):
                self.line_clicked.emit(node.line)
