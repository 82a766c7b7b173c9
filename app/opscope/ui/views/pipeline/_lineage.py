"""A line of the source lights up the ops that it became, and the other way round."""

from pathlib import Path

from PySide6.QtCore import QObject

from opscope.ui.model import KernelSubject
from opscope.ui.views.pipeline._code_tabs import CodeTabs
from opscope.ui.views.pipeline._code_view import CodeView
from opscope.ui.views.pipeline._ir_page import IrPage


class Lineage(QObject):
    def __init__(self, subject: KernelSubject, tabs: CodeTabs) -> None:
        super().__init__(tabs)
        self._subject, self._pages = subject, (tabs.diff, tabs.ir)
        self.caption = tabs.caption
        subject.selection.line_changed.connect(self._on_line)
        for page in self._pages:
            page.loaded.connect(self._on_page_loaded)
            page.view.line_selected.connect(self._on_op_selected)
            page.view.line_activated.connect(self._on_op_activated)

    def _on_line(self, origin: object) -> None:
        for page in self._pages:
            self._light(page, scroll=origin is not self)

    def _light(self, page: IrPage, scroll: bool) -> None:
        run, place = self._subject.run, self._subject.selection.line
        # After an edit, the editor's lines are not those that the locations mean.
        if not (run and place) or self._subject.edited:
            return
        path, line = place
        listings = page.view.document.listings
        found = [listing.lines_from(run.source_map, path, line) for listing in listings]
        page.view.light([set(lines) for lines in found])
        page.view.unfold_lit()
        if scroll and found[-1]:
            page.view.go_to_line(len(found) - 1, found[-1][0])
        if page.isVisible():
            ops = f"{len(found[-1]):,} op{'s' * (len(found[-1]) != 1)}"
            self.caption.setText(f"{path.name}:{line} became {ops} here")

    def _on_page_loaded(self) -> None:
        page = self.sender()
        assert isinstance(page, IrPage)
        self._light(page, scroll=page.view.document.diff is None)

    def _origin(self, pane: int, line: int) -> tuple[Path, int] | None:
        view, run = self.sender(), self._subject.run
        assert isinstance(view, CodeView)
        locations = view.document.listings[pane].locations[line]
        return run.locate(*locations[0][:2]) if run and locations else None

    def _on_op_selected(self, pane: int, line: int) -> None:
        if origin := self._origin(pane, line):
            self._subject.selection.select_line(*origin, self)
            return
        self.caption.setText("This line has no source location")
        for page in self._pages:
            page.view.light(())

    def _on_op_activated(self, pane: int, line: int) -> None:
        if origin := self._origin(pane, line):
            self._subject.services.nav.open_source(*origin)
