"""The process that tiles and checks points, and keeps its builds for the next."""

import contextlib
import math
import os
import pickle
import sys
import traceback
from dataclasses import replace

import msgspec

from opscope.ascendc.cpu import (
    RefusedError,
    build_host,
    build_kernel,
    coverage,
    operator_source,
    tile_case,
)
from opscope.base import (
    CompileError,
    InputError,
    OpscopeError,
    Settings,
    Task,
    reused,
    reusing,
)
from opscope.case import Case
from opscope.check import Result, ScriptChecker, ScriptResult, check
from opscope.sources import ScriptKernel, is_python, read_kernel
from opscope.tools.sweep._doubts import misreads_integers
from opscope.tools.sweep._outcomes import outcome_of, without_doubts
from opscope.tools.sweep._records import (
    Cause,
    Fault,
    Outcome,
    Point,
    Question,
    Reply,
    Tiled,
    decoded,
    encoded,
)
from opscope.tools.sweep._space import MAX_ELEMENTS, Space

_MAX_FIELDS = 64
_MAX_ITEMS = 3  # of an array
_MAX_KEYS = 100_000
# Of processor time. What takes longer is run once more, with more patience.
_SECONDS, _SECONDS_EACH = 1.0, 20e-6
_PATIENCE = 5
_CALLS_A_PYTHON = 500  # its launches' tensors are kept for as long as it lives


