"""A kernel or a dump log: its compiles and checks, as they arrive."""

import dataclasses
import functools
import gc
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal

from opscope.base import OpscopeError, Problem, Task
from opscope.case import Case, Criteria
from opscope.ui.model._answer import Answer
from opscope.ui.model._outcomes import (
    check_answer,
    check_problems,
    compile_answer,
)
from opscope.ui.model._problems import problem_of
from opscope.ui.model._services import Services
from opscope.ui.model._setup import Setup, setup_of
from opscope.ui.model._subject import Subject

if TYPE_CHECKING:
    from opscope.check import Result, StageVerdict
    from opscope.pipeline import PipelineRun

_MANY_STAGES = 20_000  # more than any one compile has
_RECALLED = "From the last time"


class KernelSubject(Subject):
    """Signals: `run_changed()`, also as a `growing` run gains stages;
    `verdicts_changed()`, `setup_changed()` and `step_wanted()`.

    The old run and result stay until new ones arrive.
    """

    run_changed = Signal()
    verdicts_changed = Signal()
    setup_changed = Signal()
    step_wanted = Signal()

    result: "Result | None"

    def __init__(self, services: Services, kind: str, case: Case) -> None:
        super().__init__(services, kind, case)
        self.run: PipelineRun | None = None
        self.run_count = 0  # tells a new run from one that has grown
        self.growing = False
        self.verdicts: list[StageVerdict] = []  # of the stages of `run`
        self.stages_chosen = False  # else all stages are checked where they can be
        self.asked: Case | None = None  # what the answer is about
        self.edited = False  # since then
        self._asked_text: str | None = None
        self.judges = False  # whether the answer is a check's, not just a compile's
        self._problems: list[Problem] = []
        self._answered_run: PipelineRun | None = None
        self._caveat = ""  # why the answer covers less than the Case asks for
        self._early = False  # a device's result has come, and the stages are to follow
        self.wanted_step: object = None  # a hazard or an element, until it is shown
        self.setup = Setup()
        self.case_changed.connect(self._find_setup)
        services.settings_changed.connect(self._find_setup)
        self.case_changed.connect(self._review)
        services.files.edited.connect(self._on_edited)
        self._find_setup()

    @property
    def printed(self) -> str:
        return self.result.run.printed if self.result and self.result.run else ""

    def change(self, **choices: Any) -> None:
        self.stages_chosen |= "all_stages" in choices
        super().change(**choices)

    def compile(self) -> None:
        path, settings = self.path, self.services.settings
        case = self.case.changed(unsaved={path: self.services.files.text_of(path)})

        def work(task: Task) -> "PipelineRun":
            from opscope.pipeline import compile_source

            source = case.unsaved[path], path, case.compile_options
            if path.suffix in (".ttir", ".ttadapter"):  # a cache knows more of these
                from opscope.sources import read_kernel

                kernel = read_kernel(case, settings=settings, task=task.subtask())
                source = kernel.text, kernel.path, kernel.options
            return compile_source(*source, settings=settings, task=task)

        self._start_run(f"Compiling {path.name}", work)

    def check(self) -> None:
        case, settings = self.current_case(), self.services.settings
        asked, chosen, setup = self._question(), self.stages_chosen, self._look_around()

        def work(task: Task) -> "Result":
            from opscope.check import check  # NumPy is slow to import

            stages = case.all_stages if chosen else setup().has_stages
            return check(case.changed(all_stages=stages), settings=settings, task=task)

        self._stop_growing()
        self._early, runs = False, self.run_count
        self.start(
            f"Checking {self.path.name}",
            work,
            functools.partial(self._on_checked, asked),
            functools.partial(self._on_partial, asked),
            functools.partial(self._on_failed, asked),
            functools.partial(self._on_check_cancelled, runs),
        )

    def recall(self, answer: Answer, was_checked: bool) -> None:
        """Show the answer of before a restart, which has no evidence yet."""
        self.judges = was_checked
        self.say(answer, f"{_RECALLED}; press {self._command()} for its views")

    def resume(self) -> None:
        """Work a recalled answer out again, unless that runs untrusted code."""
        from opscope.project import untrusted_folders

        settings = self.services.settings
        own = self.case.device in settings.devices
        if not (own or untrusted_folders(self.case, self.path, settings)):
            (self.check if self.judges else self.compile)()

    def explain_recalled(self) -> bool:
        """Whether the answer is only recalled; if so, the user is told the way on."""
        if recalled := self.stale.startswith(_RECALLED):
            way = "Wait" if self.job else f"Press {self._command()}"
            self.services.tell(
                f"This answer is from the last time. {way} for its evidence and report."
            )
        return recalled

    def _command(self) -> str:
        return "Check (F5)" if self.judges else "Compile (F7)"

    def judge_by(self, criteria: Criteria) -> None:
        """The outputs that there are, by another standard."""
        from opscope.check import judge_again

        self.change(criteria=criteria)
        result, asked = self.result, self.asked
        if self.job:
            self.check()
        elif result and asked:
            question = asked.changed(criteria=criteria), self._asked_text
            self.start(
                "Judging the outputs",
                lambda task: judge_again(result, criteria, task=task),
                functools.partial(self._on_judged, question),
                on_error=functools.partial(self._on_misjudged, question),
                quiet=True,
            )

    def answering(self) -> Callable[[Answer, list[Problem]], None]:
        """For a view's own job, whose answer takes a check's place until stale."""
        asked = self._question()

        def conclude(answer: Answer, problems: list[Problem]) -> None:
            self._set_result(None)
            self._conclude(asked, answer, problems)

        return conclude

    def show_result(self, result: "Result") -> None:
        self.abandon()
        self._on_checked(self._question(), result)

    def show_run(self, run: "PipelineRun") -> None:
        """Turn to a finished run, with its verdicts if it is that of the result."""
        if run is not self.run:
            result = self.result
            stages = result.stages if result and result.compiled is run else None
            self.run_count += 1
            self._set_run(run, list(stages.verdicts) if stages else [])

    def show_step(self, of: object) -> None:
        self.wanted_step = of
        self.show("execution")
        self.step_wanted.emit()

    def show_checked_run(self) -> None:
        """Turn back to the run that the answer speaks of."""
        if self.result and self.result.compiled and not self.job:
            self.show_run(self.result.compiled)

    def close(self) -> None:
        super().close()
        self.run, self._answered_run, self.verdicts = None, None, []

    # A compile

    def _start_run(self, title: str, work: Callable[[Task], "PipelineRun"]) -> None:
        self._stop_growing()
        asked = self._question()
        self.start(
            title,
            work,
            functools.partial(self._on_compiled, asked),
            self._grow,
            functools.partial(self._on_failed, asked),
            functools.partial(self._on_compile_cancelled, asked),
        )
        self.show("passes")

    def _grow(self, run: "PipelineRun") -> None:
        self.run_count += not self.growing
        self._set_run(run, [], growing=True)

    def _stop_growing(self) -> None:
        if self.growing and self.run:
            self._set_run(self.run, [])

    def _set_run(
        self,
        run: "PipelineRun | None",
        verdicts: "list[StageVerdict]",
        growing: bool = False,
    ) -> None:
        self.run, self.verdicts, self.growing = run, verdicts, growing
        if run and not growing:
            self.services.runs.add(run, self)
            if len(run.stages) > _MANY_STAGES:
                gc.freeze()  # a collection that visits them all would stall the window
        self.selection.stage = None
        self.run_changed.emit()
        self.verdicts_changed.emit()

    def _on_compiled(self, asked: "Question", run: "PipelineRun") -> None:
        self.run_count += not self.growing
        self._set_run(run, [])
        if self.result and self.judges and asked == (self.asked, self._asked_text):
            return  # the check of this very kernel says more
        self._set_result(None)
        self._conclude(asked, compile_answer(run), list(run.problems), judges=False)
        if run.failed_stage:
            self.evidence_wanted.emit()

    def _on_compile_cancelled(self, asked: "Question") -> None:
        if self.growing and self.run and not self.answer:
            self._on_compiled(asked, dataclasses.replace(self.run, message="Cancelled"))
        else:
            self._on_cancelled()

    # A check

    def _on_partial(self, asked: "Question", partial: Any) -> None:
        from opscope.check import Result
        from opscope.pipeline import PipelineRun

        if isinstance(partial, Result):
            self._early = True
            self._take(asked, partial)
        elif isinstance(partial, PipelineRun):
            self.show_run(partial)
        else:
            self.verdicts.append(partial)
            self.verdicts_changed.emit()

    def _on_checked(self, asked: "Question", result: "Result") -> None:
        self._take(asked, result)
        if not self.edited:  # else the user has gone on typing
            self.evidence_wanted.emit()

    def _on_judged(self, asked: "Question", result: "Result") -> None:
        self._take(asked, result)
        if self.case.all_stages or self.case.repeat > 1:
            self._caveat = "Only the outputs were judged anew, not stages or repeats"
            self._review()

    def _on_misjudged(self, asked: "Question", error: OpscopeError) -> None:
        self._conclude(asked, Answer.of_error(error, "check.default"), [])

    def _take(self, asked: "Question", result: "Result") -> None:
        self.result = result
        if result.compiled:
            self.show_run(result.compiled)
            self.verdicts = list(result.stages.verdicts) if result.stages else []
        self.verdicts_changed.emit()
        self.result_changed.emit()
        answer = check_answer(result, *self._ways_out())
        self._conclude(asked, answer, check_problems(result))

    def _on_failed(self, asked: "Question", error: OpscopeError) -> None:
        self.run_count += 1
        self._set_run(None, [])
        self._set_result(None)
        answer = Answer.of_error(error, *self._ways_out())
        self._conclude(asked, answer, [problem_of(error)])
        if not self.edited:
            self.evidence_wanted.emit()

    def _on_check_cancelled(self, runs_before: int) -> None:
        if self._early:
            self._caveat = "Cancelled before all stages were simulated"
            self._review()
            self.evidence_wanted.emit()
        elif self.run_count != runs_before and not self.answer:
            ended = f"Cancelled: the check ended after {len(self.verdicts)} stages."
            self._conclude(self._question(), Answer("note", ended, view="passes"), [])
        else:
            self._on_cancelled()

    def _on_cancelled(self) -> None:
        """The last answer stays, with its run. One that was cut short stays listed."""
        self._stop_growing()
        if self._answered_run:
            self.show_run(self._answered_run)
        if self.asked:
            self._caveat = self._caveat or "The last job was cancelled"
            self._review()
        elif not self.stale:
            super()._on_cancelled()

    def _set_result(self, result: "Result | None") -> None:
        self.result = result
        self.result_changed.emit()

    def _ways_out(self) -> list[str]:
        """Commands for choices that an error may be about."""
        own_device = self.case.device in self.services.settings.devices
        own_standard = self.case.criteria != Criteria()
        return ["check.devices"] * own_device + ["check.default"] * own_standard

    # Staleness

    def _question(self) -> "Question":
        file = self.services.files.by_path.get(self.path)
        case = self.case if self.stages_chosen else self.case.changed(all_stages=False)
        return case, file.text() if file else None

    def _conclude(
        self,
        asked: "Question",
        answer: Answer,
        problems: list[Problem],
        judges: bool = True,
    ) -> None:
        (self.asked, self._asked_text), self.judges = asked, judges
        self.answer, self._problems, self._caveat = answer, problems, ""
        self._answered_run = self.run
        self._review()

    def _on_edited(self, path: Path) -> None:
        if self.holds(path):
            self._review()
            self._find_setup()

    def _review(self) -> None:
        if self.asked is None:
            return
        case, text = self._question()
        self.edited = None not in (text, self._asked_text) and text != self._asked_text
        same = case.compile_options == self.asked.compile_options
        stale = ""
        if case.source != self.asked.source:  # by Save As
            self.edited, stale = True, f"It is about {self.asked.source.name}"
        elif self.edited:
            stale = "The kernel has been edited since"
        elif case != self.asked if self.judges else not same:
            stale = "The choices have changed since"
        # After an edit, their lines no longer fit the text.
        self.services.problems.set(self, () if self.edited else self._problems)
        self.say(self.answer, stale or self._caveat)

    # What the Case leaves open

    def _text(self) -> str | None:
        return self._question()[1] or ""

    def _look_around(self) -> Callable[[], Setup]:
        settings = self.services.settings
        return functools.partial(setup_of, self.case, self._text(), settings)

    def _find_setup(self) -> None:
        setup = self._look_around()
        self.services.jobs.start(
            "Look for devices",
            lambda _: setup(),
            owner=self,
            key="setup",
            on_done=self._on_setup,
            quiet=True,
        )

    def _on_setup(self, setup: Setup) -> None:
        self.setup = setup
        if not self.stages_chosen:
            self.set_case(self.case.changed(all_stages=setup.has_stages))
        self.setup_changed.emit()


Question = tuple[Case, str | None]  # with the source's text, if it is in an editor


class DumpSubject(KernelSubject):
    """Someone else's compile, so Compile reads it again."""

    def compile(self) -> None:
        from opscope.pipeline import load_run

        path, settings = self.path, self.services.settings
        self._start_run(
            f"Reading {path.name}",
            lambda task: load_run(path, settings=settings, task=task),
        )

    def _text(self) -> None:
        return None
