"""The pages behind the heatmaps. Each is worked out when it is first looked at."""

from collections.abc import Iterator

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QStackedWidget, QTabWidget, QWidget

from opscope.accuracy import STANDARDS, StandardVerdict, judge_all
from opscope.accuracy.plots import Distributions, Element, PairErrors, distributions
from opscope.tensors import dtype_of, format_shape
from opscope.ui.views.accuracy._charts import DensityPlot, Histograms, Profiles
from opscope.ui.views.accuracy._judging import Judged, Judging
from opscope.ui.views.accuracy._map_page import MapPage
from opscope.ui.views.accuracy._words import briefly, exactly, sentence, tiling_text
from opscope.ui.widgets import (
    Column,
    Details,
    DetailsView,
    ElidedLabel,
    EmptyState,
    Table,
    column,
    explain,
)

_OUTCOMES = {True: ("pass", "ok"), False: ("fail", "error"), None: ("no verdict", None)}


def _element_columns(survey: PairErrors) -> list[Column[Element]]:
    golden, actual = dtype_of(survey.golden), dtype_of(survey.actual)
    return [
        Column(
            "Index",
            lambda e: e.index,
            lambda e: format_shape(e.index),
            icon=lambda e: "error" if e.wrong else "ok",
            tip=lambda e: "A mismatch" if e.wrong else "Within the tolerance",
        ),
        Column("Golden", lambda e: e.golden.real, lambda e: exactly(e.golden, golden)),
        Column("Actual", lambda e: e.actual.real, lambda e: exactly(e.actual, actual)),
        Column("Error", lambda e: e.absolute, lambda e: briefly(e.absolute)),
        Column("Relative", lambda e: e.relative, lambda e: briefly(e.relative)),
        Column(
            "ULP", lambda e: e.ulps, lambda e: briefly(e.ulps, 5), help=explain("ULP")
        ),
        Column(
            "Golden bits",
            lambda e: e.golden_bits.split()[0],
            tip=lambda e: e.golden_bits,
        ),
        Column(
            "Actual bits",
            lambda e: e.actual_bits.split()[0],
            tip=lambda e: e.actual_bits,
        ),
    ]


_VERDICT_COLUMNS: list[Column[StandardVerdict]] = [
    Column(
        "Standard",
        lambda v: STANDARDS[v.standard].title,
        tip=lambda v: f"{v.standard}: {STANDARDS[v.standard].summary}",
    ),
    Column(
        "Verdict",
        lambda v: _OUTCOMES[v.passed][0],
        icon=lambda v: _OUTCOMES[v.passed][1],
        colour=lambda v: _OUTCOMES[v.passed][1] or "muted",
    ),
    Column(
        "Mismatches",
        lambda v: None if v.passed is None else v.mismatches,
        lambda v: "" if v.passed is None else f"{v.mismatches:,}",
    ),
    Column("Why", lambda v: sentence(v.detail), stretch=True),
]


def _facts(result: Judged) -> Iterator[tuple[str, object]]:
    pair, found = result.pair, result.comparison
    yield "Golden", f"{pair.golden_label}, {found.golden_dtype}"
    yield "Actual", f"{pair.actual_label}, {found.actual_dtype}"
    yield "Shape", format_shape(found.shape)
    yield "Standard", f"{found.standard}: {found.rule}"
    yield "Largest error", briefly(found.max_abs_error, 6)
    yield "Largest relative error", briefly(found.max_rel_error, 6)
    yield "Largest error in ULP", briefly(found.max_ulp_error, 6)
    yield "RMSE", briefly(found.rmse, 6)
    yield "Cosine", briefly(found.cosine, 9)
    yield "Unmatched NaN or Inf", f"{found.non_finite:,}"
    if found.first_mismatch is not None:
        yield "First mismatch", format_shape(found.first_mismatch)
    if found.error_budget:
        yield "Against float64", sentence(str(found.error_budget))
    if pair.context.tiling:
        yield "Tiling", tiling_text(pair.context.tiling)
    yield from ((f"Cause: {c.kind}", sentence(c.summary)) for c in found.causes)
    yield from (("Warning", sentence(text)) for text in found.warnings)
    yield from (("Note", sentence(text)) for text in found.notes)


class _Later(QStackedWidget):
    """Shows `content` once it is worked out, with a hint below it."""

    def __init__(self, content: QWidget, hint: str = "") -> None:
        super().__init__()
        self.content = content
        self._waiting, page, footer = (
            EmptyState(""),
            QWidget(),
            ElidedLabel(hint, "muted"),
        )
        footer.setContentsMargins(8, 2, 8, 2)
        holder = QScrollArea(widgetResizable=True)
        holder.setFrameShape(QFrame.Shape.NoFrame)
        holder.setWidget(content)
        page.setLayout(column(holder, *[footer] * bool(hint), spacing=0))
        self.addWidget(self._waiting)
        self.addWidget(page)

    def wait(self, title: str, hint: str = "") -> None:
        self._waiting.set_text(title, hint)
        self.setCurrentIndex(0)


