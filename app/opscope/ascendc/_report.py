"""Inspecting any form of a kernel, for one SoC and variant."""

import contextlib
import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from opscope.ascendc._contract import hold_to_description
from opscope.ascendc._kernel_source import KernelSource, chosen_soc, resolve
from opscope.ascendc._operator import project_above
from opscope.ascendc.build import (
    PRODUCT_SUFFIXES,
    BuildPlan,
    PlanOptions,
    Product,
    read_product,
)
from opscope.ascendc.keys import (
    KeySet,
    keys_from_markers,
    preprocessed_lines,
    read_markers,
    source_keys,
)
from opscope.base import (
    InputError,
    OpscopeError,
    Problem,
    Settings,
    Task,
    ToolError,
    find_tool,
    has_tool,
    run_process,
    scratch_folder,
)
from opscope.case import Case
from opscope.cpp import CodeBlock, ExpandedLine, SourceCache, SourceLine, read_source
from opscope.socs import DEFAULT_SOC, Soc

_DISCOVERY_FLAGS = ("-E", "-D__CHECK_FEATURE_AT_PRECOMPILE", "-DASCENDC_TPL_PRE")


@dataclass(frozen=True)
class KernelReport:
    """For a built file, `kernel` is its source, if that lies in the same project."""

    path: Path
    soc: Soc
    read_by: str
    keyset: KeySet
    kernel: KernelSource | None
    product: Product | None = None

    @property
    def op_type(self) -> str:
        return self.kernel.operator.name if self.kernel and self.kernel.operator else ""

    def symbols(self, most: int = 2000) -> list[str]:
        """The first kernel names: those built, or else those that the plan gives."""
        names: Iterable[str] = ()
        if self.product and self.product.object:
            names = (entry.symbol for entry in self.product.object.entries)
        elif self.kernel and self.soc.archs:
            steps = BuildPlan(self.kernel, self.keyset, PlanOptions()).steps()
            names = (name for step in steps for name in step.symbols)
        return list(itertools.islice(names, most))


def inspect_kernel(
    case: Case, *, first_variant: bool = False, settings: Settings, task: Task
) -> KernelReport:
    """The source is a ``.cpp``, a ``.i``, a built JSON or object, or a folder."""
    path = case.source.absolute()
    if not path.exists():
        raise InputError("cannot be read: No such file or directory", path)
    if path.suffix in PRODUCT_SUFFIXES and not path.is_dir():
        product = read_product(path)
        soc = chosen_soc(case) or product.soc or DEFAULT_SOC
        source = _source_of(product, case.changed(soc=soc.unique_name))
        return KernelReport(
            path, soc, "the built files", product.keyset, source, product
        )
    kernel = resolve(case, first_variant=first_variant)
    read_by, keyset = read_keys(kernel, SourceCache(case.unsaved), settings, task)
    return KernelReport(kernel.entry, kernel.soc, read_by, keyset, kernel)


def _source_of(product: Product, case: Case) -> KernelSource | None:
    folder = project_above(product.path)
    for op_type in (product.path.stem.partition("_")[0], "") if folder else ():
        with contextlib.suppress(OpscopeError):
            assert folder
            kernel = resolve(case.changed(source=folder, op_type=op_type, variant=None))
            return dataclasses.replace(kernel, variant=product.variant)
    return None


def read_keys(
    kernel: KernelSource, cache: SourceCache, settings: Settings, task: Task
) -> tuple[str, KeySet]:
    """The keys that the build makes, and the name of what preprocessed them."""
    read_by, keyset = _discovered_keys(kernel, cache, settings, task)
    return read_by, hold_to_description(kernel, keyset)


def _discovered_keys(
    kernel: KernelSource, cache: SourceCache, settings: Settings, task: Task
) -> tuple[str, KeySet]:
    if kernel.entry.suffix == ".i":
        return "the preprocessed file", _preprocessed_keys(kernel, task)
    keyset = source_keys(kernel, cache, task)
    if (
        keyset.direct_launch
        or kernel.case.unsaved
        or not kernel.soc.archs
        or not has_tool("bisheng", settings)
    ):
        return "the built-in preprocessor", keyset
    try:
        lines = list(_compiler_lines(kernel, keyset, settings, task))
    except ToolError as error:
        message = f"{error}; the built-in preprocessor was used instead"
        problem = Problem("warning", message, kernel.entry, rule="bisheng")
        problems = (problem, *keyset.problems)
        return "the built-in preprocessor", dataclasses.replace(
            keyset, problems=problems
        )
    keyset = source_keys(kernel, cache, task, lines)
    problems = tuple(p for p in keyset.problems if p.rule != "missing-include")
    return "bisheng -E", dataclasses.replace(
        keyset, problems=problems, missing_includes=()
    )


def _preprocessed_keys(kernel: KernelSource, task: Task) -> KeySet:
    text = read_source(kernel.entry)
    lines = list(preprocessed_lines(text, kernel.entry))
    markers = read_markers(lines)
    if not (markers.entries or markers.keys or markers.selection):
        message = (
            "not a preprocessed Ascend C kernel: it has no entry function and no key"
        )
        raise InputError(message, kernel.entry)
    code = [CodeBlock(line.text, line.place_of()) for line in lines]
    keyset = keys_from_markers(kernel, markers, code, task)
    if "g_tilingKey" in text or "__enable_" in text or "@@" in text:
        return keyset
    hint = SourceLine(kernel.entry, 1).problem(
        "warning",
        "no-markers",
        "this file has no marker of CANN's discovery pass; if it comes from the "
        "compile of a single key, it cannot show the others",
    )
    return dataclasses.replace(keyset, problems=(hint, *keyset.problems))


def _compiler_lines(
    kernel: KernelSource, keyset: KeySet, settings: Settings, task: Task
) -> Iterator[ExpandedLine]:
    plan = BuildPlan(kernel, keyset, PlanOptions(cann_home=settings.cann_home))
    with scratch_folder() as scratch:
        output = scratch / "kernel.i"
        for arch in kernel.soc.archs[: len(kernel.soc.macros())]:
            argv = _discovery_command(plan, arch, output)
            outcome = run_process(
                [find_tool("bisheng", settings), *argv],
                task=task,
                timeout=settings.time_limit,
            )
            if not outcome.ok or not output.is_file():
                errors = [
                    line for line in outcome.stderr.splitlines() if "error" in line
                ]
                raise ToolError(": ".join([outcome.describe(), *errors[:1]]))
            yield from preprocessed_lines(read_source(output), kernel.entry)


def _discovery_command(plan: BuildPlan, arch: str, output: Path) -> list[str]:
    """Of a project's own options only -D and -I pass: others can load code."""
    options = plan.kernel.custom_options
    kept = (o for o in options if re.fullmatch(r"\s*(-[DI]\S+(\s+|$))*", o.text))
    kernel = dataclasses.replace(plan.kernel, custom_options=tuple(kept))
    safe = BuildPlan(kernel, plan.keyset, plan.options)
    return [*safe.command(str(kernel.entry), arch, str(output))[1:], *_DISCOVERY_FLAGS]
