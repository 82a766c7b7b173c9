"""The Jobs dock, the Log dock and the status bar's progress."""

import time

from PySide6.QtWidgets import QPlainTextEdit, QProgressBar, QWidget

from opscope.ui.jobs._job import MAX_LOG_LINES, Job
from opscope.ui.jobs._manager import JobManager
from opscope.ui.theme import mono_font
from opscope.ui.widgets import Column, ElidedLabel, Table, button, column, row

_KEPT_JOBS = 50
_MAX_LINE = 2000  # Qt lays out longer lines very slowly
_ICONS = {"running": "run", "done": "ok", "failed": "error", "cancelled": "cancel"}


def progress_text(job: Job) -> str:
    if not job.running:
        return job.message
    if job.worker.task.cancelled:
        return "Cancelling…"
    done, total, text = job.progress
    count = f"{done / total:.0%}" if total else f"{done:,}" if done else ""
    return f"{count}  {text}".strip()


class LogView(QPlainTextEdit):
    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.setAccessibleName("Log")
        self.setPlaceholderText(placeholder)
        self.setReadOnly(True)
        self.setFont(mono_font())
        self.setFrameShape(QPlainTextEdit.Shape.NoFrame)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setMaximumBlockCount(MAX_LOG_LINES)

    def add_lines(self, lines: list[str]) -> None:
        if lines:
            split = "\n".join(lines).splitlines()
            self.appendPlainText("\n".join(line[:_MAX_LINE] for line in split))

    def follow(self, jobs: JobManager) -> None:
        jobs.started.connect(self._on_started)
        jobs.logged.connect(self._on_logged)
        jobs.changed.connect(self._on_changed)

    def _on_started(self, job: Job) -> None:
        if not job.quiet:
            self.add_lines([f"{time.strftime('%X')}  {job.title}"])

    def _on_logged(self, job: Job, lines: list[str]) -> None:
        self.add_lines(lines)

    def _on_changed(self, job: Job) -> None:
        if not job.quiet and not job.running:
            ending = f"{job.state} after {job.elapsed:.1f} s  {job.message}".rstrip()
            self.add_lines([f"{time.strftime('%X')}  {job.title}: {ending}"])


class JobList(QWidget):
    """Recent jobs, newest first, beside the selected one's log."""

    def __init__(self, jobs: JobManager) -> None:
        super().__init__()
        self.table: Table[Job] = Table(
            [
                Column("Job", lambda job: job.title, icon=lambda j: _ICONS[j.state]),
                Column("State", lambda job: job.state),
                Column(
                    "Time", lambda j: j.elapsed, text=lambda j: f"{j.elapsed:.1f} s"
                ),
                Column("Progress", progress_text, stretch=True),
            ],
            filterable=False,
            empty="Compiles, checks and comparisons are listed here.",
        )
        self._log = LogView("Select a job to see its log.")
        self.cancel_button = button("Cancel", self._cancel, "cancel", "Cancel this job")
        self.cancel_button.setEnabled(False)
        layout = row(self.table, self._log, column(self.cancel_button, None, margin=4))
        layout.setStretch(0, 3)
        layout.setStretch(1, 2)
        self.setLayout(layout)
        self.table.selected.connect(self._on_selected)
        jobs.started.connect(self._on_started)
        jobs.changed.connect(self._on_changed)
        jobs.logged.connect(self._on_logged)

    def _on_started(self, job: Job) -> None:
        if not job.quiet:
            older = self.table.rows()
            kept = [j for i, j in enumerate(older) if j.running or i < _KEPT_JOBS]
            self.table.set_rows([job, *kept])
            self.table.select(job)

    def _on_changed(self, job: Job) -> None:
        if not job.quiet:
            self.table.refresh()
            if job is self.table.current():
                self.cancel_button.setEnabled(job.running)

    def _on_selected(self, job: Job) -> None:
        self._log.clear()
        self._log.add_lines(list(job.log))
        self.cancel_button.setEnabled(job.running)

    def _on_logged(self, job: Job, lines: list[str]) -> None:
        if job is self.table.current():
            self._log.add_lines(lines)

    def _cancel(self) -> None:
        if job := self.table.current():
            job.cancel()


class JobStatus(QWidget):
    """The newest running job, for the status bar."""

    def __init__(self, jobs: JobManager) -> None:
        super().__init__()
        self._jobs = jobs
        self._text = ElidedLabel(role="muted")
        self._text.setFixedWidth(420)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedSize(120, 10)
        self.setLayout(row(self._bar, self._text))
        self.hide()
        jobs.started.connect(self._update)
        jobs.changed.connect(self._update)

    def _update(self) -> None:
        running = self._jobs.running()
        self.setVisible(bool(running))
        if running:
            job = running[-1]
            done, total, _ = job.progress
            self._text.setText(f"{job.title}  {progress_text(job)}")
            self._bar.setMaximum(1000 if total else 0)
            self._bar.setValue(min(1000, 1000 * done // total) if total else 0)
