"""``opscope ops FOLDER``: every operator in it, each checked as a whole."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from opscope.cli._output import finish, problem_line, terminal_task
from opscope.project import OperatorRow, Query, survey

_MAX_DETAILED = 5


def report_folder(folder: Path, soc: str, find: str, *, as_json: bool) -> NoReturn:
    root = folder.resolve()
    root = root.parent if root.name in ("op_host", "op_kernel") else root
    query = Query(find, root)
    with terminal_task() as task:
        rows = query.select(survey(root, soc=soc, wanted=query.may_match, task=task))
    problems = list(dict.fromkeys(problem for row in rows for problem in row.problems))
    errors = sum(problem.severity == "error" for problem in problems)
    lines = [line for row in rows for line in _lines(row, root, len(rows))]
    lines += map(problem_line, problems)
    partly = sum(bool(row.unchecked) for row in rows)
    lines.append(
        f"{count(len(rows), 'op')}{f' matching {find!r}' * bool(find)}, "
        f"{count(errors, 'error')}, {count(len(problems) - errors, 'warning')}"
        + f"; {partly:,} checked only in part"
        * bool(partly)
    )
    result = {"ops": [*map(_record, rows)], "problems": [p.to_json() for p in problems]}
    finish(result, "\n".join(lines), as_json=as_json, finding=errors > 0)


def _record(row: OperatorRow) -> dict[str, Any]:
    return {
        "op": row.name,
        "inputs": row.inputs,
        "outputs": row.outputs,
        "attrs": row.attrs,
        "variants": row.variants,
        "path": row.path,
        "socs": row.socs,
        "dtypes": row.dtypes,
        "key_counts": {s: None if k is None else len(k) for s, k in row.keys.items()},
        "unchecked": row.unchecked,
    }


def _lines(row: OperatorRow, root: Path, total: int) -> Sequence[str]:
    keys = row.key_count
    facts = [
        "AI CPU" if row.is_aicpu else count(row.variants, "variant"),
        "" if keys is None else count(keys, "key"),
        f"for {', '.join(row.socs)}" * bool(row.socs),
        f"in {row.path.relative_to(root)}" * (row.path != root),
    ]
    if total > _MAX_DETAILED:
        return [f"{row.name}: " + "; ".join(filter(None, facts))]
    ports = f"({', '.join(row.inputs)}) -> ({', '.join(row.outputs)})"
    return [
        f"{row.name}{ports * bool(row.outputs)}: " + "; ".join(filter(None, facts)),
        *[f"  dtypes: {', '.join(row.dtypes)}"] * bool(row.dtypes),
        *[f"  not checked: {'; '.join(row.unchecked)}"] * bool(row.unchecked),
    ]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
