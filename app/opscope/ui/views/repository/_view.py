"""The Operators view: a repository's operators, filling in as they are checked."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QSplitter

from opscope.base import Problem, Task
from opscope.case import Case
from opscope.ui.model import Answer, Subject
from opscope.ui.views import View
from opscope.ui.widgets import (
    Column,
    Debounce,
    Details,
    Table,
    button,
    column,
    label,
    row,
    tooltip,
)

if TYPE_CHECKING:
    from opscope.project import OperatorRow

_REFRESH_MS = 700
_SHORT_DTYPES = (("bfloat", "bf"), ("float", "f"), ("uint", "u"), ("int", "i"))


def _survey(root: Path, task: Task) -> "list[OperatorRow]":
    from opscope.project import survey  # slow to import, so not on the GUI thread

    return survey(root, task=task)


class RepositoryView(View):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.rows: dict[tuple[Path, str], OperatorRow] = {}
        self._is_waiting = False
        self.query = QLineEdit(clearButtonEnabled=True)
        self.query.setAccessibleName("Search the operators")
        self.query.setPlaceholderText(
            "Search by name, dtype, SoC, key or a kernel's name from a log, "
            "as in: norm bf16 910b errors"
        )
        self.count = label(role="muted")
        self.table: Table[OperatorRow] = Table(
            self._columns(), filterable=False, empty="Looking for operators…"
        )
        self.problems: Table[Problem] = Table(
            [
                Column("Place", _place, icon=lambda problem: problem.severity),
                Column("Problem", lambda problem: problem.message, stretch=True),
                Column("Rule", lambda problem: problem.rule),
            ],
            filterable=False,
        )
        self.problems.hide()
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.table)
        splitter.addWidget(self.problems)
        splitter.setSizes([3_000, 1_000])
        new = button("New operator…", self.services.commands["new_operator"].trigger)
        self.setLayout(column(row(self.query, self.count, new, margin=6), splitter))
        self.setFocusProxy(self.query)
        self._refresh_soon = Debounce(self, _REFRESH_MS, self._refresh)
        self.query.textChanged.connect(Debounce(self, 120, self._refresh).poke)
        self.query.returnPressed.connect(self._open_first)
        self.table.selected.connect(self._inspect)
        self.table.activated.connect(self.open_operator)
        self.problems.selected.connect(self._inspect_problem)
        self.problems.activated.connect(self._open_problem)
        self.check()

    def check(self) -> bool:
        """Only what has changed since the last time is checked again."""
        root = self.subject.path
        self.subject.start(
            f"Check the operators of {root.name}",
            functools.partial(_survey, root),
            self._on_done,
            self._on_rows,
        )
        return True

    def search(self) -> bool:
        self.query.setFocus()
        self.query.selectAll()
        return True

    def showEvent(self, event: QShowEvent) -> None:
        """The user may be back from mending an operator."""
        super().showEvent(event)
        answer = self.subject.answer
        if self.rows and answer and not (self.subject.job or self.subject.stale):
            self.check()

    def open_operator(self, found: "OperatorRow") -> None:
        shares_folder = sum(path == found.path for path, _ in self.rows) > 1
        if found.is_aicpu:
            described = (found.path / "op_kernel_aicpu").glob("*_def.cpp")
            self.services.nav.open_path(next(described, found.path))
        elif not (found.path / "op_kernel").is_dir():
            from opscope.ascendc import description_files

            self.services.nav.open_path([*description_files(found.path), found.path][0])
        elif shares_folder:
            case = Case(found.path).changed(op_type=found.op_type)
            self.services.nav.open_case(case).show("keys")
        elif isinstance(view := self.services.nav.open_path(found.path), View):
            view.subject.show("keys")

    def _columns(self) -> "Sequence[Column[OperatorRow]]":
        root = self.subject.path
        return [
            Column("Operator", lambda op: op.name),
            Column(
                "Problems",
                lambda op: op.count("error") * 1_000_000 + len(op.problems),
                text=_verdict,
                icon=_worst,
                colour=lambda op: None if op.problems else "muted",
                tip=lambda op: "\n".join(p.message for p in op.problems[:5]),
            ),
            Column("Variants", lambda op: op.variants or None),
            Column(
                "Keys",
                lambda op: op.key_count,
                help=tooltip("In all variants, on the SoC that has most."),
            ),
            Column("SoCs", _socs),
            Column(
                "Dtypes", _dtypes, tip=lambda op: ", ".join(op.dtypes), stretch=True
            ),
            Column("Folder", lambda op: str(op.path).removeprefix(str(root))[1:]),
        ]

    def _on_rows(self, rows: "Sequence[OperatorRow]") -> None:
        is_first = not self.rows
        self.rows |= {(found.path, found.op_type): found for found in rows}
        if is_first:
            self._refresh()
        elif not self._is_waiting:  # else the pause would never come
            self._is_waiting = True
            self._refresh_soon.poke()

    def _on_done(self, rows: "Sequence[OperatorRow]") -> None:
        self.rows = {(found.path, found.op_type): found for found in rows}
        self._refresh()
        problems = [problem for found in rows for problem in found.problems]
        self.services.problems.set(self, list(dict.fromkeys(problems)))
        self.subject.say(_answer(rows))

    def _refresh(self) -> None:
        if not self.rows:
            return
        from opscope.project import Query

        self._is_waiting, current = False, self.table.current()
        found = Query(self.query.text(), self.subject.path).select(self.rows.values())
        self.table.empty = "No operator matches."
        self.table.set_rows(found)
        newer = current and self.rows.get((current.path, current.op_type))
        if newer and newer is not current and newer in found:
            self.table.select(newer)
        elif current and not self.table.current():
            self.problems.hide()
            self.inspect(None)
        part = f"{len(found):,} of " * (len(found) < len(self.rows))
        self.count.setText(f"{part}{len(self.rows):,}")

    def _open_first(self) -> None:
        self._refresh()
        if rows := self.table.rows():
            self.open_operator(self.table.current() or rows[0])

    def _inspect(self, found: "OperatorRow") -> None:
        self.problems.set_rows(found.problems)
        self.problems.setVisible(bool(found.problems))
        counts = (
            f"{'unknown' if keys is None else len(keys)} on {soc}"
            for soc, keys in found.keys.items()
        )
        facts = [
            ("Inputs", ", ".join(found.inputs)),
            ("Outputs", ", ".join(found.outputs)),
            ("Attributes", ", ".join(found.attrs)),
            ("Keys", ", ".join(counts)),
            ("Not checked", "; ".join(found.unchecked)),
        ]
        links = [("Open", functools.partial(self.open_operator, found))]
        self.inspect(Details(found.name, [f for f in facts if f[1]], links=links))

    def _inspect_problem(self, problem: Problem) -> None:
        link = (
            f"Go to {_place(problem)}",
            functools.partial(self._open_problem, problem),
        )
        self.inspect(Details(problem.rule, text=problem.message, links=[link]))

    def _open_problem(self, problem: Problem) -> None:
        if problem.path and problem.path.is_file():
            self.services.nav.open_source(problem.path, problem.line)


def _place(problem: Problem) -> str:
    name = problem.path.name if problem.path else ""
    return f"{name}:{problem.line}" if problem.line else name


def _worst(found: "OperatorRow") -> str | None:
    return next((name for name in ("error", "warning") if found.count(name)), None)


def _verdict(found: "OperatorRow") -> str:
    if worst := _worst(found):
        return f"{found.count(worst)} {worst}{'s' * (found.count(worst) > 1)}"
    if not found.is_checked:
        return "not checked yet"
    return "none, in part" if found.unchecked else "none"


def _socs(found: "OperatorRow") -> str:
    names = sorted(soc.removeprefix("ascend") for soc in found.socs)
    return "AI CPU" if found.is_aicpu else " ".join(names)


def _dtypes(found: "OperatorRow") -> str:
    return functools.reduce(
        lambda text, pair: text.replace(*pair), _SHORT_DTYPES, " ".join(found.dtypes)
    )


def _answer(rows: "Sequence[OperatorRow]") -> Answer:
    faulty = [found.name for found in rows if found.count("error")]
    warned = sum(bool(found.problems) for found in rows) - len(faulty)
    partly = sum(bool(found.unchecked) for found in rows)
    total = f"{len(rows):,} operator{'s' * (len(rows) != 1)}"
    if faulty:
        names = ", ".join(faulty[:3]) + ", …" * (len(faulty) > 3)
        verb = "has" if len(faulty) == 1 else "have"
        text = f"{len(faulty):,} of {total} {verb} errors: {names}"
    else:
        text = f"No error was found in {total}"
    note = (
        f"{warned:,} with warnings only; {partly:,} checked in part. No code was run."
    )
    return Answer("note", text, (note,), "operators")
