"""What a report is made of, and writing it as one HTML file or as CSV."""

import dataclasses
import datetime
import platform
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Literal

from opscope.accuracy import Comparison
from opscope.base import Verdict, read_text, resource_path, write_atomically, write_csv
from opscope.reports._plots import CHART_HEIGHT, CHART_WIDTH, Chart, Heatmap, SizeMap

MAX_HTML_ROWS = 20_000

_PACKAGES = (
    "opscope",
    "ascendnpu-ir",
    "iree-base-compiler",
    "iree-base-runtime",
    "torch-mlir",
    "numpy",
    "ml_dtypes",
)

Facts = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Table:
    """A column headed Verdict is coloured by its text."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[object, ...], ...]


@dataclass(frozen=True)
class TensorDetail:
    name: str
    comparison: Comparison
    heatmaps: tuple[Heatmap, ...]


@dataclass(frozen=True)
class Section:
    """One result. It holds no tensor, so a long run can keep all of its sections.

    The first of its `tables` is what CSV gets. "clean" is a pass that checked no value.
    """

    title: str
    verdict: Verdict | Literal["clean"]
    headline: str
    command: str
    facts: Facts = ()
    findings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    chart: Chart | None = None
    tensors: tuple[TensorDetail, ...] = ()
    tables: tuple[Table, ...] = ()
    listings: Facts = ()  # titles and texts, such as a diff
    map: SizeMap | None = None

    def with_facts(self, title: str, facts: Iterable[tuple[str, str]]) -> "Section":
        return dataclasses.replace(self, title=title, facts=(*facts, *self.facts))


def write_report(path: Path, sections: Sequence[Section]) -> None:
    """The first section leads. A name that ends in .csv gets only its main table."""
    if path.suffix.lower() == ".csv":
        table = sections[0].tables[0]
        write_csv(path, [table.header, *table.rows])
        return
    import jinja2  # slow to import, and most commands write no report

    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = _cell
    template = environment.from_string(
        read_text(resource_path("reports", "report.html"))
    )
    page = template.render(
        sections=sections,
        versions=_versions(),
        written=f"{datetime.datetime.now().astimezone():%Y-%m-%d %H:%M %z}",
        max_rows=MAX_HTML_ROWS,
        width=CHART_WIDTH,
        height=CHART_HEIGHT,
    )
    # File names need not be valid Unicode.
    write_atomically(path, page.encode(errors="replace"))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.7g}" if 0.99 < value < 1 else f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) else str(value or "")


def _versions() -> Facts:
    installed = [
        d for name in _PACKAGES for d in list(metadata.distributions(name=name))[:1]
    ]
    return (
        *((package.name, package.version) for package in installed),
        ("Python", platform.python_version()),
        ("System", platform.platform(terse=True)),
    )
