"""The Golden tab. It follows the kernel's editor and its own controls."""

import dataclasses
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QTabWidget

from opscope.base import OpscopeError, Task
from opscope.case import GoldenOptions
from opscope.golden import Golden, Intermediate, exact_outputs
from opscope.tensors import list_members
from opscope.ui.shell import TextView, View, Workbench
from opscope.ui.views.golden._form import OptionsForm
from opscope.ui.views.golden._intermediates import IntermediatesPage
from opscope.ui.views.golden._report import Report, TensorRow, make_report
from opscope.ui.views.golden._script_page import ScriptPage
from opscope.ui.views.golden._tensors import TensorsPage
from opscope.ui.views.golden._values import show_values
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
    """Signals: `options_chosen(path, options)`, for the user's changes."""

    options_chosen = Signal(object, object)

    def __init__(
        self, workbench: Workbench, path: Path, options: GoldenOptions
    ) -> None:
        super().__init__(workbench, f"Golden: {path.name}")
        self.source_path = self._path = path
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
        self.own_script_button = button(
            "", self._switch_script, tip="Run as: python FILE.py INPUT.npy... --out DIR"
        )
        reset = button("Reset", self._reset, tip="Go back to the default inputs")
        footer = row(self.status, self.own_script_button, reset)
        footer.setStretch(0, 1)
        self.setLayout(column(self.form, self.banner, self.pages, footer, margin=6))
        self.setFocusProxy(self.tensors.table)
        self.form.edited.connect(self._on_form_edited)
        self.tensors.edited.connect(self._choose)
        self.tensors.file_picked.connect(self._on_file_picked)
        self.tensors.opened.connect(self._plot)
        self.tensors.table.selected.connect(self._inspect)
        workbench.text_edited.connect(self._on_text_edited)
        self.set_options(options)

    def set_options(self, options: GoldenOptions) -> None:
        self.form.show_options(options)
        self._adopt(options)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self._refresh_soon.poke()

    # Options

    def _adopt(self, options: GoldenOptions) -> None:
        self.options = options
        self.tensors.show_options(options)
        self.own_script_button.setText(
            "Stop using my script" if options.golden_script else "Use my own script…"
        )
        self._expire("Computing…")
        self._refresh_soon.poke()

    def _choose(self, options: GoldenOptions) -> None:
        self._adopt(options)
        self.options_chosen.emit(self._path, options)

    def _on_form_edited(self) -> None:
        self._choose(self.form.applied_to(self.options))

    def _reset(self) -> None:
        self.form.show_options(GoldenOptions())
        self._choose(GoldenOptions())

    def _switch_script(self) -> None:
        script = None
        if not self.options.golden_script:
            name, _ = QFileDialog.getOpenFileName(
                self, "Run a golden script", str(self._path.parent), "Python (*.py)"
            )
            if not name:
                return
            script = Path(name)
        self._choose(dataclasses.replace(self.options, golden_script=script))

    def _on_file_picked(self, name: str) -> None:
        self.workbench.jobs.start(
            f"Read {Path(name).name}",
            lambda _: list_members(Path(name)),
            owner=self,
            on_done=lambda members: self.tensors.use_file(name, members),
        )

    # Results

    def _on_text_edited(self, view: TextView) -> None:
        if view.path == self._path:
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
        options, settings = self.options, self.workbench.settings
        try:
            source = self.workbench.source_of(self._path)
        except OpscopeError as error:
            self._on_failed(error)
            return
        self.workbench.jobs.start(
            f"Golden of {self._path.name}",
            lambda task: make_report(source, options, settings, task),
            owner=self,
            key="golden",
            on_done=lambda report: self._on_done(report, options),
            on_error=self._on_failed,
            on_finished=self._on_finished,
        )

    def _on_done(self, report: Report, options: GoldenOptions) -> None:
        if options is not self.options:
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
                ("Go to line", lambda: self.workbench.open_source(path, line))
            )
        brief = OpscopeError(error.message, path and path.name, error.line)
        self.banner.show_message(str(brief), "error", buttons)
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
        module, options, at = self.report.module, self.options, tensor.position

        def work(task: Task) -> list[Intermediate]:
            values = exact = (golden.inputs if tensor.is_input else golden.outputs)[at]
            if not (tensor.is_input or options.golden_script):
                exact = exact_outputs(module, golden, task=task)[at]
            return [Intermediate(tensor.name, values, exact)]

        self.workbench.jobs.start(
            f"Plot {tensor.name}",
            work,
            owner=self,
            key="plot",
            on_done=lambda values: show_values(self.workbench, self._path, values),
        )

    def _save_tensors(self) -> None:
        if not self.report or not isinstance(golden := self.report.golden, Golden):
            return
        start = str(self._path.parent)
        if name := QFileDialog.getExistingDirectory(self, "Save the tensors in", start):
            self.workbench.jobs.start(
                "Save the tensors",
                lambda _: golden.save(Path(name)),
                owner=self,
                on_done=lambda _: self.workbench.notify(f"Saved the tensors in {name}"),
            )
