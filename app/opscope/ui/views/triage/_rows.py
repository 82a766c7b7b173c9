"""The rows of the triage table, and the measures that table and plot share."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from opscope.accuracy import Comparison
from opscope.tensors import format_shape
from opscope.tools.triage import PairResult, TensorPair
from opscope.ui.widgets import Column, Details, tooltip

_ICONS = {
    "passed": "ok",
    "failed": "error",
    "unreadable": "warning",
    "unpaired": "note",
}
_WORST_FIRST = ("failed", "unreadable", "unpaired", "passed", "waiting")


@dataclass(eq=False, slots=True)
class Row:
    index: int
    pair: TensorPair
    result: PairResult | None = None

    @property
    def status(self) -> str:
        return self.result.status if self.result else "waiting"

    @property
    def comparison(self) -> Comparison | None:
        return self.result.comparison if self.result else None


def _measure(of: Callable[[Comparison], float]) -> Callable[[Row], float | None]:
    def value(row: Row) -> float | None:
        if found := row.comparison:
            return of(found)
        return math.inf if row.status == "failed" else None

    return value


MEASURES: dict[str, Callable[[Row], float | None]] = {
    "Max abs error": lambda row: row.result.error if row.result else None,
    "1 − cosine": _measure(lambda found: abs(1 - found.cosine)),
    "Mismatch share": _measure(lambda found: found.mismatches / (found.elements or 1)),
    "RMSE": _measure(lambda found: found.rmse),
}


def _number(title: str, value: Callable[[Row], float | None], form: str) -> Column[Row]:
    def text(row: Row) -> str:
        number = value(row)
        return "" if number is None else format(number, form)

    return Column(title, value, text)


COLUMNS: tuple[Column[Row], ...] = (
    Column("#", lambda row: row.index + 1, help=tooltip("The order of execution")),
    Column("Tensor", lambda row: row.pair.name),
    Column(
        "Verdict",
        lambda row: _WORST_FIRST.index(row.status),
        lambda row: row.status,
        icon=lambda row: _ICONS.get(row.status),
    ),
    _number(
        "Mismatches", lambda r: r.comparison.mismatches if r.comparison else None, ","
    ),
    _number("Max abs error", MEASURES["Max abs error"], ".3g"),
    _number("Cosine", lambda r: r.comparison.cosine if r.comparison else None, ".6f"),
    Column("Finding", lambda row: row.result.finding if row.result else ""),
)


def details_of(row: Row, open_pair: Callable[[], object]) -> Details:
    pair, found = row.pair, row.comparison
    rows: list[tuple[str, object]] = [("Role", pair.role), ("Verdict", row.status)]
    if found:
        rows += [
            ("Tensor", f"{format_shape(found.shape)} {found.actual_dtype}"),
            ("Rule", found.rule),
            *((cause.kind, cause.summary) for cause in found.causes),
        ]
    for side, spec in (("Golden", pair.golden), ("Actual", pair.actual)):
        rows.append((side, spec.rpartition("/")[2] if spec else "none"))
    links = [("Open the pair", open_pair)] if pair.golden and pair.actual else []
    return Details(pair.name, rows, row.result.problem if row.result else "", links)
