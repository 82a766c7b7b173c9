"""An Ascend C operator, or a kernel that is launched directly, as a source."""

import re
from dataclasses import dataclass, replace

from opscope.ascendc import KernelSource, KeySet, is_ascend_c
from opscope.ascendc.cpu import (
    Host,
    Invocation,
    bind,
    bind_entry,
    build_host,
    entry_function,
    has_host,
    keys_of,
    operator_source,
)
from opscope.base import CompileError, InputError, Settings, Task
from opscope.case import Case
from opscope.sources._generated_data import with_generated_data
from opscope.sources._kernel import Kernel

_SCRATCH = re.compile("work|tiling|tmp", re.IGNORECASE).search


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
    source = operator_source(case)
    kernel = OperatorKernel("", case.source, case.compile_options, source=source)
    if not has_host(source):
        keys = keys_of(source, task)
        entry = entry_function(source, keys)
        numbers = case.operator_options.attributes
        pointers = [n for n in entry.parameters if not (n in numbers or _SCRATCH(n))]
        fed = with_generated_data(source.case, pointers, None, settings, task)
        if script := fed.golden_options.golden_script:
            raise InputError(
                f"{entry.name} is launched directly, so which tensors {script.name} is "
                "to give is not known; name them with --expect",
                source.entry,
            )
        call = bind_entry(fed, entry.name, entry.parameters)
        return replace(kernel, source=replace(source, case=fed), keys=keys, call=call)
    try:
        host = build_host(source, settings=settings, task=task)
        inputs = [port.name for port in host.definition.inputs if not port.optional]
        outputs = [port.name for port in host.definition.outputs]
        fed = with_generated_data(source.case, inputs, outputs, settings, task)
        host = replace(host, source=replace(source, case=fed))
        return replace(
            kernel, source=host.source, host=host, call=bind(host, task=task)
        )
    except CompileError as failure:
        return replace(kernel, failure=failure)
