"""``opscope fusion``: can the ops after each matmul be fused into it?"""

from pathlib import Path

import click

from opscope.base import load_settings, read_text
from opscope.cli._output import finish, json_option, terminal_task
from opscope.tools.fusion import explain_fusion, fusion_json, fusion_report


@click.command()
@click.argument("kernel", type=click.Path(path_type=Path))
@json_option
def command(kernel: Path, as_json: bool) -> None:
    """Explain whether each matmul's epilogue can be fused.

    KERNEL is torch or linalg MLIR. Prints each extra input's offset formula and the
    fused scalar code, or the first op that blocks fusion.
    """
    with terminal_task() as task:
        explanations = explain_fusion(
            read_text(kernel), kernel, settings=load_settings(), task=task
        )
    finish(
        fusion_json(explanations),
        fusion_report(explanations),
        as_json=as_json,
        finding=not all(explanation.fusible for explanation in explanations),
    )
