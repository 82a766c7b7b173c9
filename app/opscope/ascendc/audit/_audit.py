"""Reads every part of an operator, for each of its SoCs and variants."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from opscope.ascendc._contract import hold_to_description
from opscope.ascendc._descriptions import (
    Descriptions,
    damaged_files,
    description_files,
    op_types_in,
    problem_from,
)
from opscope.ascendc._kernel_source import KernelSource, preprocess, resolve
from opscope.ascendc._operator import Operator, kernel_sources
from opscope.ascendc.audit._reach import Built, Reach
from opscope.ascendc.keys import KeySet, source_keys
from opscope.base import InputError, Problem, Task
from opscope.case import Case
from opscope.cpp import SourceCache, SourceLine, TranslationUnit, operator_folder
from opscope.opinfo import Op, find_options_file, is_cpp, is_generated, read_ops
from opscope.socs import SHORT_SOCS

_NOT_OF_THE_OPERATOR = ("missing-include", "undefined-name", "preprocessor")


@dataclass(frozen=True)
class Audit:
    """`keys` has, by short SoC name, those of all variants; None if they are unknown.

    `unchecked` says in words what the check could not reach.
    """

    op: Op | None
    socs: tuple[str, ...]
    dtypes: tuple[str, ...]
    keys: Mapping[str, tuple[int, ...] | None]
    problems: tuple[Problem, ...]
    unchecked: tuple[str, ...]


def audit_operator(case: Case, variant: int | None = None, *, task: Task) -> Audit:
    """The source is an operator's folder. With a SoC, the others are left out.

    With a `variant`, tiling is held against the kernel for that one only.
    """
    try:
        return _Auditor(case, variant, task).run()
    except RecursionError:
        raise InputError(
            "its code nests too deeply to be checked", case.source
        ) from None


def folder_problems(case: Case, *, task: Task) -> list[Problem]:
    """Of the operator that is chosen, or else of each one in the folder."""
    chosen = case.build_options.op_type
    cases = (
        case.changed(op_type=n)
        for n in ([chosen] if chosen else op_types_in(case.source))
    )
    return [p for each in cases for p in audit_operator(each, task=task).problems]


def missing_keys(
    kernel: KernelSource, variant: int | None, *, task: Task
) -> list[Problem]:
    """Those that tiling sets on the kernel's SoC, in one variant or else in any."""
    operator, folder = kernel.operator, operator_folder(kernel.entry)
    if not (operator and folder and operator.description in description_files(folder)):
        return []
    case = kernel.case.changed(
        source=folder, soc=kernel.soc.unique_name, op_type=operator.name
    )
    problems = audit_operator(case, variant, task=task).problems
    return [problem for problem in problems if problem.rule == "key-missing"]


