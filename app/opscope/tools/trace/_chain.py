"""Why an element is what it is: the instructions that made it, back to the inputs.

A trace says which bytes an instruction read, not how it combined them. So the elements
that feed one are told from the shapes of its operands and from its kind.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from opscope.base import Task
from opscope.chip import PIPES, EventKind, Form
from opscope.tensors import Array
from opscope.tools.trace._moves import origins
from opscope.tools.trace._products import factors
from opscope.tools.trace._replay import GIVEN, UNWRITTEN, Replay
from opscope.tools.trace._steps import Steps, plain_name

MAX_LINKS = 300

_MOVES = re.compile(
    "copy|load|store|gather|transp|transd|brc|broadc|concat|interleave|flip|pad|nz|"
    "extract|fixpipe|materialize"
)
_REDUCES = re.compile("reduce|sum|mean")
_MIXES = re.compile("sort|cum|softmax|norm")
_MULTIPLIES = re.compile("mmad|matmul|iterate")
_BINARY = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}
_SCALAR_SEARCH = 2000  # events
_SCALARS = 6


class _Element(NamedTuple):
    """As it is before the event `until`. `among` is of how many it was picked."""

    memory: int
    address: int
    dtype: np.dtype[Any]
    core: int
    until: int
    among: int = 1


@dataclass(frozen=True)
class Link:
    """`step` wrote it, and it feeds the nearest earlier link of a lesser `depth`.

    Where a reduction or a product takes in `among` elements, the most suspect stands
    for them; 0 is for a scalar that probably took part. `value` is None if unknown.
    """

    depth: int
    where: str
    value: float | None
    step: int | None
    among: int
    mark: Literal["", "input", "unwritten", "NaN", "overflow", "unknown"]
    memory: int
    address: int


def chain_of(
    replay: Replay,
    memory: int,
    address: int,
    dtype: np.dtype[Any],
    step: int | None = None,
    *,
    task: Task,
) -> list[Link]:
    """The element after `step`, or at the end. A mark is where its fault begins."""
    steps = replay.steps
    until = len(steps.of_event) if step is None else int(steps.event[step]) + 1
    core = int(steps.core[step or 0])
    pending = [(0, _Element(memory, address, dtype, core, until))]
    links: list[Link] = []
    seen: set[object] = set()
    while pending and len(links) < MAX_LINKS:
        task.check()
        depth, element = pending.pop()
        value, writer = _value(replay, element)
        key = element.memory, element.address, writer
        if key in seen:
            continue
        seen.add(key)
        sources = [] if writer < 0 else list(_sources(replay, element, writer, value))
        fed = {source: _value(replay, source) for source in sources}
        mark: Any = {UNWRITTEN: "unwritten", GIVEN: "input"}.get(writer, "")
        if writer >= 0 and not fed and _multiplies(steps, steps.of_event[writer]):
            mark = "unknown"
        if (
            value is not None
            and not mark
            and all(v is not None for v, _ in fed.values())
        ):
            numbers = np.array([v for v, _ in fed.values()])
            if np.isnan(value) and not np.isnan(numbers).any():
                mark = "NaN"
            elif np.isinf(value) and np.isfinite(numbers).all():
                mark = "overflow"
        made = int(steps.of_event[writer]) if writer >= 0 else None
        where = _where(replay, element)
        links.append(Link(depth, where, value, made, element.among, mark, *element[:2]))
        # The most suspect is followed first.
        pending += [
            (depth + 1, s) for s in sorted(fed, key=lambda s: _suspicion(*fed[s]))
        ]
    return links


def _multiplies(steps: Steps, step: int) -> bool:
    return steps.pipe_name(step) == "M" or bool(
        _MULTIPLIES.search(steps.op(step).lower())
    )


def _suspicion(value: float | None, writer: int) -> tuple[bool, bool, bool]:
    number = value or 0.0
    return writer == UNWRITTEN, bool(np.isnan(number)), bool(np.isinf(number))


def _value(replay: Replay, element: _Element) -> tuple[float | None, int]:
    memory, address, dtype, core, until, _ = element
    found = replay.read(memory, core, np.array([address]), dtype, until)
    writer = int(found.writers[0])
    is_known = writer != UNWRITTEN and not found.lost[0]
    return float(found.values[0].real) if is_known else None, writer


def _where(replay: Replay, element: _Element) -> str:
    for name, memory, form in replay.recording.tensors:
        number = (element.address - form.first) // form.dtype.itemsize
        if memory == element.memory and form.span == form.size * form.dtype.itemsize:
            is_plain = list(form.strides) == sorted(form.strides, reverse=True)
            if 0 <= number < form.size and is_plain:
                return f"{name}{list(map(int, np.unravel_index(number, form.shape)))}"
    name = replay.recording.trace.memories[element.memory][0]
    return f"{name} byte {element.address:,}"


def _sources(
    replay: Replay, element: _Element, writer: int, value: float | None
) -> Iterator[_Element]:
    steps, events = replay.steps, replay.recording.trace.events
    step, core = int(steps.of_event[writer]), int(events["core"][writer])
    name, target = plain_name(steps.op(step)), replay.form(writer)
    ordinal = int(replay.places(writer, np.array([element.address]))[1][0])
    ordinal //= target.dtype.itemsize
    first = max(writer - 32, 0)  # a macro reads on other pipes, in other steps
    own = events[first : steps.event[step] + 1]
    is_own = own["instruction"] == events["instruction"][writer]
    reads = (first + np.flatnonzero(is_own & (own["kind"] == EventKind.READ))).tolist()
    if events["kind"][writer] == EventKind.ATOMIC:
        yield element._replace(until=writer, among=1)
    if _multiplies(steps, step):
        sums = [at for at in reads if events["target"][at] == element.memory]
        sums = [at for at in sums if replay.form(at).bounds == target.bounds]
        before = element._replace(until=writer, among=1)
        yield from [before] * bool(sums)
        writes = [at for at, is_write, _ in steps.accesses(step) if is_write]
        gain = (value or 0.0) - ((_value(replay, before)[0] or 0.0) if sums else 0.0)
        others = [at for at in reads if at not in sums]
        pair, depth = factors(replay, others, writes, (writer, ordinal), gain)
        for event, at in pair:
            yield _most_suspect(replay, event, np.array([at]))._replace(among=depth)
        return
    found = [
        (event, _feeding(name, target, ordinal, replay.form(event))) for event in reads
    ]
    if _MOVES.search(name) and value is not None and reads:
        found = origins(replay, writer, ordinal, found) or found
    picked = [_most_suspect(replay, *each) for each in found if each[1].size]
    yield from picked
    if len(picked) < 2 and value is not None and not (reads and _MOVES.search(name)):
        other = _value(replay, picked[0])[0] if picked else None
        scalars = _last_scalars(replay, core, writer)
        is_stored = not reads and PIPES[steps.pipe[step]] == "S"
        fitting = [
            s for s in scalars if _explains(name, other, _value(replay, s)[0], value)
        ]
        yield from (fitting or scalars * is_stored)[:1]


def _explains(
    name: str, other: float | None, scalar: float | None, value: float
) -> bool:
    """Whether a scalar, or its negative or inverse, is the other operand."""
    if scalar is None or other == value:
        return False
    with np.errstate(all="ignore"):
        forms = np.array([scalar, -scalar, np.divide(1, scalar)])
        if other is not None:
            ways = [way for word, way in _BINARY.items() if word in name]
            forms = np.array([way(other, forms) for way in ways])
        return bool(np.isclose(forms, value, 2e-3, 0, equal_nan=True).any())


def _feeding(name: str, target: Form, ordinal: int, source: Form) -> Array:
    """The ordinals of the source's elements that go into one of the target's."""
    everything = np.arange(source.size)
    taken, mixes = source.taken(), _MIXES.search(name)
    is_fold = bool(mixes or _REDUCES.search(name))
    if mixes and len(source.shape) != len(target.shape):
        return everything
    if len(source.shape) == len(target.shape):
        index = [
            slice(None)
            if (wanted < had and (is_fold or wanted == 1)) or (mixes and axis == -1)
            else slice(at * (had > 1), at * (had > 1) + 1)
            for axis, (at, wanted, had) in enumerate(
                zip(
                    np.unravel_index(ordinal, target.shape),
                    target.shape,
                    source.shape,
                    strict=True,
                ),
                -len(source.shape),
            )
        ]
        chosen = everything.reshape(source.shape)[tuple(index)].ravel()
    elif is_fold and source.size % target.size == 0:
        chosen = everything.reshape(target.size, -1)[ordinal]
    else:
        chosen = everything if is_fold or source.size == 1 else everything[ordinal:][:1]
    return chosen if taken is None else chosen[taken[chosen]]


def _most_suspect(replay: Replay, event: int, ordinals: Array) -> _Element:
    """Unwritten, else NaN, else the largest."""
    values, writers, _ = replay.operand(event, ordinals)
    with np.errstate(all="ignore"):
        sizes = np.abs(values.astype(np.complex128))
    at = (writers == UNWRITTEN).argmax() if UNWRITTEN in writers else sizes.argmax()
    own, address = (
        replay.recording.trace.events[event],
        replay.addresses(event, ordinals[[at]]),
    )
    dtype = replay.form(event).dtype
    memory, core = int(own["target"]), int(own["core"])
    return _Element(memory, int(address[0]), dtype, core, event, ordinals.size)


def _last_scalars(replay: Replay, core: int, before: int) -> list[_Element]:
    """Registers are not traced, so what they hold is guessed from the latest loads."""
    first = max(before - _SCALAR_SEARCH, 0)
    own = replay.recording.trace.events[first:before]
    is_load = (own["kind"] == EventKind.READ) & (own["pipe"] == PIPES.index("S"))
    loads = first + np.flatnonzero(is_load & (own["core"] == core))[::-1][:_SCALARS]
    only = np.zeros(1, int)
    return [_most_suspect(replay, at, only)._replace(among=0) for at in loads.tolist()]
