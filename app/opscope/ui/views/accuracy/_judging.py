"""The pair that a panel shows, and the jobs that judge it."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from opscope.accuracy import Cause, Comparison, Context, Tiling, compare
from opscope.accuracy.plots import PairErrors
from opscope.base import InputError, OpscopeError, Task, UnsupportedError
from opscope.case import Criteria
from opscope.tensors import Shape
from opscope.ui.jobs import JobManager
from opscope.ui.model import ArrayPair

T = TypeVar("T")

_LISTED_FROM = 1 << 22  # elements: work on fewer is over before it could be cancelled


@dataclass(frozen=True, eq=False)
class Judged:
    """`refusal` says why the chosen standard gave no verdict; the default then did.

    `applied` holds the causes whose readings made `pair`. An empty one has no `survey`.
    """

    pair: ArrayPair
    comparison: Comparison
    survey: PairErrors | None
    applied: tuple[Cause, ...]
    refusal: OpscopeError | None


def _reinterpreted(pair: ArrayPair, cause: Cause) -> ArrayPair:
    assert cause.reading
    golden, actual = cause.reading.apply(pair.golden, pair.actual)
    # The further outputs are still read the old way.
    context = dataclasses.replace(
        pair.context, previous=None, second_run=None, exact=None
    )
    return dataclasses.replace(pair, golden=golden, actual=actual, context=context)


def _judge(
    pair: ArrayPair,
    criteria: Criteria,
    applied: tuple[Cause, ...],
    comparison: Comparison | None,
    task: Task,
) -> Judged:
    for cause in applied:
        pair = _reinterpreted(pair, cause)
    golden, actual, context = pair.golden, pair.actual, pair.context
    refusal = None
    try:
        comparison = comparison or compare(
            golden, actual, criteria, context=context, task=task
        )
    except (InputError, UnsupportedError) as error:
        refusal, criteria = error, Criteria()
        comparison = compare(golden, actual, criteria, context=context, task=task)
    survey = PairErrors(golden, actual, criteria, context) if golden.size else None
    return Judged(pair, comparison, survey, applied, refusal)


class Judging(QObject):
    """Signals: `started()`, then `judged(Judged)` or `stopped(OpscopeError | None)`,
    where None stands for Cancel."""

    started = Signal()
    judged = Signal(object)
    stopped = Signal(object)

    def __init__(self, jobs: JobManager, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self.given: ArrayPair | None = None
        self.criteria = Criteria()
        self.tiling: Tiling | None = None  # the user's, which wins over the given one
        self.applied: tuple[Cause, ...] = ()
        self.result: Judged | None = None  # None while one is being worked out
        self._shape: Shape | None = None
        self._failure: OpscopeError | None = None

    def show(self, pair: ArrayPair, comparison: Comparison | None) -> None:
        if self._shape not in (None, pair.golden.shape):
            self.tiling = None
        self._shape = pair.golden.shape
        self.given, self.applied = pair, ()
        self.judge(None if self.tiling else comparison)

    def clear(self) -> None:
        self._jobs.abandon(self)
        self.given, self.result, self.applied = None, None, ()

    def apply(self, *causes: Cause) -> None:
        """Read the pair as these causes suggest; with none, as it was given."""
        self.applied = causes
        self.judge()

    def set_context(self, context: Context) -> None:
        if self.given:
            self.given = dataclasses.replace(self.given, context=context)
            self.judge()

    def judge(self, comparison: Comparison | None = None) -> None:
        if (pair := self.given) is None:
            return
        if self.tiling:
            context = dataclasses.replace(pair.context, tiling=self.tiling)
            pair = dataclasses.replace(pair, context=context)
        criteria, applied = self.criteria, self.applied
        self._jobs.abandon(self)
        self.result = self._failure = None
        self.started.emit()
        self._jobs.start(
            f"Compare {pair.actual_label}",
            lambda task: _judge(pair, criteria, applied, comparison, task),
            owner=self,
            on_done=self._on_judged,
            on_error=self._on_failed,
            on_finished=self._on_finished,
            quiet=pair.golden.size < _LISTED_FROM,
        )

    def derive(
        self,
        title: str,
        work: Callable[[Task], T],
        on_done: Callable[[T], object],
        on_finished: Callable[[], object] | None = None,
        quiet: bool = False,
    ) -> None:
        """Work on the present result. The next result, or the same title, ends it."""
        small = self.given is None or self.given.golden.size < _LISTED_FROM
        self._jobs.start(
            title,
            work,
            owner=self,
            key=title,
            on_done=on_done,
            on_finished=on_finished,
            quiet=quiet or small,
        )

    def _on_judged(self, result: Judged) -> None:
        self.result = result
        self.judged.emit(result)

    def _on_failed(self, error: OpscopeError) -> None:
        self._failure = error

    def _on_finished(self) -> None:
        if self.result is None:
            self.stopped.emit(self._failure)
