"""The kinds of source. A new kind is one entry of `SOURCES`."""

from collections.abc import Callable
from dataclasses import dataclass

from opscope.base import Settings, Task, read_text
from opscope.case import Case
from opscope.pipeline import (
    is_dump,
    is_synchronised,
    load_run,
    refuse_run_time_log,
    run_as_is,
)
from opscope.sources._kernel import Kernel
from opscope.sources._operator import is_operator, read_operator
from opscope.sources._triton_cache import is_cached, read_cached
from opscope.sources.python import is_python, read_python


@dataclass(frozen=True)
class Source:
    """`recognises` is quick and runs nothing; `read` may do both."""

    recognises: Callable[[Case], bool]
    read: Callable[[Case, Settings, Task], Kernel]


def _read_dump_log(case: Case, settings: Settings, task: Task) -> Kernel:
    path, options = case.source, case.compile_options
    run = load_run(path, options, settings=settings, task=task)
    return Kernel(run.text(0), path, options, case.launch, "its first stage", run)


def _read_mlir(case: Case, settings: Settings, task: Task) -> Kernel:
    refuse_run_time_log(case.source, task)
    text = read_text(case.source) if case.text is None else case.text
    path, options = case.source, case.compile_options
    if case.as_is or (options.pipeline in ("", "ascend") and is_synchronised(text)):
        run = run_as_is(text, path, options)
        return Kernel(run.text(0), path, options, case.launch, compiled=run)
    return Kernel(text, path, options, case.launch)


SOURCES = {
    "Ascend C": Source(is_operator, read_operator),
    "Python": Source(is_python, read_python),
    "Triton cache": Source(is_cached, read_cached),
    "dump log": Source(lambda c: c.text is None and is_dump(c.source), _read_dump_log),
}


def read_kernel(case: Case, *, settings: Settings, task: Task) -> Kernel:
    """What no kind recognises is MLIR, whatever its name."""
    readers = (kind.read for kind in SOURCES.values() if kind.recognises(case))
    return next(readers, _read_mlir)(case, settings, task)
