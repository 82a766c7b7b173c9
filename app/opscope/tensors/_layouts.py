"""Ascend's blocked layouts: each pads, splits off C0 channels, and reorders axes."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from opscope.base import InputError
from opscope.tensors._dtypes import Array, DType

Shape = tuple[int, ...]

FRACTAL_ROWS = 16
PLAIN_LAYOUTS = ("ND", "NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC", "NCL", "NC", "CN")
_FIXED_C0 = re.compile(r"FRACTAL_NZ_C0_(2|4|8|16|32)")


@dataclass(frozen=True)
class Layout:
    """`stored` lists the stored axes by the letters of the logical ones.

    The C axis is split into C (blocks) and c (C0). `padded` is the axis that is
    rounded up to 16. `origins` are the usual logical orders, the first by default.
    """

    name: str
    stored: str
    origins: tuple[str, ...]
    padded: str = ""
    aliases: tuple[str, ...] = ()
    c0: int | None = None  # if the name states it

    def holds(self, shape: Shape, origin: str) -> bool:
        """B stands for any number of batch axes."""
        return len(shape) >= 2 if "B" in origin else len(shape) == len(origin)


LAYOUTS = {
    layout.name: layout
    for layout in (
        Layout("FRACTAL_NZ", "BCMc", ("BMC",), "M", ("NZ",)),
        Layout("NC1HWC0", "NCHWc", ("NCHW", "NHWC"), aliases=("5HD",)),
        Layout("NDC1HWC0", "NDCHWc", ("NCDHW", "NDHWC"), aliases=("6HD",)),
        Layout("FRACTAL_Z", "CHWNc", ("NCHW", "HWCN"), "N", ("FZ",)),
    )
}


def layout_named(name: str) -> Layout | None:
    """None stands for the plain, row-major layouts."""
    key = name.strip().upper().removeprefix("ACL_").removeprefix("FORMAT_")
    if not key or key in PLAIN_LAYOUTS:
        return None
    if fixed := _FIXED_C0.fullmatch(key):
        return replace(LAYOUTS["FRACTAL_NZ"], c0=int(fixed[1]))
    for layout in LAYOUTS.values():
        if key in (layout.name, *layout.aliases):
            return layout
    raise InputError(f"unknown layout {name!r}; known: ND, {', '.join(LAYOUTS)}")


def _round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit


@dataclass(frozen=True)
class Blocking:
    """A layout applied to one logical shape, whose axes are those of `origin`."""

    layout: Layout
    shape: Shape
    origin: str
    c0: int

    def __str__(self) -> str:
        origin = "" if self.origin == self.layout.origins[0] else f" of {self.origin}"
        return f"{self.layout.name}{origin} (C0 = {self.c0})"

    @property
    def _sizes(self) -> dict[str, int]:
        """The logical size of each lettered axis; B stands for all batch axes."""
        shape = self.shape
        if "B" in self.origin:
            shape = (math.prod(shape[:-2]), *shape[-2:])
        return dict(zip(self.origin, shape, strict=True))

    @property
    def stored_shape(self) -> Shape:
        sizes = self._sizes | {"c": self.c0}
        sizes["C"] = -(-sizes["C"] // self.c0)
        if self.layout.padded:
            sizes[self.layout.padded] = _round_up(
                sizes[self.layout.padded], FRACTAL_ROWS
            )
        return tuple(sizes[axis] for axis in self.layout.stored)

    @property
    def size(self) -> int:
        return math.prod(self.stored_shape)

    def is_stored_as(self, shape: Shape) -> bool:
        """Whether `shape` is the stored one, however its outer axes are grouped."""
        mine = self.stored_shape
        if shape == self.shape or len(shape) < 3 or math.prod(shape) != self.size:
            return False
        inner = (FRACTAL_ROWS, self.c0) if self.layout.padded else mine
        return shape[-len(inner) :] == inner or shape[-2:] == mine[-2:]

    def offsets(self, flat: Array) -> Array:
        """Where the logical elements at the `flat` indices are stored."""
        coordinates = np.unravel_index(flat, tuple(self._sizes.values()))
        index = dict(zip(self.origin, coordinates, strict=True))
        index["C"], index["c"] = np.divmod(index["C"], self.c0)
        stored = tuple(index[axis] for axis in self.layout.stored)
        return np.asarray(np.ravel_multi_index(stored, self.stored_shape))

    def unblock(self, stored: Array) -> tuple[Array, int]:
        """The logical tensor, and how many padding elements are not zero."""
        split = self.origin.replace("C", "Cc")
        order = [self.layout.stored.index(axis) for axis in split]
        blocks = stored.reshape(self.stored_shape).transpose(order)
        at = split.index("C")
        channels = blocks.shape[at] * self.c0
        padded = blocks.reshape(*blocks.shape[:at], channels, *blocks.shape[at + 2 :])
        dirty = 0
        for axis, size in enumerate(self._sizes.values()):
            padded, padding = np.split(padded, [size], axis)
            dirty += int(np.count_nonzero(padding))
        return padded.reshape(self.shape), dirty


def blockings(
    layout: Layout, shape: Shape, dtype: DType, stored_shape: Sequence[int] = ()
) -> Iterator[Blocking]:
    """The ways in which `layout` may hold `shape`, likeliest first.

    C0 is 32 bytes of elements, but the cube unit's results use 16 for every type.
    A `stored_shape` that looks like the layout's own settles it.
    """
    widths = dict.fromkeys([max(256 // dtype.bits, 1), FRACTAL_ROWS])
    if len(stored_shape) >= 4 and stored_shape[-1] in (4, 8, 16, 32, 64):
        widths = dict.fromkeys([stored_shape[-1], *widths])
    if layout.c0:
        widths = {layout.c0: None}
    for origin in layout.origins:
        if layout.holds(shape, origin):
            yield from (Blocking(layout, shape, origin, c0) for c0 in widths)


def fitting_layouts(shape: Shape, dtype: DType, count: int) -> list[str]:
    """The layouts that pad `shape` to `count` elements."""
    return [
        layout.name
        for layout in LAYOUTS.values()
        if any(blocking.size == count for blocking in blockings(layout, shape, dtype))
    ]
