"""Questions about all stages at once: op counts, a search, one function's history."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from opscope.base import Task
from opscope.mlir import cut, inline_aliases, op_names, units_by_name
from opscope.pipeline._run import PipelineRun
from opscope.pipeline._snapshots import NOTHING, read_dump
from opscope.pipeline.logs._module_tree import ModuleTree


@dataclass(frozen=True)
class SearchResult:
    query: str
    counts: list[int]  # per stage

    @property
    def steps(self) -> list[tuple[int, int, int]]:
        """(stage, count before, count after) wherever the count changes."""
        pairs = zip([0, *self.counts], self.counts, strict=False)
        return [(n, old, new) for n, (old, new) in enumerate(pairs) if old != new]

    @property
    def first(self) -> int | None:
        return next((n for n, count in enumerate(self.counts) if count), None)

    @property
    def vanishes(self) -> int | None:
        """The stage from which on it is gone for good."""
        steps = self.steps
        return steps[-1][0] if steps and not self.counts[-1] else None

    def describe(self, run: PipelineRun) -> str:
        if self.first is None:
            return f"{self.query} is in no stage."
        first = f"first appears in stage {self.first} ({run.stages[self.first].label})"
        if (gone := self.vanishes) is None:
            return f"{self.query} {first} and stays to the end."
        last = f"vanishes in stage {gone} ({run.stages[gone].label})"
        return f"{self.query} {first} and {last}."


def search_pattern(query: str, whole_word: bool) -> re.Pattern[str]:
    """In a whole word, dots count as letters: ``vadd`` is not ``hivm.hir.vadd``."""
    pattern = re.escape(query)
    return re.compile(rf"(?<![\w.]){pattern}(?![\w.])" if whole_word else pattern)


def search_stages(
    run: PipelineRun, query: str, whole_word: bool = False, *, task: Task
) -> SearchResult:
    """Count `query` in each stage as it is shown, without locations."""
    pattern = search_pattern(query, whole_word)
    word = max(re.findall(r"\w+", query), key=len, default="")

    def count(text: str) -> Counter[str]:
        if word not in text:
            return Counter()
        return Counter(hits=len(pattern.findall(inline_aliases(text))))

    return SearchResult(query, [c["hits"] for c in _per_stage(run, count, task)])


def count_ops(run: PipelineRun, *, task: Task) -> dict[str, list[int]]:
    """Per dialect, its number of ops in each stage; the most numerous first."""

    def count(text: str) -> Counter[str]:
        dialects: Counter[str] = Counter()
        for name, number in Counter(op_names(text)).items():
            dialects[name.partition(".")[0] if "." in name else "other"] += number
        return dialects

    counts = _per_stage(run, count, task)
    peaks: Counter[str] = Counter()
    for distinct in {id(c): c for c in counts}.values():
        peaks |= distinct
    return {name: [c.get(name, 0) for c in counts] for name, _ in peaks.most_common()}


def stages_changing(run: PipelineRun, function: str, *, task: Task) -> set[int]:
    """The stages that make, change or remove a function."""

    def digest(text: str) -> Counter[str]:
        if function not in text and function.isascii():
            return Counter()
        text = inline_aliases(text)
        return Counter(
            sum=sum(
                zlib.crc32(cut(text, place).strip().encode()) + 1
                for unit, place in units_by_name(text).items()
                if unit.is_function and unit.symbol == function
            )
        )

    sums = {NOTHING: 0}
    sums.update(enumerate(c["sum"] for c in _per_snapshot(run, digest, task)))
    return {s.index for s in run.stages if sums[s.before] != sums[s.after]}


def _per_stage(
    run: PipelineRun, measure: Callable[[str], Counter[str]], task: Task
) -> list[Counter[str]]:
    totals = [*_per_snapshot(run, measure, task), Counter()]  # NOTHING is the last
    return [totals[stage.after] for stage in run.stages]


def _per_snapshot(
    run: PipelineRun, measure: Callable[[str], Counter[str]], task: Task
) -> Iterator[Counter[str]]:
    """`measure` must add up over a module's ops: a changed one is measured alone."""
    total: Counter[str] = Counter()
    text = ""
    parts: ModuleTree | None = None
    for number, snapshot in enumerate(run.snapshots):
        task.progress(number, len(run.snapshots))
        if number == 0 or snapshot.unit is None:
            text, parts = run.snapshot_text(number), None
            total = measure(text)
        else:
            parts = parts or ModuleTree(inline_aliases(text))
            old = measure(parts.text_of(snapshot.unit))
            parts.update(snapshot.unit, read_dump(snapshot).encode())
            total = total + measure(parts.text_of(snapshot.unit)) - old
        yield total
