"""Which tensor of one dump belongs to which of the other."""

import dataclasses
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from natsort import natsorted

from opscope.base import InputError, Task
from opscope.tools.triage._dumps import PLAIN, DumpedTensor, DumpFolder, Role, read_dump
from opscope.tools.triage._statistics import Statistics

_Match = tuple[DumpedTensor | None, DumpedTensor | None]

_COLLECTIVE = re.compile(
    r"(?i)distributed\.|hcom|all_?(reduce|gather|to_?all)|reduce_?scatter"
)


@dataclass(frozen=True, slots=True)
class TensorPair:
    """`golden` and `actual` are ``FILE`` or ``FILE:NAME``; empty if there is none.

    With `statistics`, a side has no values, and there is no pair of files to open.
    """

    name: str
    scope: str
    op: str
    role: Role
    golden: str
    actual: str
    problem: str = ""
    statistics: tuple[Statistics, Statistics] | None = None

    @property
    def holds_ops(self) -> bool:
        """A module or an ATB layer, whose own ops may come before it in the dump."""
        return self.op.startswith(("Module.", "Cell.")) or "after/" in self.name

    @property
    def is_collective(self) -> bool:
        """Whether it also reads the tensors of other ranks."""
        return bool(_COLLECTIVE.search(self.op))

    @property
    def op_name(self) -> str:
        return f"{self.scope}/{self.op}".strip("/") or self.name

    @property
    def comparable(self) -> bool:
        return bool(self.golden and self.actual and not self.problem)


@dataclass(frozen=True)
class Pairing:
    golden: Path
    actual: Path
    pairs: tuple[TensorPair, ...]
    notes: tuple[str, ...]
    ordered: bool  # by the dump itself, and not by the names


def pair_folders(golden: Path, actual: Path, *, task: Task) -> Pairing:
    left, right = read_dump(golden, task=task), read_dump(actual, task=task)
    kinds = " and ".join(sorted(left.formats | right.formats))
    order = "execution order" if left.ordered or right.ordered else "natural order"
    notes = [f"Read as {kinds}; paired by name, in {order}."]
    notes += _rival_notes(left, right, golden, actual)
    if scopes := _scope_mapping(left, right):
        theirs, ours = next(iter(scopes.items()))
        notes.append(
            f"No folder has the same name on both sides, so they are matched in order: "
            f"{ours or golden.name} with {theirs or actual.name}."
        )
        moved = [dataclasses.replace(t, scope=scopes[t.scope]) for t in right.tensors]
        right = dataclasses.replace(right, tensors=tuple(moved))
    actual_leads = right.ordered and not left.ordered
    if actual_leads:
        matches = [(b, a) for a, b in _match(right.tensors, left.tensors)]
    else:
        matches = _match(left.tensors, right.tensors)
    _refuse_repeats(matches, golden, actual)
    matches = _mark_twins(matches)
    names = Counter(_full_name(t) for a, b in matches if (t := a or b))
    pairs = tuple(_pair(a, b, actual_leads, names) for a, b in matches)
    if count := sum(bool(pair.statistics) for pair in pairs):
        notes.append(
            f"Only Max, Min, Mean and Norm were compared for {count:,} tensors. "
            "Misplaced values and small faults show late in those, or never; dump with "
            '"task": "tensor" to see them.'
        )
    ordered = left.ordered or right.ordered
    return Pairing(golden.absolute(), actual.absolute(), pairs, tuple(notes), ordered)


def _rival_notes(
    left: DumpFolder, right: DumpFolder, golden: Path, actual: Path
) -> Iterator[str]:
    """Which of several runs is meant cannot be known, so none is picked."""
    for kind in ("runs", "processes"):
        ours, theirs = left.rivals.get(kind, []), right.rivals.get(kind, [])
        most = max(ours, theirs, key=len)
        if len(most) > 1 and len(ours) != len(theirs):
            raise InputError(
                f"holds {len(most)} {kind} ({', '.join(most[:8])}), unlike the other "
                "folder; give the folder of the one to compare, or remove the others",
                golden if most is ours else actual,
            )
        if len(most) > 1:
            matched = ", ".join(map(" with ".join, zip(ours, theirs, strict=True)))
            yield f"Each side holds {len(most)} {kind}, matched in order: {matched}."


def _refuse_repeats(matches: Sequence[_Match], golden: Path, actual: Path) -> None:
    """CANN adds a second run's files to those of the first."""
    paired = {(a.scope, a.op) for a, b in matches if a and b and "#" not in a.op}
    for side, root in enumerate((golden, actual)):
        lone = {(t.scope, t.op) for m in matches if (t := m[side]) and not m[1 - side]}
        if paired and all((scope, f"{op}#2") in lone for scope, op in paired):
            raise InputError(
                "holds every op again with a later time, so more runs than the other "
                "folder; keep the files of one run",
                root,
            )


