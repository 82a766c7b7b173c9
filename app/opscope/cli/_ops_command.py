"""``opscope ops``: lint an op description, and say what the build makes of it."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from opscope.ascendc import binary_list_problems, is_two_chips, meant_chip
from opscope.base import InputError, Problem, reserve_output, write_atomically
from opscope.cli._ops_folder import count, report_folder
from opscope.cli._output import (
    finish,
    json_option,
    problem_line,
    terminal_task,
)
from opscope.opinfo import (
    BuildView,
    Op,
    OpFile,
    compile_options,
    read_ops,
    replay_mode,
    require_exportable,
    view_build,
)
from opscope.project import OperatorRow, Query
from opscope.socs import DEFAULT_SOC, SHORT_SOCS, Soc, find_soc


@click.command("ops")
@click.argument("file", metavar="PATH", type=click.Path(path_type=Path))
@click.option(
    "--ops-info-json",
    "out",
    type=click.Path(path_type=Path),
    metavar="OUT",
    help="Write the ops-info JSON, unless there are errors.",
)
@click.option("--soc", "soc_name", help="Selects an OpDef's config and the options.")
@click.option(
    "--find",
    default="",
    metavar="TEXT",
    help="Only the ops with this name, dtype, SoC, key or kernel name.",
)
@click.option("--build", is_flag=True, help="Show defines, binaries and options.")
@click.option("--batch", default="", metavar="OP;OP", help="Ops replayed in batch.")
@click.option(
    "--iterate", default="", metavar="OP;OP", help="Ops replayed by iterator."
)
@json_option
def command(
    file: Path,
    out: Path | None,
    soc_name: str | None,
    find: str,
    build: bool,
    batch: str,
    iterate: str,
    as_json: bool,
) -> None:
    """Check an operator's folder, a repository, or one file that describes ops.

    A file is an op .ini, an OpDef source or a custom_compile_options.ini. In a folder,
    each operator's description, options, tiling function and kernel are held against
    each other. None of its code is run.
    """
    soc = find_soc(soc_name) if soc_name else None
    if file.is_dir():
        if out or build:
            raise InputError(
                "--ops-info-json and --build take an OpDef or an .ini", file
            )
        report_folder(file, soc_name or "", find, as_json=as_json)
    if out:
        reserve_output(out)
    with terminal_task() as task:
        found = read_ops(file, soc=soc, task=task)
    beside = binary_list_problems(found)
    if soc_name and is_two_chips(soc_name):
        soc, doubt = meant_chip(
            soc_name, [name for op in found.ops for name in op.socs]
        )
        found, beside = found.for_soc(soc), [doubt, *beside]
    found = dataclasses.replace(found, problems=(*found.problems, *beside))
    records, report, shown = [], [], _matching(found, find)
    for op, section in zip(found.ops, found.sections, strict=True):
        if op.name not in shown:
            continue
        record = _describe(op)
        report.append(_summary(op))
        if soc and op.socs and soc.short_name not in op.socs:
            report.append(f"  not declared for {soc.short_name}; showing {op.socs[0]}")
        if build:
            chip = soc or SHORT_SOCS.get("".join(op.socs[:1]), DEFAULT_SOC)
            record["build"] = _describe_build(view_build(section), file, chip)
            record["build"]["replay"] = replay_mode(op.name, batch, iterate)
            report += _build_report(record["build"])
        records.append(record)
    errors = sum(problem.severity == "error" for problem in found.problems)
    report += map(problem_line, found.problems)
    report.append(
        f"{count(len(records), 'op')}, {count(errors, 'error')}, "
        f"{count(len(found.problems) - errors, 'warning')}"
    )
    result = {"ops": records, "problems": list(map(Problem.to_json, found.problems))}
    if out and errors:
        click.echo(f"{out} was not written, because of the errors", err=True)
    elif out:
        _export(found, out)
        report.append(f"wrote {out}")
    finish(result, "\n".join(report), as_json=as_json, finding=errors > 0)


def _matching(found: OpFile, text: str) -> set[str]:
    rows = (
        OperatorRow(
            found.path,
            op.name,
            socs=op.socs,
            dtypes=tuple(dtype for port in op.ports for dtype in port.dtypes),
        )
        for op in found.ops
    )
    return {row.name for row in Query(text, found.path).select(rows)}


def _export(found: OpFile, out: Path) -> None:
    if not found.ops:
        raise InputError("has no ops to export", found.path)
    require_exportable(found.problems)
    write_atomically(out, found.ops_info_json())


def _describe(op: Op) -> dict[str, Any]:
    return {
        "op": op.name,
        "inputs": [port.name for port in op.inputs],
        "outputs": [port.name for port in op.outputs],
        "attrs": [attr.name for attr in op.attrs],
        "variants": op.variant_count,
    }


def _summary(op: Op) -> str:
    inputs, outputs, attrs = (
        ", ".join(part.name for part in parts)
        for parts in (op.inputs, op.outputs, op.attrs)
    )
    facts = [
        "AI CPU" if op.is_aicpu else count(op.variant_count, "variant"),
        attrs and f"attributes {attrs}",
        f"for {', '.join(op.socs)}" if op.socs else "",
    ]
    return f"{op.name}({inputs}) -> ({outputs}): " + "; ".join(f for f in facts if f)


def _describe_build(view: BuildView, file: Path, soc: Soc) -> dict[str, Any]:
    op = view.op
    return {
        "soc": soc.name,
        "failure": view.failure or None,
        "defines": [op.defines(i) for i in range(op.variant_count)] if op else [],
        "binaries": [
            {"name": binary.name, "variants": [binary.variant, *binary.shared_by]}
            for binary in view.binaries
        ],
        "options": [
            {"option": option.text, "file": option.path, "line": option.line}
            for option in (compile_options(file, op.name, soc) if op else ())
        ],
    }


def _build_report(build: dict[str, Any]) -> Iterator[str]:
    yield f"  on {build['soc']}, replay: {build['replay']}"
    for index, defines in enumerate(build["defines"]):
        flags = " ".join(f"-D{name}={value}" for name, value in defines.items())
        yield f"  variant {index}: {flags}"
    for binary in build["binaries"]:
        variants = ", ".join(map(str, binary["variants"]))
        yield f"  binary {binary['name']}: variant {variants}"
    if build["failure"]:
        yield f"  no binaries: {build['failure']}"
    for option in build["options"]:
        yield f"  option {option['option']} ({option['file']}:{option['line']})"
