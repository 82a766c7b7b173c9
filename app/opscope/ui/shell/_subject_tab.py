"""The tab of one subject: its Case, its answer, and its source beside its views."""

import functools
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QWidget

from opscope.ui.jobs import is_within
from opscope.ui.model import NOTHING, KernelSubject, PythonSubject, Subject
from opscope.ui.shell._answer_bar import AnswerBar
from opscope.ui.shell._case_bar import CaseBar
from opscope.ui.shell._panes import Page, Panes
from opscope.ui.shell._view_states import restore_state
from opscope.ui.views import KINDS, VIEWS, TextView, View, load
from opscope.ui.widgets import Debounce, column

WIDE = 1500  # pixels, from which a view has room enough beside the source
_CORNER = {"split": "page.split", "expand": "page.maximise", "tear": "page.tear"}


class SubjectTab(QWidget):
    """Signal: `changed()` when its title, its answer or the page in use has."""

    changed = Signal()

    def __init__(self, subject: Subject) -> None:
        super().__init__()
        subject.setParent(self)
        self.subject, self.services = subject, subject.services
        self.kind = KINDS[subject.kind]
        self.arranged = False  # by the user, whose split then stands
        self.view_states: dict[str, Any] = {}  # by name, for views yet to be made
        self._maximised = False
        self._asked: set[str] = set()
        commands = self.services.commands
        self.panes = Panes(
            {icon: commands[name] for icon, name in _CORNER.items()},
            [command.action for command in commands.by_name.values()],
        )
        self.bar = CaseBar(subject, self.kind.fields)
        self.answer = AnswerBar(subject)
        layout = column(self.bar, self.answer, self.panes, spacing=0)
        layout.setStretch(2, 1)
        self.setLayout(layout)

        self.panes.changed.connect(self.changed)
        self.panes.arranged.connect(self._on_arranged)
        self.panes.close_wanted.connect(self.close_page)
        subject.view_wanted.connect(self.show_view)
        subject.evidence_wanted.connect(self._offer_evidence)
        subject.case_changed.connect(self._name_panes)
        subject.answer_changed.connect(self.changed)
        subject.result_changed.connect(self._offer_views)
        if isinstance(subject, KernelSubject):
            subject.run_changed.connect(self._offer_views)
        if isinstance(subject, PythonSubject):
            subject.launches_changed.connect(self._offer_views)
        self.services.files.edited.connect(self._offer_views)
        self.answer.evidence_wanted.connect(self.show_evidence)
        QApplication.instance().focusChanged.connect(self._on_focus)  # type: ignore[union-attr]
        self._name_panes()
        self._offer_views()

    @property
    def title(self) -> str:
        path = self.subject.path
        if path == NOTHING:
            return self.kind.title
        says_little = path.name in ("opscope.toml", "actual")
        return path.parent.name if says_little else path.name

    @property
    def current(self) -> View | None:
        """The view that the user is in."""
        return self.panes.current.build() if self.panes.current else None

    @property
    def editor(self) -> TextView | None:
        """The file that the user was in last."""
        page = self.panes.last_file()
        return self.file(page.key) if page and isinstance(page.key, Path) else None

    def views(self) -> list[View]:
        return [page.built for page in self.panes.pages.values() if page.built]

    def file(self, path: Path) -> TextView | None:
        page = self.panes.pages.get(path)
        return page.built if page and isinstance(page.built, TextView) else None

    def is_modified(self) -> bool:
        return any(view.is_modified() for view in self.views())

    def show_view(self, name: str) -> View:
        if name not in self.panes.pages:
            self._asked.add(name)
            self._offer_views()
        page = self.panes.pages[name]
        view = page.build()
        typing = self.editor and self.editor.editor.hasFocus()
        self.panes.bring_up(page)
        if not self.arranged and (self.width() >= WIDE or VIEWS[name].with_source):
            self.put_source_beside()
        if typing and self.editor and self.editor.isVisible():
            self.editor.setFocus()
        elif self.isVisible():
            view.setFocus()
        return view

    def add_file(self, view: TextView) -> None:
        view.move_to(self.subject)
        closable = view.path != self.subject.path or bool(self.kind.view)
        page = Page(view.path, view.path.name, lambda: view, -1, closable)
        page.setAccessibleName(str(view.path))
        self.panes.add(page)
        page.build()
        self._offer_views()

    def show_file(self, path: Path, beside: bool = False) -> None:
        """`beside` keeps the view that led here in sight."""
        shown = self.panes.current
        self.panes.bring_up(self.panes.pages[path])
        if beside and shown and isinstance(shown.key, str):
            self.put_source_beside()
        self.panes.pages[path].setFocus()

    def put_source_beside(self) -> None:
        files = [p for p in self.panes.pages.values() if isinstance(p.key, Path)]
        if files and not self.panes.is_split:
            self.panes.split(files)

    def toggle_split(self) -> None:
        self.arranged = True
        if self.panes.is_split:
            self.panes.split([])
        elif self.editor and len(self.panes.pages) > len(self.files()):
            self.put_source_beside()
        elif self.panes.current:
            self.panes.move_across(self.panes.current)

    def toggle_maximised(self) -> bool:
        """Whether the page in use has the whole tab now."""
        self._maximised = alone = not self._maximised
        self.panes.maximise(alone)
        self._offer_views()
        return alone

    def files(self) -> list[Path]:
        return [key for key in self.panes.pages if isinstance(key, Path)]

    def show_evidence(self) -> None:
        if not (answer := self.subject.answer):
            return
        subject = self.subject
        if isinstance(subject, KernelSubject):
            if subject.explain_recalled():
                return
            subject.show_checked_run()
        proves = answer.view in self.panes.pages
        if proves:
            self.show_view(answer.view)
        if answer.stage is not None:
            subject.selection.select_stage(answer.stage)
        if answer.path and answer.line and answer.path.is_file() and not subject.stale:
            if not proves or VIEWS[answer.view].with_source:
                self.services.nav.open_source(answer.path, answer.line)
            # The ops of a line would outshine what a wrong pass has changed.
            if answer.view != "passes" or not subject.result:
                subject.selection.select_line(answer.path, answer.line)

    def close_page(self, page: Page, confirm: bool = True) -> bool:
        if confirm and page.built and not page.built.confirm_close():
            return False
        self._asked.discard(str(page.key))
        self.panes.remove(page)
        self._dispose(page)
        if page.built:
            page.built.closed()
        page.deleteLater()
        return True

    def take_file(self, path: Path) -> TextView:
        """Give up an editor, with its text and history, for another tab to show."""
        view, page = self.file(path), self.panes.pages[path]
        assert view
        self.panes.remove(page)
        view.details.setParent(None)
        view.setParent(None)
        page.deleteLater()
        return view

    def confirm_close(self) -> bool:
        for page in list(self.panes.pages.values()):
            if page.built and page.built.is_modified():
                self.panes.bring_up(page)
            if page.built and not page.built.confirm_close():
                return False
        return True

    def closed(self) -> None:
        self.subject.blockSignals(True)
        self.services.files.edited.disconnect(self._offer_views)
        for view in self.views():
            view.closed()
        self.subject.close()
        self._dispose(self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        widened = event.oldSize().width() < WIDE <= self.width()
        has_view = any(not isinstance(view, TextView) for view in self.views())
        if widened and has_view and not (self.arranged or self._maximised):
            focused = self.focusWidget()
            self.put_source_beside()
            if focused and focused.isVisible():
                focused.setFocus()

    def _name_panes(self) -> None:
        self.panes.set_name(self.title)

    def _dispose(self, owner: QObject) -> None:
        self.services.jobs.abandon(owner)
        self.services.problems.drop(owner)
        for timer in Debounce.within(owner):
            timer.stop()

    def _offer_views(self) -> None:
        for rank, (name, entry) in enumerate(VIEWS.items()):
            if self.subject.kind not in entry.kinds:
                continue
            page = self.panes.pages.get(name)
            applies = name in self._asked or entry.applies(self.subject)
            if applies and page is None:
                make = functools.partial(_make, name, self.subject, self.view_states)
                page = Page(name, entry.title, make, rank, entry.closable)
                page.setAccessibleName(entry.tip)
                self.panes.add(page)
            elif page and not applies and not (page.isVisible() and self.subject.job):
                self.close_page(page, confirm=False)
        # With no view, as for an op's description alone, there is nothing to choose.
        has_views = len(self.panes.pages) > len(self.files())
        has_views |= isinstance(self.subject, PythonSubject)
        self.bar.setVisible(bool(self.bar.fields) and has_views and not self._maximised)

    def _offer_evidence(self) -> None:
        """A pass needs no proof, so it leaves a view that the user has chosen."""
        answer, pages = self.subject.answer, self.panes.pages
        self._offer_views()
        looking = any(isinstance(k, str) and p.isVisible() for k, p in pages.items())
        if answer and not (looking and answer.level in ("pass", "clean")):
            if self.isVisible():
                self.show_evidence()
            elif answer.view in pages:  # going to a line would take the user here
                self.show_view(answer.view)

    def _on_arranged(self) -> None:
        self.arranged = True

    def _on_focus(self, _old: QWidget | None, new: QWidget | None) -> None:
        for page in self.panes.pages.values() if new else ():
            if is_within(new, page):
                self.panes.use(page)


def _make(name: str, subject: Subject, states: dict[str, Any]) -> View:
    view: View = load(VIEWS[name].factory)(subject)
    restore_state(name, view, states.get(name))
    return view
