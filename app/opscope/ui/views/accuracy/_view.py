"""One comparison of two files, which it follows, or of two selected arrays."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from opscope.accuracy import Context, Pair, compare
from opscope.base import OpscopeError, Task
from opscope.case import Case, Criteria, command_of
from opscope.project import POLL_SECONDS, fingerprint
from opscope.tensors import AmbiguousMemberError, UndescribedError
from opscope.ui.model import Answer, ArrayPair, Subject
from opscope.ui.views.accuracy._files_dialog import FilesDialog
from opscope.ui.views.accuracy._judging import Judged
from opscope.ui.views.accuracy._panel import PanelView
from opscope.ui.views.accuracy._reading import Files, name_of
from opscope.ui.views.accuracy._words import trouble
from opscope.ui.widgets import Banner, column

if TYPE_CHECKING:
    from opscope.reports import Section


class _PairView(PanelView):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.banner = Banner()
        self.setLayout(column(self.banner, self.panel, spacing=0))
        self._files: Files | None = None
        self._reading = False
        self._read_at = self._seen_at = self._golden_at = 0  # fingerprints of the files
        self._poll = QTimer(self, interval=int(POLL_SECONDS * 1000))
        self._poll.timeout.connect(self._look_for_changes)
        menu = self.panel.menu
        self._describing = menu.addAction(
            "Files, types and shape…", self.describe_files
        )
        menu.insertAction(menu.actions()[0], self._describing)

    def shown_case(self) -> Case | None:
        return self._files.case(self.panel.criteria) if self._files else None

    def section(self) -> "Callable[[Task], Section] | None":
        from opscope.reports import compare_section

        pair, found, case = self.panel.pair, self.panel.comparison, self.shown_case()
        if pair is None or found is None:
            return None
        names = pair.golden_label, pair.actual_label
        names = (str(case.golden), str(case.source)) if case else names
        criteria, as_given = self.panel.criteria, not self.panel.session.applied
        axes = self.axes if as_given else None

        def make(task: Task) -> "Section":
            """The report's command could not repeat a reinterpreted verdict."""
            given = found
            if not as_given:
                arrays = pair.golden, pair.actual
                given = compare(*arrays, criteria, context=pair.context, task=task)
            command = command_of(case) if case else ""
            return compare_section(names, pair, given, command, axes=axes, task=task)

        return make

    def show_case(self, case: Case) -> None:
        files = Files(str(case.golden), str(case.source), case.read_options)
        if files != self._files:
            self.panel.session.clear()
            self.panel.show_message("Reading…")
        self._files = files
        self._describing.setVisible(True)
        self.panel.set_criteria(case.criteria)
        self._poll.start()
        self._read()

    def check(self) -> bool:
        if is_mine := bool(self._files and self.isVisible()):
            self._read()
        return is_mine

    def describe_files(self) -> None:
        if self._files:
            dialog = FilesDialog(self.services, self._files, self)
            dialog.chosen.connect(self._on_described)
            dialog.open()

    def closed(self) -> None:
        self._poll.stop()
        super().closed()

    def _on_described(self, files: Files) -> None:
        raise NotImplementedError

    def _read(self) -> None:
        assert self._files
        self._read_at = self._seen_at = fingerprint(self._files.paths)
        self.banner.hide()
        self.services.jobs.start(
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
        context, before = pair.extend(Context()), self.panel.pair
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
        labels = self._files.labels
        self.panel.show_pair(
            ArrayPair(pair.golden, pair.actual, *labels, context=context)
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
                self.services.notify(
                    f"{name_of(self._files.actual)} has changed and is compared again"
                )
                self._read()


class AccuracyView(_PairView):
    """Of its subject's two files."""

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.panel.criteria_changed.connect(self._on_criteria)
        self.panel.session.judged.connect(self._on_judged)
        self.panel.session.stopped.connect(self._on_stopped)
        subject.case_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        if self.subject.case != self.shown_case():
            self.show_case(self.subject.case)

    def _on_criteria(self, criteria: Criteria) -> None:
        self.subject.change(criteria=criteria)

    def _on_described(self, files: Files) -> None:
        self.subject.set_case(files.case(self.panel.criteria))

    def _on_judged(self, result: Judged) -> None:
        if not (result.applied or result.refusal):
            found = result.comparison
            self.subject.say(Answer(found.verdict, found.summary, view="files"))

    def _on_stopped(self) -> None:
        self.subject.say(None)


class SelectedPairView(_PairView):
    """Of whatever pair was selected last in its tab."""

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.selection.pair_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        if isinstance(pair := self.selection.pair, Case):
            self.set_title(name_of(str(pair.source)))
            self.show_case(pair)
        elif pair:
            self.services.jobs.abandon(self)
            self._files = None
            self._poll.stop()
            self._describing.setVisible(False)
            self.banner.hide()
            self.set_title(pair.title)
            self.panel.show_pair(pair)

    def _on_described(self, files: Files) -> None:
        self.selection.select_pair(files.case(self.panel.criteria))
