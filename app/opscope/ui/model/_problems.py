"""Everyone's findings, for the Problems dock and the editors' margins."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from opscope.base import OpscopeError, Problem
from opscope.ui.jobs import is_within


def problem_of(error: OpscopeError) -> Problem:
    return Problem("error", error.message, error.path, error.line, error.column)


class ProblemStore(QObject):
    """Signals: `reported(paths)` after each report, and `changed()` if it was news."""

    reported = Signal(object)
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._by_owner: dict[QObject, tuple[Problem, ...]] = {}

    def set(self, owner: QObject, problems: Iterable[Problem]) -> None:
        """Replace the problems that `owner` reported before."""
        old, new = self._by_owner.pop(owner, ()), tuple(problems)
        if new:
            self._by_owner[owner] = new
        paths = {problem.path for problem in (*old, *new)}
        self.reported.emit({path.resolve() for path in paths if path})
        if old != new:
            self.changed.emit()

    def drop(self, ancestor: QObject) -> None:
        """Forget what an object, or anything in it, has reported."""
        for owner in list(self._by_owner):
            if is_within(owner, ancestor):
                self.set(owner, ())

    def of(self, owner: QObject) -> tuple[Problem, ...]:
        return self._by_owner.get(owner, ())

    def owner_of(self, problem: Problem) -> QObject | None:
        return next((o for o, own in self._by_owner.items() if problem in own), None)

    def all(self) -> list[Problem]:
        # The verifier and a compile often find the same thing.
        unique = {
            (p.path, p.line, p.column, p.message): p
            for problems in self._by_owner.values()
            for p in problems
        }
        return list(unique.values())

    def in_file(self, path: Path) -> list[Problem]:
        problems = self.all()
        names = {p for p in {p.path for p in problems} if p and p.resolve() == path}
        return [problem for problem in problems if problem.path in names]
