"""Labels, tooltips, buttons and box layouts."""

import functools
import html
import tomllib
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFocusEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from opscope.base import read_text, resource_path
from opscope.ui import theme

Box = TypeVar("Box", bound=QBoxLayout)

_MAX_TOOLTIP = 2000


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML; this makes any text show as it is."""
    escaped = html.escape(text[:_MAX_TOOLTIP])
    wrapping = "pre" if len(text) < 70 else "pre-wrap"
    return f'<p style="white-space:{wrapping}">{escaped}</p>' if text else ""


@functools.cache
def glossary() -> dict[str, str]:
    return tomllib.loads(read_text(resource_path("glossary.toml")))


def explain(*terms: str) -> str:
    """A tooltip with the glossary's entries for `terms`."""
    return "".join(
        f"<p><b>{html.escape(term)}</b>: {html.escape(glossary()[term])}</p>"
        for term in terms
    )


def set_role(widget: QLabel, role: str | None) -> None:
    """Roles are styled in style.qss: muted, title, heading, ok, warning, error."""
    widget.setProperty("role", role)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


def label(text: str = "", role: str | None = None, wrap: bool = False) -> QLabel:
    widget = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setText(text)
    widget.setProperty("role", role)
    return widget


class ElidedLabel(QLabel):
    """One line that never widens its window; the whole text is in the tooltip."""

    def __init__(self, text: str = "", role: str | None = None) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(text.replace("\n", " "))
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, area.width() + 1
        )
        if len(text) < 4 < len(self.text()):  # a letter or two would say nothing
            return
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), text)


class Compound(QWidget):
    """A container that hands the focus to its main child, yet lets Tab visit all.

    With Qt's own focus proxy, Tab jumps over the children before that one.
    """

    _main_child: QWidget | None = None

    def setFocusProxy(self, child: QWidget) -> None:
        self._main_child = child

    def setFocus(self, *reason: Qt.FocusReason) -> None:
        """Directly, so that a child that has the focus does not lose it meanwhile."""
        if self._main_child:
            self._main_child.setFocus(*reason)
        else:
            super().setFocus(*reason)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if self._main_child:
            self._main_child.setFocus(event.reason())


class _Button(QPushButton):
    def __init__(self, text: str, slot: Callable[[], object]) -> None:
        super().__init__(text, autoDefault=False)
        self._slot = slot
        self.clicked.connect(self._on_clicked)

    def _on_clicked(self) -> None:
        self._slot()


def button(
    text: str, slot: Callable[[], object], icon: str = "", tip: str = ""
) -> QPushButton:
    """`slot` is called without Qt's `checked` argument."""
    widget = _Button(text.replace("&", "&&"), slot)
    widget.setToolTip(tooltip(tip))
    widget.setAccessibleName(text or tip)
    if icon:
        widget.setIcon(theme.icon(icon))
    return widget


def icon_button(icon: str, slot: Callable[[], object], tip: str) -> QPushButton:
    widget = button("", slot, icon, tip)
    widget.setFlat(True)
    widget.setFixedSize(26, 22)
    return widget


def row(
    *items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6
) -> QHBoxLayout:
    """Items from left to right; `None` takes up the spare room."""
    return _fill(QHBoxLayout(), items, margin, spacing)


def column(
    *items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6
) -> QVBoxLayout:
    """Items from top to bottom; `None` takes up the spare room."""
    return _fill(QVBoxLayout(), items, margin, spacing)


def _fill(
    box: Box, items: tuple[QWidget | QLayout | None, ...], margin: int, spacing: int
) -> Box:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(spacing)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box
