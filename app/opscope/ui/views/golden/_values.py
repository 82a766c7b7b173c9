"""Opens a tensor of the golden in the accuracy panel, beside its float64 value."""

from collections.abc import Sequence
from pathlib import Path

from opscope.base import Task
from opscope.case import GoldenOptions
from opscope.golden import Intermediate, values_at
from opscope.mlir import ir
from opscope.ui.shell import View, Workbench


def open_line(
    view: View, path: Path, line: int, options: GoldenOptions, name: str = ""
) -> None:
    """Each result of the line, or the one called `name`."""
    workbench = view.workbench
    text, settings = workbench.source_of(path).text, workbench.settings

    def work(task: Task) -> Sequence[Intermediate]:
        module = ir.parse(text, path=path, settings=settings, task=task)
        values = values_at(module, options, line, task=task)
        return [value for value in values if value.name == name] or values

    workbench.jobs.start(
        f"Value of line {line} of {path.name}",
        work,
        owner=view,
        key="value",
        on_done=lambda values: show_values(workbench, path, values),
    )


def show_values(
    workbench: Workbench, path: Path, values: Sequence[Intermediate]
) -> None:
    """The first result of an op is its main one, so its tab is opened last."""
    from opscope.ui.views.accuracy import show_arrays  # pyqtgraph is slow to import

    for value in reversed(values):
        show_arrays(
            workbench,
            value.exact,
            value.rounded,
            golden_label=f"{value.name} with float64 throughout",
            actual_label=f"{value.name} in the NumPy golden",
            key=f"value:{path}:{value.name}",
            title=f"Value of {value.name}",
        )