def _mark_twins(matches: list[_Match]) -> list[_Match]:
    """If x.npy and x.bin have one counterpart, either may be left from an older run."""
    paired = {(a.scope, a.name): (a, b) for a, b in matches if a and b}
    problems = {}
    for match in matches:
        for side, tensor in enumerate(match):
            if (
                tensor
                and not match[1 - side]
                and (key := (tensor.scope, tensor.name)) in paired
            ):
                twin = Path(paired[key][side].spec).name
                problems[key] = (
                    f"{tensor.spec} and {twin} share a name; remove the stale one"
                )

    def marked(tensor: DumpedTensor | None) -> DumpedTensor | None:
        problem = tensor and problems.get((tensor.scope, tensor.name))
        return (
            dataclasses.replace(tensor, problem=problem)
            if tensor and problem
            else tensor
        )

    return [(marked(a), marked(b)) for a, b in matches]


def _full_name(tensor: DumpedTensor) -> str:
    return f"{tensor.scope}/{tensor.name}".lstrip("/")


def _scope_mapping(left: DumpFolder, right: DumpFolder) -> dict[str, str]:
    """For dumps of other ranks or devices, or opened at different depths."""
    ours, theirs = (natsorted({t.scope for t in d.tensors}) for d in (left, right))
    by_hand = left.formats == right.formats == {PLAIN}
    if by_hand or len(ours) != len(theirs) or set(ours) & set(theirs):
        return {}
    return dict(zip(theirs, ours, strict=True))


def _match(
    leading: Sequence[DumpedTensor], other: Sequence[DumpedTensor]
) -> list[_Match]:
    """In the leading side's order; a tensor that it lacks follows its predecessor."""
    candidates: dict[tuple[str, str], list[int]] = {}
    for index, tensor in enumerate(other):
        candidates.setdefault((tensor.scope, tensor.name), []).append(index)
    partner: dict[int, int] = {}
    # x.npy pairs with x.bin, unless there is an x.npy for it.
    for same_suffix in (True, False):
        for index, tensor in enumerate(leading):
            free = candidates.get((tensor.scope, tensor.name), [])
            fit = [
                i for i in free if other[i].suffix == tensor.suffix or not same_suffix
            ]
            if fit and index not in partner:
                partner[index] = fit[0]
                free.remove(fit[0])
    position = {theirs: ours for ours, theirs in partner.items()}
    followers: dict[int, list[DumpedTensor]] = {}
    last = -1
    for index, tensor in enumerate(other):
        last = position.get(index, last)
        if index not in position:
            followers.setdefault(last, []).append(tensor)
    matches: list[_Match] = [(None, tensor) for tensor in followers.get(-1, ())]
    for index, tensor in enumerate(leading):
        matches.append((tensor, other[partner[index]] if index in partner else None))
        matches += ((None, follower) for follower in followers.get(index, ()))
    return _spread_problems(matches)


def _spread_problems(matches: list[_Match]) -> list[_Match]:
    """An unreadable file answers for each tensor of its readable counterpart."""
    lone = [(a, b) for a, b in matches if not (a and b)]
    broken = [
        {(t.scope, t.name): t for match in lone if (t := match[side]) and t.problem}
        for side in (0, 1)
    ]
    if not any(broken):
        return matches

    def file_for(tensor: DumpedTensor | None, side: int) -> DumpedTensor | None:
        assert tensor
        keys = (tensor.op, tensor.name.partition(":")[0])
        return next(
            filter(None, (broken[side].get((tensor.scope, k)) for k in keys)), None
        )

    filled = [(a or file_for(b, 0), b or file_for(a, 1)) for a, b in matches]
    used = {id(t) for a, b in filled if a and b for t in (a, b)}
    return [(a, b) for a, b in filled if (a and b) or id(a or b) not in used]


def _pair(
    golden: DumpedTensor | None,
    actual: DumpedTensor | None,
    actual_leads: bool,
    names: Counter[str],
) -> TensorPair:
    sides = [tensor for tensor in (golden, actual) if tensor]
    tensor = min(
        sides[::-1] if actual_leads else sides, key=lambda side: bool(side.problem)
    )
    name = _full_name(tensor)
    if names[name] > 1 and tensor.suffix:
        name += f".{tensor.suffix}"
    problem = next((side.problem for side in sides if side.problem), "")
    statistics = None
    if golden and actual and not (problem or (golden.saved and actual.saved)):
        if golden.statistics and actual.statistics:
            statistics = golden.statistics, actual.statistics
        else:
            problem = (
                f'{name} has only statistics on one side; dump with "task": "tensor"'
            )
    return TensorPair(
        name,
        tensor.scope,
        tensor.op,
        tensor.role,
        golden.spec if golden else "",
        actual.spec if actual else "",
        problem,
        statistics,
    )
