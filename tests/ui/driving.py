"""What a user does with the window's tabs and bars, and reads in them."""

from PySide6.QtCore import QCoreApplication
from PySide6.QtTest import QTest


def tab_of(workbench, view):
    return next(tab for tab in workbench.tabs.all() if view in tab.views())


def subject(workbench):
    return workbench.tabs.current().subject


def said(workbench):
    """The answer's sentence and notes, as the bar shows them."""
    return workbench.tabs.current().answer.notes.text()


def field(workbench, name):
    return workbench.tabs.current().bar.fields[name]


def pick(workbench, name, text):
    box = field(workbench, name)
    while not workbench.at_rest():  # its offers are found in a job
        QTest.qWait(10)
    assert box.findText(text) >= 0
    box.textActivated.emit(text)


def turn_to(workbench, name):
    view = workbench.tabs.current().show_view(name)
    QCoreApplication.processEvents()
    return view


def activate(workbench, view):
    workbench.tabs.activate(tab := tab_of(workbench, view))
    tab.panes.bring_up(next(p for p in tab.panes.pages.values() if p.built is view))


def close(workbench, view, confirm=True):
    return workbench.tabs.close_tab(tab_of(workbench, view), confirm)


def gallery(workbench):
    return workbench.nav.open_kind("welcome")
