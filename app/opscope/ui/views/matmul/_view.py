"""The view that sets up a suite, runs it and shows its results."""

import functools
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QHeaderView, QMenu, QPushButton, QTableView

from opscope.base import InputError, OpscopeError
from opscope.case import Case
from opscope.devices import device_names, open_device
from opscope.reports import matmul_junit_case, write_junit
from opscope.tools.matmul import (
    MatmulCase,
    MatmulResult,
    Suite,
    emit_cases,
    load_suite,
    run_cases,
    run_on_operator,
    save_suite,
    tally,
)
from opscope.ui.model import (
    NOTHING,
    Subject,
)
from opscope.ui.views import View
from opscope.ui.views._kinds import SUITE_SUFFIX
from opscope.ui.views._trust import ask_for_trust
from opscope.ui.views.matmul._cell_bar import CellBar
from opscope.ui.views.matmul._form import SuiteForm
from opscope.ui.views.matmul._grid import ResultGrid
from opscope.ui.widgets import (
    Debounce,
    ElidedLabel,
    add_table_actions,
    button,
    column,
    row,
    set_role,
)


class MatmulView(View):
    def __init__(self, subject: Subject) -> None:
        path = None if subject.path == NOTHING else subject.path
        suite = load_suite(path) if path else Suite(("f32:f32", "f16:f32", "i8:i32"))
        super().__init__(subject)
        self.backing_path, self._saved = path, suite
        self._objection = ""
        self._running = False

        self.form = SuiteForm()
        self.form.set_suite(suite)
        self.grid = ResultGrid(self)
        self.table = self._make_table()
        self.cell_bar = CellBar(subject)
        self.summary = ElidedLabel()
        self.run_button = button("Run", self.run, "run", "Run every case")
        self.rerun_button = button("Run failed again", self._run_failed, "refresh")
        self.export_button = QPushButton("Export")
        self.export_button.setMenu(menu := QMenu(self))
        menu.addAction("Suite file…", self._save_as)
        self._emit = menu.addAction("Functions, inputs and outputs…", self._emit_cases)
        self._junit = menu.addAction("Results as JUnit XML…", self._write_junit)
        self._operators: dict[str, Path] = {}  # by their names among the devices
        self.operator_button = button(
            "Ascend C operator…",
            self._choose_operator,
            "",
            "Run the cases on your own matmul",
        )
        controls = row(
            self.run_button,
            self.rerun_button,
            self.summary,
            self.operator_button,
            self.export_button,
        )
        controls.setStretchFactor(self.summary, 1)
        self.setLayout(column(self.form, controls, self.table, self.cell_bar, margin=8))
        self.setFocusProxy(self.run_button)

        self.form.changed.connect(Debounce(self, 250, self._plan).poke)
        self.form.submitted.connect(self.run)
        self.form.device.activated.connect(self._on_device_chosen)
        self.services.settings_changed.connect(self._list_devices)
        self._list_devices()
        self._plan()

    def _make_table(self) -> QTableView:
        table = QTableView(wordWrap=False)
        table.setAccessibleName("Results, by shape and types")
        table.setModel(self.grid)
        table.setTabKeyNavigation(False)
        table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        metrics = self.fontMetrics()
        table.verticalHeader().setDefaultSectionSize(metrics.height() + 8)
        table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        width = metrics.horizontalAdvance("00.00 s · 0.00 ms") + 34
        table.horizontalHeader().setDefaultSectionSize(width)
        add_table_actions(table)
        table.selectionModel().currentChanged.connect(self._show_current)
        table.activated.connect(self._on_activated)
        return table

    def run(self) -> None:
        if not self._running and self._plan():
            self._start(self.grid.cases)

    def check(self) -> bool:
        self.run()
        return True

    def is_modified(self) -> bool:
        return self.backing_path is not None and self.form.suite() != self._saved

    def save(self) -> bool:
        return (
            self._save_to(self.backing_path) if self.backing_path else self._save_as()
        )

    def _list_devices(self) -> None:
        self.form.set_devices((*device_names(self.services.settings), *self._operators))

    def _choose_operator(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "An Ascend C matmul"):
            self.use_operator(Path(folder))

    def use_operator(self, folder: Path) -> None:
        """Adds it to the devices, and chooses it."""
        if ask_for_trust(self.services, [Case(folder)], folder, self):
            self._operators[name := f"operator {folder.name}"] = folder
            self._list_devices()
            self.form.device.setCurrentText(name)
            self._on_device_chosen()

    def _on_device_chosen(self) -> None:
        """One grid never mixes the results of two devices."""
        self.grid.results.clear()
        self.grid.set_waiting(())
        self._refresh()

    def _plan(self) -> bool:
        """Lay out the grid for what the form says, or say what is wrong with it."""
        try:
            cases, self._objection = self.form.suite().cases(), ""
        except InputError as error:
            self._objection = error.message
        else:
            if cases != self.grid.cases:
                self.grid.set_cases(cases)
        self._refresh()
        return not self._objection

    def _run_failed(self) -> None:
        if self._plan():
            self._start([result.case for result in self._failures()])

    def _failures(self) -> list[MatmulResult]:
        return [result for result in self._results() if not result.passed]

    def _results(self) -> list[MatmulResult]:
        results = self.grid.results
        return [results[case] for case in self.grid.cases if case in results]

    def _start(self, cases: Sequence[MatmulCase]) -> None:
        name, settings = self.form.device.currentText(), self.services.settings
        options, folder = self.subject.case.compile_options, self._operators.get(name)
        if folder:
            work = functools.partial(
                run_on_operator, cases, folder, options, settings=settings
            )
        else:
            work = functools.partial(
                run_cases, cases, open_device(name, settings), options
            )
        self._running = True
        self.grid.set_waiting(cases)
        self.services.jobs.start(
            f"Matmul suite: {len(cases):,} cases on {name}",
            lambda task: work(task=task),
            owner=self,
            key="run",
            on_partial=self._on_result,
            on_finished=self._on_finished,
        )
        self.table.setFocus()
        self._refresh()

    def _on_result(self, result: MatmulResult) -> None:
        self.grid.add_result(result)
        self._refresh()

    def _on_finished(self) -> None:
        self._running = False
        self.grid.set_waiting(())
        chosen = self.table.selectionModel().hasSelection()
        if not chosen and (failures := self._failures()):
            self.table.setCurrentIndex(self.grid.index_of(failures[0].case))
        self._refresh()

    def _refresh(self) -> None:
        results, total = self.grid.results.values(), len(self.grid.cases)
        failed = any(not result.passed for result in results)
        role: str | None = "error" if failed or self._objection else None
        if self._objection:
            text = self._objection
        elif not results:
            doing = "Compiling…" if self._running else "Press Run."
            text = f"{total:,} case{'s' * (total != 1)}. {doing}"
        else:
            left = total - len(results)
            rest = f", {left:,} {'to go' if self._running else 'not run'}" * bool(left)
            text = f"{next(iter(results)).device}: {tally(results)}{rest}"
            role = role or (None if left else "ok")
        self.summary.setText(text)
        set_role(self.summary, role)
        usable = not self._running and not self._objection
        self.form.setEnabled(not self._running)
        self.operator_button.setEnabled(not self._running)
        self.run_button.setEnabled(usable)
        self.rerun_button.setEnabled(usable and failed)
        self._emit.setEnabled(not self._objection)
        self._junit.setEnabled(bool(results) and not self._running)
        self._show_current()

    def _show_current(self) -> None:
        case = self.grid.case_at(self.table.currentIndex())
        result = self.grid.results.get(case) if case else None
        self.cell_bar.show_case(case, result, self.form.device.currentText())
        self.inspect(self.cell_bar.details())

    def _on_activated(self) -> None:
        self.cell_bar.open_most_telling()

    def _ask_for_file(self, title: str, name: str, kind: str) -> Path | None:
        start = self.backing_path.with_name(name) if self.backing_path else name
        chosen, _ = QFileDialog.getSaveFileName(self, title, str(start), kind)
        return Path(chosen) if chosen else None

    def _save_as(self) -> bool:
        kind = f"Matmul suite (*{SUITE_SUFFIX})"
        path = self._ask_for_file("Save the suite", f"suite{SUITE_SUFFIX}", kind)
        if path and not path.name.endswith(SUITE_SUFFIX):
            path = path.with_name(path.name.removesuffix(".toml") + SUITE_SUFFIX)
        return path is not None and self._save_to(path)

    def _save_to(self, path: Path) -> bool:
        suite = self.form.suite()
        try:
            suite.cases()
            save_suite(path, suite)
        except OpscopeError as error:
            self.services.report(error)
            return False
        if path == self.backing_path:
            self._saved = suite
        self.services.notify(f"Saved {path}")
        return True

    def _emit_cases(self) -> None:
        name = QFileDialog.getExistingDirectory(self, "Write a folder per case into")
        if name and self._plan():
            cases = self.grid.cases
            self.services.jobs.start(
                f"Write {len(cases):,} matmul cases",
                lambda task: emit_cases(cases, Path(name), task=task),
                owner=self,
                on_done=lambda _: self.services.notify(f"Wrote the cases to {name}"),
            )

    def _write_junit(self) -> None:
        if path := self._ask_for_file("Save the results", "junit.xml", "XML (*.xml)"):
            results = self._results()
            self.services.jobs.start(
                "Write JUnit XML",
                lambda _: write_junit(path, "matmul", map(matmul_junit_case, results)),
                owner=self,
                on_done=lambda _: self.services.notify(f"Saved {path}"),
            )
