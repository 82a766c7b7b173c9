"""What a kernel printed."""

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QPlainTextEdit

from opscope.ui.model import OperatorSubject
from opscope.ui.views import View
from opscope.ui.widgets import column


class PrintedView(View):
    def __init__(self, subject: OperatorSubject) -> None:
        super().__init__(subject)
        self.text = QPlainTextEdit(readOnly=True)
        self.text.setAccessibleName("What the kernel printed")
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.setLayout(column(self.text))
        self.setFocusProxy(self.text)
        subject.result_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        run = self.subject.result and self.subject.result.run
        self.text.setPlainText(run.printed if run else "")
