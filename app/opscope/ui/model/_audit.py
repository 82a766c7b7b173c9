"""Checks the operator of a tab as a whole, again after each edit. No code is run."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from opscope.base import OpscopeError, Problem, Task, call_in_child
from opscope.case import Case
from opscope.ui.model._problems import problem_of
from opscope.ui.widgets import Debounce

if TYPE_CHECKING:
    from opscope.ui.model._operator import OperatorSubject


def _problems(case: Case, time_limit: float, task: Task) -> list[Problem]:
    from opscope.ascendc import folder_problems

    label = "the check of the whole operator"
    return call_in_child(
        folder_problems, case, task=task, time_limit=time_limit, label=label
    )


class OperatorAudit(QObject):
    def __init__(self, subject: "OperatorSubject") -> None:
        super().__init__(subject)
        self._subject = subject
        self._asked: object = None
        self._pause = Debounce(self, 400, self._start)
        subject.services.files.edited.connect(self._pause.poke)
        subject.case_changed.connect(self._pause.poke)
        self._pause.poke()

    def _start(self) -> None:
        subject, services = self._subject, self._subject.services
        if not all((subject.path / part).is_dir() for part in ("op_host", "op_kernel")):
            return
        chosen = subject.case.build_options
        case = Case(subject.path).changed(
            op_type=chosen.op_type,
            defines=chosen.defines,
            include_dirs=chosen.include_dirs,
            unsaved=subject.current_case().unsaved,
        )
        asked = chosen.op_type, chosen.defines, chosen.include_dirs, subject.edit_count
        if asked != self._asked:
            self._asked, limit = asked, services.settings.time_limit
            services.jobs.start(
                f"Check {subject.path.name} as a whole",
                lambda task: _problems(case, limit, task),
                owner=self,
                key="audit",
                on_done=self._show,
                on_error=self._on_error,
                quiet=True,
            )

    def _show(self, problems: list[Problem]) -> None:
        self._subject.services.problems.set(self, problems)

    def _on_error(self, error: OpscopeError) -> None:
        self._show([problem_of(error)])
