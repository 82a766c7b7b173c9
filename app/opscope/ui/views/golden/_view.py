"""The Inputs view. It follows the kernel's editor and its own controls."""

from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QTabWidget

from opscope.base import OpscopeError, Task
from opscope.case import Case, GoldenOptions
from opscope.golden import Golden, Intermediate, exact_outputs
from opscope.simulate import Signature
from opscope.sources import Kernel
from opscope.tensors import list_members
from opscope.ui.model import Subject, briefly
from opscope.ui.views import View
from opscope.ui.views.golden._form import OptionsForm
from opscope.ui.views.golden._intermediates import IntermediatesPage
from opscope.ui.views.golden._report import Report, TensorRow, make_report
from opscope.ui.views.golden._script_page import ScriptPage
from opscope.ui.views.golden._tensors import TensorsPage
from opscope.ui.views.golden._values import show_value
from opscope.ui.widgets import (
    Banner,
    Debounce,
    Details,
    button,
    column,
    label,
    row,
)


class GoldenView(View):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._path = path = subject.path
        self._case: Case | None = None
        self.report: Report | None = None
        self._stale = False
        self._refresh_soon = Debounce(self, 250, self._refresh)
        self.form, self.banner = OptionsForm(), Banner()
        self.tensors = TensorsPage(path.parent)
        self.status = label(role="muted", wrap=True)
        self.save_button = button(
            "Save tensors…",
            self._save_tensors,
            "save",
            "As input_N.npy and output_N.npy",
        )
        self.tensors.buttons.addWidget(self.save_button)
        self.pages = QTabWidget(documentMode=True)
        self.intermediates = IntermediatesPage(self, path)
        self.script = ScriptPage(self, path)
        self.pages.addTab(self.tensors, "Inputs and outputs")
        self.pages.addTab(self.intermediates, "Intermediate values")
        self.pages.addTab(self.script, "NumPy script")
        reset = button("Reset", self._reset, tip="Go back to the default inputs")
        footer = row(self.status, reset)
        footer.setStretch(0, 1)
        self.setLayout(column(self.form, self.banner, self.pages, footer, margin=6))
        self.setFocusProxy(self.tensors.table)
        self.form.edited.connect(self._on_form_edited)
        self.tensors.edited.connect(self._choose)
        self.tensors.file_picked.connect(self._on_file_picked)
        self.tensors.opened.connect(self._plot)
        self.tensors.table.selected.connect(self._inspect)
        self.services.files.edited.connect(self._on_text_edited)
        subject.case_changed.connect(self._follow)
        self._follow()

    @property
    def options(self) -> GoldenOptions:
        return self.subject.case.golden_options

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self._refresh_soon.poke()

    # Options

    def _follow(self) -> None:
        before, case = self._case, self.subject.case
        self._case = case
        if before and (before.golden_options, before.launch) == (
            self.options,
            case.launch,
        ):
            return
        if self.form.applied_to(self.options) != self.options:  # else it is being typed
            self.form.show_options(self.options)
        self.tensors.show_options(self.options)
        self._expire("Computing…")
        self._refresh_soon.poke()

    def _choose(self, options: GoldenOptions) -> None:
        self.subject.change(golden_options=options)

    def _on_form_edited(self) -> None:
        self._choose(self.form.applied_to(self.options))

    def _reset(self) -> None:
        self._choose(GoldenOptions())

    def _on_file_picked(self, name: str) -> None:
        self.services.jobs.start(
            f"Read {Path(name).name}",
            lambda _: list_members(Path(name)),
            owner=self,
            on_done=lambda members: self.tensors.use_file(name, members),
        )

    # Results

    def _on_text_edited(self, path: Path) -> None:
        if path == self._path:
            self._stale = True
            if self.isVisible():
                self._refresh_soon.poke()

    def _expire(self, status: str) -> None:
        """What is shown no longer belongs to the options, so it cannot be saved."""
        self.report = None
        self.intermediates.follow(None)
        self.status.setText(status)
        self.save_button.setEnabled(False)
        self.script.save_button.setEnabled(False)

    def _refresh(self) -> None:
        self._stale = False
        self._expire("Computing…")
        options, settings = self.options, self.services.settings
        try:
            text, case = self.services.files.text_of(self._path), self.subject.case
            kernel = Kernel(text, self._path, case.compile_options, case.launch)
        except OpscopeError as error:
            self._on_failed(error)
            return
        self.services.jobs.start(
            f"Golden of {self._path.name}",
            lambda task: make_report(kernel, options, settings, task),
            owner=self,
            key="golden",
            on_done=lambda report: self._on_done(report, options),
            on_error=self._on_failed,
            on_finished=self._on_finished,
        )

    def _on_done(self, report: Report, options: GoldenOptions) -> None:
        if options != self.options:
            return  # the next run is about to start
        self.report = report
        self.form.show_kernel(report.functions, report.entry, report.is_dynamic)
        self.tensors.show_rows(report.rows)
        self.intermediates.follow((report.module, options))
        self.script.show_script(report.script)
        if isinstance(report.golden, Golden):
            self.banner.hide()
            self.save_button.setEnabled(True)
            notes = (*report.golden.notes, "Check uses these inputs.")
            self.status.setText(" ".join(notes))
        else:
            self._show_error(report.golden)

    def _on_failed(self, error: OpscopeError) -> None:
        self.tensors.show_rows(())
        self.script.show_script(error)
        self._show_error(error)

    def _on_finished(self) -> None:
        if self.status.text() == "Computing…" and not self._refresh_soon.isActive():
            self.status.setText("Cancelled.")
            retry = [("Compute again", self._refresh)]
            self.banner.show_message("The golden is out of date.", "warning", retry)

    def _show_error(self, error: OpscopeError) -> None:
        buttons = []
        if (path := error.path) and (line := error.line):
            buttons.append(
                ("Go to line", lambda: self.services.nav.open_source(path, line))
            )
        self.banner.show_message(briefly(error), "error", buttons)
        self.status.setText("There is no golden.")

    def _inspect(self, tensor: TensorRow) -> None:
        facts = [
            ("Name", tensor.name),
            ("Type", tensor.type),
            ("Values", tensor.source),
        ]
        links = [("Plot", lambda: self._plot(tensor))] if tensor.source else []
        self.inspect(Details(tensor.label.capitalize(), facts, links=links))

    def _plot(self, tensor: TensorRow) -> None:
        if not self.report or not isinstance(golden := self.report.golden, Golden):
            return
        module, at = self.report.module, tensor.position
        takes_buffers = Signature.of(module, golden.entry).takes_buffers

        def work(task: Task) -> Intermediate:
            values = exact = (golden.inputs if tensor.is_input else golden.outputs)[at]
            if not (tensor.is_input or at in golden.given or takes_buffers):
                exact = exact_outputs(module, golden, task=task)[at]
            return Intermediate(tensor.name, values, exact)

        self.services.jobs.start(
            f"Plot {tensor.name}",
            work,
            owner=self,
            key="plot",
            on_done=lambda value: show_value(self.subject, value),
        )

    def _save_tensors(self) -> None:
        if not self.report or not isinstance(golden := self.report.golden, Golden):
            return
        start = str(self._path.parent)
        if name := QFileDialog.getExistingDirectory(self, "Save the tensors in", start):
            self.services.jobs.start(
                "Save the tensors",
                lambda _: golden.save(Path(name)),
                owner=self,
                on_done=lambda _: self.services.notify(f"Saved the tensors in {name}"),
            )
