"""The Help menu: the gallery, the glossary, the shortcuts and this machine's tools."""

import functools

from opscope.ui.shell import Workbench
from opscope.ui.views.help._pages import AboutView, GlossaryView, ShortcutsView


def install(workbench: Workbench) -> None:
    add = functools.partial(workbench.actions_.add, menu="Help")
    add("help.welcome", "&Welcome and Examples", workbench.show_gallery, section=0)
    for name, text, page, keys in (
        ("glossary", "&Glossary", GlossaryView, "F1"),
        ("shortcuts", "&Keyboard Shortcuts", ShortcutsView, ""),
        ("about", "&About Opscope and Its Tools", AboutView, ""),
    ):
        show = functools.partial(
            workbench.show_view, name, functools.partial(page, workbench)
        )
        add(f"help.{name}", text, show, shortcut=keys, section=9)