class Worker:
    """To be used while `reusing`."""

    def __init__(self, space: Space, settings: Settings) -> None:
        self._space, self._settings, self._task = space, settings, Task()
        self._variants: set[object] = set()
        self._keys: list[str] = []
        self._built: set[tuple[tuple[int, ...], str]] = set()
        self._has_hung = False
        self._python: ScriptChecker | None = None
        self._calls = 0
        self._ending = reused(Worker, contextlib.ExitStack[bool | None])
        with contextlib.suppress(OpscopeError):  # which each run will tell of
            if space.has_tiling:  # with all the time that a compile may take
                build_host(
                    operator_source(space.case), settings=settings, task=self._task
                )

    def answer(self, question: Question) -> Reply:
        is_run, points = question.step == "run", question.points
        tilings = [self._tile(point) for point in points if not is_run]
        outcomes = [self._run(point, question.tiled) for point in points if is_run]
        keys, self._keys = self._keys, []
        news = coverage().news().items()
        lines = [(str(path), line, has_run) for (path, line), has_run in news]
        return Reply(tilings, outcomes, keys, lines)

    def _tile(self, point: Point) -> Tiled:
        is_filled = any(spec.values for spec in self._space.specs.values())
        if is_filled and self._space.elements(point) > MAX_ELEMENTS:
            return Tiled()  # it will not be run, and its values would fill the memory
        try:
            case = self._limited(point)
            tiling = tile_case(case, settings=self._settings, task=self._task)
        except (RefusedError, InputError) as error:
            return Tiled(refusal=str(error))
        except OpscopeError:
            return Tiled()  # the run will say what is wrong
        if tiling.source.variant not in self._variants:
            self._variants.add(tiling.source.variant)
            self._keys += (str(key.value) for key in tiling.keys.keys[:_MAX_KEYS])
        if not tiling.block_dim and not any(y.nbytes for y in tiling.call.outputs):
            return Tiled(refusal="tiling launches no block for empty outputs")
        fields = (
            (m.name, m.value)
            for m in tiling.members
            if isinstance(m.value, int)
            and int(m.name.rpartition("[")[2][:-1] if m.name.endswith("]") else 0)
            < _MAX_ITEMS
        )
        sizes = (
            math.prod(x.shape) for x in (*tiling.call.inputs, *tiling.call.outputs)
        )
        shown = dict(list(fields)[:_MAX_FIELDS])
        return Tiled(
            str(tiling.key),
            tiling.block_dim,
            coverage().path,
            shown,
            max(sizes, default=0),
        )

    def _limited(self, point: Point, size: int = 0, patience: int = 1) -> Case:
        """A hang must not take the whole budget, so a run's limit is by its size."""
        case = self._space.case_at(point)
        if case.compile_options.timeout or not self._space.has_tiling:
            return case
        seconds = patience * (_SECONDS + _SECONDS_EACH * size)
        return case.changed(timeout=min(round(seconds), self._settings.time_limit))

    def _run(self, point: Point, tiled: Tiled) -> Outcome:
        key, size = tiled.key, max(tiled.elements, self._space.elements(point))
        try:
            if self._space.has_tiling and (point.setting, key) not in self._built:
                if fault := self._build(point):
                    return Outcome("fail", (fault,))
                self._built |= {(point.setting, key)} if key else set()
            return self._judged(point, size)
        except InputError as error:
            return Outcome("refused", reason=str(error))
        except OpscopeError as error:
            return Outcome("unsupported", reason=str(error))
        except MemoryError:
            return Outcome("unsupported", reason="it needs more memory than is free")

    def _build(self, point: Point) -> Fault | None:
        """Apart from the check, since a compile needs more time than a run gets."""
        kind, settings, task = "tiling", self._settings, self._task
        try:
            tiling = tile_case(self._limited(point), settings=settings, task=task)
            if not tiling.problem:
                kind, source = "compile", replace(tiling.source, case=self._space.case)
                structs = build_host(source, settings=settings, task=task).structs
                build_kernel(
                    replace(tiling, source=source),
                    structs,
                    settings=settings,
                    task=task,
                )
        except CompileError as error:
            cause = Cause(kind, str(error.path or ""), error.line)
            return Fault(kind, cause, error.message)
        return None

    def _check(self, case: Case) -> Result:
        settings, task = self._settings, self._task
        is_function = is_python(case) and case.operator_options.attributes
        kernel = is_function and read_kernel(case, settings=settings, task=task)
        if not isinstance(kernel, ScriptKernel):
            return check(case, settings=settings, task=task)
        self._calls += 1
        if not (self._python and self._python.alive and self._calls % _CALLS_A_PYTHON):
            self._ending.close()
            python = ScriptChecker.started(case, settings=settings, task=task)
            self._python = self._ending.enter_context(python)
        return self._python.check(case, kernel)

    def _with_reference(self, point: Point, case: Case) -> tuple[Case, Result]:
        """The user's may not suit another dtype, whose hazards still count."""
        if not (any(point.setting) and case.golden_options.expect):
            return case, self._check(case)
        is_foreign = any(option.drops_floats for option in self._space.options(point))
        with contextlib.suppress(InputError):
            result = self._check(case)
            if not (is_foreign and misreads_integers(result, self._task)):
                return case, result
        return (blind := case.changed(expect={})), self._check(blind)

    def _judged(self, point: Point, size: int) -> Outcome:
        case = self._limited(point, size)
        case, result = self._with_reference(point, case)
        patient = self._limited(point, size, _PATIENCE).compile_options.timeout
        outcome = outcome_of(result, patient)
        if any(fault.timeout for fault in outcome.faults) and not self._has_hung:
            outcome = outcome_of(
                result := self._check(case.changed(timeout=patient)), patient
            )
            self._has_hung = any(fault.timeout for fault in outcome.faults)
        if case.golden_options.expect != self._space.case.golden_options.expect:
            outcome = msgspec.structs.replace(outcome, has_reference=False)
        if outcome.status != "fail" or isinstance(result, ScriptResult):
            return outcome
        return without_doubts(outcome, result, bool(point.values), self._task)


def serve() -> None:
    """The first line of the input has the sweep, and each later one a `Question`."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with reusing():
        worker = Worker(*pickle.loads(bytes.fromhex(sys.stdin.readline())))
        for line in sys.stdin:
            try:
                reply = worker.answer(decoded(line, Question))
            except Exception:
                reply = Reply(bug=traceback.format_exc())
            replies.write(encoded(reply) + b"\n")
            replies.flush()
