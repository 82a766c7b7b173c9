"""Running cases on a user's Ascend C matmul, under the sanitizer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from opscope.ascendc.cpu import Definition, build_host, operator_source
from opscope.base import (
    CompileError,
    InputError,
    Settings,
    Task,
    UnsupportedError,
    reusing,
)
from opscope.case import OUTPUT_MARK, Case, CompileOptions
from opscope.devices import Call, open_device
from opscope.sources import read_kernel
from opscope.tensors import Array, dtype_of, format_shape
from opscope.tools.matmul._cases import MatmulCase
from opscope.tools.matmul._data import case_data
from opscope.tools.matmul._results import MatmulResult, judge

_TRANSPOSES_RHS = re.compile(
    r"(?i)(is_?)?(trans|adj)\w*?(b|x2|y|w|weight|rhs)"
).fullmatch


@dataclass(frozen=True)
class _Roles:
    """The OpDef's names for the parts of a case; None for one that it cannot take."""

    lhs: str
    rhs: str
    result: str
    addend: str | None
    transposes: str | None

    @classmethod
    def of(cls, definition: Definition, folder: Path) -> "_Roles":
        inputs = [port.name for port in definition.inputs]
        if len(inputs) < 2 or not definition.outputs:
            raise InputError("is no matmul: it needs two inputs and an output", folder)
        result = definition.outputs[0].name
        flags = (a.name for a in definition.attributes if a.type == "bool")
        addends = (name for name in inputs[2:] if name in (result, "c"))
        return cls(
            inputs[0],
            inputs[1],
            result,
            next(addends, None),
            next(filter(_TRANSPOSES_RHS, flags), None),
        )

    def takes(self, case: MatmulCase) -> bool:
        lacks_addend = case.accumulate and not self.addend
        return not (lacks_addend or (case.transpose_rhs and not self.transposes))


def _spec(array: Array) -> str:
    return f"{dtype_of(array).name}{format_shape(array.shape)}"


def _run(
    case: MatmulCase, base: Case, roles: _Roles, settings: Settings, task: Task
) -> MatmulResult:
    data, device = case_data(case), open_device("ascendc", settings)
    names = roles.lhs, roles.rhs, roles.addend or ""
    given = dict(zip(names, data.inputs, strict=False))
    if roles.addend == roles.result:
        given.setdefault(roles.result, 0 * data.expected)
    tensors = {name: _spec(array) for name, array in given.items()}
    tensors[roles.result + OUTPUT_MARK * (roles.result in given)] = _spec(data.expected)
    attributes = {roles.transposes: str(case.transpose_rhs)} if roles.transposes else {}
    label = f"{base.source.name} on the CPU"
    try:
        if case.types.scaled:
            raise UnsupportedError("this chip has no block-scaled matmul")
        chosen = base.changed(tensors=tensors, attributes=attributes)
        kernel = read_kernel(chosen, settings=settings, task=task)
        if kernel.failure:
            raise kernel.failure
        call = Call(tuple(given.values()), "", ())
        runs = device.run(kernel, [call], task=task)
    except (CompileError, InputError, UnsupportedError) as error:
        return MatmulResult(case, label, "cannot-compile", error.message)
    (run,) = runs.results
    status, message, actual = judge(data, run.outputs[:1])
    if problem := next((hazard.summary for hazard in run.hazards), run.unchecked):
        status, message = "run-error", problem
    times = runs.compile_seconds, run.seconds
    return MatmulResult(case, label, status, message, *times, actual)


def run_on_operator(
    cases: Sequence[MatmulCase],
    folder: Path,
    options: CompileOptions,
    *,
    settings: Settings,
    task: Task,
) -> tuple[MatmulResult, ...]:
    """A result for each case that the OpDef can express. A hazard fails its case."""
    base = Case(folder.absolute()).changed(soc=options.soc)
    definition = build_host(
        operator_source(base), settings=settings, task=task
    ).definition
    roles = _Roles.of(definition, folder)
    known = roles.lhs, roles.rhs, roles.addend
    for port in definition.inputs:
        if not port.optional and (
            port.name not in known or port.name == "c" != roles.result
        ):
            raise InputError(
                f"needs {port.name}, which a matmul case does not have", folder
            )
    if not (taken := [case for case in cases if roles.takes(case)]):
        raise InputError("has no input or attribute for any of these cases", folder)
    results: list[MatmulResult] = []
    with reusing():
        for case in taken:
            task.progress(len(results), len(taken), str(case.types))
            results.append(_run(case, base, roles, settings, task.subtask()))
            task.publish(results[-1])
    return tuple(results)
