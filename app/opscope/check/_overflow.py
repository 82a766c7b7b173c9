"""A Triton kernel that overflows a memory: what fills it, and what would fit."""

import ast
import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from opscope.base import Task
from opscope.chip import Access, Breach, Hazard, Site
from opscope.pipeline import PipelineRun, PlannedBuffer, memory_plans

Fits = Callable[[Mapping[str, int]], bool]

_NAMED_VALUES = 5
_TRIED_CONSTANTS = 3


def overflow_of(
    run: PipelineRun, name: str, fitting: Callable[[], str], *, task: Task
) -> Hazard | None:
    plan = next((plan for plan in memory_plans(run, task=task) if plan.overflows), None)
    if plan is None:
        return None
    places = [_place(run, buffer) for buffer in plan.at_peak]
    values = [
        f"{_assigned(*place) or 'a temporary'} ({buffer.type_text}"
        f"{' twice' * (len(buffer.offsets) > 1)}, "
        f"{buffer.total:,} bytes, line {place[1]})"
        for buffer, place in zip(plan.at_peak[:_NAMED_VALUES], places, strict=False)
    ]
    values += [f"{more} more" for more in [len(places) - len(values)] if more]
    detail = f"needs {plan.required:,} bytes of {plan.name}, of {plan.capacity:,}"
    detail += f", for {', '.join(values)}" * bool(values) + fitting()
    site = Site(name, "", (), *(places[0] if places else run.source_map.of_line(1)))
    return Hazard(Breach.UB_OVERFLOW, Access(site), detail=detail)


def _place(run: PipelineRun, buffer: PlannedBuffer) -> tuple[Path, int]:
    where = buffer.location
    return run.locate(where.path, where.line) if where else run.source_map.of_line(1)


def _assigned(path: Path, line: int) -> str:
    """The name that the statement at this line assigns to."""
    with contextlib.suppress(OSError, SyntaxError, ValueError):
        for node in ast.walk(ast.parse(path.read_bytes())):
            is_set = isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign)
            if is_set and node.lineno <= line <= (node.end_lineno or 0):  # type: ignore[attr-defined]
                return ast.unparse(next(ast.iter_child_nodes(node)))
    return ""


def largest_blocks(ir: str, constants: Mapping[str, int], fits: Fits) -> str:
    """Halves each constant that is a tensor's size; if none is enough, all together."""
    shapes = re.findall(r"tensor<((?:\d+x)+)", ir)
    sizes = {int(size) for shape in shapes for size in shape.split("x")[:-1]}
    blocks = {name: n for name, n in constants.items() if n > 1 and n in sizes}
    names = sorted(blocks, key=lambda name: -blocks[name])[:_TRIED_CONSTANTS]
    found: list[Mapping[str, int]] = []
    for groups in ([[name] for name in names], [names] * (len(names) > 1)):
        tries = (_halved({name: blocks[name] for name in group}) for group in groups)
        found = found or [c for each in tries if (c := next(filter(fits, each), None))]
    ways = (" and ".join(f"{k}={v}" for k, v in each.items()) for each in found)
    if found:
        return f"; the largest power of two that compiles is {', or '.join(ways)}"
    return f"; no smaller {' or '.join(names)} compiles" * bool(names)


def _halved(sizes: Mapping[str, int]) -> Iterator[Mapping[str, int]]:
    while max(sizes.values()) > 1:
        sizes = {k: 1 << max((v - 1).bit_length() - 1, 0) for k, v in sizes.items()}
        yield sizes
