"""The Sweep view: a map of sizes that fills in, and each failure's smallest case."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QSplitter, QStackedWidget

from opscope.base import OpscopeError, Problem, Task
from opscope.case import Case, command_of
from opscope.tools.sweep import Failure, Point, Sweep, SweepResult, completed, sweep
from opscope.ui.model import Answer, CodeSubject, KernelSubject, Level, briefly
from opscope.ui.views import View
from opscope.ui.views.sweep._form import SweepForm
from opscope.ui.views.sweep._map import SizeMap
from opscope.ui.views.sweep._tables import Span, SweepTables
from opscope.ui.widgets import (
    Banner,
    Buttons,
    Debounce,
    Details,
    DetailsView,
    EmptyState,
    column,
)

if TYPE_CHECKING:
    from opscope.reports import Section

_STATUSES = {
    "pass": "Passed",
    "fail": "Failed",
    "doubt": "In doubt",
    "unchecked": "Proved too little",
    "unsupported": "Could not be run",
    "refused": "Refused",
}
_DOUBT = (
    "The check fails, but the reference may be as much to blame: the inputs have odd "
    "values, or the last bit of an input would change the result as much."
)

Conclude = Callable[[Answer, list[Problem]], None]


def _answer(result: SweepResult) -> Answer:
    level: Level = result.verdict
    if level == "pass" and not result.values_checked:
        level = "clean"
    path, line = result.failures[0].place if result.failures else (None, None)
    notes = (*[result.coverage] * bool(result.failures), *result.notes)
    return Answer(level, f"Sweep: {result.headline}", notes, "sweep", None, path, line)


class SweepView(View):
    subject: KernelSubject

    def __init__(self, subject: KernelSubject) -> None:
        super().__init__(subject)
        self.result: SweepResult | None = None
        self._opened: tuple[Case, Case] | None = None  # a point's, and the one before
        self._chosen: object = None  # the cause that is selected
        self.form, self.banner = SweepForm(), Banner()
        self.map, self.tables = SizeMap(), SweepTables()
        self.details = DetailsView()
        side = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        side.addWidget(self.tables)
        side.addWidget(self.details)
        side.setSizes([1000, 1400])
        results = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        results.addWidget(self.map)
        results.addWidget(side)
        results.setSizes([1100, 1000])
        self._empty = EmptyState(
            "Find the shape that breaks it",
            "Press Sweep. It runs the sizes around each edge of the tiling, shrinks "
            "what fails, and lists the keys and lines that no run reached.",
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(self._empty)
        self._pages.addWidget(results)
        layout = column(self.form, self.banner, self._pages, margin=8)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.form)

        self.form.submitted.connect(self.start)
        self.map.picked.connect(self._on_picked)
        self.tables.failures.selected.connect(self._on_failure)
        self.tables.failures.clicked.connect(self._on_failure)
        self.tables.failures.activated.connect(self._open_failure)
        self.tables.lines.selected.connect(self._on_span)
        self.tables.lines.clicked.connect(self._go_to_span)
        self.tables.lines.activated.connect(self._go_to_span)
        soon = Debounce(self, 100, self._suggest)
        subject.case_changed.connect(soon.poke)
        self.services.settings_changed.connect(soon.poke)
        soon.poke()

    def section(self) -> "Callable[[Task], Section] | None":
        from opscope.reports import sweep_section

        result = self.result
        return (lambda _: sweep_section(result)) if result else None

    @property
    def _untrusted(self) -> CodeSubject | None:
        subject = self.subject
        return (
            subject
            if isinstance(subject, CodeSubject) and not subject.is_trusted
            else None
        )

    def _case(self) -> Case:
        """Opening a failure does not change what the next sweep is of."""
        case = self.subject.current_case()
        if self._opened and self._opened[0] == self.subject.case:
            case = self._opened[1].changed(source=case.source, unsaved=case.unsaved)
        return case if self.subject.stages_chosen else case.changed(all_stages=False)

    def _suggest(self) -> None:
        if not (self.form.is_own or self._untrusted):
            request, settings = Sweep(self._case()), self.services.settings
            self.services.jobs.start(
                "Choosing ranges",
                lambda task: completed(request, settings=settings, task=task),
                owner=self,
                key="ranges",
                on_done=self._on_suggested,
                on_error=lambda _: None,  # a sweep will say it
                quiet=True,
            )

    def _on_suggested(self, request: Sweep) -> None:
        if not self.form.is_own:
            self.form.show_request(request)

    def start(self) -> None:
        self.banner.hide()
        if subject := self._untrusted:
            text = f"The code in {subject.folder} can do anything that you can."
            self.banner.show_message(
                text, "warning", [("Trust and sweep", self._trust)]
            )
            return
        try:
            request = self.form.request(self._case())
        except OpscopeError as error:
            self._on_error(error)
            return
        scheduler, settings = self.form.scheduler.text().strip(), self.services.settings
        self.subject.start(
            f"Sweeping {self.subject.path.name}",
            lambda task: sweep(
                request, scheduler=scheduler, settings=settings, task=task
            ),
            lambda _: None,  # the whole result is published too, even after Cancel
            functools.partial(self._show, self.subject.answering()),
            self._on_error,
            self._on_cancelled,
        )

    def _trust(self) -> None:
        if subject := self._untrusted:
            subject.trust()
        self.start()

    def _on_error(self, error: OpscopeError) -> None:
        self.banner.show_message(briefly(error), "error")

    def _on_cancelled(self) -> None:
        if not (self.result and self.result.ending == "cancelled"):
            self.banner.show_message("Cancelled before the first run.")

    def _show(self, conclude: Conclude, result: SweepResult) -> None:
        self.result = result
        self._on_suggested(result.request)
        self._pages.setCurrentIndex(1)
        self.map.show_result(result)
        self.tables.show_result(result)
        rows = self.tables.failures.rows()
        if kept := [f for f in rows if self._chosen in (None, f.cause)]:
            self.tables.failures.select(kept[0])
        elif not self._chosen:
            hint = "Click a spot of the map for its tiling, or to open it as a case."
            self.inspect(Details(result.coverage, text=hint))
        if result.ending != "running":
            problems = [
                Problem(
                    "error",
                    f.headline,
                    f.place[0] or self.subject.path,
                    f.place[1],
                    rule=f.fault.kind,
                )
                for f in result.failures
            ]
            conclude(_answer(result), problems)

    def _links(self, case: Case) -> Buttons:
        partial = functools.partial
        return [
            ("Open as a case", partial(self.open_case, case)),
            ("Add to the workspace", partial(self.add_case, case)),
            (
                "Copy its command",
                partial(QApplication.clipboard().setText, command_of(case)),
            ),
        ]

    def _on_failure(self, failure: Failure) -> None:
        self._chosen, (path, line) = failure.cause, failure.place
        self.map.mark(failure.smallest.point)
        links = [*self._links(failure.case)]
        if path and line:
            jump = functools.partial(self.services.nav.open_source, path, line)
            links.append((f"Go to {path.name}:{line}", jump))
            if not self.subject.edited:
                self.selection.select_line(path, line)
        is_doubt = failure.smallest.outcome.status == "doubt"
        rows = (
            ("Finding", failure.fault.summary),
            ("Rule", failure.rule and f"{failure.rule} (in the runs made)"),
            ("Keys", ", ".join(failure.keys[:12])),
        )
        shown = [(name, text) for name, text in rows if text]
        self.inspect(Details(failure.where, shown, _DOUBT * is_doubt, links))

    def _on_picked(self, point: Point) -> None:
        assert self.result
        self._chosen, space = point, self.result.space
        self.map.mark(point)
        tiled = dict(self.result.tilings).get(point)
        outcome = next(
            (t.outcome for t in self.result.trials if t.point == point), None
        )
        why = outcome.reason if outcome else tiled and tiled.refusal
        rows: list[tuple[str, object]] = [
            (_STATUSES[outcome.status if outcome else "refused"], why or ""),
            *((f.kind, f.summary) for f in (outcome.faults if outcome else ())),
        ]
        if tiled and tiled.key:
            rows += [("Key", tiled.key), ("Cores", tiled.cores), *tiled.fields.items()]
        self.inspect(
            Details(space.describe(point), rows, "", self._links(space.case_at(point)))
        )

    def _on_span(self, span: Span) -> None:
        self.selection.select_line(*span[:2])

    def _go_to_span(self, span: Span) -> None:
        self.services.nav.open_source(*span[:2])

    def _open_failure(self, failure: Failure) -> None:
        self.open_case(failure.case)

    def _take(self, case: Case) -> None:
        before = self._case()
        self.subject.set_case(case.changed(source=self.subject.case.source))
        self._opened = self.subject.case, before

    def open_case(self, case: Case) -> None:
        self._take(case)
        self.subject.check()

    def add_case(self, case: Case) -> None:
        self._take(case)
        self.services.commands.trigger("workspace.add")
