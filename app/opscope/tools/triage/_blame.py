"""Walking the model to tell each difference's origin: a fault, its wake, or noise."""

import dataclasses
import math
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from opscope.tools.triage._drift import Drift
from opscope.tools.triage._propagation import excess
from opscope.tools.triage._rows import Origin, PairResult, Status, ops_in_order

_RECENT = 6  # outputs that stand in for inputs which were not dumped
_SWAMPED = 0.25  # under so much noise, even an output of zeros would be explained
# What many right roundings in one op also look like.
_VAGUE = ("unexplained", "narrow-accumulator", "narrow-intermediate")


def assign_blame(
    rows: Sequence[PairResult], *, ordered: bool = True
) -> list[PairResult]:
    """`rows` with their origins. One that has a `drift` passes if that is noise."""
    ops = ops_in_order(rows)
    grids = [r.drift.grid for r in rows if r.drift and 0 < r.drift.unit < 1e-4]
    # One tensor with 16-bit values is a fault; most of them are a 16-bit run.
    widened = len(grids) > 2 and 2 * sum(map(bool, grids)) > len(grids)
    judged = _Walk(widened).over(ops)
    if not ordered and any(row.origin == "outside" for row in judged):
        # The names may not give the order. Noise does, as it grows along a model.
        again = _Walk(widened).over(sorted(ops, key=_input_error))
        if not any(row.origin == "outside" for row in again):
            judged = again
    return sorted(judged, key=lambda row: row.index)


def worth_explaining(rows: Sequence[PairResult]) -> Iterator[PairResult]:
    """The rows whose causes would be their own, and not those of an input's error."""
    quiet = True
    for op in ops_in_order(rows):
        inputs = [row for row in op if row.pair.role == "input"]
        clean = not any(row.origin for row in inputs)
        for row in (row for row in op if row.comparison and row.origin):
            if row.origin == "noise":
                if clean and (inputs or quiet):
                    yield row
                quiet = False
            elif clean or row.origin != "inherited":
                yield row


def _input_error(op: Sequence[PairResult]) -> float:
    inputs = [row for row in op if row.pair.role == "input"] or op
    return max(row.relative_error or 0 for row in inputs)


class _Walk:
    def __init__(self, widened: bool) -> None:
        self._widened = widened
        self._tainted = False
        self._recent = defaultdict[str, deque[PairResult]](
            lambda: deque(maxlen=_RECENT)
        )
        self._ops: dict[tuple[str, str], list[PairResult]] = {}
        self._seen: dict[tuple[object, ...], PairResult] = {}
        self._noisiest: list[PairResult] = []

    def over(self, ops: Sequence[Sequence[PairResult]]) -> list[PairResult]:
        for op in ops:
            pair = op[0].pair
            inputs = [self._input(row) for row in op if row.pair.role == "input"]
            sources = [r for r in inputs if r.status not in ("unreadable", "unpaired")]
            unknown = len(sources) < len(inputs) or not inputs
            # A gradient also depends on what the forward op saw.
            forward = (pair.scope, pair.op.replace("backward", "forward"))
            sources += self._ops.get(forward, ())
            recent = self._recent[pair.scope]
            if unknown or pair.holds_ops:
                sources += recent
            # Statistics show little of their tensor's noise, at times none.
            if any(row.pair.statistics for row in op):
                sources += self._noisiest
                unknown = unknown or self._tainted
            if pair.is_collective:
                sources += (
                    r for rank in self._recent.values() for r in list(rank)[-1:]
                )
            outputs = [
                self._output(row, sources, unknown)
                for row in op
                if row.pair.role == "output"
            ]
            recent.extend(row for row in outputs if row.status != "unpaired")
            self._ops[pair.scope, pair.op] = inputs + outputs
        return [row for op in self._ops.values() for row in op]

    def _input(self, row: PairResult) -> PairResult:
        if row.status != "failed":
            return self._note(row)
        if maker := self._seen.get(_fingerprint(row)):
            return self._note(row, "inherited" if maker.status == "failed" else "noise")
        recent = (r for r in self._recent[row.pair.scope] if r.status != "failed")
        if self._is_explained(row, [*recent, *self._noisiest]):
            return self._note(row, "noise")
        return self._note(row, "inherited" if self._tainted else "outside")

    def _output(
        self, row: PairResult, sources: Sequence[PairResult], unknown: bool
    ) -> PairResult:
        if row.status != "failed":
            return self._note(row)
        wrong = any(source.status == "failed" for source in sources)
        if maker := self._seen.get(_fingerprint(row)):
            return self._note(row, "inherited" if maker.status == "failed" else "noise")
        if self._is_explained(row, sources, unknown) or (wrong and not row.drift):
            return self._note(row, "inherited" if wrong else "noise")
        if unknown and self._tainted:  # what it read may be any wrong tensor
            return self._note(row, "inherited")
        return self._note(row, "introduced")

    def _is_explained(
        self, row: PairResult, sources: Sequence[PairResult], unknown: bool = False
    ) -> bool:
        if not (drift := row.drift):
            return False
        carried = [_carried(s) for s in sources if s.drift or s.status == "failed"]
        noisy = any(source.rms for source in carried) or (unknown and drift.mixed)
        # With no error coming in, a cause that the two tensors show is the op's own.
        causes = row.comparison.causes if row.comparison else ()
        if causes and not (noisy or row.pair.holds_ops or causes[0].kind in _VAGUE):
            return False
        if unknown and len(sources) < _RECENT:  # the model's own input is near
            carried.append(Drift(drift.shape, drift.unit))
        return excess(drift, carried, max(drift.unit, drift.grid * self._widened)) <= 1

    def _note(self, row: PairResult, origin: Origin = "") -> PairResult:
        if origin:
            status: Status = "failed"
            if origin == "noise" and row.drift:
                swamped = row.drift.unit and row.drift.rms > _SWAMPED
                status = "unchecked" if swamped else "passed"
            row = dataclasses.replace(row, origin=origin, status=status)
        self._tainted |= row.status == "failed"
        if (drift := row.drift) and 0 < drift.rms < math.inf:
            self._seen.setdefault(_fingerprint(row), row)
            most = max((r.relative_error or 0 for r in self._noisiest), default=0)
            if row.status == "passed" and drift.unit and drift.rms > most:
                self._noisiest = [row]
        return row


def _fingerprint(row: PairResult) -> tuple[object, ...]:
    """The same for one tensor wherever it turns up, in whatever shape."""
    drift = row.drift
    return (drift.size, f"{drift.rms:.9g}", f"{drift.scale:.9g}") if drift else ()


def _carried(row: PairResult) -> Drift:
    """A wrong tensor's worst error may spread, or be all that the next op picks."""
    if not row.drift:
        return Drift((), 1, rms=math.inf)
    if row.status != "failed":
        return row.drift
    worst = max(row.drift.rms, row.drift.peak)
    return dataclasses.replace(row.drift, rms=worst, slope=worst)
