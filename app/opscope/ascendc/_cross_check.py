"""Built products held against the source that they should have come from."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from opscope.ascendc._kernel_source import KernelSource
from opscope.ascendc._report import KernelReport, read_keys
from opscope.ascendc.build import (
    BuildPlan,
    PlanOptions,
    Product,
    expected_json,
    find_products,
    read_product,
)
from opscope.ascendc.keys import KeySet
from opscope.ascendc.tiling import TilingStructs, tiling_structs
from opscope.base import InputError, Problem, Settings, Severity, Task
from opscope.cpp import SourceCache, read_source

MAX_PRODUCTS = 200

_MAX_KEYS_NAMED = 20
_CLOCK_SLACK = 2  # seconds; a checkout or an archive writes its files in any order
_COPY_LEVELS = 4
_Compared = Literal["nothing", "keys", "text"]
_VERDICTS = {
    "nothing": "not compared with a source",
    "keys": "agrees with the source in keys, types and tiling size; code not compared",
    "text": "matches the source",
}


@dataclass(frozen=True)
class CheckedProduct:
    """`product` is None if its files cannot be read."""

    path: Path
    product: Product | None
    problems: tuple[Problem, ...]
    compared: _Compared

    @property
    def verdict(self) -> str:
        if not self.product:
            return "cannot be read"
        if count := sum(problem.severity != "note" for problem in self.problems):
            return f"{count} difference{'s' * (count > 1)}"
        return _VERDICTS[self.compared]


def check_products(
    report: KernelReport, *, settings: Settings, task: Task
) -> tuple[CheckedProduct, ...]:
    """The product that `report` is of, or else all in the operator's project."""
    kernel = report.kernel
    if not kernel:
        product = report.product
        return (
            CheckedProduct(report.path, product, report.keyset.problems, "nothing"),
        )
    name = kernel.operator.name if kernel.operator else ""
    paths = [report.path] if report.product else find_products(kernel.folder, name)
    checker = _Checker(kernel, settings, task)
    checked = []
    for done, path in enumerate(paths[:MAX_PRODUCTS]):
        task.progress(done, min(len(paths), MAX_PRODUCTS), path.name)
        product = None
        try:
            product = read_product(path)
            checked.append(checker.check(product))
        except InputError as error:
            problem = Problem(
                "warning", error.message, error.path, error.line, rule="product"
            )
            checked.append(CheckedProduct(path, product, (problem,), "nothing"))
    return tuple(checked)


class _Checker:
    def __init__(self, kernel: KernelSource, settings: Settings, task: Task) -> None:
        self._kernel, self._settings, self._task = kernel, settings, task
        self._cache = SourceCache()
        self._structs: dict[Path, TilingStructs] = {}

    def check(self, product: Product) -> CheckedProduct:
        kernel = self._kernel
        if product.soc and product.soc.short_name != kernel.soc.short_name:
            kernel = kernel.for_soc(product.soc)
        info = product.fields.get("supportInfo")
        info = info if isinstance(info, dict) else {}
        on = "true" in (info.get("deterministic"), product.fields.get("deterministic"))
        kernel = dataclasses.replace(
            kernel,
            variant=product.variant or kernel.variant,
            case=kernel.case.changed(deterministic=on),
        )
        keyset = read_keys(kernel, self._cache, self._settings, self._task)[1]
        copies = _copies(kernel, keyset.files, product)
        problems = [*product.keyset.problems, *_edits(keyset.files, copies, product)]
        is_static = any(p.rule == "static-build" for p in product.keyset.problems)
        if not is_static:
            problems += self._differences(kernel, keyset, product, info)
        compared: _Compared = "text" if copies else "nothing" if is_static else "keys"
        return CheckedProduct(product.path, product, tuple(problems), compared)

    def _differences(
        self,
        kernel: KernelSource,
        keyset: KeySet,
        product: Product,
        info: Mapping[str, Any],
    ) -> Iterator[Problem]:
        yield from _key_problems(keyset, product)
        yield from _signature_problems(kernel, product)
        if kernel.entry not in self._structs:
            self._structs[kernel.entry] = tiling_structs(kernel, task=self._task)
        oom = (
            "oom"
            in f"{info.get('op_debug_config')}{product.fields.get('debugOptions')}"
        )
        plan = BuildPlan(kernel, keyset, PlanOptions(oom=oom))
        for severity, message in _json_differences(
            plan, self._structs[kernel.entry], product
        ):
            yield Problem(severity, message, product.path, rule="stale-binary")


