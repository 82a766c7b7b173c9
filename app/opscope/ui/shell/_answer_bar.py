"""The answer, in one sentence that leads to its evidence."""

import functools

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QProgressBar

from opscope.ui.jobs import progress_text
from opscope.ui.model import Answer, Subject
from opscope.ui.widgets import (
    ElidedLabel,
    button,
    column,
    icon_button,
    label,
    row,
    set_role,
    tooltip,
)

# Each level's word, colour role and icon.
LEVELS = {
    "pass": ("PASS", "ok", "ok"),
    "clean": ("CLEAN", "accent", "note"),
    "fail": ("FAIL", "error", "error"),
    "inconclusive": ("INCONCLUSIVE", "warning", "warning"),
    "error": ("ERROR", "warning", "warning"),
    "note": ("", "muted", ""),
}
_MAX_NOTES = 8


class _Link(ElidedLabel):
    clicked = Signal()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.clicked.emit()
        else:
            super().keyPressEvent(event)


class AnswerBar(QFrame):
    """Signal: `evidence_wanted()`. It takes no room until there is something to say."""

    evidence_wanted = Signal()

    def __init__(self, subject: Subject) -> None:
        super().__init__()
        self.setObjectName("answer")
        self._subject = subject
        self._shown: tuple[Answer | None, bool] | None = None
        self.verdict, self.sentence = label(), _Link()
        self.sentence.setObjectName("sentence")
        self.sentence.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.sentence.setCursor(Qt.CursorShape.PointingHandCursor)
        self.first_note = ElidedLabel(role="muted")
        self.state = ElidedLabel(role="warning")
        self.state.setMaximumWidth(420)
        self.notes = label(wrap=True)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.notes.hide()
        self._progress = QProgressBar(textVisible=False)
        self._progress.setFixedSize(90, 8)
        self._buttons = row()
        trigger = subject.services.commands.trigger
        self.more = icon_button("down", self._toggle_notes, "Show all that was found")
        self._keep = [
            icon_button(icon, functools.partial(trigger, name), tip)
            for icon, name, tip in (
                ("add", "workspace.add", "Add to a workspace"),
                ("export", "report.save", "Save a report"),
            )
        ]
        line = row(self.verdict, self.sentence, self.first_note, spacing=8)
        line.setStretch(2, 1)
        for item in (self._progress, self.state):
            line.addWidget(item)
        line.addLayout(self._buttons)
        line.addLayout(row(self.more, *self._keep, spacing=0))
        layout = column(line, self.notes, spacing=2)
        layout.setContentsMargins(10, 2, 4, 2)
        self.setLayout(layout)
        self.setFocusProxy(self.sentence)
        self.sentence.clicked.connect(self.evidence_wanted)
        subject.answer_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        subject = self._subject
        answer = subject.answer
        job = subject.job if subject.job and not subject.job.quiet else None
        state = f"Stale: {subject.stale[:1].lower()}{subject.stale[1:]}"
        state *= bool(subject.stale)
        if job:
            done, total, _ = job.progress
            self._progress.setMaximum(1000 if total else 0)
            self._progress.setValue(min(1000, 1000 * done // total) if total else 0)
            state = f"{'Stale. ' * bool(answer)}{job.title}  {progress_text(job)}"
        self.state.setText(state)
        needed = self.state.fontMetrics().horizontalAdvance(state) + 4
        # A job's is fixed, or it would jitter.
        self.state.setMinimumWidth(380 if job else min(needed, 300))
        self.state.setVisible(bool(state))
        self._progress.setVisible(bool(job))
        if (shown := (answer, bool(state))) != self._shown:
            self._shown = shown
            self._show_answer(*shown)
        self.setVisible(bool(job or (answer and subject.kind != "pair")))

    def _show_answer(self, answer: Answer | None, stale: bool) -> None:
        answer = answer or Answer("note", "")
        word, role, _ = LEVELS[answer.level]
        self.verdict.setText(word)
        self.verdict.setVisible(bool(word))
        set_role(self.verdict, "muted" if stale else role)
        set_role(self.state, "muted" if self._subject.job else "warning")
        self.sentence.setText(answer.text)
        self.sentence.setToolTip(
            tooltip(f"{answer.text}\n\nClick to see the evidence.")
        )
        set_role(self.sentence, "muted" if stale else "heading")
        self.first_note.setText(answer.notes[0] if answer.notes and not stale else "")
        lines = (line[:400] for line in (answer.text, *answer.notes[:_MAX_NOTES]))
        self.notes.setText("\n".join(lines))
        self.more.setVisible(bool(answer.text))
        for each in self._keep:
            each.setVisible(answer.level not in ("note", "error"))
        while (item := self._buttons.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        services = self._subject.services
        if answer.path and answer.line and answer.path.is_file() and not stale:
            jump = functools.partial(services.nav.open_source, answer.path, answer.line)
            self._buttons.addWidget(button(f"Go to line {answer.line}", jump))
        for name in () if self._subject.job else answer.commands:
            command = services.commands.by_name[name]
            self._buttons.addWidget(button(command.title, command.action.trigger))
        self.setProperty("level", "" if stale else answer.level)
        self.style().unpolish(self)
        self.style().polish(self)

    def _toggle_notes(self) -> None:
        self.notes.setVisible(self.notes.isHidden())
