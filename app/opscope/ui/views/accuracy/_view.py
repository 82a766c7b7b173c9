"""A tab that holds one comparison, and follows its files if it has any."""

from dataclasses import replace

from PySide6.QtCore import QTimer

from opscope.accuracy import Context, Pair
from opscope.base import OpscopeError
from opscope.case import Criteria, ReadOptions
from opscope.project import POLL_SECONDS, fingerprint
from opscope.tensors import AmbiguousMemberError, UndescribedError
from opscope.ui.shell import View, Workbench
from opscope.ui.views.accuracy import make_panel
from opscope.ui.views.accuracy._files_dialog import FilesDialog
from opscope.ui.views.accuracy._reading import Files, name_of
from opscope.ui.views.accuracy._words import trouble
from opscope.ui.widgets import Banner, column


class AccuracyView(View):
    def __init__(self, workbench: Workbench, title: str) -> None:
        super().__init__(workbench, title)
        self.banner = Banner()
        self.panel = make_panel(self)
        self.setLayout(column(self.banner, self.panel, spacing=0))
        self._files: Files | None = None
        self._context = Context()
        self._reading = False
        self._read_at = self._seen_at = self._golden_at = 0  # fingerprints of the files
        self._poll = QTimer(self, interval=int(POLL_SECONDS * 1000))
        self._poll.timeout.connect(self._look_for_changes)
        menu = self.panel.menu
        self._describing = menu.addAction(
            "Files, types and shape…", self.describe_files
        )
        menu.insertAction(menu.actions()[0], self._describing)

    def compared(self) -> tuple[str, str, Criteria, ReadOptions] | None:
        """All that it takes to repeat this comparison; None if it is not of files."""
        if (files := self._files) is None:
            return None
        return files.golden, files.actual, self.panel.criteria, files.options

    def show_files(
        self, files: Files, criteria: Criteria | None, context: Context | None
    ) -> None:
        if files != self._files:
            self.panel.session.clear()
            self.panel.show_message("Reading…")
        self._files, self._context = files, context or Context()
        self._describing.setVisible(True)
        self.panel.set_criteria(criteria)
        self._poll.start()
        self._read()

    def forget_files(self) -> None:
        self.workbench.jobs.abandon(self)
        self._files = None
        self._poll.stop()
        self._describing.setVisible(False)
        self.banner.hide()

    def describe_files(self) -> None:
        if self._files:
            dialog = FilesDialog(self.workbench, self._files, self)
            dialog.chosen.connect(self._on_described)
            dialog.open()

    def closed(self) -> None:
        self._poll.stop()
        self.panel.session.clear()

    def _on_described(self, files: Files) -> None:
        if self._files and files.actual != self._files.actual:
            self.set_title(name_of(files.actual))
        self.show_files(files, None, None)

    def _read(self) -> None:
        assert self._files
        self._read_at = self._seen_at = fingerprint(self._files.paths)
        self.banner.hide()
        self.workbench.jobs.start(
            f"Read {name_of(self._files.actual)}",
            self._files.read,
            owner=self,
            key="read",
            on_done=self._on_read,
            on_error=self._on_unreadable,
            on_finished=self._on_read_ended,
        )
        self._reading = True

    def _on_read(self, pair: Pair) -> None:
        assert self._files
        self._reading = False
        context, before = self._context, self.panel.pair
        golden_at = fingerprint(self._files.paths[:1])
        if (
            before
            and golden_at == self._golden_at
            and before.golden.shape == pair.golden.shape
        ):
            # These belong to the golden, and outlast a new run of the device.
            context = replace(
                context, third=before.context.third, exact=before.context.exact
            )
        self._golden_at = golden_at
        golden_label, actual_label = self._files.labels
        self.panel.show_pair(
            pair.golden,
            pair.actual,
            golden_label=golden_label,
            actual_label=actual_label,
            context=pair.extend(context),
        )

    def _on_unreadable(self, error: OpscopeError) -> None:
        self._reading = False
        self.panel.session.clear()
        self.panel.show_message("These files cannot be compared yet", trouble(error))
        if isinstance(error, UndescribedError | AmbiguousMemberError):
            text, title = (
                "Opscope needs to be told how to read these files.",
                "Describe them…",
            )
        else:
            text, title = (
                "The files are read again as soon as they change.",
                "Choose others…",
            )
        self.banner.show_message(text, "warning", [(title, self.describe_files)])

    def _on_read_ended(self) -> None:
        if self._reading:
            self.panel.session.clear()
            self.panel.show_message("Reading was cancelled")
            again = [("Read again", self._read)]
            self.banner.show_message("The files have not been read.", "note", again)

    def _look_for_changes(self) -> None:
        """Files must stand still for one look, lest a half-written one be judged."""
        if self._files and self.isVisible():
            now, before = fingerprint(self._files.paths), self._seen_at
            self._seen_at = now
            if now == before != self._read_at:
                self.workbench.notify(f"{self.title} has changed and is compared again")
                self._read()
