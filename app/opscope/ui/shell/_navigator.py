"""Opening things: which tab a file, a line or a Case belongs in."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtGui import QGuiApplication

from opscope.base import InputError, OpscopeError, read_text
from opscope.case import Case, choice_from
from opscope.ui.model import (
    NOTHING,
    KernelSubject,
    Services,
    Subject,
    example_named,
    gallery_folder,
    scratch_file,
)
from opscope.ui.shell._subject_tab import SubjectTab
from opscope.ui.shell._tabs import Tabs
from opscope.ui.views import KINDS, OPENERS, Opener, TextView, View, load, openers_for

if TYPE_CHECKING:
    from opscope.accuracy import Tiling

_RUNNABLE = ("dump", "operator", "python", "kernel")
# Only a Case says that a folder is meant as its tests.
_TESTS = Opener("Tests", "python", Path.is_dir, view="launches")


class Navigator(QObject):
    """Signal: `folder_opened(folder, asked)`; else it is only that of a file."""

    folder_opened = Signal(object, bool)

    def __init__(self, services: Services, tabs: Tabs) -> None:
        super().__init__(tabs)
        self._services, self._tabs = services, tabs
        self._root: Path | None = None
        self._waiting_tiling: Tiling | None = None
        services.nav = self

    def folder(self) -> Path:
        tab = self._tabs.current()
        if tab and (path := tab.subject.path) != NOTHING:
            return path if path.is_dir() else path.parent
        return self._root or Path.cwd()

    def new_tab(self, kind: str, case: Case) -> SubjectTab:
        tab = SubjectTab(KINDS[kind].subject(self._services, kind, case))
        if kind in ("pair", "kernel", "dump", "python"):
            tab.subject.selection.tiling, self._waiting_tiling = (
                self._waiting_tiling,
                None,
            )
        self._tabs.add(tab)
        return tab

    def open_kind(self, kind: str, view: str = "") -> View:
        """The tab of this kind that has no file."""
        blank = (t for t in self._of_kind(kind) if t.subject.path == NOTHING)
        tab = next(blank, None) or self.new_tab(kind, Case(NOTHING))
        self._tabs.activate(tab)
        return tab.show_view(view or tab.kind.view)

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Tensor files that come together are a pair."""
        tensors = []
        for path in map(Path.resolve, paths):
            opener = next(iter(openers_for(path)), None)
            if opener and opener.kind == "pair":
                tensors.append(path)
            else:
                self.open_path(path, opener)
        if tensors:
            self.compare_files(tensors)

    def open_data(self, data: QMimeData) -> None:
        """What is dropped or pasted: files, or the text of a log."""
        if files := [Path(u.toLocalFile()) for u in data.urls() if u.isLocalFile()]:
            self.open_paths(files)
            return
        if not data.text().strip():
            raise InputError("Copy the text of an error log first; then paste it here.")
        before = self._tabs.current()
        opener = next(each for each in OPENERS if each.kind == "log")
        view: Any = self._open(scratch_file("pasted.log", data.text()), opener)
        # It is likely to be about the code that the user was looking at.
        if before and before.subject.kind in ("operator", "repository"):
            view.set_source(before.subject.path)
        elif before and (page := before.panes.pages.get("explain")) and page.built:
            view.set_source(cast(Any, page.built).source)

    def paste(self) -> None:
        self.open_data(QGuiApplication.clipboard().mimeData() or QMimeData())

    def compare_files(self, paths: Sequence[Path] = ()) -> None:
        load("accuracy._files:open_files")(self._services, paths, self._tabs)

    def open_path(self, path: Path, opener: Opener | None = None) -> View | None:
        path = path.resolve()
        if (path / "opscope.toml").is_file() and opener in (None, OPENERS[0]):
            self._root = None  # so that the Files dock turns to this folder
            path /= "opscope.toml"
        try:
            if not path.exists():
                raise InputError("no such file or folder", path)
            opener = opener or next(iter(openers_for(path)), None)
            if opener and opener.kind == "pair":
                self.compare_files([path])
                return None
            view = self._open(path, opener) if opener else None
        except OpscopeError as error:
            self._services.report(error)
            return None
        if opener is None:
            self._offer_cached(path)
        if path.is_dir() or self._root is None:
            self._root = path if path.is_dir() else path.parent
            self.folder_opened.emit(self._root, opener is None)
        self._tabs.opened.emit(path)
        return view

    def _offer_cached(self, folder: Path) -> None:
        """The kernels of a Triton cache, if the folder is one."""

        def work(_: object) -> list[Path]:
            from opscope.sources import cached_kernels

            return cached_kernels(folder)

        def offer(kernels: list[Path]) -> None:
            newest = [(f"Open {p.stem}", partial(self.open_path, p)) for p in kernels]
            if len(kernels) == 1:
                self.open_path(kernels[0])
            elif kernels:
                text = f"This is a Triton cache of {len(kernels)} kernels. The newest:"
                self._services.tell(text, "note", newest[:3])

        self._services.jobs.start(
            "Look for kernels", work, owner=self, key="cache", on_done=offer, quiet=True
        )

    def open_source(
        self, path: Path, line: int | None = None, column: int | None = None
    ) -> TextView | None:
        view = self.open_file(path, self._tabs.current())
        if view and line:
            view.go_to(line, column)
        return view

    def open_file(self, path: Path, host: SubjectTab | None = None) -> TextView | None:
        """As text: where it is open already, else in `host`, else in its own tab."""
        path = path.resolve()
        try:
            if not (tab := self._tabs.with_file(path)):
                openers = (each for each in openers_for(path) if each.editor)
                opener = next(openers, OPENERS[-1])
                describes = opener.kind == "operator" and not opener.view
                if (
                    host
                    and host.kind.hosts
                    and (host.subject.holds(path) or not describes)
                ):
                    (tab := host).add_file(load(opener.editor)(host.subject, path))
                else:
                    self._open(path, opener)
                    tab = self._tabs.with_file(path)
            elif (
                host
                and host is not tab
                and tab.subject.kind == "log"  # where it is only a guest
                and host.subject.holds(path)
            ):
                host.add_file(tab.take_file(path))
                tab = host
        except OpscopeError as error:
            self._services.report(error)
            return None
        assert tab
        self._tabs.activate(tab)
        tab.show_file(path, beside=tab is host)
        return tab.file(path)

    def open_case(self, case: Case) -> Subject:
        """Its choices replace those of the tab, if its source has one already."""
        if case.golden:
            kind = "folders" if case.is_folders else "pair"
            pair = case.golden, case.source
            same = (
                tab
                for tab in self._of_kind(kind)
                if (tab.subject.case.golden, tab.subject.case.source) == pair
            )
            tab = next(same, None) or self.new_tab(kind, case)
            tab.subject.set_case(case)
            self._tabs.activate(tab)
            tab.show_view(tab.kind.view)
            return tab.subject
        source = case.source.resolve()
        if not source.exists():
            raise InputError("no such file or folder", source)
        runnable = (o for o in openers_for(source) if o.kind in _RUNNABLE)
        kernel = next(each for each in OPENERS if each.kind == "kernel")
        opener = next(runnable, _TESTS if source.is_dir() else kernel)
        subject = self._open(source, opener, case).subject
        if isinstance(subject, KernelSubject):
            subject.stages_chosen = True
        subject.set_case(case.changed(source=source))
        return subject

    def open_example(self, name: str, parent: Path | None = None) -> None:
        """Open the user's own copy of an example, kept in `parent`."""
        example = example_named(name)
        folder = example.copy_to(parent or gallery_folder()).resolve()
        self._services.commands.starting.emit()
        self._root = folder
        self.folder_opened.emit(folder, False)
        self.open_paths([folder / entry for entry in example.open])
        tab = self._tabs.current()
        for entry in example.open:
            if tab and (view := tab.file(folder / entry)):
                view.offer_original(read_text(example.folder / entry))
        if tab and tab.subject.path.is_relative_to(folder):
            if choices := {k: choice_from(k, v) for k, v in example.case.items()}:
                tab.subject.change(**choices)
            if example.action:
                self._services.commands.trigger(example.action)

    def tab_within(self, folder: Path) -> SubjectTab | None:
        """Turn to the tab of something in that folder, if there is one."""
        inside = (t for t in self._tabs.all() if t.subject.path.is_relative_to(folder))
        if tab := next(inside, None):
            self._tabs.activate(tab)
        return tab

    def use_tiling(self, tiling: "Tiling") -> None:
        """Give decoded tiling data to the plots last shown, or else to the next."""
        for tab in self._tabs.by_recency():
            names = (n for n in ("values", "files", "accuracy") if n in tab.panes.pages)
            if name := next(names, ""):
                tab.subject.selection.select_tiling(tiling)
                self._tabs.activate(tab)
                tab.show_view(name)
                return
        self._waiting_tiling = tiling
        self._services.tell(
            f"The next comparison that you open will use {tiling.source}.",
            buttons=[("Compare files…", self.compare_files)],
        )

    def _of_kind(self, kind: str) -> list[SubjectTab]:
        return [tab for tab in self._tabs.all() if tab.subject.kind == kind]

    def _open(self, path: Path, opener: Opener, case: Case | None = None) -> View:
        tabs, holder = self._tabs, self._tabs.with_file(path)
        tab = next(
            (t for t in self._of_kind(opener.kind) if t.subject.take(path)), None
        )
        if opener.kind == "text":  # a header, say, goes with its operator
            parts = (t for t in self._of_kind("operator") if t.subject.holds(path))
            tab = holder or next(parts, tab)
        is_new = tab is None
        tab = tab or self.new_tab(opener.kind, case or Case(path))
        try:
            if is_new:
                tab.subject.take(path)
            if opener.editor and holder is None:
                tab.add_file(load(opener.editor)(tab.subject, path))
            elif opener.editor and holder and holder is not tab:
                tab.add_file(holder.take_file(path))
                if not holder.panes.pages or holder.subject.path == path:
                    tabs.close_tab(holder)
            tabs.activate(tab)
            if opener.editor:
                tab.show_file(path)
            if name := opener.view or tab.kind.view * (not opener.editor):
                tab.show_view(name)
        except OpscopeError:
            if is_new:
                tabs.close_tab(tab, confirm=False)
            raise
        if opener.kind == "dump" and isinstance(tab.subject, KernelSubject):
            tab.subject.compile()
        assert tab.current
        return tab.current