def _copies(
    kernel: KernelSource, files: Sequence[Path], product: Product
) -> dict[Path, Path]:
    """The build compiles copies of the kernel's files, and leaves them beside it."""
    home = kernel.entry.parent
    for above in product.path.parents[:_COPY_LEVELS]:
        if kernel.folder.is_relative_to(above):
            break
        for folder in (above / "src", above / "src" / kernel.entry.stem):
            if (folder / kernel.entry.name).is_file():
                own = (file for file in files if file.is_relative_to(home))
                return {file: folder / file.relative_to(home) for file in own}
    return {}


def _edits(
    files: Sequence[Path], copies: Mapping[Path, Path], product: Product
) -> Iterator[Problem]:
    """By the build's copy of a file where there is one, and else by its time."""
    built = (product.object.path if product.object else product.path).stat().st_mtime
    for file in files:
        if copy := copies.get(file):
            if copy.is_file() and read_source(copy) == read_source(file):
                continue
            how = "differs from the copy that was compiled into"
        elif file.stat().st_mtime > built + _CLOCK_SLACK:
            how = "was saved after the build of"
        else:
            continue
        message = f"{file.name} {how} {product.path.stem}; build again"
        yield Problem("warning", message, file, rule="stale-binary")


def _signature_problems(kernel: KernelSource, product: Product) -> Iterator[Problem]:
    built, variants = product.variant, kernel.operator and kernel.operator.variants
    if built and variants:
        dtypes = {tensor[:3] for tensor in built.tensors}
        if not any(dtypes <= {t[:3] for t in v.tensors} for v in variants):
            message = f"it was built for {built.label}, which is no variant now"
            yield Problem("warning", message, product.path, rule="stale-binary")


def _key_problems(source: KeySet, product: Product) -> Iterator[Problem]:
    built, name = product.keyset, product.path.stem
    findings = []
    for key in source.keys:
        twin, kind = built.find(key.value), key.typing.declared
        if not twin:
            findings.append(
                (f"key {key.value} is in the source but not in this binary", key)
            )
        elif kind and twin.typing.kind not in (kind, None):
            built_as = twin.typing.kind.short_name if twin.typing.kind else ""
            message = (
                f"key {key.value} is {kind.short_name} in the source but {built_as}"
            )
            findings.append((f"{message} in this binary", key))
    findings += (
        (f"key {key.value} is in this binary but not in the source", key)
        for key in built.keys
        if not source.find(key.value)
    )
    for message, key in findings[:_MAX_KEYS_NAMED]:
        path, line = key.place or (product.path, None)
        yield Problem("warning", f"{message} ({name})", path, line, rule="stale-binary")
    if (more := len(findings) - _MAX_KEYS_NAMED) > 0:
        message = f"{more:,} more keys differ between the source and {name}"
        yield Problem("warning", message, product.path, rule="stale-binary")


def _json_differences(
    plan: BuildPlan, structs: TilingStructs, product: Product
) -> Iterator[tuple[Severity, str]]:
    expected, fields = expected_json(plan, structs), product.fields
    declared = any(key.typing.declared for key in plan.keyset.keys)
    for name in ("magic", "coreType"):
        if name in fields and fields[name] != expected[name]:
            basis = "the source gives" if declared else "the estimate was"
            message = f"{name} is {fields[name]}, where {basis} {expected[name]}"
            yield "warning" if declared else "note", message
    size, wanted = fields.get("opParaSize"), expected.get("opParaSize")
    if isinstance(size, int) and wanted is not None and size != wanted:
        if size + 8 == wanted:
            yield (
                "note",
                f"opParaSize is {size}, not {wanted}: older releases add no 8 bytes to "
                "the tiling data, or else the struct has grown since this build",
            )
        else:
            yield (
                "warning",
                f"opParaSize is {size}, but the tiling struct gives {wanted}",
            )
