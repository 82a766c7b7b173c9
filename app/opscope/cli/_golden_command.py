"""``opscope golden``"""

import dataclasses
from pathlib import Path
from typing import Any

import click

from opscope.base import load_settings, write_atomically
from opscope.case import GoldenOptions
from opscope.cli._case_options import InputsCommand, part_options
from opscope.cli._output import OutputFile, finish, json_option, terminal_task
from opscope.golden import (
    Golden,
    ValueSummary,
    compute_golden,
    export_script,
    survey,
    values_at,
)
from opscope.mlir import ir
from opscope.tensors import Array, dtype_of, format_shape, save_npy


@click.command(cls=InputsCommand)
@click.argument("kernel", type=click.Path(path_type=Path))
@part_options(GoldenOptions, "golden_options")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write input_N.npy and output_N.npy here.",
)
@click.option(
    "--script",
    type=OutputFile(),
    metavar="FILE.py",
    help="Write a standalone NumPy reference; evaluate only if --out is given too.",
)
@click.option(
    "--values",
    is_flag=True,
    help="List every intermediate tensor, with its range and its rounding error.",
)
@click.option(
    "--line",
    type=click.IntRange(1),
    help="Write what this line computes, as line_LINE_N.npy in the --out folder.",
)
@json_option
def command(
    kernel: Path,
    golden_options: GoldenOptions,
    out: Path | None,
    script: Path | None,
    values: bool,
    line: int | None,
    as_json: bool,
) -> None:
    """Evaluate a kernel's source IR on NumPy."""
    if line and not out:
        raise click.UsageError("--line needs --out DIR")
    settings = load_settings()
    result: dict[str, Any] = {}
    lines = []
    with terminal_task() as task:
        module = ir.read_module(kernel, settings=settings, task=task)
        if script:
            text = export_script(
                module, golden_options.entry, float64=golden_options.float64
            )
            write_atomically(script, text.encode())
            result = _signature(module.entry(golden_options.entry)) | {"script": script}
            lines.append(f"Wrote {script}; run it with INPUT.npy... --out DIR")
        if out and line:  # first, since a later op may fail
            for i, value in enumerate(
                values_at(module, golden_options, line, task=task)
            ):
                file = out / f"line_{line}_{i}.npy"
                save_npy(file, value.exact if golden_options.float64 else value.rounded)
                lines.append(f"Wrote {value.name} to {file}")
        if values:
            found = survey(module, golden_options, task=task)
            result["values"] = [dataclasses.asdict(value) for value in found]
            lines += map(_describe_value, found)
        if out or not script:
            golden = compute_golden(
                module, golden_options, settings=settings, task=task
            )
            result |= golden.to_json() | {"seed": golden_options.seed}
            lines += _report(golden, golden_options.seed)
            if out:
                golden.save(out)
            lines.append(
                f"Wrote them to {out}" if out else "Add --out DIR to save them."
            )
    finish(result, "\n".join(lines), as_json=as_json)


def _signature(entry: ir.Operation) -> dict[str, Any]:
    """The declared inputs and outputs, with null for a dynamic size."""

    def describe(of: ir.Type) -> dict[str, Any]:
        if isinstance(of, ir.ShapedType) and isinstance(of.element, ir.ScalarType):
            return {"shape": of.shape, "dtype": dtype_of(of.dtype).name}
        return {"shape": [], "dtype": str(of)}

    declared = entry.attributes["function_type"]
    return {
        "inputs": [describe(of) for of in declared.inputs],
        "outputs": [describe(of) for of in declared.results],
    }


def _describe_value(value: ValueSummary) -> str:
    numbers = value.statistics
    facts = [f"line {value.line}: {value.name} = {value.op}", value.type]
    if numbers.least is not None:
        facts.append(f"{numbers.least:.4g} to {numbers.most:.4g}")
    if numbers.not_finite:
        facts.append(f"{numbers.not_finite} NaN or inf")
    if value.drift:
        facts.append(f"rounding error about {value.drift:.1e}")
    return ", ".join(facts)


def _report(golden: Golden, seed: int) -> list[str]:
    def describe(array: Array) -> str:
        return f"{format_shape(array.shape)} {dtype_of(array)}"

    inputs = zip(golden.input_names, golden.inputs, golden.input_sources, strict=True)
    return [
        f"@{golden.entry}: {golden.label}, seed {seed}",
        *(
            f"  input_{i}   {describe(x)}  {name}: {source}"
            for i, (name, x, source) in enumerate(inputs)
        ),
        *(f"  output_{i}  {describe(y)}" for i, y in enumerate(golden.outputs)),
        *golden.notes,
    ]
