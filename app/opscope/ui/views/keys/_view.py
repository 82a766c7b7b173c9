"""The inspector's tab: the pickers, the pages, and the jobs that fill them."""

from collections.abc import Hashable
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher
from PySide6.QtWidgets import QTabWidget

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
from opscope.ui.shell import TextView, View, Workbench
from opscope.ui.views.keys._inputs_page import InputsPage
from opscope.ui.views.keys._inspection import KeyInspection
from opscope.ui.views.keys._keys_page import KeysPage
from opscope.ui.views.keys._plan_page import PlanPage
from opscope.ui.views.keys._products_page import ProductsPage
from opscope.ui.views.keys._socs_page import SocsPage
from opscope.ui.views.keys._super_kernel_page import SuperKernelPage
from opscope.ui.views.keys._target_bar import TargetBar
from opscope.ui.views.keys._tiling_page import TilingDataPage
from opscope.ui.views.keys._types_page import TypesPage
from opscope.ui.widgets import Banner, Debounce, button, column

_MAX_WATCHED = 200


class KeysView(View):
    def __init__(self, workbench: Workbench, path: Path, key: Hashable) -> None:
        super().__init__(workbench, f"Keys: {path.name}")
        self.path, self.key, self.backing_path = path, key, path
        self.session = session = KeyInspection(self)
        self._case, self._first_variant = Case(path), True
        self._build_problems: tuple[Problem, ...] = ()
        self._reported = False
        self.bar = TargetBar(
            button("Source", self._open_source, tip="Open the kernel's entry file"),
            button("Build", self.build, "run", "Run the build command from Settings"),
        )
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
        self.setLayout(
            column(column(self.bar, margin=6), self.banner, self.pages, spacing=0)
        )
        self.setFocusProxy(self.keys_page.decoder.entry)
        self._reload_soon = Debounce(self, 200, self.reload)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(self._reload_soon.poke)
        self.bar.changed.connect(self._on_target_changed)
        session.search_requested.connect(self._search)
        workbench.text_edited.connect(self._on_text_edited)
        self.reload()

    def shows(self, folder: Path, op_type: str) -> bool:
        """Whether this is the inspector of that operator's source."""
        report = self.session.report
        if not report or not report.kernel:
            return folder in (self.path, *self.path.parents[:3])
        operator = report.kernel.operator
        same = operator is None or operator.name == op_type
        return same and not report.product and report.kernel.folder == folder

    def choose_variant(self, op_file: Path, op_type: str, variant: int) -> None:
        self._case = self._case.changed(
            op_file=op_file, op_type=op_type, variant=variant
        )
        self._first_variant = False
        self.reload()

    def reload(self) -> None:
        self._reported = False
        self._case = self._case.changed(unsaved=self._unsaved())
        self.session.start(
            f"Keys of {self.path.name}",
            inspect_details,
            self._case,
            first_variant=self._first_variant,
            settings=self.workbench.settings,
            on_partial=self._on_report,
            on_done=self._on_survey,
            on_error=self._on_error,
            quiet=bool(self._case.unsaved),
        )

    def build(self) -> None:
        report, settings = self.session.report, self.workbench.settings
        if not settings.build_command.strip():
            self.banner.show_message(
                "Build runs your own command, such as bash build.sh, and none is set.",
                "note",
                [("Settings…", lambda: self.workbench.open_settings("Tools"))],
            )
        elif not report or not (kernel := report.kernel):
            self.banner.show_message("Build needs the operator's source.", "note")
        elif unsaved := self._unsaved():
            self.banner.show_message(
                f"Save {next(iter(unsaved)).name} first.", "warning"
            )
        else:
            self.workbench.jobs.start(
                f"Build {kernel.folder.name}",
                lambda task: run_build(
                    kernel, report.keyset.files, settings=settings, task=task
                ),
                owner=self,
                key="build",
                on_done=self._on_built,
            )

    def go_to(self, line: int, column: int | None = None) -> None:
        if self.path.is_file() and self.path.suffix != ".o":
            self.workbench.open_source(self.path, line, column)

    def _search(self, value: int) -> None:
        if (report := self.session.report) and report.kernel:
            self.session.start(
                f"Search for key {value}",
                search_key,
                report.kernel,
                value,
                settings=self.workbench.settings,
                on_done=lambda found: self._on_searched(value, found),
            )

    def _on_searched(self, value: int, found: KernelSource | None) -> None:
        if not found:
            self.banner.show_message(
                f"No variant builds key {value} on any SoC of the By SoC page."
            )
            return
        self._case = self._case.changed(
            soc=found.soc.unique_name, variant=found.case.build_options.variant
        )
        self.workbench.notify(f"Switched to the SoC and variant that build key {value}")
        self.reload()

    def _open_source(self) -> None:
        report = self.session.report
        path = report.kernel.entry if report and report.kernel else self.path
        if path.is_file() and path.suffix != ".o":
            self.workbench.open_source(path, None, None)
        else:
            self.workbench.notify("The source of this kernel is not nearby")

    def _unsaved(self) -> dict[Path, str]:
        files = {self.path, *self.session.keyset.files, *self._case.unsaved}
        views = (self.workbench.text_view(file) for file in files)
        return {view.path: view.text() for view in views if view and view.is_modified()}

    def _on_text_edited(self, _: TextView) -> None:
        if self._unsaved() != self._case.unsaved:
            self._reload_soon.poke()

    def _on_target_changed(self) -> None:
        try:
            self._case = self.bar.applied_to(self._case)
        except OpscopeError as error:
            self.banner.show_message(str(error), "error")
        else:
            if self.bar.variant.count() > 1:
                self._first_variant = self._case.build_options.variant is not None
            self.reload()

    def _on_report(self, report: KernelReport) -> None:
        self._reported = True
        self.set_title(f"Keys: {report.path.name}")
        self.bar.show_report(report)
        self.session.set_report(report)
        keyset = report.keyset
        self._show_problems(*keyset.problems)
        operator = report.kernel.operator if report.kernel else None
        self._watch(
            report.path, *([operator.description] if operator else []), *keyset.files
        )
        if errors := keyset.errors:
            self.banner.show_message(
                f"CANN would reject this kernel: {errors[0].message}.", "error"
            )
        elif keyset.direct_launch and not keyset.keys:
            self.banner.show_message(
                "This is a direct-launch (<<<>>>) source: "
                "it has entry functions, not tiling keys."
            )
            self.pages.setCurrentWidget(self.source_page)
        else:
            self.banner.hide()

    def _on_survey(self, survey: KernelDetails) -> None:
        self.session.set_survey(survey)
        found = [problem for product in survey.products for problem in product.problems]
        self._show_problems(*self.session.keyset.problems, *found)

    def _on_error(self, error: OpscopeError) -> None:
        if not self._reported:  # else the keys are right, and only the rest failed
            self.session.set_report(None)
        self.banner.show_message(str(error), "error", [("Try Again", self.reload)])
        problem = Problem("error", error.message, error.path, error.line)
        self._show_problems(problem, *self.session.keyset.problems)
        self._watch(*filter(None, [self.path, error.path]))

    def _on_built(self, outcome: BuildOutcome) -> None:
        self._build_problems = outcome.problems
        self.workbench.notify(outcome.summary)
        self.pages.setCurrentWidget(self.products_page)
        self.reload()

    def _show_problems(self, *problems: Problem) -> None:
        self.workbench.problems.set(
            self, list(dict.fromkeys([*self._build_problems, *problems]))
        )

    def _watch(self, *files: Path) -> None:
        # Saving replaces a file, which ends the watch on it.
        watched = set(self._watcher.files())
        fresh = {str(file) for file in files[:_MAX_WATCHED] if file.is_file()} - watched
        if fresh:
            self._watcher.addPaths(list(fresh))
