"""The chain of instructions that made one element."""

from PySide6.QtCore import Signal

from opscope.tools.trace import MAX_LINKS, Execution, Link
from opscope.ui.widgets import Column, Compound, ElidedLabel, Table, column

_MARKS = {
    "input": "an input",
    "unwritten": "never written",
    "unknown": "its factors could not be told",
    "NaN": "first NaN",
    "overflow": "overflows to infinity",
}
_MAX_INDENT = 12


class WhyPage(Compound):
    """Signal: `step_wanted(step)`."""

    step_wanted = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._run: Execution | None = None
        self.caption = ElidedLabel(role="muted")
        self.table: Table[Link] = Table(
            [
                Column("Element", _indented),
                Column("Value", lambda link: link.value),
                Column("Written by", self._op),
                Column("Source", self._place),
                Column("Note", _note, icon=_icon, stretch=True),
            ],
            filterable=False,
            empty="Choose Why? for an element in Buffers, or for a cell in Accuracy.",
        )
        self.setLayout(column(self.caption, self.table, spacing=2))
        self.setFocusProxy(self.table)
        self.table.selected.connect(self._on_selected)

    def show_chain(self, run: Execution, links: list[Link]) -> None:
        self._run = run
        self.table.set_rows(links)
        cut = f" Only the first {MAX_LINKS} are listed." * (len(links) >= MAX_LINKS)
        text = f" Simulated. Each element is made of those set in below it.{cut}"
        self.caption.setText(text * bool(links))
        if faults := [link for link in links if _icon(link)]:
            self.table.select(faults[0])
        elif links:
            self.table.select(links[0])

    def _op(self, link: Link) -> str:
        return (
            self._run.steps.op(link.step) if self._run and link.step is not None else ""
        )

    def _place(self, link: Link) -> str:
        return (
            str(self._run.steps.place(link.step))
            if self._run and link.step is not None
            else ""
        )

    def _on_selected(self, link: Link) -> None:
        if link.step is not None:
            self.step_wanted.emit(link.step)


def _indented(link: Link) -> str:
    return "  " * min(link.depth, _MAX_INDENT) + link.where


def _icon(link: Link) -> str | None:
    return "error" if link.mark not in ("", "input", "unknown") else None


def _note(link: Link) -> str:
    among = f"the most suspect of {link.among:,}" * (link.among > 1)
    guess = "probably, through a scalar" * (not link.among)
    return "; ".join(filter(None, (_MARKS.get(link.mark), among, guess)))
