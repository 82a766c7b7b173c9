"""The columns for any row that has `statistics`."""

from typing import Any

from opscope.ui.widgets import Column, tooltip


def _number(title: str, field: str) -> Column[Any]:
    def value(tensor: Any) -> Any:
        return getattr(tensor.statistics, field)

    def text(tensor: Any) -> str:
        return "" if value(tensor) is None else f"{value(tensor):.4g}"

    return Column(title, value, text, help=tooltip("Of the finite elements"))


STATISTICS: list[Column[Any]] = [
    _number("Min", "least"),
    _number("Max", "most"),
    _number("Mean", "mean"),
    Column(
        "NaN, inf",
        lambda tensor: tensor.statistics.not_finite,
        colour=lambda tensor: "warning" if tensor.statistics.not_finite else None,
    ),
]
