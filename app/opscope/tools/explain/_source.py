"""Finds a failure's operator in a folder or a repository, and looks it up there."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from opscope import ascendc
from opscope.base import InputError, OpscopeError, Settings, Task
from opscope.case import OUTPUT_MARK, Case
from opscope.errorlog import Event, Facts
from opscope.project import OperatorFolder, find_operators, operator_folders
from opscope.socs import SHORT_SOCS, find_soc
from opscope.tools.explain._columns import (
    column_finding,
    column_of,
    dtype_finding,
    dtype_name,
    paired,
)
from opscope.tools.explain._finding import SourceFinding
from opscope.tools.explain._keys import key_findings
from opscope.tools.explain._places import Files, place_finding


class Source:
    def __init__(self, root: Path, soc: str, settings: Settings, task: Task) -> None:
        self._root = root if root.is_dir() else ascendc.project_above(root) or root
        self._soc, self._settings, self._task = soc, settings, task
        self._files = Files(self._root, task)
        self._operators = functools.cache(
            lambda name: find_operators(self._root, name, task)
        )

    def look_up(
        self, event: Event
    ) -> tuple[tuple[SourceFinding, ...], Path | None, Case | None]:
        """The findings, the operator's folder, and the Case of the log's shapes."""
        facts, case = event.facts, None
        findings: list[SourceFinding] = []
        operator = self._operator_of(event, findings)
        try:
            if facts.caller:
                file, line = facts.caller
                text = "This line asks for the code that fails; it may have moved since"
                findings += (
                    SourceFinding("requested", text, path, line)
                    for path in self._files.named(file, operator and operator.path)[:1]
                )
            if facts.file:
                files = self._files.named(facts.file, operator and operator.path)
                findings += filter(None, [place_finding(files, facts)])
            if operator and event.kind != "compile-failed":
                kernel = self._kernel(operator, facts)
                case = _case_of(kernel, facts)
                for finding in self._findings(event, kernel):
                    findings.append(finding)
        except OpscopeError as error:
            text = f"The operator cannot be read: {error.message}"
            findings.append(SourceFinding("unreadable", text, error.path, error.line))
        homes = (ascendc.project_above(f.path) for f in findings if f.path and f.line)
        return tuple(findings), operator.path if operator else next(homes, None), case

    def _operator_of(
        self, event: Event, findings: list[SourceFinding]
    ) -> OperatorFolder | None:
        facts, root = event.facts, self._root
        names = [name for name in (facts.op, facts.kernel) if name]
        if found := next(filter(None, map(self._operators, names)), None):
            if len(found) > 1:
                other = found[1].path.relative_to(root)
                text = f"{other} has an operator of this name too, and is left aside"
                findings.append(SourceFinding("several", text))
            return found[0]
        if facts.key is None and not names:
            return None
        sole = list(itertools.islice(operator_folders(root, self._task), 2))
        if not sole and ascendc.is_ascend_c(root):
            sole = [OperatorFolder(root, "")]
            stems = [p.stem for p in ascendc.kernel_sources(root)] or [root.stem]
            if any(s.replace("_", "") == (facts.op or "").lower() for s in stems):
                return sole[0]
        if not names and len(sole) == 1:
            text = "The log names no operator; it is taken to be this one"
            findings.append(SourceFinding("assumed", text, sole[0].path))
            return sole[0]
        if facts.op:
            text = f"{root.name} has no operator called {facts.op}"
            findings.append(SourceFinding("not-found", text))
        return None

    def _soc_of(self, facts: Facts) -> str:
        try:
            return facts.soc if facts.soc and find_soc(facts.soc) else self._soc
        except InputError:
            return self._soc

    def _kernel(self, operator: OperatorFolder, facts: Facts) -> ascendc.KernelSource:
        case = Case(operator.path).changed(
            op_type=operator.op_type, soc=self._soc_of(facts)
        )
        kernel = ascendc.resolve(case, first_variant=True)
        number = column_of(kernel, facts.tensors or ()) if facts.is_whole_call else None
        return (
            kernel if number is None else ascendc.resolve(case.changed(variant=number))
        )

    def _findings(
        self, event: Event, kernel: ascendc.KernelSource
    ) -> Iterator[SourceFinding]:
        facts, operator = event.facts, kernel.operator
        knows_soc = bool(self._soc_of(facts))
        declared = operator.socs if operator else ()
        if operator and declared:
            line = operator.op.line if operator.op else None
            listed = f"{operator.name} is declared for {', '.join(declared)}"
            if knows_soc and kernel.soc.short_name not in declared:
                text = f"{listed}, and not for {kernel.soc.short_name}"
                yield SourceFinding("undeclared-soc", text, operator.description, line)
                return
            if event.kind == "unregistered" or (
                event.kind == "missing-binary" and not facts.is_whole_call
            ):
                text = f"{listed}; there, the fault is in its build or its installation"
                if event.kind == "missing-binary":
                    text = f"{listed}, with {len(operator.variants)} variants"
                yield SourceFinding("declared", text, operator.description, line)
        is_refused = event.kind in ("missing-binary", "bad-argument")
        if is_refused and facts.tensors and all(t.dtype for t in facts.tensors):
            others = () if knows_soc else [n for n in declared if n in SHORT_SOCS]
            yield from _columns_on(kernel, facts, others)
        if facts.key is not None:
            yield from key_findings(
                kernel,
                facts.key,
                is_missing=event.kind == "missing-key",
                knows_soc=knows_soc,
                settings=self._settings,
                task=self._task,
            )


def _columns_on(
    kernel: ascendc.KernelSource, facts: Facts, others: Iterable[str]
) -> Iterator[SourceFinding]:
    """On the kernel's SoC, and on those of the `others` where the answer differs."""
    rules = set()
    for name in ("", *others):
        try:
            source = kernel.for_soc(SHORT_SOCS[name]) if name else kernel
        except InputError:  # it has no kernel there
            continue
        logged = facts.tensors or ()
        found = (
            column_finding(source, logged)
            if facts.is_whole_call
            else dtype_finding(source, logged[0])
        )
        if found and found.rule not in rules:
            rules.add(found.rule)
            yield found


def _case_of(kernel: ascendc.KernelSource, facts: Facts) -> Case | None:
    """Attributes are not logged, so they keep their defaults."""
    logged = facts.tensors or ()
    if not (kernel.variant and logged and all(t.shape is not None for t in logged)):
        return None
    column = kernel.variant.tensors
    if facts.is_whole_call:
        pairs = paired(kernel, column, logged) or paired(
            kernel, column, logged, same_dtypes=False
        )
        for variant in kernel.operator.variants if kernel.operator else ():
            pairs = pairs or paired(kernel, variant.tensors, logged, has_gaps=True)
    else:
        pairs = tuple((p, t) for t in logged for p in column if p.name == t.name)[:1]
    op = kernel.operator and kernel.operator.op
    lists = {p.name for p in (op.ports if op else ()) if p.param_type == "dynamic"}
    inputs = {port.name for port in column if not port.is_output}
    members: Counter[tuple[str, bool]] = Counter()
    tensors = {}
    for port, tensor in pairs or ():
        name = port.name + str(members[port[:2]]) * (port.name in lists)
        name += OUTPUT_MARK * (port.is_output and port.name in inputs)
        members[port[:2]] += 1
        dtype = tensor.dtype or dtype_name(port.dtype)
        tensors[name] = str(tensor._replace(name="", format="", dtype=dtype))
    return kernel.case.changed(tensors=tensors, variant=None) if tensors else None
