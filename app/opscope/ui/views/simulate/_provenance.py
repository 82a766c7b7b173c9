"""What the Inspector says about the store that wrote an element."""

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from opscope.ui.shell import Workbench
from opscope.ui.widgets import Details

if TYPE_CHECKING:
    from opscope.chip import Provenance, Site


def provenance_details(
    workbench: Workbench, provenance: "Provenance"
) -> Callable[[Sequence[int]], Details]:
    return functools.partial(_details, workbench, provenance)


def _details(
    workbench: Workbench, provenance: "Provenance", index: Sequence[int]
) -> Details:
    site = provenance.writer(index)
    if site is None:
        return Details("Simulated", [("Written by", "nothing")])
    rows = [("Written by", site.op), *site_rows(site)]
    return Details("Simulated", rows, links=source_links(workbench, site))


def site_rows(site: "Site") -> list[tuple[str, str]]:
    counters = ", ".join(map(str, site.iteration))
    rows = [("On", site.core), ("Loop index", counters), ("Source", site.place)]
    return [(name, value) for name, value in rows if value]


def source_links(
    workbench: Workbench, site: "Site"
) -> list[tuple[str, Callable[[], object]]]:
    if not (site.path and site.line):
        return []
    jump = functools.partial(workbench.open_source, site.path, site.line)
    return [(f"Go to {site.place}", jump)]
