"""From a pasted key to its fields, and from chosen field values to a key."""

import functools

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLayout, QLineEdit, QWidget

from opscope.ascendc import (
    KeyExplanation,
    TilingKey,
    decode_fields,
    explain_key,
)
from opscope.base import InputError
from opscope.errorlog import read_key_line
from opscope.tools.explain import objection_to
from opscope.ui.views.keys._bit_strip import BitStrip
from opscope.ui.views.keys._inspection import KeyInspection
from opscope.ui.widgets import (
    Debounce,
    ElidedLabel,
    button,
    column,
    explain,
    label,
    row,
    set_role,
)


class Decoder(QWidget):
    """Signal: `found(key)` when what was entered is a key that is built."""

    found = Signal(object)

    def __init__(self, session: KeyInspection) -> None:
        super().__init__()
        self._session = session
        self._typing = False
        self._asked, self._fresh = "", False
        self.entry = QLineEdit(clearButtonEnabled=True)
        self.entry.setPlaceholderText(
            "Paste a key: decimal, hex, or a log line that holds one"
        )
        self.entry.setAccessibleName("Key to decode")
        self.entry.setToolTip(explain("tiling key"))
        self.verdict = label(wrap=True)
        self.verdict.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
        )
        self.strip = BitStrip()
        self.strip.picked.connect(self._on_picked)
        self._links, self._nearest = row(), row()
        answer = row(self.verdict, self._links)
        answer.setStretch(0, 1)
        caption = label("Key")
        caption.setBuddy(self.entry)
        self.setLayout(
            column(
                row(caption, self.entry),
                self.strip,
                answer,
                self._nearest,
                spacing=4,
            )
        )
        self.entry.textEdited.connect(Debounce(self, 150, self._on_typed).poke)
        self.entry.returnPressed.connect(self._on_typed)
        session.outdated.connect(self._on_outdated)

    def reset(self) -> None:
        """Make a picker for each field of the kernel's template."""
        keyset, self._fresh = self._session.keyset, True
        self.strip.reset(decode_fields(keyset, 0))
        self._say("", None)

    def show_key(self, key: TilingKey) -> None:
        fresh, self._fresh = self._fresh, False
        if fresh and self._asked:  # it is still the question for the new target
            self._on_typed()
        elif not self._typing:
            self._asked = ""
            self.entry.setText(str(key.value))
            self._show(explain_key(self._session.keyset, key.value))

    def _on_outdated(self) -> None:
        self._say("The keys below are out of date.", "muted")

    def _on_typed(self) -> None:
        self._asked = self.entry.text().strip()
        if not self._asked:
            self._say("", None)
            return
        try:
            line, report = read_key_line(self._asked), self._session.report
            refusal = objection_to(line, report) if report else None
        except InputError as error:
            self._refuse(error.message)
            return
        if refusal or line.key is None:
            self._refuse(refusal.message if refusal else "the keys are not read yet")
            return
        found = explain_key(self._session.keyset, line.key)
        self._show(found)
        self._typing = True  # the pasted line stays as it is
        if found.key:
            self._session.choose_key(found.key)
            self.found.emit(found.key)
        else:
            self._session.choose_unbuilt(found)
        self._typing = False

    def _refuse(self, why: str) -> None:
        self._say(f"{why[:1].upper()}{why[1:]}.", "warning")

    def _on_picked(self) -> None:
        if template := self._session.keyset.template:
            pairs = zip(template.fields, self.strip.pickers, strict=True)
            values = [
                field.values[max(picker.currentIndex(), 0)] for field, picker in pairs
            ]
            self._decode(template.encode(values))

    def _decode(self, value: int) -> None:
        self.entry.setText(str(value))
        self._on_typed()

    def _show(self, found: KeyExplanation) -> None:
        self.strip.show_values(found.fields)
        if self._session.stale:
            self._on_outdated()
            return
        name = f"{found.value} ({found.value:#x})"
        if found.key:
            self._say(f"{name} is built, as {found.key.typing.label}.", "ok")
            return
        self._say(f"{name} is not built: {found.reason}.", "error")
        if found.place:
            show = functools.partial(self._session.open_place, found.place)
            self._links.addWidget(button("Show source", show, tip=str(found.place)))
        report = self._session.report
        if report and report.keyset.files:
            search = functools.partial(self._session.search_requested.emit, found.value)
            tip = "Look for this key in the operator's other variants and SoCs"
            self._links.addWidget(button("Search variants", search, tip=tip))
        if found.nearest:
            self._nearest.addWidget(label("Nearest built:", "muted"))
            for near in found.nearest:
                choose = functools.partial(self._decode, near.key.value)
                link = button(str(near.key.value), choose, tip=near.difference)
                self._nearest.addWidget(link)
                self._nearest.addWidget(ElidedLabel(near.difference, "muted"))
            self._nearest.addStretch(1)

    def _say(self, text: str, role: str | None) -> None:
        self.verdict.setText(text)
        self.verdict.setVisible(bool(text))
        set_role(self.verdict, role)
        _clear(self._links)
        _clear(self._nearest)


def _clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
