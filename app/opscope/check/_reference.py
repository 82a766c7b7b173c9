"""The inputs and the golden that a check starts from."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

from opscope.accuracy import Context, compare
from opscope.base import OpscopeError, Settings, Task, UnsupportedError
from opscope.case import Criteria, GoldenOptions
from opscope.check._result import CheckedOutput
from opscope.devices import Kernel
from opscope.devices.simulator import reference_run, takes_buffers
from opscope.golden import Golden, compute_golden, exact_outputs
from opscope.mlir.ir import Module, parse
from opscope.tensors import Array, load_array

# A golden further than this from float64 rounds on purpose, as a quantizer does.
_FEW_ROUNDINGS = 8
_WIDER = (
    "compared with the float64 result: the golden rounds after each op, and this "
    "output is more precise"
)
_GELU = (
    "the Ascend compiler computes GELU by its tanh approximation, which is up to "
    "5e-4 from the exact form that this kernel asks for"
)


@dataclass(frozen=True, eq=False)
class Reference:
    golden: Golden
    module: Module | None
    task: Task

    @cached_property
    def exact(self) -> tuple[Array, ...]:
        """The outputs in float64, if they can be had. It costs a second golden."""
        try:
            return (
                exact_outputs(self.module, self.golden, task=self.task)
                if self.module
                else ()
            )
        except OpscopeError:
            return ()

    @cached_property
    def ascend_notes(self) -> tuple[str, ...]:
        """Where the Ascend compiler is known to compute something else, on purpose."""
        for op in self.module.walk() if self.module else ():
            if op.name == "torch.aten.gelu":
                form = getattr(op.operands[1].owner, "attributes", {}).get("value")
                if form == "none":
                    return (_GELU,)
        return ()

    def judge(
        self,
        index: int,
        actual: Array,
        criteria: Criteria,
        context: Context,
        task: Task,
        *,
        explain: bool = True,
    ) -> CheckedOutput:
        """By default, an output is also right if it kept its intermediates wider."""
        against = partial(
            compare, actual=actual, criteria=criteria, explain=explain, task=task
        )
        golden = self.golden.outputs[index]
        found = against(golden, context=context)
        if found.passed or not self.exact:
            return CheckedOutput(golden, actual, context, found)
        exact = self.exact[index]
        context = replace(context, exact=exact)
        found = against(golden, context=context)
        budget = found.error_budget
        if (
            criteria == Criteria()
            and budget
            and budget.golden <= _FEW_ROUNDINGS * budget.rounded_once
        ):
            noted = replace(context, notes=(*context.notes, _WIDER))
            if (wider := against(exact, context=noted, explain=False)).passed:
                return CheckedOutput(exact, actual, noted, wider)
        return CheckedOutput(golden, actual, context, found)


def compute_reference(
    kernel: Kernel, options: GoldenOptions, settings: Settings, task: Task
) -> Reference:
    try:
        if takes_buffers(kernel.text):
            return Reference(_simulated(kernel, options, settings, task), None, task)
        module = parse(kernel.text, path=kernel.path, settings=settings, task=task)
        golden = compute_golden(module, options, settings=settings, task=task)
    except OpscopeError as error:
        if kernel.compiled and error.path == kernel.path and error.line:
            # The line is that of the stage, not of the log.
            message = f"its first stage, line {error.line}: {error.message}"
            raise type(error)(message, kernel.path) from None
        raise
    return Reference(
        golden, None if options.golden_script or options.float64 else module, task
    )


def _simulated(
    kernel: Kernel, options: GoldenOptions, settings: Settings, task: Task
) -> Golden:
    """For a kernel that writes to its arguments, as Triton's and HIVM's do."""
    if options.golden_script or options.float64 or any(options.distributions):
        raise UnsupportedError(
            "a kernel on raw buffers is its own golden, so it takes no golden script, "
            "float64 or distributions",
            kernel.path,
        )
    found = reference_run(
        kernel.text,
        inputs=[load_array(spec) if spec else None for spec in options.inputs],
        seed=options.seed,
        dims=options.dims,
        launch=kernel.launch,
        entry=options.entry,
        path=kernel.path,
        settings=settings,
        task=task,
    )
    files = dict(enumerate(options.inputs))
    sources = tuple(files.get(i) or "generated" for i in range(len(found.inputs)))
    label = "source run on NumPy"
    return Golden(
        found.entry,
        found.inputs,
        found.outputs,
        found.input_names,
        sources,
        label,
        found.notes,
    )
