"""The View menu: moving between tabs, pages and docks, and the window's look."""

import dataclasses
from collections.abc import Callable
from functools import partial
from pathlib import Path

from opscope.base import load_settings
from opscope.ui.model import Services
from opscope.ui.shell._docks import Docks
from opscope.ui.shell._navigator import Navigator
from opscope.ui.shell._panes import Page
from opscope.ui.shell._subject_tab import SubjectTab
from opscope.ui.shell._tabs import Tabs
from opscope.ui.theme import colours

_Move = Callable[[SubjectTab, Page], object]


def add_view_menu(services: Services, tabs: Tabs, docks: Docks, nav: Navigator) -> None:
    def on_page(move: _Move) -> None:
        if (tab := tabs.current()) and (page := tab.panes.current):
            move(tab, page)
            tabs.step(0)

    def maximise(tab: SubjectTab, _: Page) -> None:
        docks.put_away(tab.toggle_maximised())

    def own_tab(_: SubjectTab, page: Page) -> None:
        if isinstance(page.key, Path):
            nav.open_path(page.key)

    def source(tab: SubjectTab, page: Page) -> None:
        if isinstance(page.key, Path):
            tab.panes.bring_up(tab.panes.last_view() or page)
        elif tab.editor:
            tab.show_file(tab.editor.path)

    def case_bar() -> None:
        if tab := tabs.current():
            tab.bar.setFocus()

    def switch_theme() -> None:
        now = load_settings()
        other = dataclasses.replace(now, theme="light" if colours().dark else "dark")
        services.change_settings(other, now)

    add = partial(services.commands.add, "View")
    add(1, "view.next", "&Next Tab", partial(tabs.step, 1), "Ctrl+Tab")
    add(1, "view.previous", "Pre&vious Tab", partial(tabs.step, -1), "Ctrl+Shift+Tab")
    moves: tuple[tuple[str, str, str, _Move], ...] = (
        ("view.next_page", "Next View", "Ctrl+PgDown", lambda t, _: t.panes.step(1)),
        (
            "view.previous_page",
            "Previous View",
            "Ctrl+PgUp",
            lambda t, _: t.panes.step(-1),
        ),
        ("view.source", "Between S&ource and View", "Ctrl+E", source),
        ("view.evidence", "Show the &Evidence", "F4", lambda t, _: t.show_evidence()),
        ("page.split", "&Split or Join", "Ctrl+\\", lambda t, _: t.toggle_split()),
        (
            "page.move",
            "Move to the Other Side",
            "Ctrl+Alt+\\",
            lambda t, p: t.panes.move_across(p),
        ),
        ("page.maximise", "&Maximise or Restore", "F11", maximise),
        (
            "page.tear",
            "&Tear Off or Put Back",
            "Ctrl+F11",
            lambda t, p: t.panes.tear_off(p),
        ),
        ("page.own", "Open This File in Its Own Tab", "", own_tab),
    )
    for name, text, keys, move in moves:
        tip = f"{text.replace('&', '').capitalize()} ({keys})".removesuffix(" ()")
        add(1 + name.startswith("page"), name, text, partial(on_page, move), keys, tip)
    add(3, "view.tab", "Current Tab", partial(tabs.step, 0), "Alt+0")
    for number, dock in enumerate(docks.by_name, 1):
        add(
            3,
            f"view.{dock.lower()}",
            f"&{dock}",
            partial(docks.toggle, dock),
            f"Alt+{number}",
        )
    add(3, "view.case", "Case &Bar", case_bar, "Alt+6")
    add(9, "view.theme", "Switch Between Light and &Dark", switch_theme)
    add(9, "view.reset", "&Reset Layout", docks.reset)
