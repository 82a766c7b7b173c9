"""``opscope tiling``."""

from pathlib import Path
from typing import Any

import click

from opscope.ascendc.cpu import OperatorTiling, tile_case
from opscope.base import CompileError, Problem, load_settings
from opscope.case import Case
from opscope.cli._case_options import choice_options
from opscope.cli._output import finish, json_option, problem_line
from opscope.cli._verbose_option import logging_task, verbose_option

_MAX_SHOWN = 16  # values of an array


def _report(tiling: OperatorTiling) -> str:
    found, call = tiling.to_json(), tiling.call
    lines = [
        f"{call.definition.name} on {tiling.source.soc.name}: {tiling.summary}",
        f"inputs: {', '.join(map(str, call.inputs)) or 'none'}",
        f"outputs: {', '.join(map(str, call.outputs)) or 'none'}",
        f"workspace: {', '.join(f'{n:,}' for n in tiling.workspaces) or 0} bytes",
        f"{found['struct'] or 'tiling data'}, {len(tiling.data):,} bytes:",
    ]
    width = max(map(len, found["fields"]), default=0)
    for name, value in found["fields"].items():
        values = value if isinstance(value, list) else [value]
        words = [f"{v:.7g}" if isinstance(v, float) else str(v) for v in values]
        more = f" and {len(words) - _MAX_SHOWN} more" * (len(words) > _MAX_SHOWN)
        lines.append(f"  {name:<{width}}  {' '.join(words[:_MAX_SHOWN])}{more}")
    lines += [f"  {found['data_hex']}"] * (not found["fields"] and bool(tiling.data))
    lines += (f"note: {note}" for note in found["notes"])
    return "\n".join([*lines, *map(problem_line, filter(None, [tiling.problem]))])


@click.command("tiling")
@click.argument("operator", type=click.Path(path_type=Path))
@choice_options("tensors", "attributes", "soc", "cores", "ub_bytes", "op_type")
@choice_options(
    "variant", "deterministic", "defines", "include_dirs", "seed", "timeout"
)
@verbose_option
@json_option
def command(operator: Path, verbose: bool, as_json: bool, **choices: Any) -> None:
    """Run an Ascend C operator's own host code: which key, cores and tiling data?

    OPERATOR is its folder. This runs its code, as a build would.
    """
    case = Case(operator).changed(**choices)
    try:
        with logging_task(verbose) as task:
            tiling = tile_case(case, settings=load_settings(), task=task)
    except CompileError as failure:
        problems = [
            Problem("error", e.message, e.path, e.line, e.column, rule="host")
            for e in (failure, *failure.others)
        ]
        nothing: dict[str, Any] = {"key": None, "block_dim": None, "fields": {}}
        listed = [problem.to_json() for problem in problems]
        result = nothing | {"workspace_bytes": [], "data_hex": "", "outputs": []}
        result["problems"] = listed
        report = "\n".join(map(problem_line, problems))
        finish(result, report, as_json=as_json, finding=True)
    finding = tiling.problem is not None
    finish(tiling.to_json(), _report(tiling), as_json=as_json, finding=finding)
