"""``opscope compare`` for two dump folders."""

from pathlib import Path
from typing import NoReturn

import click

from opscope.case import Case, Criteria, ReadOptions
from opscope.cli._output import finish_judged, terminal_task
from opscope.reports import triage_section, write_report
from opscope.tools.triage import triage


def compare_folders(
    golden: str,
    actual: str,
    criteria: Criteria,
    options: ReadOptions,
    scheduler: str | None,
    report: Path | None,
    as_json: bool,
) -> NoReturn:
    request = Case(
        Path(actual), golden=Path(golden), criteria=criteria, read_options=options
    )
    with terminal_task() as task:
        result = triage(request, scheduler=scheduler or "", task=task)
        if report:
            write_report(report, [triage_section(result, task=task)])
    if result.reason and not any(row.status == "passed" for row in result.rows):
        click.echo(f"Error: nothing was compared: {result.reason}", err=True)
    found = result.to_json() if as_json else {"reason": result.reason}
    finish_judged(result.verdict, found, result.report(), as_json=as_json)
