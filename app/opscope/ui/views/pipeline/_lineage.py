"""The source beside the stages: a line lights up the ops that it became, and back."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from opscope.base import OpscopeError, read_text
from opscope.pipeline import PipelineRun
from opscope.ui.shell import Workbench
from opscope.ui.views.pipeline._code_view import CodeView
from opscope.ui.views.pipeline._document import CodeDocument
from opscope.ui.views.pipeline._ir_page import IrPage
from opscope.ui.widgets import ElidedLabel, column

_MAX_SOURCE_BYTES = 4 << 20
_HINT = "Select a line here, or an op above, to link the two. Enter opens the editor."


class LineagePage(QWidget):
    def __init__(self, workbench: Workbench, pages: Sequence[IrPage]) -> None:
        super().__init__()
        self._workbench = workbench
        self._pages = pages
        self._run: PipelineRun | None = None
        self._path: Path | None = None
        self._line: int | None = None
        self.view = CodeView("Source")
        self.caption = ElidedLabel(_HINT, "muted")
        self.caption.setContentsMargins(6, 2, 6, 2)
        self.setLayout(column(self.caption, self.view, spacing=0))
        self.setFocusProxy(self.view)
        self.view.line_selected.connect(self._on_line_selected)
        self.view.line_activated.connect(self._on_line_activated)
        for page in pages:
            page.loaded.connect(self._on_page_loaded)
            page.view.line_selected.connect(self._on_op_selected)
            page.view.line_activated.connect(self._on_op_activated)

    def set_run(self, run: PipelineRun | None) -> None:
        self._run, self._line = run, None
        self._path = run.source if run and run.source_text else None
        self.view.empty_text = (
            "Select an op above to see the line that it came from. "
            "A log has locations if it was made with --mlir-print-debuginfo."
        )
        self.view.set_document(
            CodeDocument.of_plain_text(run.source_text if run else "")
        )
        self.caption.setText(_HINT)

    def select_line(self, path: Path, line: int, scroll_ops: bool = True) -> None:
        """Light up a source line and what it became."""
        if path != self._path:
            self._load(path)
        self._line = line
        self.view.go_to_line(0, line - 1)
        self.view.light([{line - 1}])
        for page in self._pages:
            self._light(page, scroll_ops)

    def _load(self, path: Path) -> None:
        self._path = path
        text = ""
        self.view.empty_text = f"{path} is not on this machine."
        try:
            if self._run and self._run.source_text and path == self._run.source:
                text = self._run.source_text
            elif path.is_file():
                text = read_text(path, max_bytes=_MAX_SOURCE_BYTES)
        except (OpscopeError, OSError) as error:
            self.view.empty_text = str(error)
        self.view.set_document(CodeDocument.of_plain_text(text))

    def _light(self, page: IrPage, scroll: bool) -> None:
        run, path, line = self._run, self._path, self._line
        if not (run and path and line):
            return
        listings = page.view.document.listings
        found = [listing.lines_from(run.source_map, path, line) for listing in listings]
        page.view.light([set(lines) for lines in found])
        page.view.unfold_lit()
        if scroll and found[-1]:
            page.view.go_to_line(len(found) - 1, found[-1][0])
        if page.isVisible():
            ops = f"{len(found[-1]):,} op{'s' * (len(found[-1]) != 1)}"
            self.caption.setText(
                f"Line {line} of {path.name} became {ops} in this stage."
            )

    def _on_page_loaded(self) -> None:
        page = self.sender()
        assert isinstance(page, IrPage)
        self._light(page, scroll=page.view.document.diff is None)

    def _on_line_selected(self, _pane: int, line: int) -> None:
        if self._path:
            self.select_line(self._path, line + 1)

    def _on_line_activated(self, _pane: int, line: int) -> None:
        if self._path:
            self._workbench.open_source(self._path, line + 1)

    def _origin(self, pane: int, line: int) -> tuple[Path, int] | None:
        view = self.sender()
        assert isinstance(view, CodeView)
        locations = view.document.listings[pane].locations[line]
        return self._run.locate(*locations[0][:2]) if self._run and locations else None

    def _on_op_selected(self, pane: int, line: int) -> None:
        if origin := self._origin(pane, line):
            self.select_line(*origin, scroll_ops=False)
            return
        self._line = None
        self.caption.setText("This line has no source location.")
        for view in (self.view, *(page.view for page in self._pages)):
            view.light(())

    def _on_op_activated(self, pane: int, line: int) -> None:
        if origin := self._origin(pane, line):
            self._workbench.open_source(*origin)