class _Auditor:
    def __init__(self, case: Case, variant: int | None, task: Task) -> None:
        self._variant = variant
        self._case, self._task, self._folder = case, task, case.source.absolute()
        self._described = Descriptions(self._folder, None, case.unsaved)
        self._cache = SourceCache(case.unsaved, shares_passes=True)
        self._found: dict[Problem, dict[str, None]] = {}  # with the SoCs that have it
        self._unchecked: dict[str, None] = {}
        self._keysets: dict[object, KeySet] = {}

    def run(self) -> Audit:
        described, op_type = self._described, self._case.build_options.op_type
        problems = [problem_from(error, "opdef") for error in described.unreadable]
        operator = described.operator(None, None, op_type)
        if problems and not (operator and operator.op):
            return Audit(
                None, (), (), {}, tuple(problems), ("all but its description",)
            )
        problems += self._description_problems(operator)
        if described.files:  # else they count as its description
            problems += (
                problem_from(error, "unreadable")
                for error in damaged_files(self._folder)
            )
        if not (operator and operator.op):
            self._unchecked["its tiling and entry, as it has no OpDef or .ini"] = None
        declared = operator.socs if operator else ()
        asked = self._case.compile_options.soc
        targets = [asked] if asked else [s for s in declared if s in SHORT_SOCS] or [""]
        built = [b for target in targets for b in self._build(target, operator)]
        if operator and operator.op:
            reach = Reach(self._folder, operator.op, built, self._cache, self._task)
            for soc, problem in reach.problems(self._variant):
                self._add(soc.short_name, problem)
            self._unchecked |= dict.fromkeys(reach.unchecked)
        keys: dict[str, set[int] | None] = {}
        for each in built:
            known = keys.setdefault(each.kernel.soc.short_name, set())
            if known is not None and not each.unknown:
                known.update(key.value for key in each.keyset.keys)
            else:
                keys[each.kernel.soc.short_name] = None
        for problem, socs in self._found.items():
            named = len(socs) < len(targets) and not problem.rule.startswith("binary")
            prefix = f"on {', '.join(socs)}: " * named
            problems.append(
                dataclasses.replace(problem, message=prefix + problem.message)
            )
        variants = [*(operator.variants if operator else ())]
        variants += filter(None, (each.kernel.variant for each in built))
        return Audit(
            operator.op if operator else None,
            declared,
            tuple(dict.fromkeys(t.dtype for v in variants for t in v.tensors)),
            {soc: None if k is None else tuple(sorted(k)) for soc, k in keys.items()},
            tuple(dict.fromkeys(problems)),
            tuple(self._unchecked),
        )

    def _add(self, soc: str, problem: Problem) -> None:
        self._found.setdefault(problem, {})[soc] = None

    def _description_problems(self, operator: Operator | None) -> Iterator[Problem]:
        if not operator or not operator.op:
            return
        for file in self._described.files:
            if op := next((op for op in file.ops if op.name == operator.name), None):
                later = [other.line for other in file.ops if other.line > op.line]
                start = op.line * (op is not file.ops[0])
                own = range(start, min(later, default=1 << 62))
                yield from (p for p in file.problems if (p.line or 0) in own)
                if is_cpp(operator.description) and not is_cpp(file.path):
                    yield from self._drift(op, file.path)
        if options := find_options_file(self._folder):
            try:
                yield from read_ops(options).problems
            except InputError as error:
                yield problem_from(error, "options")

    def _drift(self, written: Op, path: Path) -> Iterator[Problem]:
        """An .ini beside an OpDef should say the same."""
        soc = SHORT_SOCS.get("".join(written.socs[:1]))
        operator = self._described.operator(None, soc, written.name)
        if not (operator and (op := operator.op)):
            return
        traits: dict[str, Callable[[Op], object]] = {
            "ports": lambda op: [(port.name, port.param_type) for port in op.ports],
            "dtypes": lambda op: [port.dtypes for port in op.ports],
            "formats": lambda op: [port.formats for port in op.ports],
            "attributes": lambda op: [attr.name for attr in op.attrs],
        }
        if what := next((n for n, of in traits.items() if of(op) != of(written)), ""):
            advice = "; build again" * is_generated(path)
            message = f"the {what} of {op.name} differ from its OpDef's{advice}"
            yield Problem("warning", message, path, written.line, rule="ini-differs")

    def _build(self, target: str, operator: Operator | None) -> Iterator[Built]:
        case = self._case.changed(soc=target, variant=None)
        try:
            base = resolve(case, descriptions=self._described)
        except InputError as error:
            self._no_kernel(target, operator, error)
            return
        soc, seen = base.soc.short_name, set()
        if not base.is_declared:
            self._unchecked[f"its kernel, as it is not declared for {soc}"] = None
            return
        variants = base.operator.variants if base.operator else ()
        for number, variant in enumerate(variants or [None]):
            self._task.check()
            kernel = dataclasses.replace(base, variant=variant)
            try:
                units = preprocess(kernel, self._cache, self._task)
                keyset = self._keys(kernel, units)
            except InputError as error:
                self._add(soc, problem_from(error, "kernel"))
                self._unchecked[f"the keys on {soc}"] = None
                return
            built = Built(kernel, number, keyset, tuple(units))
            if id(keyset) not in seen:
                seen.add(id(keyset))
                self._report(soc, hold_to_description(kernel, keyset), built.unknown)
            yield built

    def _keys(self, kernel: KernelSource, units: list[TranslationUnit]) -> KeySet:
        """Variants that share their passes differ only by fields bound to ports."""
        shared = (*map(id, units), kernel.soc.family, kernel.custom_options)
        if shared not in self._keysets:
            self._keysets[shared] = source_keys(kernel, self._cache, self._task)
        template = self._keysets[shared].template
        if template and any(field.binding for field in template.fields):
            own = (*shared, kernel.variant and kernel.variant.tensors)
            if own not in self._keysets:
                self._keysets[own] = source_keys(kernel, self._cache, self._task)
            return self._keysets[own]
        return self._keysets[shared]

    def _report(self, soc: str, keyset: KeySet, unknown: str) -> None:
        """Without a header, what seems wrong with the keys may be just that."""
        if unknown:
            self._unchecked[f"the keys, as {unknown}"] = None
        for problem in keyset.problems:
            is_certain = not unknown or problem.rule.startswith(
                ("entry-", "binary-", "file-", "runtime-")
            )
            is_fault = problem.severity == "error" or (
                problem.severity == "warning"
                and problem.rule not in _NOT_OF_THE_OPERATOR
            )
            if is_certain and is_fault:
                self._add(soc, problem)

    def _no_kernel(
        self, target: str, operator: Operator | None, error: InputError
    ) -> None:
        try:
            has_kernels = bool(kernel_sources(self._folder))
        except InputError:
            has_kernels = True
        if not (operator and operator.op) and error.path == self._folder:
            self._unchecked[f"the kernel, as the folder {error.message}"] = None
            return
        if has_kernels or not (operator and operator.op):
            self._add(target, problem_from(error, "kernel"))
        else:
            place = SourceLine(operator.description, operator.op.line)
            message = f"this folder has no Ascend C kernel for {operator.name}"
            self._add(target, place.problem("warning", "no-kernel", message))
        self._unchecked["the kernel"] = None
