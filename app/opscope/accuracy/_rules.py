"""What a standard is made of, and the rules that judge element by element."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from opscope.accuracy._chunk import Chunk
from opscope.accuracy._elements import chunks, flat_slice, map_blocks
from opscope.accuracy._tolerance import Tolerance
from opscope.base import Task
from opscope.tensors import Array

Totals = Mapping[str, float]
_FLOAT64_CHUNK = 1 << 15


@dataclass(frozen=True)
class StandardVerdict:
    """`passed` is None if the standard does not apply; `detail` then says why."""

    standard: str
    passed: bool | None
    detail: str
    mismatches: int = 0


@dataclass(frozen=True)
class Rule:
    """A standard, set up for one dtype. This one wants every element in tolerance."""

    tolerance: Tolerance

    def wrong(self, chunk: Chunk) -> Array:
        """The elements that count as mismatches, whether or not some are allowed."""
        return chunk.outside(self.tolerance)

    def tally(self, chunk: Chunk) -> Mapping[str, Array]:
        """Arrays to total: by their maximum if named ``max_``, else by their sum."""
        return {}

    def decide(self, totals: Totals) -> tuple[bool, str]:
        """`totals` also has the counts `elements`, `finite`, `broken` and `wrong`."""
        return not totals["wrong"], f"{totals['wrong']:,.0f} beyond {self.tolerance}"

    def overridden(self, rtol: float | None, atol: float | None) -> "Rule":
        old = self.tolerance
        new = Tolerance(
            old.dtype,
            old.rtol if rtol is None else rtol,
            old.atol if atol is None else atol,
            old.ulps if rtol is None else 0.0,
            old.noise if atol is None else None,
            old.allowance,
        )
        return dataclasses.replace(self, tolerance=new)


class NanFails(Rule):
    def wrong(self, chunk: Chunk) -> Array:
        return np.asarray(super().wrong(chunk) | np.isnan(chunk.g))


class Polygraphy(Rule):
    def wrong(self, chunk: Chunk) -> Array:
        beyond = chunk.d > self.tolerance.rtol * chunk.magnitude
        return np.asarray(beyond & (chunk.d > self.tolerance.atol) | ~chunk.finite)

    def decide(self, totals: Totals) -> tuple[bool, str]:
        return not totals["wrong"], (
            f"{totals['wrong']:,.0f} beyond both atol {self.tolerance.atol:g} "
            f"and rtol {self.tolerance.rtol:g}"
        )


@dataclass(frozen=True)
class ShareAllowed(Rule):
    share: float

    def decide(self, totals: Totals) -> tuple[bool, str]:
        found = share(totals, "wrong")
        return found <= self.share, (
            f"{percent(found)} beyond {self.tolerance} (limit {percent(self.share)})"
        )


class NoLongRun(Rule):
    RUN = 16

    def tally(self, chunk: Chunk) -> Mapping[str, Array]:
        wrong = np.concatenate([[False], self.wrong(chunk), [False]])
        edges = np.flatnonzero(wrong[1:] != wrong[:-1])
        return {"max_run": edges[1::2] - edges[::2]}

    def decide(self, totals: Totals) -> tuple[bool, str]:
        run = totals["max_run"]
        length = f"{self.RUN} or more" if run >= self.RUN else f"at most {run:.0f}"
        return run < self.RUN, f"{length} in a row beyond {self.tolerance}"


def share(totals: Totals, name: str, of: str = "elements") -> float:
    return totals[name] / totals[of] if totals[of] else 0.0


def percent(fraction: float) -> str:
    """Three digits, but never 100% for less than all."""
    return ">99.9%" if 0.999 < fraction < 1 else f"{100 * fraction:.3g}%"


def total_up(
    rules: Sequence[Rule],
    tensors: Sequence[Array],
    task: Task,
    flat: Array | None = None,
) -> list[Totals]:
    """One pass over the golden, the actual and perhaps a third, for all `rules`.

    `flat` says where the elements are from, if they are a sample.
    """

    def chunk_at(start: int, stop: int) -> Chunk:
        place = start if flat is None else flat[start:stop]
        return Chunk(*(flat_slice(x, start, stop) for x in tensors), place=place)

    def tally_block(start: int, stop: int) -> list[tuple[int, str, float]]:
        found = []
        for at, end in chunks(start, stop, _FLOAT64_CHUNK):
            chunk = chunk_at(at, end)
            for position, rule in enumerate(rules):
                seen = chunk
                if isinstance(rule, NoLongRun):  # a run may cross into this chunk
                    seen = chunk_at(max(at - rule.RUN, 0), end)
                arrays = {"finite": chunk.finite, "broken": chunk.broken}
                arrays |= {"wrong": rule.wrong(chunk), **rule.tally(seen)}
                found += [(position, n, _reduce(n, x)) for n, x in arrays.items()]
        return found

    size = tensors[0].size
    totals = [defaultdict(float, elements=float(size)) for _ in rules]
    for block in map_blocks(tally_block, size, task, "Applying standards"):
        for position, name, value in block:
            old = totals[position][name]
            is_max = name.startswith("max_")
            totals[position][name] = max(old, value) if is_max else old + value
    return list(totals)


def _reduce(name: str, values: Array) -> float:
    if values.dtype == np.bool_:
        return float(np.count_nonzero(values))
    return float(values.max(initial=0) if name.startswith("max_") else values.sum())
