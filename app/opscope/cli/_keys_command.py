"""``opscope keys``: an Ascend C kernel's tiling keys and kernel types."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import click

from opscope import ascendc
from opscope.base import InputError, Problem, Task, load_settings, reserve_output
from opscope.case import BuildOptions, Case
from opscope.cli import _keys_sections as sections
from opscope.cli._output import (
    finish,
    json_option,
    problem_line,
    terminal_task,
)
from opscope.errorlog import read_key_line
from opscope.tools.explain import objection_to

_PATH = click.Path(path_type=Path)
_BUILD_OPTIONS = {
    "oom": "oom",
    "sanitizer": "sanitizer",
    "g": "debug_info",
    "ccache": "ccache",
    "static": "static_shape",
}


@dataclass(frozen=True)
class _Asked:
    """The options that each add a part to the report."""

    decode: str | None
    encode: str | None
    search: bool
    structs: bool
    tiling_data: Path | None
    struct: str
    all_socs: bool
    build: bool
    products: bool
    plan: bool
    build_option: Sequence[str]
    compile_commands: Path | None
    super_kernel: str | None
    backend: Literal["ge", "aclgraph"]


@click.command()
@click.argument("kernel", type=_PATH)
@click.option("--soc", help="Default: one that the operator declares, or Ascend910B1.")
@click.option("-D", "defines", multiple=True, metavar="NAME=VALUE", help="A macro.")
@click.option("-I", "folders", multiple=True, type=_PATH, help="An include folder.")
@click.option("--ops", type=_PATH, help="The op .ini, OpDef or *_binary.json.")
@click.option("--op", default="", metavar="TYPE", help="Which operator, of several.")
@click.option("--variant", type=int, metavar="N", help="The dtype column, from 0.")
@click.option("--deterministic", is_flag=True, help="Build in deterministic mode.")
@click.option("--decode", metavar="KEY", help="Explain a key: a number or a log line.")
@click.option("--encode", metavar="FIELD=VALUE,...", help="The key of these values.")
@click.option("--search", is_flag=True, help="Find a SoC and variant with that key.")
@click.option("--structs", is_flag=True, help="Show the layouts of the tiling structs.")
@click.option("--tiling-data", type=_PATH, help="Decode this .bin or dump.")
@click.option("--struct", default="", metavar="NAME", help="The tiling data's struct.")
@click.option("--all-socs", is_flag=True, help="Compare the keys of several SoCs.")
@click.option("--build", is_flag=True, help="Run the build command from Settings.")
@click.option("--products", is_flag=True, help="Check built files against the source.")
@click.option("--plan", is_flag=True, help="Show the commands that would build it.")
@click.option(
    "--build-option",
    multiple=True,
    type=click.Choice(list(_BUILD_OPTIONS)),
    help="For --plan and --compile-commands.",
)
@click.option("--compile-commands", type=_PATH, help="Write compile_commands.json.")
@click.option("--super-kernel", metavar="OPTIONS", help="Check super-kernel options.")
@click.option(
    "--backend",
    type=click.Choice(["ge", "aclgraph"]),
    default="ge",
    help="For --super-kernel.",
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
    as_json: bool,
    **asked: Any,
) -> None:
    """List the tiling keys and kernel types of an Ascend C kernel.

    KERNEL is a .cpp, a preprocessed .i, a built .json or .o, or an operator's folder.
    Exits with 1 if CANN would reject the kernel or its options, tiling sets a key that
    it lacks, or the build fails; and if the key of --decode is not built, or its line
    is about another operator.
    """
    options = BuildOptions(
        ascendc.parse_defines(defines), tuple(folders), ops, op, variant, deterministic
    )
    case = Case(kernel, build_options=options).changed(soc=soc or "")
    if asked["compile_commands"]:
        reserve_output(asked["compile_commands"])
    with terminal_task() as task:
        inspection = _Inspection(case, _Asked(**asked), task)
        parts = list(inspection.parts())
    problems = list(dict.fromkeys(inspection.problems))
    parts.append(
        sections.ReportPart(
            {"problems": [problem.to_json() for problem in problems]},
            [problem_line(problem) for problem in problems],
        )
    )
    finish(
        {name: value for part in parts for name, value in part.fields.items()},
        "\n\n".join("\n".join(part.lines) for part in parts if part.lines),
        as_json=as_json,
        finding=inspection.is_unbuilt or any(p.severity == "error" for p in problems),
    )


class _Inspection:
    def __init__(self, case: Case, asked: _Asked, task: Task) -> None:
        self._asked, self._task, self._settings = asked, task, load_settings()
        self._line = line = (
            None if asked.decode is None else read_key_line(asked.decode)
        )
        options = case.build_options
        described = bool(options.op_file) or case.source.is_dir()
        first = described and options.variant is None
        self._report = report = ascendc.inspect_kernel(
            case, first_variant=first, settings=self._settings, task=task
        )
        self._objection = objection_to(line, report) if line else None
        self._key = line.key if line and not self._objection else None
        self.is_unbuilt = self._key is not None and not report.keyset.find(self._key)
        if asked.encode is not None:
            self._key = ascendc.encode_key(report.keyset, _field_values(asked.encode))
        self.problems: list[Problem] = list(report.keyset.problems)
        self.problems += filter(None, [self._objection])
        if report.kernel and not (report.product or line or asked.encode):
            self.problems += ascendc.missing_keys(
                report.kernel, options.variant, task=task
            )

    @property
    def _source(self) -> ascendc.KernelSource:
        if not self._report.kernel:
            message = "this needs the source, which is not nearby"
            raise InputError(message, self._report.path)
        return self._report.kernel

    def parts(self) -> Iterator[sections.ReportPart]:
        asked, report, key = self._asked, self._report, self._key
        job: dict[str, Any] = {"settings": self._settings, "task": self._task}
        yield sections.summary(report)
        yield sections.keys(report.keyset, brief=key is not None or bool(self._line))
        if key is not None:
            yield sections.explanation(ascendc.explain_key(report.keyset, key))
        elif self._line and self._objection:
            decoded = {
                "key": None if self._line.key is None else str(self._line.key),
                "op": self._line.op,
                "built": None,
                "reason": self._objection.message,
            }
            yield sections.ReportPart({"decoded": decoded}, [])
        if asked.search and not self._objection:
            if key is None:
                raise InputError("--search needs a key, from --decode or --encode")
            yield sections.search(ascendc.search_key(self._source, key, **job))
        if asked.all_socs:
            yield sections.socs(ascendc.keys_by_soc(self._source, **job))
        if asked.build:
            outcome = ascendc.run_build(self._source, report.keyset.files, **job)
            self.problems += outcome.problems
            yield sections.ReportPart({"built": outcome.ok}, [outcome.summary])
        if asked.products or asked.build or report.product:
            checked = ascendc.check_products(report, **job)
            self.problems += (p for product in checked for p in product.problems)
            yield sections.products(checked)
        if asked.structs or asked.tiling_data or asked.plan or asked.compile_commands:
            yield from self._parts_with_structs()
        if asked.super_kernel is not None:
            target = (report.soc, report.op_type, report.symbols())
            options = ascendc.check_super_kernel(
                asked.super_kernel, asked.backend, *target, task=self._task
            )
            self.problems += options.problems
            yield sections.super_kernel(options)

    def _parts_with_structs(self) -> Iterator[sections.ReportPart]:
        asked, keyset = self._asked, self._report.keyset
        structs = ascendc.tiling_structs(self._source, asked.struct, task=self._task)
        if asked.structs:
            yield sections.structs(structs)
        if asked.tiling_data:
            key = None if self._key is None else keyset.find(self._key)
            layout = structs.choose(asked.struct, key)
            data = ascendc.read_tiling_data(asked.tiling_data, layout)
            yield sections.tiling_data(layout, ascendc.decode_tiling(layout, data))
        if asked.plan or asked.compile_commands:
            flags = {_BUILD_OPTIONS[name]: True for name in asked.build_option}
            options = ascendc.PlanOptions(**flags, cann_home=self._settings.cann_home)
            plan = ascendc.BuildPlan(self._source, keyset, options)
            if asked.plan:
                yield sections.plan(plan, structs, self._key)
            if path := asked.compile_commands:
                count = ascendc.write_compile_commands(plan, path, task=self._task)
                yield sections.ReportPart({}, [f"Wrote {count:,} commands to {path}"])


def _field_values(text: str) -> dict[str, str]:
    pairs = [word.partition("=") for word in re.split(r"[,;\s]+", text.strip())]
    return {name: value for name, _, value in pairs}
