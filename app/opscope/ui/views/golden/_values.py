"""Opens a tensor of the golden in the accuracy panel, beside its float64 value."""

import functools

from opscope.base import Task
from opscope.golden import Intermediate, values_at
from opscope.mlir import ir
from opscope.ui.model import (
    ArrayPair,
    Subject,
)


def open_line(subject: Subject, line: int, name: str = "") -> None:
    """The line's result that is called `name`, or else its first."""
    services, path, options = (
        subject.services,
        subject.path,
        subject.case.golden_options,
    )
    text, settings = services.files.text_of(path), services.settings

    def work(task: Task) -> Intermediate:
        module = ir.parse(text, path=path, settings=settings, task=task)
        values = values_at(module, options, line, task=task)
        return next((value for value in values if value.name == name), values[0])

    services.jobs.start(
        f"Value of line {line} of {path.name}",
        work,
        owner=subject,
        key="value",
        on_done=functools.partial(show_value, subject),
    )


def show_value(subject: Subject, value: Intermediate) -> None:
    pair = ArrayPair(
        value.exact,
        value.rounded,
        f"{value.name} with float64 throughout",
        f"{value.name} in the NumPy golden",
        f"Value of {value.name}",
    )
    subject.show_pair(pair)
