"""The lines of the log behind one failure. Its echoes are folded until asked for."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabBar, QWidget

from opscope.errorlog import Event, LogLine
from opscope.ui.theme import mono_font
from opscope.ui.widgets import Column, ElidedLabel, Table, column, row

_OWN, _ECHOES, _AROUND = range(3)


class LinesPane(QWidget):
    """Signal: `activated(line)`."""

    activated = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._event: Event | None = None
        self._stating: set[int] = set()
        self.tabs = QTabBar(drawBase=False, expanding=False)
        self.tabs.setAccessibleName("Which lines")
        for title in ("Its lines", "Echoes", "Around it"):
            self.tabs.addTab(title)
        self.table: Table[LogLine] = Table([], filterable=False)
        self.table.view.setFont(mono_font())
        self.table.view.setWordWrap(True)
        self.table.view.setVerticalScrollMode(self.table.view.ScrollMode.ScrollPerPixel)
        self.table.view.horizontalHeader().hide()
        hint = ElidedLabel("Double-click a line to open the log there.", "muted")
        heading = row(self.tabs, None, hint)
        self.setLayout(column(heading, self.table, spacing=0))
        self.tabs.currentChanged.connect(self._fill)
        self.table.activated.connect(self.activated)
        self.table.view.horizontalHeader().sectionResized.connect(self._fit_rows)

    def show_event(self, event: Event, names_files: bool) -> None:
        self._event = event
        self._stating = {ln.number for ln in event.lines if ln.path == event.at.path}

        def place(line: LogLine) -> str:
            return f"{line.path.name}:" * names_files + str(line.number)

        self.table.set_columns(
            [
                Column(
                    "Line", lambda line: line.number, place, colour=lambda _: "muted"
                ),
                Column(
                    "Text", lambda line: line.text, colour=self._colour, stretch=True
                ),
            ]
        )
        self.tabs.setTabText(_ECHOES, f"Echoes ({event.echo_count:,})")
        self.tabs.setTabEnabled(_ECHOES, bool(event.echoes))
        self.tabs.setTabEnabled(_AROUND, bool(event.around))
        self.tabs.setCurrentIndex(_OWN)
        self._fill()

    def _colour(self, line: LogLine) -> str | None:
        is_around = self.tabs.currentIndex() == _AROUND
        return "error" if is_around and line.number in self._stating else None

    def _fill(self) -> None:
        if event := self._event:
            lines = (event.lines, event.echoes, event.around)[self.tabs.currentIndex()]
            self.table.set_rows(lines)
            self._fit_rows()
            self.table.view.scrollToTop()
            own = (line for line in lines if line.number == event.at.number)
            if lines is event.around and (line := next(own, None)):
                self.table.select(line)
                view = self.table.view
                view.scrollTo(view.currentIndex(), view.ScrollHint.PositionAtCenter)

    def _fit_rows(self) -> None:
        self.table.view.resizeRowsToContents()
