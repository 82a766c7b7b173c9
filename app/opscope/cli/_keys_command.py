"""``opscope keys``: an Ascend C kernel's tiling keys and kernel types."""

import re
from collections.abc import Sequence
from pathlib import Path

import click

from opscope import ascendc
from opscope.base import InputError, load_settings
from opscope.cli import _keys_sections as sections
from opscope.cli._output import (
    finish,
    json_option,
    problem_json,
    problem_line,
    terminal_task,
)
from opscope.socs import find_soc

_PATH = click.Path(path_type=Path)
_DEBUG_OPTIONS = ("oom", "sanitizer", "g", "ccache", "static")


@click.command()
@click.argument("kernel", type=_PATH)
@click.option("--soc", help="Default: one that the operator declares, or Ascend910B1.")
@click.option(
    "-D", "defines", multiple=True, metavar="NAME=VALUE", help="Define a macro."
)
@click.option(
    "-I", "folders", multiple=True, type=_PATH, metavar="DIR", help="Include folder."
)
@click.option("--ops", type=_PATH, help="The op .ini, OpDef or *_binary.json.")
@click.option("--op", default="", metavar="TYPE", help="Which operator, of several.")
@click.option("--variant", type=int, metavar="N", help="The dtype column, from 0.")
@click.option("--deterministic", is_flag=True, help="Build in deterministic mode.")
@click.option("--decode", metavar="KEY", help="Explain a key: a number or a log line.")
@click.option(
    "--encode", metavar="FIELD=VALUE,...", help="The key of these field values."
)
@click.option("--structs", is_flag=True, help="Show the layouts of the tiling structs.")
@click.option("--tiling-data", type=_PATH, help="Decode this .bin or hex dump.")
@click.option(
    "--struct", default="", metavar="NAME", help="The struct of --tiling-data."
)
@click.option("--all-socs", is_flag=True, help="Compare the keys of several SoCs.")
@click.option(
    "--products", is_flag=True, help="Check built products against the source."
)
@click.option("--plan", is_flag=True, help="Show the commands that would build it.")
@click.option(
    "--build-option",
    "build_options",
    multiple=True,
    type=click.Choice(_DEBUG_OPTIONS),
    help="For --plan and --compile-commands.",
)
@click.option(
    "--compile-commands", type=_PATH, help="Write compile_commands.json here."
)
@json_option
def command(
    kernel: Path,
    soc: str | None,
    defines: Sequence[str],
    folders: Sequence[Path],
    ops: Path | None,
    op: str,
    variant: int | None,
    deterministic: bool,
    decode: str | None,
    encode: str | None,
    structs: bool,
    tiling_data: Path | None,
    struct: str,
    all_socs: bool,
    products: bool,
    plan: bool,
    build_options: Sequence[str],
    compile_commands: Path | None,
    as_json: bool,
) -> None:
    """List the tiling keys and kernel types of an Ascend C kernel.

    KERNEL is a .cpp, a preprocessed .i, a built .json or .o, or an operator's folder.
    Exits with 1 if CANN would reject the kernel.
    """
    request = ascendc.KernelRequest(
        kernel,
        find_soc(soc) if soc else None,
        ascendc.parse_defines(defines),
        tuple(folders),
        ops,
        op,
        variant,
        first_variant=variant is None and (bool(ops) or kernel.is_dir()),
        deterministic=deterministic,
    )
    asked = None if decode is None else ascendc.parse_key(decode)
    settings = load_settings()
    with terminal_task() as task:
        report = ascendc.inspect_kernel(request, settings=settings, task=task)
        keyset, problems = report.keyset, list(report.keyset.problems)
        if encode is not None:
            asked = ascendc.encode_key(keyset, _field_values(encode))
        parts = [
            sections.summary(report),
            sections.keys(keyset, brief=asked is not None),
        ]
        if asked is not None:
            parts.append(sections.explanation(ascendc.explain_key(keyset, asked)))
        if products or report.product:
            checked = ascendc.check_products(report, settings=settings, task=task)
            problems += (problem for product in checked for problem in product.problems)
            parts.append(sections.products(checked))
        if structs or tiling_data or all_socs or plan or compile_commands:
            if not (source := report.kernel):
                raise InputError("this needs the source, which is not nearby", kernel)
            found = ascendc.tiling_structs(source, struct, task=task)
            if structs:
                parts.append(sections.structs(found))
            if tiling_data:
                layout = found.choose(
                    struct, None if asked is None else keyset.find(asked)
                )
                data = ascendc.read_tiling_data(tiling_data)
                parts.append(
                    sections.tiling_data(layout, ascendc.decode_tiling(layout, data))
                )
            if all_socs:
                parts.append(
                    sections.socs(
                        ascendc.keys_by_soc(source, settings=settings, task=task)
                    )
                )
            if plan or compile_commands:
                flags = (name in build_options for name in _DEBUG_OPTIONS)
                options = ascendc.BuildOptions(*flags, cann_home=settings.cann_home)  # type: ignore[misc]
                build = ascendc.BuildPlan(source, keyset, options)
                if plan:
                    parts.append(sections.plan(build, found, asked))
                if compile_commands:
                    ascendc.write_compile_commands(build, compile_commands, task=task)
    problems = list(dict.fromkeys(problems))
    parts.append(
        sections.Section(
            {"problems": [problem_json(problem) for problem in problems]},
            [problem_line(problem) for problem in problems],
        )
    )
    finish(
        {name: value for part in parts for name, value in part.fields.items()},
        "\n\n".join("\n".join(part.lines) for part in parts if part.lines),
        as_json=as_json,
        finding=keyset.rejected,
    )


def _field_values(text: str) -> dict[str, str]:
    pairs = [word.partition("=") for word in re.split(r"[,;\s]+", text.strip())]
    return {name: value for name, _, value in pairs}
