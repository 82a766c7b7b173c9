"""The tabs that the Help menu opens."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QTextBrowser

from opscope.ui.model import (
    Subject,
)
from opscope.ui.views import View
from opscope.ui.widgets import (
    Column,
    Details,
    Table,
    button,
    column,
    explain,
    glossary,
    label,
    row,
)

if TYPE_CHECKING:
    from opscope.tools.doctor import Item

_EDITOR_KEYS = "In an editor, Tab indents; Esc and then Tab moves the focus on."


class GlossaryView(View):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.text = QTextBrowser()
        self.text.setAccessibleName("Glossary")
        self.text.setFrameShape(QFrame.Shape.NoFrame)
        self.text.document().setDocumentMargin(16)
        self.text.setHtml(explain(*sorted(glossary(), key=str.casefold)))
        self.setLayout(column(self.text))
        self.setFocusProxy(self.text)


class ShortcutsView(View):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.table: Table[QAction] = Table(
            [
                Column(
                    "Keys", lambda a: ", ".join(k.toString() for k in a.shortcuts())
                ),
                Column("Command", lambda a: a.text().replace("&", "")),
                Column("What it does", lambda a: a.statusTip()),
            ]
        )
        actions = (entry.action for entry in self.services.commands.by_name.values())
        self.table.set_rows(action for action in actions if action.shortcuts())
        self.table.activated.connect(QAction.trigger)
        self.setLayout(column(self.table, label(_EDITOR_KEYS, "muted"), margin=4))
        self.setFocusProxy(self.table)


def _icon(item: "Item") -> str:
    return "ok" if item.found else "error" if item.required else "note"


class AboutView(View):
    """What `opscope doctor` prints."""

    def __init__(self, subject: Subject) -> None:
        from importlib.metadata import version

        super().__init__(subject)
        self.table: Table[Item] = Table(
            [
                Column("Name", lambda item: item.name, icon=_icon),
                Column("Version", lambda i: i.version if i.found else "not found"),
                Column("Where it is, or how to get it", lambda item: item.detail),
            ],
            empty="Looking for tools…",
        )
        self.table.selected.connect(self._inspect_item)
        heading = row(
            label(f"Opscope {version('opscope')}", "title"),
            None,
            button("Set tool paths…", self.services.commands["file.tools"].trigger),
        )
        licence = "Under the MIT licence. It uses Qt through PySide6, under the LGPL 3."
        self.setLayout(column(heading, label(licence, "muted"), self.table, margin=10))
        self.setFocusProxy(self.table)
        self.services.settings_changed.connect(self._examine)
        self._examine()

    def _examine(self) -> None:
        from opscope.tools.doctor import examine

        self.services.jobs.start(
            "Look for tools",
            examine,
            owner=self,
            key="tools",
            on_done=self.table.set_rows,
        )

    def _inspect_item(self, item: "Item") -> None:
        facts = ("Version", item.version), ("Used for", item.purpose)
        self.inspect(Details(item.name, [f for f in facts if f[1]], item.detail))
