"""The open tabs, with their Cases and last answers, kept for the next start."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from PySide6.QtCore import QObject

from opscope.base import OpscopeError, user_dir, write_atomically
from opscope.case import case_from_table, case_to_table
from opscope.ui.model import NOTHING, Answer, KernelSubject, Services
from opscope.ui.shell._navigator import Navigator
from opscope.ui.shell._subject_tab import SubjectTab
from opscope.ui.shell._tabs import Tabs
from opscope.ui.shell._view_states import state_of
from opscope.ui.views import KINDS
from opscope.ui.widgets import Debounce

_ROOT = Path("/")


class _Stored(msgspec.Struct):
    kind: str
    case: dict[str, Any]
    files: list[Path]
    view: str
    is_current: bool
    stages_chosen: bool
    answer: Answer | None
    was_checked: bool
    on_left: list[str] = []
    sizes: list[int] = []
    arranged: bool = False
    view_states: dict[str, Any] = {}


class StoredTabs(QObject):
    def __init__(self, services: Services, tabs: Tabs, nav: Navigator) -> None:
        super().__init__(tabs)
        self._services, self._tabs, self._nav = services, tabs, nav
        self._path = user_dir("state") / "tabs.json"
        self._written: bytes | None = None  # None until the old ones are back
        self._waiting: dict[SubjectTab, _Stored] = {}
        self._pause = Debounce(self, 300, self._save)
        tabs.changed.connect(self._pause.poke)
        tabs.currentChanged.connect(self._resume)

    def restore(self, paths: Sequence[Path]) -> None:
        """Bring the tabs back, and open `paths` in front of them.

        What cannot be read is dropped: it is state, and no file of the user's.
        """
        stored, current = [], None
        with contextlib.suppress(OSError, msgspec.MsgspecError):
            stored = msgspec.json.decode(
                self._path.read_bytes(),
                type=list[_Stored],
                dec_hook=lambda _, p: Path(p),
            )
        waiting = {}
        for each in stored:
            with contextlib.suppress(OpscopeError):
                if tab := self._reopen(each):
                    waiting[tab] = each
                    current = tab if each.is_current else current
        self._waiting, self._written = waiting, b""
        if paths:
            self._nav.open_paths(paths)
        else:
            self._tabs.activate(current or self._tabs.all()[0])
        self._resume()

    def close(self) -> None:
        self._save()
        self._written = None

    def _reopen(self, stored: _Stored) -> SubjectTab | None:
        case = case_from_table(stored.case, _ROOT)
        # The member of an archive is named after a colon.
        exists = case.source.exists() or case.golden
        if stored.kind not in KINDS or not exists:
            return None
        tab = self._nav.new_tab(stored.kind, case)
        tab.view_states.update(stored.view_states)
        for path in filter(Path.is_file, stored.files):
            self._nav.open_file(path, tab)
        if isinstance(tab.subject, KernelSubject):
            tab.subject.stages_chosen = stored.stages_chosen
            if stored.answer and "check.run" in tab.kind.commands:
                tab.subject.recall(stored.answer, stored.was_checked)
        return tab

    def _resume(self) -> None:
        """A tab's views are worked out again once it is looked at."""
        tab = self._tabs.current()
        if tab is None or not (stored := self._waiting.pop(tab, None)):
            return
        tab.arranged = stored.arranged
        if stored.on_left:
            tab.panes.restore(stored.on_left, stored.sizes)
        if stored.view in tab.panes.pages:
            tab.show_view(stored.view)
        if isinstance(subject := tab.subject, KernelSubject) and subject.answer:
            subject.resume()

    def _save(self) -> None:
        if self._written is None:
            return
        kept = [self._stored(t) for t in self._tabs.all() if t.subject.path != NOTHING]
        data = msgspec.json.encode(kept, enc_hook=str)
        if data != self._written:
            with contextlib.suppress(OpscopeError):
                write_atomically(self._path, data)
            self._written = data

    def _stored(self, tab: SubjectTab) -> _Stored:
        if waiting := self._waiting.get(tab):
            return msgspec.structs.replace(waiting, is_current=False)
        for name, each in tab.panes.pages.items():
            if each.built and (state := state_of(str(name), each.built)) is not None:
                tab.view_states[str(name)] = msgspec.to_builtins(state)
        subject, page = tab.subject, tab.panes.current
        kernel = subject if isinstance(subject, KernelSubject) else None
        return _Stored(
            subject.kind,
            case_to_table(subject.case, _ROOT),
            tab.files(),
            page.key if page and isinstance(page.key, str) else "",
            tab is self._tabs.current(),
            bool(kernel and kernel.stages_chosen),
            subject.answer,
            bool(kernel and kernel.judges),
            tab.panes.on_left,
            tab.panes.sizes(),
            tab.arranged,
            tab.view_states,
        )
