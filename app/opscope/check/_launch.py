"""One launch of a script: quickly, and stage by stage if a pass is wrong."""

from dataclasses import replace

from opscope.base import CompileError, InputError, Settings, Task
from opscope.case import Case
from opscope.check._evidence import check_kernel
from opscope.check._judge import judge
from opscope.check._outputs import Reference
from opscope.check._result import Result
from opscope.check._script_result import CheckedLaunch
from opscope.chip import Hazard
from opscope.devices import compile_failure, staged_device
from opscope.golden import Golden
from opscope.pipeline import PipelineRun, compile_source, compile_to_the_end
from opscope.sources import Kernel

_KEPT_COMPILES = 256


class Compiles:
    """A kernel is compiled once for its flags, however often it is launched."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._runs: dict[object, PipelineRun | None] = {}

    def brief(self, kernel: Kernel, task: Task) -> PipelineRun | None:
        return self._run(kernel, task, is_brief=True)

    def whole(self, kernel: Kernel, task: Task) -> PipelineRun:
        run = self._run(kernel, task, is_brief=False)
        assert run
        return run

    def _run(self, kernel: Kernel, task: Task, is_brief: bool) -> PipelineRun | None:
        key = kernel.text, kernel.options, is_brief
        if key not in self._runs:
            if len(self._runs) == _KEPT_COMPILES:
                del self._runs[next(iter(self._runs))]
            work = compile_to_the_end if is_brief else compile_source
            source = kernel.text, kernel.path, kernel.options
            self._runs[key] = work(*source, settings=self.settings, task=task.subtask())
        return self._runs[key]


def as_recordable(
    case: Case, launch: CheckedLaunch, compiles: Compiles, task: Task
) -> Result:
    """Enough of a launch's Result for `record_run`, with nothing simulated again."""
    kernel, settings = launch.kernel, compiles.settings
    if not (kernel and kernel.capture and launch.compiles):
        raise InputError(f"{launch.label}: {launch.headline}", case.source)
    kernel = replace(kernel, compiled=compiles.brief(kernel, task))
    blank = Golden.blank("", "source")
    assert kernel.capture
    golden = replace(blank, inputs=kernel.capture.load(), hazards=launch.hazards)
    device = staged_device(settings)
    return Result(case, kernel, device, Reference(kernel, golden, settings))


def check_launch(
    case: Case,
    kernel: Kernel,
    overflow: Hazard | None = None,
    compiles: Compiles | None = None,
    *,
    settings: Settings,
    task: Task,
) -> Result:
    """`overflow` is why it does not compile, if that is known to be the reason.

    Only among a script's `compiles` are the stages before the last done without.
    """
    if kernel.is_simt:  # which is refused, once the script has its outputs
        return check_kernel(case, kernel, settings=settings, task=task)
    if compiles and not case.all_stages and (run := compiles.brief(kernel, task)):
        brief = replace(kernel, compiled=run)
        result = check_kernel(case, brief, settings=settings, task=task)
        own = {hazard.kind for hazard in result.golden.hazards}
        is_new = any(hazard.kind not in own for hazard in result.hazards)
        is_wrong = any(y.comparison.verdict == "fail" for y in result.outputs)
        if not is_new and (own or not is_wrong or result.golden.given):
            return result
        case = replace(case, all_stages=True)
    run = (compiles or Compiles(settings)).whole(kernel, task)
    kernel = replace(kernel, compiled=run)
    if not (failure := compile_failure(run)):
        return check_kernel(case, kernel, settings=settings, task=task)
    if run.failed_pass and run.failed_pass not in failure.message:
        said = f"the compiler for {kernel.soc} stops in {run.failed_pass}"
        failure = CompileError(f"{said}: {failure.message}", failure.path, failure.line)
    golden = replace(
        Golden.blank("", "source"), hazards=(overflow,) if overflow else ()
    )
    result = Result(
        case, kernel, staged_device(settings), Reference(kernel, golden, settings)
    )
    return judge(result if overflow else replace(result, failure=failure))
