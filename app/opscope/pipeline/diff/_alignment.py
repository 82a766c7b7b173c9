"""Two runs side by side, pass by pass."""

import functools
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from opscope.base import Task
from opscope.mlir import inline_aliases
from opscope.pipeline._run import PipelineRun, Stage
from opscope.pipeline.diff._sequences import match
from opscope.pipeline.diff._ssa_values import SsaValues


class StagePair(NamedTuple):
    """A pass in both runs, or in one. The other then stays at its last stage."""

    left: int
    right: int
    in_left: bool
    in_right: bool
    same: bool  # whether the two runs have the same IR at this point


@dataclass(frozen=True)
class Alignment:
    pairs: tuple[StagePair, ...]

    @property
    def first_difference(self) -> int | None:
        """An index into `pairs`."""
        return next((n for n, pair in enumerate(self.pairs) if not pair.same), None)


def align_runs(left: PipelineRun, right: PipelineRun, *, task: Task) -> Alignment:
    """Match passes by name, and compare the IR apart from names and locations."""
    steps: list[tuple[int | None, int | None]] = []
    # Two kernels have other function names, but still the same passes.
    by_function = bool(_functions(left) & _functions(right))
    keys = [[_key(stage, by_function) for stage in run.stages] for run in (left, right)]
    for same, ours, theirs in match(*keys):
        if same:
            steps += zip(ours, theirs, strict=True)
        else:
            steps += [(n, None) for n in ours] + [(None, n) for n in theirs]
    left_digest, right_digest = _digester(left), _digester(right)
    pairs = []
    a = b = None
    for number, (ours_next, theirs_next) in enumerate(steps):
        task.progress(number, len(steps))
        a = a if ours_next is None else ours_next
        b = b if theirs_next is None else theirs_next
        # Where only one log has begun, there is nothing to differ from yet.
        same = (
            a is None
            or b is None
            or (
                left_digest(left.stages[a].after) == right_digest(right.stages[b].after)
                and left.stages[a].failed == right.stages[b].failed
            )
        )
        in_left, in_right = ours_next is not None, theirs_next is not None
        pairs.append(StagePair(a or 0, b or 0, in_left, in_right, same))
    return Alignment(tuple(pairs))


def _functions(run: PipelineRun) -> set[str]:
    return {stage.function for stage in run.stages} - {""}


def _key(stage: Stage, by_function: bool) -> tuple[str, str]:
    return stage.label, stage.function if by_function else ""


def _digester(run: PipelineRun) -> Callable[[int], bytes]:
    @functools.cache
    def digest(snapshot: int) -> bytes:
        values = SsaValues(
            inline_aliases(run.snapshot_text(snapshot)).strip().split("\n")
        )
        return hashlib.sha256(repr((values.masked, values.ids)).encode()).digest()

    return digest
