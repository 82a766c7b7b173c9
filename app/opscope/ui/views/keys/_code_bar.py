"""What the chosen key runs; it also has the editors dim what that key leaves out."""

import dataclasses

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from opscope.ascendc import KeyCode, key_code
from opscope.base import OpscopeError, Task
from opscope.cpp import SourceLine
from opscope.ui.model import Dimming
from opscope.ui.views.keys._inspection import KeyInspection
from opscope.ui.widgets import (
    Debounce,
    ElidedLabel,
    button,
    column,
    row,
    set_role,
    tooltip,
)

_MAX_SHOWN = 3
_NO_WORK = {
    "returns": "Runs nothing: its branch only returns.",
    "empty": "Runs nothing: its branch is empty.",
    "no code": "Runs nothing: the entry function is empty.",
    "no branch": "Runs nothing: no branch takes it.",
}


class CodeBar(QWidget):
    """The first key is shown unasked, so nothing is dimmed until one is `picked`."""

    def __init__(self, session: KeyInspection) -> None:
        super().__init__(visible=False)
        self._session, self._is_picked = session, False
        self.code: KeyCode | None = None
        self.lines = [ElidedLabel() for _ in range(_MAX_SHOWN)]
        tip = "Open its branch, with the code that it leaves out dimmed"
        self._branch = button("Show its code", self.open_branch, tip=tip)
        self._definition = button("Definition", self._open_definition)
        layout = row(column(*self.lines, spacing=0), self._definition, self._branch)
        layout.setStretch(0, 1)
        for each in (self._definition, self._branch):
            layout.setAlignment(each, Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)
        self._soon = Debounce(self, 60, self._start)
        session.key_changed.connect(self.pick)
        session.report_changed.connect(self._soon.poke)
        session.outdated.connect(self._clear)

    def pick(self) -> None:
        self._is_picked = True
        self._soon.poke()

    def _clear(self) -> None:
        self._session.services.jobs.abandon(self)
        self._session.view.selection.dim(None)
        self.code = None
        self.hide()

    def _start(self) -> None:
        session = self._session
        report, key = session.report, session.key
        kernel = report.kernel if report and not report.product else None
        if not (kernel and key) or session.unbuilt or session.stale:
            self._clear()
            return
        keyset = session.keyset

        def work(task: Task) -> KeyCode:
            code = key_code(kernel, keyset, key, task=task)
            real = {path.resolve(): lines for path, lines in code.unbuilt.items()}
            return dataclasses.replace(code, unbuilt=real)

        if kernel.entry.suffix != ".i":
            session.services.jobs.start(
                f"The code of key {key.value}",
                work,
                owner=self,
                key="code",
                on_done=self._show,
                on_error=self._on_error,
                quiet=True,
            )

    def _on_error(self, error: OpscopeError) -> None:
        self._clear()
        self._session.services.notify(f"The key's code cannot be shown: {error}")

    def _show(self, code: KeyCode) -> None:
        self.code = code
        texts = [f"Runs {instance}" for instance in code.instances]
        if (more := len(texts) - _MAX_SHOWN) > 0:
            texts[_MAX_SHOWN - 1] = f"and {more + 1} more; hover to see them"
        problem = _NO_WORK.get(code.work.kind)
        texts = (
            [problem] if problem else texts or ["Runs the entry function's own code"]
        )
        for line, text in zip(self.lines, [*texts, *[""] * _MAX_SHOWN], strict=False):
            line.setText(text)
            line.setVisible(bool(text))
            line.setToolTip(tooltip("\n\n".join(map(str, code.instances[:20]))))
        set_role(self.lines[0], "warning" if problem else None)
        self._definition.setVisible(any(each.defined for each in code.instances))
        self.show()
        if self._is_picked:
            self._dim()

    def _dim(self) -> None:
        if (code := self.code) and (report := self._session.report):
            reason = f"not built for key {code.key} on {report.soc.name}"
            self._session.view.selection.dim(Dimming(reason, code.unbuilt))

    def open_branch(self) -> None:
        if (code := self.code) and (key := self._session.key):
            used = (instance.used for instance in code.instances)
            self._open(code.branch or code.work.place or next(used, key.place))

    def _open_definition(self) -> None:
        defined = (each.defined for each in (self.code.instances if self.code else ()))
        self._open(next(filter(None, defined), None))

    def _open(self, place: SourceLine | None) -> None:
        self._is_picked = True
        self._dim()
        self._session.open_place(place)
