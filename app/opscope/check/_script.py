"""Runs a script with a stand-in for the NPU, and checks each launch as it comes."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from opscope.accuracy import Context, compare
from opscope.base import InputError, OpscopeError, Settings, Task
from opscope.case import Case
from opscope.check._judge import judge
from opscope.check._launch_desk import LaunchDesk
from opscope.check._outputs import CheckedOutput, Reference
from opscope.check._script_result import CheckedLaunch, ScriptResult
from opscope.devices import StagedDevice, open_device, staged_device
from opscope.golden import Golden
from opscope.sources import ScriptKernel
from opscope.sources.python import (
    End,
    Ended,
    Failure,
    Launched,
    Note,
    Refused,
    Session,
    Test,
    attached,
    started,
)


class ScriptChecker:
    """One Python for many checks of a file's function, while it is `alive`."""

    def __init__(self, session: Session, settings: Settings, task: Task) -> None:
        self._session, self._settings, self._task = session, settings, task
        self._desk = LaunchDesk(session, settings, task)
        self.alive = True

    @classmethod
    @contextlib.contextmanager
    def started(
        cls, case: Case, *, settings: Settings, task: Task
    ) -> Iterator["ScriptChecker"]:
        device = open_device(case.device, settings) if case.device else None
        if device and not isinstance(device, StagedDevice):
            message = f"its launches run on the simulator, and not on {device.name}"
            raise InputError(message, case.source)
        task.progress(0, None, "Starting Python")
        with started(case, settings, task) as session:
            yield cls(session, settings, task)

    def check(self, case: Case, kernel: ScriptKernel) -> ScriptResult:
        session, settings = self._session, self._settings
        launches: list[CheckedLaunch] = []
        failures: list[Failure] = []
        notes: dict[str, None] = {}
        test = ""
        session.output.clear()
        session.request(case, kernel.kind)
        try:
            while not isinstance(message := session.receive(), End):
                if isinstance(message, Launched):
                    launches += self._answer(case, message, len(launches) + 1)
                elif isinstance(message, Refused):
                    self._desk.refuse(message)
                elif isinstance(message, Failure):
                    failures.append(message)
                elif isinstance(message, Note):
                    notes[message.text] = None
                elif isinstance(message, Test):
                    test = message.name
                    self._task.progress(len(launches), None, test)
        except Ended as end:
            file = str(end.path) if end.path else None
            failures.append(Failure("error", end.message, file, end.line, test))
            message, self.alive = End(end.status), False
        session.read_output(finished=True)
        reference = Reference(kernel, Golden.blank("", "script's asserts"), settings)
        evidence = ScriptResult(
            case,
            kernel,
            staged_device(settings),
            reference,
            outputs=tuple(self._compared(case, failures)),
            launches=tuple(launches),
            failures=tuple(failures),
            exit=message.exit,
            asserted=message.asserted,
            tests=message.tests,
            remarks=tuple(notes),
            printed=tuple(session.output),
        )
        return judge(evidence)

    def _answer(
        self, case: Case, message: Launched, number: int
    ) -> list[CheckedLaunch]:
        def show(done: int, total: int | None, text: str) -> None:
            self._task.progress(
                done, total, f"Launch {number}, {message.kernel}: {text}"
            )

        task = self._task.subtask(on_progress=show)
        task.progress(0, None, "Compiling")
        if launch := self._desk.answer(case, message, task):
            self._task.publish(launch)
        return [launch] if launch else []

    def _compared(self, case: Case, failures: list[Failure]) -> Iterator[CheckedOutput]:
        """Our causes for the first failed assert, at that assert's own tolerance."""
        for pair in [failure.pair for failure in failures if failure.pair][:1]:
            folder = self._session.folder.path
            criteria = replace(case.criteria, rtol=pair.rtol, atol=pair.atol)
            with contextlib.suppress(OpscopeError, ValueError):  # such as an odd dtype
                golden, actual = (
                    x.within(folder).load() for x in (pair.expected, pair.actual)
                )
                # What the stand-in's torch.empty holds.
                blank = np.full(actual.nbytes, 0xFF, np.uint8).view(actual.dtype)
                context = Context(previous=blank.reshape(actual.shape))
                found = compare(
                    golden, actual, criteria, context=context, task=self._task.subtask()
                )
                if not found.passed:
                    yield CheckedOutput(golden, actual, context, found)


def check_script(
    case: Case, kernel: ScriptKernel, *, settings: Settings, task: Task
) -> ScriptResult:
    with ScriptChecker.started(case, settings=settings, task=task) as checker:
        return checker.check(case, kernel)


def serve_launches(descriptor: int, case: Case, *, settings: Settings) -> None:
    """For the pytest plugin, which reports for itself, until it hangs up."""
    checker = ScriptChecker(attached(descriptor, case, Task()), settings, Task())
    checker.check(case, ScriptKernel("", case.source, kind="tests"))
