"""What a tour is, and the moves that its steps share."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtWidgets import QWidget

from opscope.base import OpscopeError
from opscope.case import CompileOptions
from opscope.ui.model import KernelSubject, tours_folder
from opscope.ui.shell._navigator import Navigator
from opscope.ui.shell._subject_tab import SubjectTab

T = TypeVar("T")

# A move yields to wait until the window's jobs have ended.
Move = Generator[None, None, T]


@dataclass(frozen=True)
class Step:
    """`show` returns the widget to look at. It may not rely on earlier steps: the user
    can go back, or close tabs. `terms` are keys of the glossary."""

    title: str
    text: str
    terms: tuple[str, ...]
    show: Callable[[Navigator], Move[QWidget]]


@dataclass(frozen=True)
class Tour:
    title: str
    summary: str
    steps: tuple[Step, ...]


def example_folder(name: str) -> Path:
    return tours_folder() / name


def open_example(nav: Navigator, name: str) -> Move[SubjectTab]:
    """Its tab, with the default choices that the steps' words are about."""
    folder = example_folder(name)
    tab = nav.tab_within(folder)
    if tab is None:
        nav.open_example(name, folder.parent)
        yield
        tab = expect(nav.tab_within(folder), f"the example {name}")
    tab.subject.change(compile_options=CompileOptions())
    return tab


def checked_example(nav: Navigator, name: str) -> Move[SubjectTab]:
    tab = yield from open_example(nav, name)  # which checks it
    assert isinstance(tab.subject, KernelSubject)
    if not tab.subject.result:
        tab.subject.check()
        yield
    expect(tab.subject.result, "the check's result")
    return tab


def view_of(tab: SubjectTab, name: str) -> Move[Any]:
    view = tab.show_view(name)
    yield
    return view


def expect(value: T | None, what: str) -> T:
    if value is None:
        raise OpscopeError(
            f"This step needs {what}, which is not there. A job may have failed or "
            "been cancelled, or the example was edited."
        )
    return value
