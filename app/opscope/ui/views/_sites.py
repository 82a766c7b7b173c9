"""Where in a simulated run something happened, and the outputs that lead there."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from opscope.check import CheckedOutput, Result
from opscope.chip import Site
from opscope.ui.model import ArrayPair, KernelSubject, Subject
from opscope.ui.widgets import Buttons, Details


class OutputElement(NamedTuple):
    """As `block` of `stage` wrote it."""

    output: int
    flat: int
    stage: int | None
    block: int | None


def output_pair(
    subject: Subject,
    result: Result,
    index: int,
    name: str = "",
    other: CheckedOutput | None = None,
) -> ArrayPair:
    """An output of a check, or an `other` that is held against the same golden."""
    output, trace = other or result.outputs[index], result.provenance(index)
    is_own = result.kernel.takes_buffers and index not in result.golden.given
    return ArrayPair(
        output.golden,
        output.actual,
        result.golden.label,
        name if other else ", ".join(filter(None, (name, result.device_label))),
        f"{name} output",
        result.case.criteria,
        output.context,
        output.comparison,
        functools.partial(_writer, subject, result, index) if trace else None,
        is_own,
    )


def _writer(
    subject: Subject, result: Result, output: int, index: Sequence[int]
) -> Details:
    provenance, run = result.provenance(output), result.simulation
    assert provenance
    assert run
    site = provenance.writer(index)
    if site is None:
        return Details("Simulated", [("Written by", "nothing")])
    if site.path and site.line:
        subject.selection.select_line(site.path, site.line)
    rows = [("Written by", site.op), *site_rows(site)]
    links = [*source_links(subject, site)]
    if isinstance(subject, KernelSubject):
        flat = int(np.ravel_multi_index(tuple(index), provenance.writers.shape))
        element = OutputElement(output, flat, run.stage, site.block)
        links.insert(0, ("Why?", functools.partial(subject.show_step, element)))
    return Details("Simulated", rows, links=links)


def site_rows(site: Site) -> list[tuple[str, str]]:
    counters = ", ".join(map(str, site.iteration))
    rows = [("On", site.core), ("Loop index", counters), ("Source", site.place)]
    return [(name, value) for name, value in rows if value]


def source_links(subject: Subject, site: Site) -> Buttons:
    if not (site.path and site.line):
        return []
    jump = functools.partial(subject.services.nav.open_source, site.path, site.line)
    return [(f"Go to {site.place}", jump)]
