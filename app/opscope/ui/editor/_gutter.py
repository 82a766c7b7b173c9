"""Line numbers, problem marks and fold arrows."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from opscope.ui.editor._structure import can_fold, is_folded
from opscope.ui.theme import colours, icon

if TYPE_CHECKING:
    from opscope.ui.editor._editor import CodeEditor

_MARK = 16
_ICON = 12


class Gutter(QWidget):
    def __init__(self, editor: "CodeEditor") -> None:
        super().__init__(editor)
        self._editor = editor

    def needed_width(self) -> int:
        digits = max(2, len(str(self._editor.blockCount())))
        return (
            self._editor.fontMetrics().horizontalAdvance("9" * digits) + 2 * _MARK + 2
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        editor, c = self._editor, colours()
        height, current = editor.fontMetrics().height(), editor.line()
        severities = editor.problem_severities()
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), c["base"])
            painter.setFont(editor.font())
            for block, area in editor.visible_blocks():
                line, top = block.blockNumber() + 1, round(area.top())
                painter.setPen(c["text" if line == current else "comment"])
                numbers = QRect(0, top, self.width() - _MARK, height)
                painter.drawText(numbers, Qt.AlignmentFlag.AlignRight, str(line))
                top += (height - _ICON) // 2
                if line in severities:
                    icon(severities[line]).paint(painter, 3, top, _ICON, _ICON)
                if is_folded(block) or can_fold(block, editor.language):
                    arrow = icon("right" if is_folded(block) else "down")
                    arrow.paint(painter, self.width() - _MARK + 2, top, _ICON, _ICON)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for block, area in self._editor.visible_blocks():
            if area.top() <= event.position().y() < area.bottom():
                if event.position().x() >= self.width() - _MARK:
                    self._editor.toggle_fold(block)
                else:
                    self._editor.go_to(block.blockNumber() + 1)
                return
