"""What a kernel or a script printed."""

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QPlainTextEdit

from opscope.ui.model import KernelSubject
from opscope.ui.views import View
from opscope.ui.widgets import column


class PrintedView(View):
    subject: KernelSubject

    def __init__(self, subject: KernelSubject) -> None:
        super().__init__(subject)
        self.text = QPlainTextEdit(readOnly=True)
        self.text.setAccessibleName("What was printed")
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.setLayout(column(self.text))
        self.setFocusProxy(self.text)
        subject.result_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.text.setPlainText(self.subject.printed)
