"""Everything that the Inputs view shows, computed away from the GUI thread."""

from dataclasses import dataclass, field

from opscope.base import OpscopeError, Settings, Task
from opscope.case import GoldenOptions
from opscope.golden import (
    Golden,
    Statistics,
    export_script,
    golden_of,
    statistics_of,
)
from opscope.mlir import ir
from opscope.sources import Kernel
from opscope.tensors import Array, dtype_of, format_shape


@dataclass(frozen=True)
class TensorRow:
    is_input: bool
    position: int
    name: str
    type: str
    source: str = ""
    statistics: Statistics = field(default_factory=Statistics)

    @property
    def label(self) -> str:
        return f"{'input' if self.is_input else 'output'} {self.position}"


@dataclass(frozen=True)
class Report:
    """Without a golden, the rows are the declared inputs, which can be mended."""

    module: ir.Module
    functions: tuple[str, ...]
    entry: str
    is_dynamic: bool
    rows: tuple[TensorRow, ...]
    golden: Golden | OpscopeError
    script: str | OpscopeError


def make_report(
    kernel: Kernel, options: GoldenOptions, settings: Settings, task: Task
) -> Report:
    module = ir.parse(kernel.text, path=kernel.path, settings=settings, task=task)
    functions = tuple(n for n, f in module.functions.items() if f.regions[0].blocks)
    entry = module.entry(options.entry if options.entry in functions else None)
    name, arguments = entry.attributes["sym_name"], entry.body.arguments
    golden: Golden | OpscopeError
    script: str | OpscopeError
    try:
        golden = golden_of(kernel, options, settings=settings, task=task)
        rows = _rows(golden)
    except OpscopeError as error:
        golden = error
        rows = [TensorRow(True, a.index, a.name, str(a.type)) for a in arguments]
    try:
        script = export_script(module, name, float64=options.float64)
    except OpscopeError as error:
        script = error
    dynamic = any(None in (getattr(a.type, "shape", None) or ()) for a in arguments)
    return Report(module, functions, name, dynamic, tuple(rows), golden, script)


def _rows(golden: Golden) -> list[TensorRow]:
    def row(
        is_input: bool, position: int, name: str, x: Array, source: str
    ) -> TensorRow:
        described = f"{format_shape(x.shape)} {dtype_of(x)}"
        return TensorRow(is_input, position, name, described, source, statistics_of(x))

    inputs = zip(golden.input_names, golden.inputs, golden.input_sources, strict=True)
    names = dict(enumerate(golden.output_names))
    return [
        *(row(True, i, *facts) for i, facts in enumerate(inputs)),
        *(
            row(False, i, names.get(i, ""), y, golden.label)
            for i, y in enumerate(golden.outputs)
        ),
    ]