class Pages(QTabWidget):
    """Signals: `picked(flat index)`, `standard_chosen(name)`."""

    picked = Signal(object)
    standard_chosen = Signal(str)

    def __init__(self, session: Judging) -> None:
        super().__init__(documentMode=True)
        self.setAccessibleName("Plots and tables")
        self._session = session
        self._asked: set[str] = set()
        self.map = MapPage(session)
        self.profiles, self.histograms = Profiles(), Histograms()
        self.density = DensityPlot()
        self.worst: Table[Element] = Table([], False, "Every element is exact.")
        self.standards = Table(_VERDICT_COLUMNS, filterable=False)
        self.facts = DetailsView()
        self.addTab(self.map, "Heatmaps")
        self._later: list[_Later] = []
        for title, content, hint in (
            ("Profiles", self.profiles, "Click to see that place in the heatmaps."),
            ("Histograms", self.histograms, ""),
            ("Density", self.density, ""),
            (
                "Worst elements",
                self.worst,
                "Double-click or press Enter to go to the cell.",
            ),
            (
                "Standards",
                self.standards,
                "Double-click or press Enter to judge by one.",
            ),
        ):
            self._later.append(_Later(content, hint))
            self.addTab(self._later[-1], title)
        self.addTab(self.facts, "Details")
        self.currentChanged.connect(self._fill_current)
        self.map.picked.connect(self.picked)
        self.profiles.picked.connect(self.map.go_along)
        self.profiles.picked.connect(self._show_map)
        self.worst.selected.connect(self._on_element_selected)
        self.worst.activated.connect(self._on_element_activated)
        self.standards.activated.connect(self._on_standard_activated)

    def show_result(self, result: Judged) -> None:
        self._asked.clear()
        self.map.show_result(result)
        self.facts.show_details(Details(result.comparison.headline, [*_facts(result)]))
        for page in self._later:
            page.wait("Counting…")
        self._fill_current()

    def bring_up(self, content: QWidget) -> None:
        page = next((p for p in self._later if p.content is content), content)
        self.setCurrentWidget(page)

    def picture(self) -> QWidget:
        """The plots or the table that the current page shows."""
        if isinstance(page := self.currentWidget(), _Later):
            return page.content
        return self.map.stack if page is self.map else self.facts

    def _fill_current(self) -> None:
        page, result = self.currentWidget(), self._session.result
        if not isinstance(page, _Later) or result is None:
            return
        wanted = "standards" if page.content is self.standards else "errors"
        if wanted in self._asked or (survey := result.survey) is None:
            return
        self._asked.add(wanted)
        page.wait("Counting…")

        def check_for_cancel() -> None:
            if page.currentIndex() == 0:
                self._asked.discard(wanted)
                page.wait("Stopped", "Open this page again to count anew.")

        if wanted == "standards":
            pair = result.pair
            self._session.derive(
                "Judge by every standard",
                lambda task: judge_all(
                    pair.golden, pair.actual, context=pair.context, task=task
                ),
                self._on_judged,
                check_for_cancel,
            )
        else:
            self._session.derive(
                "Count the errors",
                lambda task: (survey, distributions(survey, task=task)),
                self._on_counted,
                check_for_cancel,
            )

    def _on_judged(self, verdicts: tuple[StandardVerdict, ...]) -> None:
        self.standards.set_rows(sorted(verdicts, key=lambda v: v.passed is None))
        self._later[-1].setCurrentIndex(1)

    def _on_counted(self, counted: tuple[PairErrors, Distributions]) -> None:
        for chart in (self.profiles, self.histograms, self.density):
            chart.show_data(*counted)
        self.worst.set_columns(_element_columns(counted[0]))
        self.worst.set_rows(counted[1].worst)
        for page in self._later[:-1]:
            page.setCurrentIndex(1)

    def _show_map(self) -> None:
        self.setCurrentWidget(self.map)

    def _on_element_selected(self, element: Element) -> None:
        self.map.mark(element.flat)
        self.picked.emit(element.flat)

    def _on_element_activated(self, element: Element) -> None:
        self._show_map()
        self.picked.emit(element.flat)
        self.map.go_to(element.flat)

    def _on_standard_activated(self, verdict: StandardVerdict) -> None:
        self.standard_chosen.emit(verdict.standard)
