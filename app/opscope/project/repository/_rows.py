"""One operator as a repository lists it."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opscope.ascendc import audit_operator
from opscope.base import OpscopeError, Problem, Task
from opscope.case import Case
from opscope.opinfo import Op, enum_dtype, read_ops
from opscope.project.repository._folders import OperatorFolder


@dataclass(frozen=True)
class OperatorRow:
    """Until it `is_checked`, only its folder and its name are known.

    `keys` is by short SoC name, with None where they could not be worked out.
    """

    path: Path
    op_type: str
    is_checked: bool = False
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    attrs: tuple[str, ...] = ()
    variants: int = 0
    socs: tuple[str, ...] = ()
    dtypes: tuple[str, ...] = ()
    keys: Mapping[str, tuple[int, ...] | None] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    unchecked: tuple[str, ...] = ()
    is_aicpu: bool = False

    @property
    def name(self) -> str:
        return self.op_type or self.path.name

    @property
    def key_count(self) -> int | None:
        """On the SoC that has most."""
        return max((len(k) for k in self.keys.values() if k is not None), default=None)

    def count(self, severity: str) -> int:
        return sum(problem.severity == severity for problem in self.problems)

    def stored(self) -> dict[str, Any]:
        problems = [
            [p.severity, p.message, p.path and str(p.path), p.line, p.rule]
            for p in self.problems
        ]
        return {**vars(self), "path": str(self.path), "problems": problems}

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> "OperatorRow":
        fields: Any = {n: tuple(v) if type(v) is list else v for n, v in stored.items()}
        fields["path"] = Path(stored["path"])
        fields["keys"] = {
            soc: None if keys is None else tuple(keys)
            for soc, keys in stored["keys"].items()
        }
        fields["problems"] = tuple(
            Problem(severity, message, path and Path(path), line, rule=rule)
            for severity, message, path, line, rule in stored["problems"]
        )
        return cls(**fields)


def check_operator(found: OperatorFolder, soc: str, task: Task) -> OperatorRow:
    """What cannot be read is the operator's problem, and is never raised."""
    try:
        return _aicpu_row(found) if found.aicpu else _audited_row(found, soc, task)
    except OpscopeError as error:
        return failed_row(found, error.message, error.path, error.line)
    except OSError as error:
        return failed_row(found, str(error))


def failed_row(
    found: OperatorFolder, why: str, path: Path | None = None, line: int | None = None
) -> OperatorRow:
    message = f"{found.op_type or found.path.name} could not be checked: {why}"
    problem = Problem("error", message, path or found.path, line, rule="unreadable")
    return OperatorRow(
        found.path, found.op_type, True, problems=(problem,), unchecked=("anything",)
    )


def _audited_row(found: OperatorFolder, soc: str, task: Task) -> OperatorRow:
    case = Case(found.path).changed(op_type=found.op_type, soc=soc)
    audit = audit_operator(case, task=task)
    row = OperatorRow(found.path, found.op_type, True, socs=audit.socs, keys=audit.keys)
    problems = (
        dataclasses.replace(
            p, path=p.path or found.path, fix=None, column=None, end_column=None
        )
        for p in audit.problems
    )
    return _described(
        dataclasses.replace(
            row,
            dtypes=audit.dtypes,
            problems=tuple(problems),
            unchecked=audit.unchecked,
        ),
        audit.op,
    )


def _aicpu_row(found: OperatorFolder) -> OperatorRow:
    assert found.aicpu
    file = read_ops(found.aicpu)
    op = next((op for op in file.ops if op.name == found.op_type), None)
    types = (name for port in (op.ports if op else ()) for name in port.columns("type"))
    row = OperatorRow(
        found.path,
        found.op_type,
        True,
        dtypes=tuple(dict.fromkeys(map(enum_dtype, types))),
        problems=file.problems,
        unchecked=("its AI CPU kernel",),
        is_aicpu=True,
    )
    return _described(row, op)


def _described(row: OperatorRow, op: Op | None) -> OperatorRow:
    if op is None:
        return row
    return dataclasses.replace(
        row,
        inputs=tuple(port.name for port in op.inputs),
        outputs=tuple(port.name for port in op.outputs),
        attrs=tuple(attr.name for attr in op.attrs),
        variants=op.variant_count,
    )
