"""Banners, empty views, questions and the details of what is selected."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import (
    QFrame,
    QLabel,
    QMessageBox,
    QSizePolicy,
    QTextBrowser,
    QWidget,
)

from opscope.base import Severity
from opscope.ui.theme import colours, icon, on_theme_change
from opscope.ui.widgets._basics import button, column, label, row, tooltip

Buttons = Sequence[tuple[str, Callable[[], object]]]

_MAX_BANNER = 500
_MAX_DETAIL = 4000
_INLINE_LINES = 3


def _clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "…"


class Banner(QFrame):
    """A message across the top of a view; hidden while there is none."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._icon = QLabel()
        self._text = label(wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._text.setMinimumWidth(100)
        self._buttons = row()
        dismiss = button("", self.hide, "close", "Dismiss")
        dismiss.setFlat(True)
        layout = row(self._icon, self._text, self._buttons, dismiss, spacing=8)
        layout.setContentsMargins(10, 4, 4, 4)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.hide()

    def text(self) -> str:
        return "" if self.isHidden() else self._text.text()

    def show_message(
        self, text: str, severity: Severity = "note", buttons: Buttons = ()
    ) -> None:
        self._icon.setPixmap(icon(severity).pixmap(16, 16))
        self._text.setText(_clipped("\n".join(text.splitlines()[:5]), _MAX_BANNER))
        self._text.setToolTip(tooltip(text) if text != self._text.text() else "")
        while (item := self._buttons.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        for title, slot in buttons:
            self._buttons.addWidget(button(title, slot))
        self.setProperty("severity", severity)
        self.style().unpolish(self)
        self.style().polish(self)
        self.show()


class EmptyState(QWidget):
    """What a view shows before it has content: what this is, and what to do next."""

    def __init__(self, title: str, hint: str = "", buttons: Buttons = ()) -> None:
        super().__init__()
        self._title = label(title, "heading", wrap=True)
        self._hint = label(hint, "muted", wrap=True)
        for text in (self._title, self._hint):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        actions = row(None, *(button(text, slot) for text, slot in buttons), None)
        self.setLayout(column(None, self._title, self._hint, actions, None, margin=16))

    def set_text(self, title: str, hint: str = "") -> None:
        self._title.setText(title)
        self._hint.setText(hint)


def ask(parent: QWidget, question: str, detail: str, *answers: str) -> str | None:
    """The chosen answer, or None for Cancel. The first answer is the default."""
    box = QMessageBox(QMessageBox.Icon.Question, "Opscope", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{question}\n\n{detail}")
    buttons = [box.addButton(a, QMessageBox.ButtonRole.AcceptRole) for a in answers]
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(buttons[0])
    box.exec()
    clicked = box.clickedButton()
    box.deleteLater()
    return next(
        (a for a, b in zip(answers, buttons, strict=True) if b is clicked), None
    )


@dataclass(frozen=True)
class Details:
    """What a view says about the selected thing."""

    title: str
    rows: Sequence[tuple[str, object]] = ()
    text: str = ""
    links: Buttons = ()


class DetailsView(QTextBrowser):
    """A table, or `inline` a strip of a few lines that runs the facts together."""

    def __init__(self, inline: bool = False) -> None:
        super().__init__(openLinks=False)
        self._inline = inline
        self.setAccessibleName("Details")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.document().setDocumentMargin(4 if inline else 10)
        self._details = Details("")
        self.anchorClicked.connect(self._on_link)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        on_theme_change(self._render)

    def show_details(self, details: Details) -> None:
        self._details = details
        self._render()

    def _render(self) -> None:
        def text(value: object) -> str:
            escaped = html.escape(_clipped(str(value), _MAX_DETAIL))
            return f'<span style="white-space:pre-wrap">{escaped}</span>'

        details, c = self._details, colours()
        title, body = f"<b>{text(details.title)}</b>", text(details.text)
        links = [
            f'<a style="color:{c.accent}" href="{index}">{text(name)}</a>'
            for index, (name, _) in enumerate(details.links)
        ]
        rows = [
            (f'<span style="color:{c.muted}">{text(name)}</span>', text(value))
            for name, value in details.rows
        ]
        # The links lead, since a laptop's screen shows only the first rows.
        if self._inline:
            parts = [title, *links, *map("&nbsp;".join, rows), body]
            self.setHtml(" &nbsp; &nbsp;".join(parts))
            return
        cell = '<td style="padding:2px 8px 2px 0">{}</td>'
        table = "".join(f"<tr>{cell * 2}</tr>".format(*each) for each in rows)
        self.setHtml(
            f"<p>{'<br>'.join([title, *links])}</p>"
            f'<table cellspacing="0">{table}</table><p>{body}</p>'
        )

    def _fit(self) -> None:
        if self._inline:
            document = self.document()
            height, lines = document.size().height() + 2, document.begin().layout()
            if lines.lineCount() > _INLINE_LINES:  # end between two lines
                height = document.documentMargin() + lines.lineAt(_INLINE_LINES).y()
            self.setFixedHeight(int(height))

    def _on_link(self, url: QUrl) -> None:
        self._details.links[int(url.toString())][1]()
