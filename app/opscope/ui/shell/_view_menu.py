"""The View menu: moving between tabs and docks, and the window's look."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from opscope.ui.shell._palette import Palette
from opscope.ui.theme import colours

if TYPE_CHECKING:
    from opscope.ui.shell._workbench import Workbench


def add_view_menu(window: "Workbench") -> None:
    def palette() -> None:
        Palette(window).show()

    def step(by: int) -> None:
        window.tabs.step(by)
        if view := window.tabs.current():
            window.activate(view)

    def switch_theme() -> None:
        window.set_theme("light" if colours().dark else "dark")

    docks = window.docks
    commands: tuple[tuple[int, str, str, Callable[[], object], str], ...] = (
        (0, "palette", "&Command Palette…", palette, "Ctrl+Shift+P; Ctrl+P"),
        (0, "next", "&Next Tab", partial(step, 1), "Ctrl+Tab"),
        (0, "previous", "Pre&vious Tab", partial(step, -1), "Ctrl+Shift+Tab"),
        (1, "tab", "Current &Tab", partial(step, 0), "Alt+0"),
        *(
            (1, dock.lower(), f"&{dock}", partial(docks.toggle, dock), f"Alt+{number}")
            for number, dock in enumerate(docks.by_name, 1)
        ),
        (1, "options", "Run Option&s", window.run_bar.setFocus, "Alt+8"),
        (9, "maximise", "&Hide or Show All Docks", docks.toggle_all, "F11"),
        (9, "theme", "Switch Between Light and &Dark", switch_theme, ""),
        (9, "reset", "&Reset Layout", docks.reset, ""),
    )
    for section, name, text, slot, keys in commands:
        window.actions_.add(f"view.{name}", text, slot, "View", keys, section=section)
