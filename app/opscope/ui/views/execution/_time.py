"""Where a launch's time goes, and how that differs from another run."""

import functools

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QSplitter, QWidget

from opscope.tools.trace import Estimate, Execution, LineTime
from opscope.ui.model import Subject
from opscope.ui.widgets import Column, Details, DetailsView, Table, column


class TimePage(QSplitter):
    """Signal: `step_wanted(step)`."""

    step_wanted = Signal(int)

    def __init__(self, subject: Subject) -> None:
        super().__init__(childrenCollapsible=False)
        self._subject = subject
        self._run: Execution | None = None
        self.estimate: Estimate | None = None
        self.details, self.others = DetailsView(), QComboBox()
        self.others.setAccessibleName("Another run to compare with")
        self.others.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.lines: Table[LineTime] = Table([], filterable=False)
        right = QWidget()
        right.setLayout(column(self.others, self.lines, spacing=2))
        self.addWidget(self.details)
        self.addWidget(right)
        self.setSizes([1100, 1000])
        self.others.currentIndexChanged.connect(self._refresh)
        self.lines.clicked.connect(lambda line: self.step_wanted.emit(line.step))

    def show_step(self, run: Execution, step: int, hazard: object = None) -> None:
        estimate = run.estimate_at(step)
        if estimate is self.estimate:
            return
        self._run, self.estimate = run, estimate
        known = [
            each for each in self._subject.services.estimates if each[1] is not estimate
        ]
        with QSignalBlocker(self.others):
            self.others.clear()
            self.others.addItem("Compare with an earlier run…")
            for name, other in reversed(known):
                self.others.addItem(
                    f"Before: {name}, {other.microseconds:,.1f} µs", other
                )
            alike = (
                at
                for at, (_, other) in enumerate(reversed(known), 1)
                if estimate
                and other.kernel == estimate.kernel
                and other.microseconds != estimate.microseconds
            )
            self.others.setCurrentIndex(next(alike, 0))
        self._refresh()

    def _refresh(self) -> None:
        run, estimate = self._run, self.estimate
        other: Estimate | None = self.others.currentData()
        if not (run and estimate):
            return
        advice = run.advice.get(estimate.launch, [])
        rows = [(each.site.place, each.text) for each in advice]
        earlier = dict(_figures(other)) if other else {}
        rows += [
            (name, value + f" (before: {earlier.get(name)})" * (name in earlier))
            for name, value in _figures(estimate)
        ]
        links = [
            (f"Show {a.site.place}", functools.partial(self.step_wanted.emit, a.step))
            for a in advice
        ]
        title = f"{estimate.kernel}: {estimate.summary}"
        self.details.show_details(
            Details(title, rows, " ".join(estimate.notes), list(dict(links).items()))
        )
        before = {
            _key(line): line.microseconds for line in (other.lines if other else ())
        }
        self.lines.set_columns(
            [
                Column("Source", lambda line: line.site.place),
                Column("Op", lambda line: line.site.op.removeprefix("hivm.hir.")),
                Column("Pipe", lambda line: line.pipe),
                Column("µs", lambda line: round(line.microseconds, 2)),
                *[
                    Column[LineTime](
                        "Before",
                        lambda line: (
                            before.get(_key(line)) and round(before[_key(line)], 2)
                        ),
                    )
                ]
                * bool(other),
            ]
        )
        self.lines.set_rows(estimate.lines)


def _key(line: LineTime) -> object:
    return line.site.place, line.site.op, line.pipe


def _figures(estimate: Estimate) -> list[tuple[str, str]]:
    if estimate.microseconds is None:
        return []
    busy = ", ".join(f"{pipe} {share:.0%}" for pipe, share in estimate.pipes.items())
    return [
        ("Duration", f"{estimate.microseconds:,.1f} µs"),
        ("Busy", f"{busy}, starting blocks {estimate.starting:.0%}"),
        ("Bandwidth", f"{estimate.bandwidth:.0%} of the limit"),
        ("Balance", f"{estimate.balance:.0%} over {estimate.blocks:,} blocks"),
    ]
