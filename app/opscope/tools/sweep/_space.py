"""All that a sweep may try, and the Case at each point of it."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from opscope.case import Case
from opscope.tensors import find_dtype
from opscope.tools.sweep._records import Point
from opscope.tools.sweep._request import (
    Range,
    Spec,
    filled,
    names_in,
    size_of,
    specs_of,
)

BLOCK_BYTES = 32
MAX_ELEMENTS = 1 << 25  # of a tensor that is run


@dataclass(frozen=True)
class Option:
    """One value of an axis. `words` are those of ranges that are lists.

    One that `drops_floats` has integers where the user's Case has floats.
    """

    label: str
    words: Mapping[str, int | str] = field(default_factory=dict)
    dtypes: Mapping[str, str] = field(default_factory=dict)  # by tensor
    attributes: Mapping[str, str] = field(default_factory=dict)
    choices: Mapping[str, Any] = field(default_factory=dict)
    drops_floats: bool = False


@dataclass(frozen=True, eq=False)
class Space:
    """The first option of each axis is the user's own Case.

    `dims` size an MLIR kernel's dynamic dimensions. `constants` are numbers in the
    kernel's source, which may be the lengths of its tiles.
    """

    case: Case
    ranges: tuple[Range, ...]
    axes: tuple[tuple[Option, ...], ...] = ()
    dims: tuple[str, ...] = ()
    has_tiling: bool = False
    constants: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()

    @functools.cached_property
    def specs(self) -> dict[str, Spec]:
        return specs_of(self.case)

    @property
    def smallest(self) -> Point:
        return Point(tuple(r.least for r in self.ranges), (0,) * len(self.axes))

    @property
    def largest(self) -> Point:
        return self.smallest._replace(sizes=tuple(r.high for r in self.ranges))

    def holds(self, point: Point) -> bool:
        pairs = zip(self.ranges, point.sizes, strict=True)
        return all(of.low <= size <= of.high for of, size in pairs)

    def options(self, point: Point) -> list[Option]:
        return [axis[at] for axis, at in zip(self.axes, point.setting, strict=True)]

    def sizes(self, point: Point) -> dict[str, int | str]:
        named = zip((r.name for r in self.ranges), point.sizes, strict=True)
        return dict(named) | {
            name: word for o in self.options(point) for name, word in o.words.items()
        }

    def case_at(self, point: Point) -> Case:
        values, options = self.sizes(point), self.options(point)
        tensors = dict(self.case.golden_options.tensors)
        for name, spec in self.specs.items():
            tensors[name] = str(
                Spec(
                    self._dtype(name, point),
                    tuple(str(size_of(dim, values)) for dim in spec.dims),
                    spec.values and filled(spec.values, values),
                )
            )
        given = self.case.operator_options.attributes
        attributes = {name: filled(text, values) for name, text in given.items()}
        choices: dict[str, Any] = {"tensors": tensors, "attributes": attributes}
        for option in options:
            attributes |= option.attributes
            choices |= option.choices
        if self.dims:
            choices["dims"] = tuple(size_of(dim, values) for dim in self.dims)
        if point.values:
            choices["distributions"] = point.values
        return self.case.changed(**choices)

    def _dtype(self, tensor: str, point: Point) -> str:
        own = self.specs[tensor].dtype
        chosen = (o.dtypes[tensor] for o in self.options(point) if tensor in o.dtypes)
        return next(chosen, str(self.sizes(point).get(own, own)))

    def block(self, point: Point) -> int:
        """The elements of the first tensor that fill one 32-byte block."""
        dtypes = (find_dtype(self._dtype(name, point)) for name in self.specs)
        return 8 * BLOCK_BYTES // next((d.bits for d in dtypes if d), 32)

    @functools.cached_property
    def _shapes(self) -> list[tuple[str, ...]]:
        shapes = [*(spec.dims for spec in self.specs.values()), self.dims]
        return [*filter(None, shapes)] or [tuple(r.name for r in self.ranges)]

    @functools.cached_property
    def _products(self) -> dict[str, tuple[str, ...]]:
        """The sizes that a kernel sees: of axes, of its rows, and of whole tensors."""
        parts = ((*((dim,) for dim in s), s[:-1], s) for s in self._shapes)
        return {
            "*".join(
                f"({d})" if len(dims) > 1 and not d.isalnum() else d for d in dims
            ): dims
            for each in parts
            for part in each
            if names_in(" ".join(dims := tuple(d for d in part if d != "1")))
        }

    def quantities(self, point: Point) -> dict[str, int]:
        values = self.sizes(point)
        return {n: v for n, v in values.items() if isinstance(v, int)} | {
            name: math.prod(size_of(dim, values) for dim in dims)
            for name, dims in self._products.items()
        }

    def elements(self, point: Point) -> int:
        """Of the largest tensor."""
        values = self.sizes(point)
        return max(math.prod(size_of(d, values) for d in s) for s in self._shapes)

    def weight(self, point: Point) -> tuple[bool, int, int, list[int], Point]:
        """Of two points, the one of less weight is the plainer case.

        An empty tensor says least about a fault, so it comes last.
        """
        changes = sum(map(bool, point.setting)) + bool(point.values)
        size = self.elements(point)
        return not size, changes, size, [*map(abs, point.sizes)], point

    def conditions(self, point: Point) -> list[str]:
        """How a point differs from the user's Case, other than by its sizes."""
        chosen = zip(self.options(point), point.setting, strict=True)
        words = [o.label for o, at in chosen if (at or o.dtypes) and not o.words]
        return words + [f"{name} values" for name in {*point.values} - {""}]

    def describe(self, point: Point) -> str:
        sizes = " ".join(f"{name}={v}" for name, v in self.sizes(point).items())
        return ", ".join(filter(None, [sizes, *self.conditions(point)]))
