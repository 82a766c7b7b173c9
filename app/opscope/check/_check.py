"""The way in: a Case, through its source, to its Result."""

from opscope.accuracy import standard_of
from opscope.base import InputError, Settings, Task, call_off_gil
from opscope.case import MAX_REPEATS, Case
from opscope.check._evidence import check_kernel
from opscope.check._result import Result
from opscope.check._script import check_script
from opscope.sources import ScriptKernel, read_kernel


def check(case: Case, *, settings: Settings, task: Task) -> Result:
    """With `all_stages`, this publishes the `Result` of a device that has no stages as
    soon as it is known, then the `PipelineRun`, then each `StageVerdict`. For a script
    it publishes each `CheckedLaunch`.
    """
    standard_of(case.criteria)
    if not 1 <= case.repeat <= MAX_REPEATS:
        raise InputError(f"a check can be repeated 1 to {MAX_REPEATS:,} times")
    inner = task.subtask(on_progress=task.progress)
    kernel = read_kernel(case, settings=settings, task=inner)
    if isinstance(kernel, ScriptKernel):
        return call_off_gil(check_script, case, kernel, settings=settings, task=task)
    return check_kernel(case, kernel, settings=settings, task=task)
