"""A Python file: a script or tests with their launches, or a PyTorch module."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal

from opscope.base import PYTHON_TOOL, MissingToolError, OpscopeError, Task
from opscope.case import Case
from opscope.ui.model._answer import Answer
from opscope.ui.model._code import CodeSubject
from opscope.ui.model._kernel import Question
from opscope.ui.model._outcomes import script_answer, script_problems
from opscope.ui.model._services import Services
from opscope.ui.model._setup import Setup, python_setup

if TYPE_CHECKING:
    from opscope.check import CheckedLaunch, Result, ScriptResult


class PythonSubject(CodeSubject):
    """Signals: `launches_changed()`, also as they arrive, and `launch_chosen()`.

    The answer is the whole `script`'s, while `result` and `run` are those of one
    `launch`, so that it has the views of any kernel.
    """

    launches_changed = Signal()
    launch_chosen = Signal()

    def __init__(self, services: Services, kind: str, case: Case) -> None:
        folder = case.script_options.directory or case.source.parent
        super().__init__(services, kind, case.changed(directory=folder))
        self.script: ScriptResult | None = None
        self.launches: list[CheckedLaunch] = []
        self.launch: CheckedLaunch | None = None
        self._is_arriving = False

    @property
    def printed(self) -> str:
        return "\n".join(self.script.printed) if self.script else ""

    def current_case(self) -> Case:
        """With every unsaved Python file, since it may import any."""
        unsaved = self.services.files.unsaved().items()
        return self.case.changed(
            unsaved={p: t for p, t in unsaved if p.suffix == ".py"}
        )

    def check(self) -> None:
        self._is_arriving = False
        super().check()

    def compile(self) -> None:
        self.check()  # which is the only way to learn what it launches

    def set_up(self) -> None:
        from opscope.sources.python import set_up_python

        def on_done(found: tuple[object, str]) -> None:
            if lack := found[1]:
                self.services.tell(lack, "warning")
            self.check()

        self.start(
            "Setting up Python",
            lambda task: set_up_python(None, task=task),
            on_done,
        )

    def choose_launch(self, launch: "CheckedLaunch", is_evidence: bool = False) -> None:
        if not (script := self.script) or launch is self.launch:
            return
        self.launch = launch
        self.launch_chosen.emit()

        def work(task: Task) -> "Result":
            return script.in_depth(launch, task=task)

        def show(result: "Result | None") -> None:
            self._show_launch(result)
            if is_evidence and not self.edited:
                self.evidence_wanted.emit()

        self.services.jobs.start(
            f"Opening {launch.label}",
            work,
            owner=self,
            key="launch",
            on_done=show,
            on_error=functools.partial(self._on_unopened, show),
        )

    def show_checked_run(self) -> None:
        if self.script and self.script.first_launch is not None and not self.job:
            self.choose_launch(self.launches[self.script.first_launch], True)
        super().show_checked_run()

    def close(self) -> None:
        super().close()
        self.script, self.launch, self.launches = None, None, []

    def _show_launch(self, result: "Result | None") -> None:
        self.result, self._answered_run = result, result.compiled if result else None
        if result and result.compiled:
            self.show_run(result.compiled)
        else:
            self.run_count += 1
            self._set_run(None, [])
        self.result_changed.emit()

    def _on_unopened(self, show: Callable[[None], None], error: OpscopeError) -> None:
        self.services.notify(error.message)
        show(None)

    def _list(self, script: "ScriptResult | None") -> None:
        self.script, self.launch = script, None
        self.launches = list(script.launches) if script else []
        self.launches_changed.emit()

    def _on_partial(self, asked: Question, partial: Any) -> None:
        from opscope.check import CheckedLaunch

        if not isinstance(partial, CheckedLaunch):
            super()._on_partial(asked, partial)
            return
        if not self._is_arriving:
            self._is_arriving, self.script, self.launches = True, None, []
        self.launches.append(partial)
        self.launches_changed.emit()
        if len(self.launches) == 1 and not self.answer:
            self.show("launches")

    def _on_checked(self, asked: Question, result: "Result") -> None:
        from opscope.check import ScriptResult

        if not isinstance(result, ScriptResult):
            self._list(None)
            super()._on_checked(asked, result)
            return
        self._list(result)
        self._conclude(asked, script_answer(result), script_problems(result))
        if result.first_launch is not None:
            self.choose_launch(result.launches[result.first_launch], is_evidence=True)
        else:
            self._show_launch(None)
            self.evidence_wanted.emit()

    def _on_judged(self, asked: Question, result: "Result") -> None:
        if self.script:
            self._show_launch(result)
        else:
            super()._on_judged(asked, result)

    def _on_failed(self, asked: Question, error: OpscopeError) -> None:
        self._list(None)
        super()._on_failed(asked, error)
        is_missing = isinstance(error, MissingToolError) and error.advice
        if is_missing and PYTHON_TOOL in error.message:
            from opscope.sources.python import SUPPORT

            text = "Check needs a Python with PyTorch and triton-ascend."
            how = "Set one up here (1.5 GB or more), or name your own in Settings."
            answer = Answer("note", text, (how, SUPPORT), commands=("python.setup",))
            self._conclude(asked, answer, [])

    def _ways_out(self) -> list[str]:
        has_failed = self.result and self.result.compiled and self.result.failure
        return [*super()._ways_out(), *["check.iree"] * bool(has_failed)]

    def _look_around(self) -> Callable[[], Setup]:
        return functools.partial(
            python_setup, self.current_case(), self.services.settings
        )
