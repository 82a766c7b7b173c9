"""The values that a variable of the tiling function may have, and how surely."""

import enum
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

_MAX_VALUES = 64


class Doubt(enum.IntEnum):
    """What it takes for a variable to have one of its values."""

    NONE = 0
    INPUT = 1  # some shapes, attributes or core counts
    HIDDEN = 2  # something that the source does not show
    COMBINED = 3  # several choices at once, which may exclude each other


class Marker(enum.Enum):
    """`INPUT` and `HIDDEN` stand for any value that comes from there."""

    INPUT = enum.auto()
    HIDDEN = enum.auto()
    CONTEXT = enum.auto()
    END = enum.auto()  # of a container


class Origin(NamedTuple):
    doubt: Doubt = Doubt.NONE
    site: Any = None  # the function and the node that made the value


class Fields(NamedTuple):
    """The arguments of ``GET_TPL_TILING_KEY``; None for one that is not known."""

    values: tuple[int | None, ...]


Possible = dict[Any, Origin]
Variables = dict[object, Possible]

INPUT: Possible = {Marker.INPUT: Origin()}
HIDDEN: Possible = {Marker.HIDDEN: Origin()}


def only(value: Possible) -> Any:
    """The one value that is possible, or else None."""
    return next(iter(value)) if len(value) == 1 else None


def unknown_from(values: Iterable[Possible]) -> Possible:
    """The result of some function of them."""
    is_shown = all(
        (isinstance(item, int) or item is Marker.INPUT) and origin.doubt <= Doubt.INPUT
        for value in values
        for item, origin in value.items()
    )
    return INPUT if is_shown else HIDDEN


def either(values: Sequence[Possible], doubt: Doubt) -> Possible:
    if all(value is values[0] for value in values):
        return values[0]
    merged: Possible = {}
    for value in values:
        for item, origin in value.items():
            if origin.doubt < doubt and not all(item in other for other in values):
                origin = origin._replace(doubt=doubt)
            if item not in merged or origin.doubt < merged[item].doubt:
                merged[item] = origin
    return merged if len(merged) <= _MAX_VALUES else HIDDEN


def joined(paths: Sequence[Variables], doubt: Doubt) -> Variables:
    """The variables where paths meet again."""
    if len(paths) == 1:
        return paths[0]
    merged = dict(first := paths[0])
    for path in paths[1:]:
        differing = [
            name for name, value in path.items() if first.get(name) is not value
        ]
        for name in (*differing, *first.keys() - path.keys()):
            merged[name] = either([each.get(name, HIDDEN) for each in paths], doubt)
    return merged


def computed(
    function: Callable[..., Any], operands: Sequence[Possible], site: Any, guess: Doubt
) -> Possible:
    """`function` of each combination. `guess` is the doubt of the present path."""
    if math.prod(map(len, operands)) > _MAX_VALUES:
        return HIDDEN
    varying = sum(len(operand) > 1 for operand in operands)
    is_combined = varying > 1 or (varying and guess)
    result: Possible = {}
    for choice in itertools.product(*(operand.items() for operand in operands)):
        doubts = [origin.doubt for _, origin in choice]
        doubt = Doubt.COMBINED if is_combined else max(doubts, default=Doubt.NONE)
        try:
            item = function(*(item for item, _ in choice))
        except (TypeError, ValueError, LookupError):
            item = only(unknown_from(dict([pair]) for pair in choice))
        result.setdefault(item, Origin(doubt, site))
    return {Marker.INPUT: INPUT, Marker.HIDDEN: HIDDEN}.get(only(result), result)


def truths(value: Possible) -> tuple[set[bool], Doubt]:
    """Which ways a condition may go, and what that hangs on."""
    ways: set[bool] = set()
    for item in value:
        ways |= {bool(item)} if isinstance(item, int) else {False, True}
    is_hidden = any(not isinstance(i, int) and i is not Marker.INPUT for i in value)
    least = Doubt.HIDDEN if is_hidden else Doubt.INPUT
    return ways, max(least, *(origin.doubt for origin in value.values()))
