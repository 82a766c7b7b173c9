"""An Ascend C operator, or a kernel that is launched directly, as a source."""

from dataclasses import dataclass, replace

from opscope.ascendc import KernelSource, KeySet, is_ascend_c, resolve, source_keys
from opscope.ascendc.cpu import (
    Host,
    Invocation,
    bind,
    bind_entry,
    build_host,
    entry_function,
    has_host,
    operator_case,
)
from opscope.base import CompileError, Settings, Task
from opscope.case import Case
from opscope.cpp import SourceCache
from opscope.sources._generated_data import with_generated_data
from opscope.sources._kernel import Kernel


@dataclass(frozen=True, eq=False, kw_only=True)
class OperatorKernel(Kernel):
    """It has no `host` if it is launched directly, and no `call` after a `failure`."""

    source: KernelSource
    host: Host | None = None
    call: Invocation | None = None
    keys: KeySet | None = None  # of one with no host

    @property
    def soc(self) -> str:
        return self.source.soc.name

    @property
    def takes_buffers(self) -> bool:
        return True


def is_operator(case: Case) -> bool:
    return not case.golden and is_ascend_c(case.source)


def read_operator(case: Case, settings: Settings, task: Task) -> Kernel:
    source = resolve(operator_case(case), runnable=True)
    kernel = OperatorKernel("", case.source, case.compile_options, source=source)
    if not has_host(source):
        keys = source_keys(source, SourceCache(case.unsaved), task)
        entry = entry_function(source, keys)
        return replace(
            kernel, keys=keys, call=bind_entry(case, entry.name, entry.parameters)
        )
    try:
        host = build_host(source, settings=settings, task=task)
        fed = with_generated_data(source.case, host.definition, settings, task)
        host = replace(host, source=replace(source, case=fed))
        return replace(
            kernel, source=host.source, host=host, call=bind(host, task=task)
        )
    except CompileError as failure:
        return replace(kernel, failure=failure)
