"""The Keys view: its pages, and the jobs that fill them."""

from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from opscope.ascendc import (
    BuildOutcome,
    KernelDetails,
    KernelReport,
    KernelSource,
    inspect_details,
    run_build,
    search_key,
)
from opscope.base import OpscopeError, Problem
from opscope.case import Case
from opscope.ui import theme
from opscope.ui.model import (
    Answer,
    OperatorSubject,
    problem_of,
)
from opscope.ui.views import View
from opscope.ui.views.keys._inputs_page import InputsPage
from opscope.ui.views.keys._inspection import KeyInspection
from opscope.ui.views.keys._keys_page import KeysPage
from opscope.ui.views.keys._plan_page import PlanPage
from opscope.ui.views.keys._products_page import ProductsPage
from opscope.ui.views.keys._socs_page import SocsPage
from opscope.ui.views.keys._super_kernel_page import SuperKernelPage
from opscope.ui.views.keys._tiling_page import TilingDataPage
from opscope.ui.views.keys._types_page import TypesPage
from opscope.ui.widgets import Banner, Debounce, button, column

_MAX_WATCHED = 200


class _Veil(QWidget):
    """Fades what is stale. Disabling it would take the focus from someone typing."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, visible=False)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.resize(1 << 14, 1 << 14)  # the parent clips it

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setOpacity(0.55)
            painter.fillRect(event.rect(), theme.colours()["window"])


class KeysView(View):
    subject: OperatorSubject

    def __init__(self, subject: OperatorSubject) -> None:
        super().__init__(subject)
        self.session = session = KeyInspection(self)
        self._case = subject.case  # with the unsaved edits, as last inspected
        self._build_problems: tuple[Problem, ...] = ()
        self._reported = False
        self.banner = Banner()
        self.keys_page, self.tiling_page = KeysPage(session), TilingDataPage(session)
        self.types_page, self.socs_page = TypesPage(session), SocsPage(session)
        self.plan_page, self.super_kernel_page = (
            PlanPage(session),
            SuperKernelPage(session),
        )
        self.products_page, self.source_page = (
            ProductsPage(session),
            InputsPage(session),
        )
        self.pages = QTabWidget(documentMode=True)
        for title, page in {
            "Keys": self.keys_page,
            "Tiling data": self.tiling_page,
            "Kernel type": self.types_page,
            "By SoC": self.socs_page,
            "Build plan": self.plan_page,
            "Super kernel": self.super_kernel_page,
            "Products": self.products_page,
            "Inputs": self.source_page,
        }.items():
            self.pages.addTab(page, title)
        tip = "Open the kernel's entry file beside its keys"
        self.pages.setCornerWidget(button("Source", self._open_source, tip=tip))
        self._veil = _Veil(self.pages)
        self.setLayout(column(self.banner, self.pages, spacing=0))
        self.setFocusProxy(self.keys_page.decoder.entry)
        self._reload_soon = Debounce(self, 200, self.reload)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(self._reload_soon.poke)
        subject.case_changed.connect(self._on_case_changed)
        subject.setup_changed.connect(self._on_case_changed)
        session.search_requested.connect(self._search)
        self.services.files.edited.connect(self._on_text_edited)
        self.reload()

    @property
    def path(self) -> Path:
        return self.subject.case.source

    def check(self) -> bool:
        self.reload()
        return not self.subject.has_source

    def reload(self) -> None:
        self._reported = False
        if self.session.report:
            self.session.outdate()
            self._veil.show()
            self.subject.say_of_keys(
                self.subject.answer, "The new keys have not been read yet"
            )
        self._case = self._wanted().changed(unsaved=self._unsaved())
        self._first_variant = self.subject.first_variant
        self.session.start(
            f"Keys of {self.path.name}",
            inspect_details,
            self._case,
            first_variant=self._first_variant,
            settings=self.services.settings,
            on_partial=self._on_report,
            on_done=self._on_survey,
            on_error=self._on_error,
            quiet=bool(self._case.unsaved),
        )

    def build(self) -> None:
        report, settings = self.session.report, self.services.settings
        if not settings.build_command.strip():
            self.banner.show_message(
                "Build runs your own command, such as bash build.sh, and none is set.",
                "note",
                [("Settings…", self.services.commands["file.tools"].trigger)],
            )
        elif not report or not (kernel := report.kernel):
            self.banner.show_message("Build needs the operator's source.", "note")
        elif unsaved := self._unsaved():
            self.banner.show_message(
                f"Save {next(iter(unsaved)).name} first.", "warning"
            )
        else:
            self.services.jobs.start(
                f"Build {kernel.folder.name}",
                lambda task: run_build(
                    kernel, report.keyset.files, settings=settings, task=task
                ),
                owner=self,
                key="build",
                on_done=self._on_built,
            )

    def _search(self, value: int) -> None:
        if (report := self.session.report) and report.kernel:
            self.session.start(
                f"Search for key {value}",
                search_key,
                report.kernel,
                value,
                settings=self.services.settings,
                on_done=lambda found: self._on_searched(value, found),
            )

    def _on_searched(self, value: int, found: KernelSource | None) -> None:
        if not found:
            self.banner.show_message(
                f"No variant builds key {value} on any SoC of the By SoC page."
            )
            return
        variant = found.case.build_options.variant
        self.services.notify(f"Switched to the SoC and variant that build key {value}")
        self.subject.choose_variant(variant, soc=found.soc.unique_name)

    def _open_source(self) -> None:
        report = self.session.report
        path = report.kernel.entry if report and report.kernel else self.path
        if path.is_file() and path.suffix != ".o":
            self.services.nav.open_source(path)
        else:
            self.services.notify("The source of this kernel is not nearby")

    def _wanted(self) -> Case:
        """Until a variant is chosen, it is that of the inputs' dtypes."""
        case, call = self.subject.case, self.subject.call
        follows = call and call.column and self.subject.first_variant
        return Case(case.source).changed(
            compile_options=case.compile_options,
            build_options=case.build_options,
            **{"variant": call.column} if call and follows else {},
        )

    def _unsaved(self) -> dict[Path, str]:
        files = {self.path, *self.session.keyset.files, *self._case.unsaved}
        kernel = self.session.report.kernel if self.session.report else None
        files |= {kernel.operator.description} if kernel and kernel.operator else set()
        return {p: t for p, t in self.services.files.unsaved().items() if p in files}

    def _on_text_edited(self) -> None:
        if self._unsaved() != self._case.unsaved:
            self._reload_soon.poke()

    def _on_case_changed(self) -> None:
        asked = self._case.changed(unsaved={}), self._first_variant
        if asked != (self._wanted(), self.subject.first_variant):
            self.reload()

    def _on_report(self, report: KernelReport) -> None:
        self._reported = True
        self._veil.hide()
        self.subject.show_report(report)
        self.session.set_report(report)
        keyset = report.keyset
        self._show_problems(*keyset.problems)
        operator = report.kernel.operator if report.kernel else None
        self._watch(
            report.path, *([operator.description] if operator else []), *keyset.files
        )
        self.banner.hide()
        self.subject.say_of_keys(_answer(report))
        if keyset.direct_launch and not keyset.keys:
            self.pages.setCurrentWidget(self.source_page)

    def _on_survey(self, survey: KernelDetails) -> None:
        self.session.set_survey(survey)
        found = [problem for product in survey.products for problem in product.problems]
        self._show_problems(*self.session.keyset.problems, *found)

    def _on_error(self, error: OpscopeError) -> None:
        if not self._reported:  # else the keys are right, and only the rest failed
            self.session.set_report(None)
            self._veil.hide()
        self.subject.say_of_keys(Answer.of_error(error))
        self._show_problems(problem_of(error), *self.session.keyset.problems)
        self._watch(*filter(None, [self.path, error.path]))

    def _on_built(self, outcome: BuildOutcome) -> None:
        self._build_problems = outcome.problems
        self.services.notify(outcome.summary)
        self.pages.setCurrentWidget(self.products_page)
        self.reload()

    def _show_problems(self, *problems: Problem) -> None:
        self.services.problems.set(
            self, list(dict.fromkeys([*self._build_problems, *problems]))
        )

    def _watch(self, *files: Path) -> None:
        # Saving replaces a file, which ends the watch on it.
        watched = set(self._watcher.files())
        fresh = {str(file) for file in files[:_MAX_WATCHED] if file.is_file()} - watched
        if fresh:
            self._watcher.addPaths(list(fresh))


def _answer(report: KernelReport) -> Answer:
    keys, errors = report.keyset.keys, report.keyset.errors
    if errors:
        lead = "" if report.keyset.unbuilt else "CANN would reject this kernel: "
        text = f"{lead}{errors[0].message}."
        return Answer("fail", text, (), "keys", None, errors[0].path, errors[0].line)
    if unbuilt := report.keyset.unbuilt:
        return Answer("note", f"Nothing is built: {unbuilt.reason}.", view="keys")
    if report.keyset.direct_launch and not keys:
        text = "This is a direct-launch (<<<>>>) source: it has entries, not keys."
        return Answer("note", text, view="keys")
    count = f"{len(keys):,} tiling key{'s' * (len(keys) != 1)}"
    return Answer(
        "note", f"{report.path.name} has {count} on {report.soc.name}", (), "keys"
    )
