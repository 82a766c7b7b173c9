"""Which tensor of one dump belongs to which of the other."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from natsort import natsorted

from opscope.base import InputError, Task
from opscope.tools.triage._dumps import PLAIN, Dump, DumpedTensor, Role, read_dump


@dataclass(frozen=True, slots=True)
class TensorPair:
    """`golden` and `actual` are ``FILE`` or ``FILE:NAME``; empty if there is none."""

    name: str
    scope: str
    op: str
    role: Role
    golden: str
    actual: str
    problem: str = ""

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


def pair_folders(golden: Path, actual: Path, *, task: Task) -> Pairing:
    left, right = read_dump(golden, task=task), read_dump(actual, task=task)
    kinds = " and ".join(sorted(left.formats | right.formats))
    order = "execution order" if left.ordered or right.ordered else "natural order"
    notes = [f"Read as {kinds}; paired by name, in {order}."]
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
    if not any(a and b for a, b in matches):
        raise InputError(
            f"no tensor here has the name of one in {golden}: here is "
            f"{_full_name(right.tensors[0])}, there {_full_name(left.tensors[0])}",
            actual,
        )
    names = Counter(_full_name(t) for a, b in matches if (t := a or b))
    pairs = tuple(_pair(a, b, actual_leads, names) for a, b in matches)
    return Pairing(golden.absolute(), actual.absolute(), pairs, tuple(notes))


def _full_name(tensor: DumpedTensor) -> str:
    return f"{tensor.scope}/{tensor.name}".lstrip("/")


def _scope_mapping(left: Dump, right: Dump) -> dict[str, str]:
    """For dumps of other ranks or devices, or opened at different depths."""
    ours, theirs = (natsorted({t.scope for t in d.tensors}) for d in (left, right))
    by_hand = left.formats == right.formats == {PLAIN}
    if by_hand or len(ours) != len(theirs) or set(ours) & set(theirs):
        return {}
    return dict(zip(theirs, ours, strict=True))


_Match = tuple[DumpedTensor | None, DumpedTensor | None]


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
    return TensorPair(
        name,
        tensor.scope,
        tensor.op,
        tensor.role,
        golden.spec if golden else "",
        actual.spec if actual else "",
        next((side.problem for side in sides if side.problem), ""),
    )
